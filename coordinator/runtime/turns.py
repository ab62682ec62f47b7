"""Lets one thread at a time use something on behalf of all: the leader and followers pattern.

A thread of its own would be simpler, and would add two hand-overs to every short job.
"""

import threading
from collections.abc import Callable


class Turns:
    """Call `leave` in a `finally` around either way of taking a turn: Ctrl-C can strike in both."""

    def __init__(self, wake_holder: Callable[[], None]) -> None:
        self._wake_holder = wake_holder
        self._lock = threading.Lock()
        self._changed = threading.Condition(self._lock)
        self._holder: int | None = None
        self._urgent: set[int] = set()
        self._patient: set[int] = set()

    def take(self, me: int) -> None:
        """For something brief. Whoever waits in its own turn is woken, to give way."""
        with self._lock:
            if self._holder is not None:
                self._urgent.add(me)
                self._wake_holder()
                self._changed.wait_for(lambda: self._holder is None)
            self._holder = me

    def take_if_free(self, me: int, wait_unless: Callable[[], bool] | None) -> bool:
        """For waiting. The holder works for this thread too, which may then need no turn at all."""
        with self._lock:
            if self._holder is not None or self._urgent:
                if wait_unless is None:
                    return False
                self._patient.add(me)
                self._changed.wait_for(lambda: wait_unless() or self._free)
                if wait_unless():
                    return False
            self._holder = me
            return True

    def leave(self, me: int) -> None:
        with self._lock:
            if self._holder == me:
                self._holder = None
            if self._urgent or self._patient:
                self._urgent.discard(me)
                self._patient.discard(me)
                self._changed.notify_all()

    @property
    def _free(self) -> bool:
        return self._holder is None and not self._urgent
