"""Peak memory and time per byte, which must not grow with the file."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from .rows import Footprint, Row, Skipped, Usage, require, size_text
from .workbench import Command, Workbench, run, same


class _Way(NamedTuple):
    label: str
    command: tuple[str, ...]
    options: tuple[str, ...] = ()
    huge: int = 10 << 30


_WAYS = (
    _Way("{}", ()),
    _Way("{} --workers 2", (), ("--workers", "2")),
    _Way("raw {} --mode cc", ("raw",), ("--mode", "cc")),
    _Way("disk {}", ("disk",), huge=5 * 10**9),
)


def usage_of(command: Command) -> Usage:
    launcher = [sys.executable, "-I", "-S", str(Path(__file__).with_name("usage.py"))]
    seconds, cpu_seconds, peak = run([*launcher, *command], subprocess.PIPE).split()
    return Usage(float(seconds), float(cpu_seconds), int(peak))


def _there_and_back(bench: Workbench, way: _Way, size: int) -> dict[str, Usage]:
    folder = bench.folder / "memory"
    folder.mkdir()
    zeros, ciphertext, restored = folder / "zeros", folder / "ciphertext", folder / "restored"
    with zeros.open("wb") as file:
        file.truncate(size)
    usages = {
        verb: usage_of(bench.counterchain(*way.command, verb, source, "-o", output, *way.options))
        for verb, source, output in [
            ("encrypt", zeros, ciphertext),
            ("decrypt", ciphertext, restored),
        ]
    }
    require(same(zeros, restored), way.label.format("encrypt"))
    shutil.rmtree(folder)
    return usages


def memory(bench: Workbench) -> Iterator[Row]:
    """One run of each command, from a sparse file to a file and back"""
    for way in _WAYS:
        earlier: dict[str, Footprint] = {}
        for size in (bench.size, way.huge) if bench.huge else (bench.size,):
            label = f"{way.label}, {size_text(size)}"
            if shutil.disk_usage(bench.folder).free < (needed := 2.1 * size):
                yield Skipped(label.format("encrypt"), f"needs {needed / 1e9:.0f} GB: see --dir")
                continue
            for verb, usage in _there_and_back(bench, way, size).items():
                earlier[verb] = Footprint(label.format(verb), size, usage, earlier.get(verb))
                yield earlier[verb]
