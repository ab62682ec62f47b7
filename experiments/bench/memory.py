"""Peak memory and time per byte of each kind of command."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..words import size_text
from .rows import Footprint, Row, Skipped, Usage, require_correct
from .workspace import Command, Workspace, run, same_contents


class _Variant(NamedTuple):
    label: str
    command: tuple[str, ...]
    options: tuple[str, ...] = ()
    huge: int = 10 << 30


_VARIANTS = (
    _Variant("{}", ()),
    _Variant("{} --workers 2", (), ("--workers", "2")),
    _Variant("raw {} --mode cc", ("raw",), ("--mode", "cc")),
    _Variant("disk {}", ("disk",), huge=5 * 10**9),
)


def usage_of(command: Command) -> Usage:
    launcher = [sys.executable, "-I", "-S", str(Path(__file__).with_name("usage.py"))]
    seconds, cpu_seconds, peak = run([*launcher, *command], subprocess.PIPE).split()
    return Usage(float(seconds), float(cpu_seconds), int(peak))


def sparse_file(path: Path, size: int) -> Path:
    with path.open("wb") as file:
        file.truncate(size)
    return path


def lack_of_room(workspace: Workspace, needed: float) -> str | None:
    enough = shutil.disk_usage(workspace.folder).free >= needed
    return None if enough else f"needs {needed / 1e9:.0f} GB: see --dir"


def _round_trip(workspace: Workspace, variant: _Variant, size: int) -> dict[str, Usage]:
    folder = workspace.folder / "memory"
    folder.mkdir()
    zeros = sparse_file(folder / "zeros", size)
    ciphertext, restored = folder / "ciphertext", folder / "restored"
    usages = {
        verb: usage_of(
            workspace.counterchain(*variant.command, verb, source, "-o", output, *variant.options)
        )
        for verb, source, output in [
            ("encrypt", zeros, ciphertext),
            ("decrypt", ciphertext, restored),
        ]
    }
    require_correct(same_contents(zeros, restored), variant.label.format("encrypt"))
    shutil.rmtree(folder)
    return usages


def memory(workspace: Workspace) -> Iterator[Row]:
    """One run of each command, from a sparse file to a file and back"""
    for variant in _VARIANTS:
        for size in (workspace.size, variant.huge) if workspace.huge else (workspace.size,):
            label = f"{variant.label}, {size_text(size)}"
            if reason := lack_of_room(workspace, 2.1 * size):
                yield Skipped(label.format("encrypt"), reason)
                continue
            for verb, usage in _round_trip(workspace, variant, size).items():
                yield Footprint(label.format(verb), size, usage)
