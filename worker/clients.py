"""Who is connected. A ROUTER socket accepts without limit, and never says that a client left."""

import socket
from collections.abc import Callable
from contextlib import suppress
from itertools import islice

import zmq

from ..common.platform.limits import allow_open_files
from ..common.protocol.sockets import Monitor

MAX_CONNECTIONS = 256
MAX_STRANGERS = 64
"""Connections that have sent no request. Even one with no key can make libzmq hold a frame."""

_EVENTS_AT_ONCE = 256  # So that a flood of connections cannot keep requests waiting.


class Clients:
    """Connections are known by their file descriptors, which libzmq reports."""

    def __init__(self, server: zmq.Socket[bytes], left: Callable[[bytes], None]) -> None:
        self.monitor = Monitor(server, zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED)
        self._left = left
        self._most = max(MAX_STRANGERS, allow_open_files(2 * MAX_CONNECTIONS) // 2)
        self._connections: dict[int, bytes | None] = {}
        """Oldest first, each with its client once that has sent a request."""

    def update(self) -> None:
        for event, fd in islice(self.monitor.events(), _EVENTS_AT_ONCE):
            if client := self._connections.pop(fd, None):
                self._left(client)
            if event == zmq.EVENT_ACCEPTED:
                self._connections[fd] = None
        strangers = [fd for fd, client in self._connections.items() if not client]
        surplus = max(0, len(strangers) - MAX_STRANGERS, len(self._connections) - self._most)
        for fd in strangers[:surplus]:
            del self._connections[fd]
            _hang_up(fd)

    def note(self, client: bytes, fd: int) -> bool:
        """Record who sent a request, and say whether its connection is still there."""
        if self._connections.get(fd) != client:
            self.update()
            if fd not in self._connections:
                return False
            self._connections[fd] = client
        return True


def _hang_up(fd: int) -> None:
    """End a connection, and leave closing it to libzmq.

    Should the number have been reused just now, at worst another client has to dial again.
    """
    with suppress(OSError):
        connection = socket.socket(fileno=fd)
        try:
            connection.shutdown(socket.SHUT_RDWR)
        finally:
            connection.detach()
