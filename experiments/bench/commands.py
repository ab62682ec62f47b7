"""The real command on all cores, start-up included, against age, openssl and cp."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...common.platform.machine import core_count
from ..words import size_text
from . import age, limits
from .goals import by_width
from .pairing import Contender, time_pairs, timed
from .rows import Comparison, Limit, Row, Skipped, require_correct
from .workspace import Command, Workspace, pipeline, produces, run, same_contents

TMPFS = Path("/dev/shm")


def discarding(command: Command) -> Contender:
    return timed(partial(run, command))


def writing(command: Command, output: Path) -> Contender:
    """Every run makes a new file, and its removal is not timed."""

    def contender() -> float:
        seconds = discarding([*command, output])()
        output.unlink()
        return seconds

    return contender


def inputs(workspace: Workspace) -> dict[str, Path]:
    """What `encrypt` and `decrypt` each read, after checking their round trip."""
    ciphertext, restored = workspace.folder / "ciphertext", workspace.folder / "restored"
    if not ciphertext.exists():
        run(workspace.counterchain("encrypt", workspace.plaintext, "-o", ciphertext))
        run(workspace.counterchain("decrypt", ciphertext, "-o", restored))
        require_correct(same_contents(workspace.plaintext, restored), "encrypt, then decrypt")
        restored.unlink()
    return {"encrypt": workspace.plaintext, "decrypt": ciphertext}


def compare(
    workspace: Workspace,
    work: str,
    ours: Contender,
    name: str,
    peer: Contender,
    *goals: float,
    cores: int | None = None,
) -> Comparison:
    """A row for the large file. Given `cores`, its limit is that of their AES units."""
    pairs = time_pairs(ours, peer, workspace.seconds)
    limit = limits.aes(14, cores=cores) if cores else None
    work = f"{work}, {size_text(workspace.size)}"
    return Comparison(work, workspace.size, name, pairs, goals, limit)


def stdout(workspace: Workspace) -> Iterator[Row]:
    """A cached file to a discarded standard output; openssl encrypts with AES-256-CBC"""
    ours = {
        verb: workspace.counterchain(verb, source) for verb, source in inputs(workspace).items()
    }
    cores = core_count()
    with age.filters(workspace) as filters:
        for work, verb, options, goal in [
            ("encrypt", "encrypt", [], by_width(4, 2.5)),
            ("encrypt alone", "encrypt", ["--threads=1"], by_width(2.5, 1.7)),
            ("decrypt", "decrypt", [], by_width(5, 3.5)),
        ]:
            if not filters:
                yield Skipped(work, age.MISSING)
                continue
            contender, peer = (
                discarding([*ours[verb], *options]),
                discarding(filters[verb].from_file),
            )
            yield compare(
                workspace, work, contender, "age", peer, goal, cores=1 if options else cores
            )

    # Its default buffer is only 8 kB.
    enc = ["openssl", "enc", "-aes-256-cbc", "-bufsize", "131072", "-K", "01" * 32]
    openssl = discarding([*enc, "-iv", "02" * 16, "-in", workspace.plaintext])
    for verb, command in ours.items():
        if shutil.which("openssl"):
            yield compare(workspace, verb, discarding(command), "openssl", openssl, 5, cores=cores)
        else:
            yield Skipped(verb, "openssl is not installed")


def _piped(source: Path, command: Command) -> Contender:
    return discarding(pipeline(["cat", source], command, ["cat"]))


def pipes(workspace: Workspace) -> Iterator[Row]:
    """Between two pipes, as in `cat FILE | COMMAND | cat`, against age and a third cat"""
    sources, plaintext = inputs(workspace), workspace.plaintext
    there_and_back = map(workspace.counterchain, sources)
    require_correct(produces(plaintext, ["cat", plaintext], *there_and_back), "pipes")
    ours = {verb: _piped(source, workspace.counterchain(verb)) for verb, source in sources.items()}
    with age.filters(workspace) as filters:
        for verb, goals in ("encrypt", [2.2]), ("decrypt", []):
            if filters:
                peer = _piped(filters[verb].source, filters[verb].command)
                yield compare(workspace, verb, ours[verb], "age", peer, *goals)
            else:
                yield Skipped(verb, age.MISSING)
    yield compare(workspace, "encrypt", ours["encrypt"], "cat", _piped(plaintext, ["cat"]))


def _against_cp(workspace: Workspace, label: str, goal: float, *options: str) -> Iterator[Row]:
    output = workspace.folder / "output"
    # A file system that can share blocks would let GNU cp copy nothing.
    cp = ["cp", "--reflink=never"]
    for verb, source in inputs(workspace).items():
        ours = writing([*workspace.counterchain(verb, source), *options, "-o"], output)
        peer = writing([*cp, source], output)
        yield compare(workspace, label.format(verb), ours, "cp", peer, goal, cores=core_count())


def _is_tmpfs(folder: Path) -> bool:
    try:
        mounts = [line.split() for line in Path("/proc/mounts").read_bytes().splitlines()]
    except OSError:
        return False
    kinds = {point: kind for _, point, kind, *_ in mounts}  # A later mount hides an earlier one.
    return kinds.get(bytes(folder.resolve())) == b"tmpfs"


def files(workspace: Workspace) -> Iterator[Row]:
    """A file to a new file: on tmpfs, then on disk with --no-sync, since cp does not sync"""
    label, needed = "{}, tmpfs", 3.1 * workspace.size
    if _is_tmpfs(TMPFS) and os.access(TMPFS, os.W_OK) and shutil.disk_usage(TMPFS).free >= needed:
        with tempfile.TemporaryDirectory(prefix="counterchain-bench-", dir=TMPFS) as folder:
            yield from _against_cp(replace(workspace, folder=Path(folder)), label, 0.85)
    else:
        reason = f"needs a tmpfs at {TMPFS}, with {needed / 1e9:.2g} GB free"
        yield Skipped(label.format("encrypt"), reason)
    yield from _against_cp(workspace, "{}", 0.8, "--no-sync")


def startup(workspace: Workspace) -> Iterator[Row]:
    """The whole command on one byte, against Python importing click"""
    source, sealed = workspace.folder / "byte", workspace.folder / "byte.cc"
    source.write_bytes(byte := os.urandom(1))
    command = workspace.counterchain("encrypt", source)
    sealed.write_bytes(run(command, subprocess.PIPE))
    require_correct(
        run(workspace.counterchain("decrypt", sealed), subprocess.PIPE) == byte, "one byte"
    )

    imports = [sys.executable, "-c", "import click"]
    pairs = time_pairs(discarding(command), discarding(imports), 4 * workspace.seconds)
    limit = Limit("Python", 1 / min(discarding([sys.executable, "-c", ""])() for _ in range(5)))
    yield Comparison("encrypt, 1 B", 1, "click", pairs, (0.85,), limit)
