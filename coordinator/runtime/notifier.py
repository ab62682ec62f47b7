"""Waiting for other threads, in a way that Ctrl-C cannot break.

`threading.Condition` is written in Python, and an interrupt inside it can lose its lock.
"""

from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

_RECHECK = 0.05
"""Seconds. This also covers conditions that time alone makes true, and an interrupted `notify`."""


class Notifier:
    def __init__(self) -> None:
        self._waiters: set[SimpleQueue[None]] = set()

    def wait_for(self, condition: Callable[[], bool]) -> None:
        waiter: SimpleQueue[None] = SimpleQueue()
        try:
            self._waiters.add(waiter)
            while not condition():
                with suppress(Empty):
                    waiter.get(timeout=_RECHECK)
        finally:
            self._waiters.discard(waiter)

    def notify(self) -> None:
        for waiter in tuple(self._waiters):
            waiter.put(None)
