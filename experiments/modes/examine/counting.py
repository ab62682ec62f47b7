"""Counts block operations while a mode's real plan runs on imaginary processors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ....common import _native
from ....common.tasks import Result, Task, execute
from ....coordinator.hooks import (
    ANYWHERE,
    CustomCoordinator,
    Executor,
    Finished,
    Placement,
    Session,
)


@dataclass(frozen=True)
class Count:
    total: int
    critical_path: int
    """How many had to come one after another."""


class _Processors(Executor, Session):
    """Keeps time in block operations, as the `counting` back end counts them.

    A task takes whichever processor is free first. What the coordinator does delays everything.
    """

    def __init__(self, count: int) -> None:
        self.now = self.total = 0
        self._free_at = [0] * count
        self._running: list[tuple[int, Task, Result]] = []
        _native.counted_blocks()  # Drop whatever was counted before.

    @property
    def slots(self) -> int:
        return len(self._free_at)

    def session(self) -> Session:
        return self

    def submit(self, tasks: Sequence[Task], placement: Placement = ANYWHERE) -> None:
        self.now += self._count()
        for task in tasks:
            result = execute(task)
            self._free_at.sort()
            self._free_at[0] = end = max(self.now, self._free_at[0]) + self._count()
            self._running.append((end, task, result))

    def collect(self, wait: bool) -> Finished:
        self.now += self._count()
        if not wait:
            return []
        self._running.sort(key=lambda running: running[0])
        end, task, result = self._running.pop(0)
        self.now = max(self.now, end)
        return [(task, result)]

    def end(self) -> bool:
        self.now += self._count()
        return False

    def close(self) -> None:
        """It holds nothing."""

    def _count(self) -> int:
        self.total += (blocks := _native.counted_blocks())
        return blocks


def count_blocks(message: bytes | memoryview, processors: int, **options: Any) -> Count:
    """Encrypt with the raw API's `options`."""
    clock, options["backend"] = _Processors(processors), "counting"
    CustomCoordinator(clock).encrypt_raw(message, **options)
    return Count(clock.total, clock.now)
