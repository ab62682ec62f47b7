"""Makes a worker look like a slower machine of its own, by timing each task as it really runs.

Whatever else the host does can only lengthen a run, and a share multiplies the error. So the kernel
runs alone, under the host's token, and several times. The turns are spread over the hold, since
interference comes in bursts, and the disturbed ones do not count. A short task takes one turn and
no token: to wait for a holder that has lost its core would take longer than the whole hold.
"""

import threading
from functools import partial
from statistics import fmean
from time import perf_counter, sleep

from ..common.protocol import exchange, wire
from ..common.ranges import gather
from ..common.tasks import Result, Task, execute
from .host_token import token
from .short_tasks import is_short

MOST_TURNS = 7
_IN_A_ROW = 2
"""The better one counts: the first run after a pause finds the caches cold."""
_DISTURBED = 1.5
"""A turn is so if it takes over this many times the lower quartile."""
_RUNS_END = 0.8
"""The part of a hold after which no run may be expected to end."""
_MOST_SHARE_TO_REPEAT = 0.05
"""With more, the hold may have no room for every worker's second run."""
_SHORTEST_PAUSE, _LONGEST_PAUSE = 2e-4, 0.02
_PATIENCE = 10.0
"""Seconds to wait for the token. Its holder may have been stopped."""


class Governor:
    def __init__(self, folder: str | None) -> None:
        self._folder = folder
        self._core = threading.Lock()
        """An emulated machine has one."""
        self._free_since = 0.0

    def answer(
        self, run: wire.Run, payload: memoryview | None, arrived: float
    ) -> tuple[wire.Result | wire.Refusal, memoryview | None]:
        """Answer once the task's hold is over. A host that lags shows in a longer `busy`."""
        if run.share == 1:
            started = perf_counter()
            message, output = exchange.answer(run, payload, self._folder)
            return _held(message, arrived, started, run.hold), output
        with self._core:
            started = max(arrived, self._free_since)
            timed = _best_run if is_short(run, payload) else partial(_timed, run.share, started)
            message, output = exchange.answer(run, payload, self._folder, timed)
            hold = message.compute / run.share if isinstance(message, wire.Result) else 0.0
            message = _held(message, arrived, started, min(hold, wire.MAX_HOLD))
            self._free_since = perf_counter()
        return message, output


def _held(
    message: wire.Result | wire.Refusal, arrived: float, started: float, hold: float
) -> wire.Result | wire.Refusal:
    if not isinstance(message, wire.Result):
        return message
    if (left := started + hold - perf_counter()) > 0:
        sleep(left)
    return message._replace(busy=perf_counter() - started, queued=started - arrived)


def _timed(share: float, started: float, task: Task) -> Result:
    """Run a task as often as its hold allows. The result's `compute` is the time that counts."""
    task.data = (gather(task.data),)
    # The pauses are planned from the first turn: a disturbed one would make them outlast the hold.
    result = _first_turn(task, _IN_A_ROW if share <= _MOST_SHARE_TO_REPEAT else 1)
    times = [result.compute]

    def spare() -> float:
        """The seconds by which one more run could be put off."""
        hold = min(_usual(times) / share, wire.MAX_HOLD)
        return started + _RUNS_END * hold - _usual(times) - perf_counter()

    while len(times) < MOST_TURNS and spare() > 0:
        # To ask for the token again before its holder can be done would only disturb that one.
        one_turn = min(_IN_A_ROW * times[0], spare())
        sleep(max(_SHORTEST_PAUSE, one_turn, spare() / (_IN_A_ROW * (MOST_TURNS - len(times)) + 2)))
        with token() as held:
            if runs := [execute(task).compute for _ in range(_IN_A_ROW) if held and spare() > 0]:
                times.append(min(runs))
    result.compute = _usual(times)
    return result


def _usual(times: list[float]) -> float:
    """The mean of the undisturbed turns.

    A shared core flips between two speeds as its sibling thread works and rests. Any one quantile
    jumps between them, and a job would wait for whichever worker drew the slow one.
    """
    limit = _DISTURBED * sorted(times)[(len(times) - 1) // 4]
    return fmean(time for time in times if time <= limit)


def _first_turn(task: Task, runs: int) -> Result:
    began = perf_counter()
    while True:
        waited = perf_counter() - began
        with token() as held:
            if held or waited > _PATIENCE:
                return _best_run(task, runs)
        sleep(min(max(_SHORTEST_PAUSE, waited / 16), _LONGEST_PAUSE))


def _best_run(task: Task, runs: int = _IN_A_ROW) -> Result:
    return min((execute(task) for _ in range(runs)), key=lambda it: it.compute)
