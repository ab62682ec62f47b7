"""Whether peak memory and CPU time per byte stay flat as the file grows."""

import shutil
from collections.abc import Iterator, Mapping, Sequence

from .memory import lack_of_room, sparse_file, usage_of
from .rows import Growth, Row, Skipped, Usage, require_correct
from .workspace import Command, Workspace, produces, run

FACTOR = 10
ROUNDS = 25


def _in_turns(commands: Mapping[int, Command]) -> dict[int, list[Usage]]:
    """Each round runs every size, in the opposite order to the round before."""
    usages: dict[int, list[Usage]] = {size: [] for size in commands}
    for number in range(ROUNDS):
        for size in sorted(commands, reverse=bool(number % 2)):
            usages[size].append(usage_of(commands[size]))
    return usages


def judged(verb: str, usages: Mapping[int, Sequence[Usage]]) -> Iterator[Row]:
    """From the rounds of an empty, a small and a large input."""
    _, *sizes = sorted(usages)
    peaks = {size: [usage.peak_bytes / 1e6 for usage in usages[size]] for size in sizes}
    yield Growth(f"{verb}, peak MB", peaks)
    # The start weighs more on the small file, and would hide as much growth.
    costs = {
        size: [
            1e9 * (full.cpu_seconds - empty.cpu_seconds) / size
            for full, empty in zip(usages[size], usages[0], strict=True)
        ]
        for size in sizes
    }
    work = f"{verb}, CPU ns/B"
    if min(map(min, costs.values())) > 0:
        yield Growth(work, costs)
    else:
        yield Skipped(work, "the work is lost in the start-up's noise: raise --size")


def growth(workspace: Workspace) -> Iterator[Row]:
    """A file against one ten times as large, in turns, to a discarded standard output"""
    sizes = 0, workspace.size, FACTOR * workspace.size
    if reason := lack_of_room(workspace, 1.05 * sum(sizes)) if workspace.huge else "give --huge":
        yield Skipped("encrypt", reason)
        return
    folder = workspace.folder / "growth"
    folder.mkdir()
    commands: dict[str, dict[int, Command]] = {"encrypt": {}, "decrypt": {}}
    for size in sizes:
        zeros, ciphertext = sparse_file(folder / str(size), size), folder / f"{size}.cc"
        encrypt = commands["encrypt"][size] = workspace.counterchain("encrypt", zeros)
        decrypt = commands["decrypt"][size] = workspace.counterchain("decrypt", ciphertext)
        run([*encrypt, "-o", ciphertext])
        require_correct(produces(zeros, decrypt), "encrypt, then decrypt")
    for verb, by_size in commands.items():
        yield from judged(verb, _in_turns(by_size))
    shutil.rmtree(folder)
