"""How long each kind of task takes with a core to itself, which a slowed worker then scales.

A worker that timed its task among its neighbours would count their interference, many times over.
So tasks are timed beforehand, on the coordinator. Even then a core of a shared host can run at half
speed for seconds on end. So each runs between two runs of a reference task, and only the ratio
is kept.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from statistics import median
from typing import NamedTuple

from ...common.tasks import Task, execute
from .cores import on_cores

RATE_TOLERANCE = 0.1
"""A kernel's tasks share its usual time for each byte, unless they differ from it by this much."""

_MIN_ROUNDS, _MAX_ROUNDS = 2, 100


class _Template(NamedTuple):
    """A task without its data, whose buffers and files do not outlive their job."""

    task: Task
    size: int
    kernel: str
    seconds: float | None


def _with_data(task: Task, data: tuple[memoryview, ...]) -> Task:
    return Task(task.kernel, task.states, data, task.stride, task.lanes)


class _TaskGroup:
    """The tasks of one cipher and back end, which a busy host slows alike."""

    def __init__(self, templates: Mapping[str, _Template], known: _Template | None) -> None:
        """A task that is `known` already keeps tasks timed later in proportion with the rest."""
        by_size = sorted(templates.values(), key=lambda template: template.size)
        self._templates = templates
        self._reference = known or by_size[len(by_size) // 2]
        self._best = float("inf")
        self._ratios: dict[str, list[float]] = defaultdict(list)

    def time_round(self, run: Callable[[_Template], float]) -> None:
        before = run(self._reference)
        for kind, template in self._templates.items():
            seconds, after = run(template), run(self._reference)
            self._ratios[kind].append(seconds / min(before, after))
            self._best, before = min(self._best, before, after), after

    def seconds(self) -> dict[str, float]:
        """Interruptions only lengthen a task, so its ratio is taken from below the middle."""
        unit = self._reference.seconds or self._best
        times = {kind: unit * sorted(each)[len(each) // 3] for kind, each in self._ratios.items()}
        per_byte = defaultdict(list)
        for kind, (_, size, kernel, _) in self._templates.items():
            per_byte[kernel].append(times[kind] / max(size, 1))
        for kind, (_, size, kernel, _) in self._templates.items():
            usual = size * median(per_byte[kernel])
            if abs(times[kind] - usual) < RATE_TOLERANCE * usual:
                times[kind] = (
                    usual  # Or noise that no repeat averages out would be in every sample.
                )
        return times


class Calibration:
    def __init__(self, saved: Mapping[str, float]) -> None:
        self.seconds = dict(saved)
        """By kind of task. A time never changes, so all of a run's samples see equal machines."""
        self.pending: dict[str, dict[str, _Template]] = defaultdict(dict)
        self._known: dict[str, _Template] = {}

    def seconds_for(self, task: Task) -> float | None:
        """The task's time. If that is unknown, the next `measure` finds it."""
        name, cipher, key, backend, tagging = task.kernel[:5]
        lanes = -(-task.size // task.stride) if task.stride else 1
        group = f"{cipher} {backend or 'tuned'}"
        kernel = f"{group} {name}{' tagged' if tagging else ''}, key {len(key)}, ×{lanes}"
        seconds = self.seconds.get(kind := f"{kernel}, {task.size} bytes")
        if seconds is None or group not in self._known:
            template = _Template(_with_data(task, ()), task.size, kernel, seconds)
            if seconds is None:
                self.pending[group][kind] = template
            else:
                self._known[group] = template
        return seconds

    def measure(self, data: Callable[[int], memoryview], budget: float) -> None:
        """Time the pending tasks on this thread, in rounds that last about `budget` seconds."""

        def run(template: _Template) -> float:
            return execute(_with_data(template.task, (data(template.size),))).compute

        groups = [_TaskGroup(each, self._known.get(name)) for name, each in self.pending.items()]
        deadline = time.monotonic() + budget
        for number in range(_MAX_ROUNDS):
            if number >= _MIN_ROUNDS and time.monotonic() > deadline:
                break
            with on_cores(1, first=number):  # One of them is likely to be undisturbed.
                for group in groups:
                    group.time_round(run)
        for group in groups:
            self.seconds |= group.seconds()
        self.pending.clear()
