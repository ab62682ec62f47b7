"""Messages to ZeroMQ workers: a socket for each, and a clock."""

import os
import resource
import time
from collections.abc import Iterator, Sequence
from typing import Any

import zmq

from ....common.errors import CounterchainError
from ....common.platform.machine import core_count
from ....common.protocol import wire
from ....common.protocol.identity import Address
from ....common.protocol.sockets import receive, recycle_frames
from ..scheduling import events
from .base import UPGRADE, Envelope, Transport
from .connection import Connection

_TICK_MS = 20
_READABLE = int(zmq.POLLIN)
_SOCKETS_EACH = 3  # One to the worker, and both ends of its monitor.
_FILES_EACH = 8  # A socket takes two where there is no eventfd.
_FILES_BESIDES = 128


class ZeroMQ(Transport):
    task_bytes = 1 << 20
    min_task_bytes = 256 << 10  # One chain of a file's segment.

    def __init__(self, addresses: Sequence[Address]) -> None:
        self.workers = len(addresses)
        self.next_tick = 0.0
        _raise_file_limit(len(addresses))
        recycle_frames()
        # CURVE runs on libzmq's I/O threads.
        self._context = zmq.Context(io_threads=min(core_count(), len(addresses), 8))
        self._context.set(zmq.MAX_SOCKETS, _SOCKETS_EACH * len(addresses) + 8)
        try:
            self.connections = [Connection(self._context, *each) for each in enumerate(addresses)]
            woken, waker = os.pipe()
        except BaseException:
            self._context.destroy(linger=0)
            raise
        os.set_blocking(waker, False)
        self._woken, self._waker = os.fdopen(woken, "rb", 0), os.fdopen(waker, "wb", 0)
        self._monitors = zmq.Poller()
        self._owner: dict[zmq.Socket[bytes], Connection] = {}
        for connection in self.connections:
            self._owner[connection.socket] = self._owner[connection.monitor.socket] = connection
            self._monitors.register(connection.monitor.socket, zmq.POLLIN)

    def send(self, worker: int, message: wire.Message, payload: memoryview | None) -> None:
        self.connections[worker].send(message, payload)

    def receive(self, wait: bool) -> Iterator[Envelope | events.Event]:
        """One reply from each worker that has any, so that a flood gets no more than its turn."""
        # Each socket costs a poll two system calls, so only a tick asks those that owe nothing.
        ticks = time.perf_counter() >= self.next_tick
        asked = [(it.socket, _READABLE) for it in self.connections if it.owed or ticks]
        timeout = _TICK_MS if wait and not ticks else 0
        ready: list[tuple[Any, int]] = zmq.zmq_poll(
            [(self._woken.fileno(), _READABLE), *asked], timeout
        )
        for socket, _ in ready:
            if not (connection := self._owner.get(socket)):
                self._woken.read(4096)
                continue
            connection.owed -= connection.owed > 0
            try:
                header, payload = receive(socket)
                message = wire.decode(header)
            except zmq.Again:
                pass
            except wire.Malformed as error:
                other = isinstance(error, wire.WrongVersion)
                failure = (events.OtherProtocol if other else events.Failure)(str(error), UPGRADE)
                yield events.Garbled(connection.index, 0, failure)
            else:
                if isinstance(message, wire.Pong):
                    connection.pong = message
                yield Envelope(connection.index, message, payload)
        if ticks:
            now = time.perf_counter()
            self.next_tick = now + _TICK_MS / 1000
            yield from self.changes(now)
            yield events.Tick()

    def changes(self, now: float) -> Iterator[events.Event]:
        """Who has connected or disconnected."""
        for monitor, _ in self._monitors.poll(0):
            yield from self._owner[monitor].news(now)
        for connection in self.connections:
            connection.redial_if_due(now)

    def wake(self) -> None:
        self._waker.write(b".")

    def name(self, worker: int) -> str:
        return self.connections[worker].address.name

    def title(self, worker: int) -> str:
        name, endpoint, key = self.connections[worker].address
        return f"worker {name} ({endpoint})" if key else f"worker {name}"

    def close(self) -> None:
        self._context.destroy(linger=0)
        self._woken.close()
        self._waker.close()


def _raise_file_limit(workers: int) -> None:
    """Raise the limit on open files, often only 256 or 1,024. libzmq may abort when it is hit."""
    needed = _FILES_EACH * workers + _FILES_BESIDES
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft != resource.RLIM_INFINITY and soft < needed:
        try:
            resource.setrlimit(resource.RLIMIT_NOFILE, (needed, hard))
        except (ValueError, OSError):
            raise CounterchainError(
                f"{workers} workers need {needed:,} open files, and the limit is {hard:,}",
                "raise it with `ulimit -n`, or use fewer workers",
            ) from None
