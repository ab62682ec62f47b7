"""What a person sees on standard error while a job runs."""

import os
import sys
import time
from collections import Counter
from collections.abc import Iterable
from typing import Self

import click

from ...common.modes.base import Lanes, Watcher
from ...common.platform.console import printable, say
from ...common.tasks import Outcome

_NEVER = float("inf")


def in_bytes(size: float) -> str:
    for unit in "B", "kB", "MB", "GB":
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.3g} TB"


def in_time(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds:02} s" if minutes else f"{seconds} s"


class StatusLine:
    """One line that redraws in place. It shows only on a terminal, and not for quick work."""

    def __init__(self) -> None:
        self._next = time.monotonic() + 0.5 if sys.stderr and sys.stderr.isatty() else _NEVER
        self._shown = False

    def due(self) -> bool:
        return time.monotonic() >= self._next

    def show(self, text: str) -> None:
        if self.due():
            try:
                width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            except OSError:  # The terminal was closed, and a disowned job goes on without it.
                self._next, self._shown = _NEVER, False
                return
            click.echo(f"\r{text[: width - 1]}\x1b[K", nl=False, err=True)
            self._next, self._shown = time.monotonic() + 0.1, True

    def clear(self) -> None:
        if self._shown:
            click.echo("\r\x1b[K", nl=False, err=True)
            self._shown = False


class Terminal(Watcher):
    """Progress and warnings and, when verbose, who did what."""

    def __init__(self, verb: str, verbose: bool) -> None:
        self._verb, self._verbose = verb, verbose
        self._line = StatusLine()
        self._shares: Counter[tuple[str, str]] = Counter()
        self._messages = 0
        self.started(None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self._line.clear()
        if self._verbose and error is None:
            for (worker, backend), size in sorted(self._shares.items()):
                self._print(f"{worker} did {in_bytes(size)} on {backend}")

    def started(self, size: int | None) -> None:
        self._size, self._done, self._start = size, 0, time.monotonic()

    def advanced(self, size: int, outcome: Outcome) -> None:
        self._done += size
        self.assisted(size, outcome)
        if self._line.due():
            self._line.show(self._progress())

    def assisted(self, size: int, outcome: Outcome) -> None:
        self._shares[outcome.worker, outcome.backend] += size

    def chained(self, groups: Iterable[Lanes], tails: bytes, mac: bytes) -> None:
        if not self._verbose:
            return
        self._messages += 1
        if self._messages > 1:
            self._print(f"segment {self._messages}")
        for lanes in groups:
            place = f"{lanes.worker or 'this process':<14} {lanes.backend:<10}"
            for j in lanes.numbers:
                tail = tails[j * len(mac) : (j + 1) * len(mac)]
                self._print(f"process {j + 1:>2}  {place} tail {tail.hex()}")
        self._print(f"MAC {mac.hex()}")

    def warn(self, message: str) -> None:
        self._line.clear()
        say("warning", message)

    def _print(self, text: str) -> None:
        self._line.clear()
        click.echo(printable(text), err=True)

    def _progress(self) -> str:
        rate = self._done / (time.monotonic() - self._start)
        if not self._size or not rate:
            return f"{self._verb} {in_bytes(self._done)}, {in_bytes(rate)}/s"
        share = min(1, self._done / self._size)
        bar = ("#" * round(20 * share)).ljust(20, "-")
        left = in_time(max(0, self._size - self._done) / rate)
        size = in_bytes(self._size)
        return f"{self._verb} [{bar}] {share:.0%} of {size}, {in_bytes(rate)}/s, {left} left"
