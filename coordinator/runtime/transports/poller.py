"""Which of many ZeroMQ sockets have a message, at a cost that does not grow with their number.

`zmq_poll` makes two system calls for each socket that it is given. So it gets only those that may
have changed, and the system's own selector watches the rest.
"""

from collections.abc import Iterable
from selectors import EVENT_READ, DefaultSelector
from typing import Any

import zmq

Socket = zmq.Socket[bytes]

_READABLE = int(zmq.POLLIN)
_LONGEST_WAIT = 0.008  # Python rounds some longer ones up by a whole millisecond.


class Poller:
    def __init__(self, sources: Iterable[Socket | int]) -> None:
        """A number among the sources is a plain file descriptor."""
        self._selector = DefaultSelector()
        self._in_doubt: dict[Socket | int, int] = {}
        """Those that have not been found empty since they last signalled, or were used."""
        for source in sources:
            self._selector.register(source, EVENT_READ, source)
            self._in_doubt[source] = _READABLE

    def touch(self, socket: Socket) -> None:
        """Call it before any use of a socket but reading, which may swallow a message's signal."""
        self._in_doubt[socket] = _READABLE

    def ready(self, seconds: float = 0.0) -> list[Any]:
        """The sources that can be read. If there are none, it waits for at most `seconds`."""
        if self._in_doubt and seconds and self._look(0.0):
            return list(self._in_doubt)
        return list(self._look(min(seconds, _LONGEST_WAIT)))

    def close(self) -> None:
        self._selector.close()

    def _look(self, seconds: float) -> dict[Socket | int, int]:
        for key, _ in self._selector.select(seconds):
            self._in_doubt[key.data] = _READABLE
        self._in_doubt = dict(zmq.zmq_poll(list(self._in_doubt.items()), 0))
        return self._in_doubt
