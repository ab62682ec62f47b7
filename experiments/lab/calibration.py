"""How long each kind of task takes with a core to itself, which a slowed worker then stretches.

A worker that timed its task among its neighbours would count their interference, many times over.
So tasks are timed beforehand, on the coordinator. Even then a core of a shared host can run at half
speed for seconds on end. So each runs between two runs of a yardstick, and only the ratio is kept.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from statistics import median
from typing import NamedTuple

from ...common.tasks import Task, execute
from .cores import on_cores

SAME_PACE = 0.1
"""A kernel's tasks share its usual time for each byte, unless they differ from it by this much."""

_FEWEST_ROUNDS, _MOST_ROUNDS = 2, 100


class _Pattern(NamedTuple):
    """A task without its data, whose buffers and files do not outlive their job."""

    task: Task
    size: int
    kernel: str
    seconds: float | None


class _Family:
    """The tasks of one cipher and back end, which a busy host slows alike."""

    def __init__(self, patterns: Mapping[str, _Pattern], known: _Pattern | None) -> None:
        """A task that is `known` already keeps latecomers in proportion with the rest."""
        by_size = sorted(patterns.values(), key=lambda pattern: pattern.size)
        self._patterns = patterns
        self._reference = known or by_size[len(by_size) // 2]
        self._best = float("inf")
        self._ratios: dict[str, list[float]] = defaultdict(list)

    def time_round(self, run: Callable[[_Pattern], float]) -> None:
        before = run(self._reference)
        for kind, pattern in self._patterns.items():
            seconds, after = run(pattern), run(self._reference)
            self._ratios[kind].append(seconds / min(before, after))
            self._best, before = min(self._best, before, after), after

    def seconds(self) -> dict[str, float]:
        """Interruptions only lengthen a task, so its ratio is taken from below the middle."""
        unit = self._reference.seconds or self._best
        alone = {kind: unit * sorted(each)[len(each) // 3] for kind, each in self._ratios.items()}
        paces = defaultdict(list)
        for kind, (_, size, kernel, _) in self._patterns.items():
            paces[kernel].append(alone[kind] / max(size, 1))
        for kind, (_, size, kernel, _) in self._patterns.items():
            usual = size * median(paces[kernel])
            if abs(alone[kind] - usual) < SAME_PACE * usual:
                alone[kind] = (
                    usual  # Or noise that no repeat averages out would be in every sample.
                )
        return alone


class Calibration:
    def __init__(self, saved: Mapping[str, float]) -> None:
        self.seconds = dict(saved)
        """By kind of task. A time never changes, so all of a run's samples meet equal machines."""
        self.pending: dict[str, dict[str, _Pattern]] = defaultdict(dict)
        self._known: dict[str, _Pattern] = {}

    def alone(self, task: Task) -> float | None:
        """The task's time. If that is unknown, the next `measure` finds it."""
        name, cipher, key, backend = task.kernel
        lanes = -(-task.size // task.stride) if task.stride else 1
        family = f"{cipher} {backend or 'tuned'}"
        kernel = f"{family} {name}{' tagged' if task.tagging else ''}, key {len(key)}, ×{lanes}"
        seconds = self.seconds.get(kind := f"{kernel}, {task.size} bytes")
        if seconds is None or family not in self._known:
            pattern = _Pattern(task._replace(data=(), target=()), task.size, kernel, seconds)
            if seconds is None:
                self.pending[family][kind] = pattern
            else:
                self._known[family] = pattern
        return seconds

    def measure(self, data: Callable[[int], memoryview], budget: float) -> None:
        """Time the pending tasks on this thread, in rounds that last about `budget` seconds."""

        def run(pattern: _Pattern) -> float:
            return execute(pattern.task._replace(data=(data(pattern.size),))).compute

        families = [_Family(each, self._known.get(name)) for name, each in self.pending.items()]
        deadline = time.monotonic() + budget
        for number in range(_MOST_ROUNDS):
            if number >= _FEWEST_ROUNDS and time.monotonic() > deadline:
                break
            with on_cores(1, first=number):  # One of them is likely to be undisturbed.
                for family in families:
                    family.time_round(run)
        for family in families:
            self.seconds |= family.seconds()
        self.pending.clear()
