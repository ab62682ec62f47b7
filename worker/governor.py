"""Makes a worker look like a slower machine of its own, by timing each task as it really runs.

Whatever else the host does can only lengthen a run, and a share multiplies the error. So the kernel
runs alone, under the host's token, and the best of a few runs counts. They are spread over the
hold, since interference comes in bursts.
"""

import threading
from functools import partial
from time import perf_counter, sleep

from ..common.protocol import exchange, wire
from ..common.tasks import Result, Task, execute
from .host_token import token

MOST_RUNS = 12
_RUNS_END = 0.8
"""The part of a hold after which no run may be expected to end."""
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
            timed = partial(_best_of_a_few, run.share, started)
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


def _best_of_a_few(share: float, started: float, task: Task) -> Result:
    result, runs = _first_run(task), 1
    while runs < MOST_RUNS:
        hold = min(result.compute / share, wire.MAX_HOLD)
        left = started + _RUNS_END * hold - result.compute - perf_counter()
        if left < _SHORTEST_PAUSE:
            break
        # Half of an even spread, since a better run brings the end of the hold nearer.
        sleep(max(_SHORTEST_PAUSE, left / (2 * (MOST_RUNS - runs))))
        with token() as held:
            if held:
                result.compute, runs = min(result.compute, execute(task).compute), runs + 1
    return result


def _first_run(task: Task) -> Result:
    began = perf_counter()
    while True:
        waited = perf_counter() - began
        with token() as held:
            if held or waited > _PATIENCE:
                return execute(task)
        sleep(min(max(_SHORTEST_PAUSE, waited / 16), _LONGEST_PAUSE))
