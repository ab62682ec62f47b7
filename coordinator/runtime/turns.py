"""Lets one thread at a time use something on behalf of all: the leader and followers pattern.

A thread of its own would be simpler, and would add two hand-overs to every short job.
"""

from collections.abc import Callable
from threading import Lock, get_ident

from .notifier import Notifier


class Turns:
    def __init__(self, wake_leader: Callable[[], None]) -> None:
        self._wake_leader = wake_leader
        self._lock = Lock()
        self._ended = Notifier()
        self.queued: set[int] = set()
        """The threads that want a turn now. While there are any, the leader must not block."""

    @property
    def free(self) -> bool:
        return not (self._lock.locked() or self.queued)

    def run(self, action: Callable[..., object], *arguments: object) -> None:
        """Do something in a turn of this thread's own."""
        me = get_ident()
        try:
            self.queued.add(me)
            if self._lock.locked():
                self._wake_leader()
            with self._lock:
                self.queued.discard(me)
                action(*arguments)
        finally:
            self.queued.discard(me)
            self._ended.notify()

    def follow(self, served: Callable[[], bool]) -> None:
        """Wait until the leader has done what this thread needs, or there is no leader."""
        self._ended.wait_for(lambda: served() or self.free)
