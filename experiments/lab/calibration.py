"""How long each kind of task takes with a machine to itself, which a slowed worker then stretches.

Timing a task while its neighbours run would count their interference, many times over. Even alone,
a core of a shared host can run at half speed for seconds on end. So every task is timed between two
runs of one yardstick task, and keeps its ratio to the yardstick's best time.
"""

import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ...common.tasks import Task
from ...coordinator.executors.base import Executor

_FEWEST_ROUNDS, _MOST_ROUNDS = 2, 40
_TOKEN_HOLD = 1e-6
"""Sends a task down the worker's path for slowed ones, without slowing it."""


class _Pattern(NamedTuple):
    """A task without its data, whose buffers and files do not outlive their job."""

    task: Task
    size: int


class _Family:
    """The tasks of one cipher and back end, which a busy neighbour slows alike."""

    def __init__(self, patterns: Mapping[str, _Pattern]) -> None:
        self._patterns = patterns
        self._yardstick = sorted(patterns.values(), key=lambda p: p.size)[len(patterns) // 3]
        self._best = float("inf")
        self._ratios: dict[str, list[float]] = {kind: [] for kind in patterns}

    def time_round(self, run: Callable[[_Pattern], float]) -> None:
        before = run(self._yardstick)
        for kind, pattern in self._patterns.items():
            seconds, after = run(pattern), run(self._yardstick)
            self._ratios[kind].append(seconds / min(before, after))
            self._best, before = min(self._best, before, after), after

    def seconds(self) -> dict[str, float]:
        """Interruptions only lengthen a task, so a ratio is taken from below the middle."""
        ratios = self._ratios.items()
        return {kind: self._best * sorted(each)[len(each) // 3] for kind, each in ratios}


class Calibration:
    def __init__(self, saved: Mapping[str, float]) -> None:
        self.seconds = dict(saved)
        """By kind of task. A time never changes, so all of a run's samples meet equal machines."""
        self.pending: dict[tuple[str, str | None], dict[str, _Pattern]] = {}

    def alone(self, task: Task) -> float | None:
        """The task's time. If that is unknown, the next `measure` finds it."""
        name, cipher, key, backend = task.kernel
        lanes = -(-task.size // task.stride) if task.stride else 1
        kernel = f"{name}{' tagged' if task.tagging else ''} {cipher} {backend or 'tuned'}"
        kind = f"{kernel}, key {len(key)} B, lanes {lanes}, data {task.size} B"
        if kind not in self.seconds:
            pattern = _Pattern(task._replace(data=(), target=(), hold=_TOKEN_HOLD), task.size)
            self.pending.setdefault((cipher, backend), {})[kind] = pattern
        return self.seconds.get(kind)

    def measure(
        self, executor: Executor, worker: int, data: Callable[[int], memoryview], budget: float
    ) -> None:
        """Time the pending tasks one at a time, in rounds that last about `budget` seconds."""

        def run(pattern: _Pattern) -> float:
            try:
                ticket = executor.submit(
                    pattern.task._replace(data=(data(pattern.size),), pin=worker)
                )
                while not ticket.outcome:
                    executor.advance(wait=True)
                return ticket.outcome.compute
            finally:
                executor.end_job()

        families = [_Family(patterns) for patterns in self.pending.values()]
        deadline = time.monotonic() + budget
        for number in range(_MOST_ROUNDS):
            if number < _FEWEST_ROUNDS or time.monotonic() < deadline:
                for family in families:
                    family.time_round(run)
        for family in families:
            self.seconds |= family.seconds()
        self.pending.clear()
