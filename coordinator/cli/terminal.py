"""What a person sees on standard error while a job runs."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import click

from ...common.platform.console import printable, say
from ...common.platform.status_line import StatusLine, in_bytes, in_time
from ...common.tasks import Result, Task
from ...common.watcher import Watcher
from ..hooks import CustomCoordinator, ExecutorConfig


class Terminal(Watcher):
    """Progress and warnings and, when verbose, who did what."""

    def __init__(self, verb: str, verbose: bool) -> None:
        self._verb, self._verbose = verb, verbose
        self.shows_chains = verbose
        self._line = StatusLine()
        self._shares: Counter[tuple[str, str]] = Counter()
        """By worker and back end. They add up to the job's size."""
        self._further: Counter[tuple[str, str]] = Counter()
        """The same for further passes over those bytes, such as a MAC's."""
        self._places: dict[int, tuple[str, str]] = {}
        """Where each chain of the current message last ran, and on which back end."""
        self._segment: int | None = None
        """The current message's number, if it is a segment of a file."""
        self.started(None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self._line.clear()
        if self._verbose and error is None:
            for place in sorted(self._shares.keys() | self._further.keys()):
                share, further = self._shares[place], self._further[place]
                line = f"{place[0]} did {in_bytes(share)} on {place[1]}"
                self._print(line + f", and {in_bytes(further)} of further passes" * bool(further))

    def started(self, size: int | None) -> None:
        self._size, self._done, self._start = size, 0, time.monotonic()

    def advanced(self, task: Task, result: Result) -> None:
        self._count(self._shares, task, result)
        self.passed(task.size)

    def passed(self, size: int) -> None:
        self._done += size
        if self._line.due():
            self._line.show(self._progress())

    def assisted(self, task: Task, result: Result) -> None:
        self._count(self._further, task, result)

    def chained(self, states: bytes, ending: bytes) -> None:
        if not self._verbose:
            return
        if self._segment is not None:
            self._print(f"segment {self._segment}")
        block = len(ending) // 2
        tails, places, self._places = states[:-block] + ending[:block], self._places, {}
        for j in range(len(tails) // block):
            worker, backend = places.get(j, ("this process", ""))
            tail = tails[j * block : (j + 1) * block]
            self._print(f"process {j + 1:>2}  {worker:<14} {backend:<10} tail {tail.hex()}")
        self._print(f"MAC {ending[block:].hex()}")

    def warn(self, message: str) -> None:
        self._line.clear()
        say("warning", message)

    def _count(self, sizes: Counter[tuple[str, str]], task: Task, result: Result) -> None:
        if self._verbose:
            self._segment = tagging.segment if (tagging := task.kernel.tagging) else None
            sizes[result.worker, result.backend] += task.size
            self._places |= dict.fromkeys(task.lanes, (result.worker, result.backend))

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


@contextmanager
def coordinator_for(
    config: ExecutorConfig, verb: str, verbose: bool
) -> Iterator[CustomCoordinator]:
    """A coordinator that reports to the terminal."""
    with Terminal(verb, verbose) as terminal, CustomCoordinator(config, terminal) as coordinator:
        yield coordinator
