"""The walk, as lines of a terminal."""

import textwrap
from collections.abc import Iterator

import click

from . import formulas
from .example import BLOCK, Example
from .parallel import in_parallel
from .walk import Row, walk

_COLUMNS = 100
_LONGEST_LABEL = _COLUMNS - len('  "Attack at dawn! "') - 2 * BLOCK - 4


def lines(example: Example) -> Iterator[str]:
    stages = walk(example)
    yield from (click.style(line, bold=True) for line in _wrapped(example.name, ""))
    yield from _wrapped(example.mode.summary, "")
    if example.twin.sketch:
        yield from _wrapped(f"This mode's diagram is only a sketch. {example.twin.sketch}", "")

    labels = [len(row.label) for stage in stages for rows in stage.groups for row in rows]
    width = max(size for size in labels if size <= _LONGEST_LABEL)
    for number, stage in enumerate(stages, 1):
        yield from _heading(f"{number}. {stage.title}")
        yield from _wrapped(stage.text)
        for at, rows in enumerate(stage.groups):
            if at or stage.text:
                yield ""
            for row in rows:
                yield from _row(row, width)
        if stage.command:
            yield from ("", "  In a POSIX shell, this prints the same bytes:", "", stage.command)

    if not example.twin.keying:
        yield from _heading("One step of the sketch, where ^ is XOR")
        step = formulas.step(example.traces, True, 1, 1)
        yield from (f"  {it}" for it in formulas.equations(step) if it.names)
    yield from _heading("What can run in parallel" + ", in the sketch" * bool(example.twin.sketch))
    for verb, trace in (
        ("Encrypting", example.traces.encrypt),
        ("Decrypting", example.traces.decrypt),
    ):
        yield from _wrapped(f"{verb}. {in_parallel(example, trace)}")


def _heading(text: str) -> tuple[str, str]:
    return "", click.style(text, bold=True)


def _wrapped(text: str, indent: str = "  ") -> list[str]:
    return textwrap.wrap(text, _COLUMNS, initial_indent=indent, subsequent_indent=indent)


def _row(row: Row, width: int) -> Iterator[str]:
    label = row.label
    if len(label) > width:
        yield from _wrapped(label)
        label = ""
    yield f"  {label:{width}}  {row.value.hex():{2 * BLOCK}}  {row.remark}".rstrip()
