"""Stops a long simulation at its steady state, and says when it would have ended."""

from ...common.tasks import Result, Task
from ...common.watcher import Watcher
from .transport import SimulatedTransport

MIN_TASKS, MIN_ROUNDS = 6000, 6
"""What is simulated before the rest is extrapolated. A round is a result for each worker."""


class SteadyState(Exception):
    def __init__(self, ends: float) -> None:
        self.ends = ends


class Extrapolator(Watcher):
    def __init__(self, transport: SimulatedTransport, size: int) -> None:
        self._transport, self._size = transport, size
        self._times, self._done = [0.0], [0]

    def advanced(self, task: Task, result: Result) -> None:
        self._times.append(self._transport.clock())
        self._done.append(done := self._done[-1] + task.size)
        rounds = len(self._done) // self._transport.workers
        enough = self._transport.usage.tasks >= MIN_TASKS and rounds >= MIN_ROUNDS
        if enough and done < self._size * 2 / 3:
            raise SteadyState(self._end(rounds))

    def _end(self, rounds: int) -> float:
        """Results come in waves, so this compares the last round with one whole rounds before."""
        each = self._transport.workers
        back = rounds * 2 // 3 * each
        (time, early_time), (done, early_done) = (
            (sum(values[-each:]) / each, sum(values[-back - each : -back]) / each)
            for values in (self._times, self._done)
        )
        return time + (self._size - done) * (time - early_time) / (done - early_done)
