"""Tasks on ZeroMQ workers: the thin loop between the sockets, the clock and the scheduler."""

import resource
import time
from collections.abc import Sequence

import zmq

from ....common.errors import CounterchainError
from ....common.modes.base import Watcher
from ....common.platform.machine import core_count
from ....common.protocol import wire
from ....common.protocol.identity import Address
from ....common.protocol.sockets import receive, recycle_frames
from ..remote import UPGRADE, Scheduled
from ..scheduling import events
from ..scheduling.events import Failure
from .connection import Connection

_TICK_MS = 20
_SOCKETS_EACH = 3  # One to the worker, and both ends of its monitor.
_FILES_EACH = 8  # A socket takes two where there is no eventfd.
_FILES_BESIDES = 128


class ZeroMQ(Scheduled):
    piece_bytes = 1 << 20
    finest_piece = 256 << 10  # One process of a file's segment.

    def __init__(self, addresses: Sequence[Address], watcher: Watcher, shared: bool = False):
        super().__init__(len(addresses), watcher, shared)
        self._next_tick = 0.0
        _make_room_for(len(addresses))
        recycle_frames()
        # CURVE runs on libzmq's I/O threads.
        self._context = zmq.Context(io_threads=min(core_count(), len(addresses), 8))
        self._context.set(zmq.MAX_SOCKETS, _SOCKETS_EACH * len(addresses) + 8)
        try:
            self._connections = [Connection(self._context, *each) for each in enumerate(addresses)]
        except BaseException:
            self._context.destroy(linger=0)
            raise
        self._replies, self._monitors = zmq.Poller(), zmq.Poller()
        self._owner: dict[zmq.Socket[bytes], Connection] = {}
        for connection in self._connections:
            self._owner[connection.socket] = self._owner[connection.monitor.socket] = connection
            self._replies.register(connection.socket, zmq.POLLIN)
            self._monitors.register(connection.monitor.socket, zmq.POLLIN)

    @property
    def slots(self) -> int:
        """Absent workers count too, so that there are tasks for them when they come."""
        return sum(peer.cores for peer in self._scheduler.peers)

    def advance(self, wait: bool) -> None:
        self._take_replies(_TICK_MS if wait else 0)
        if (now := time.perf_counter()) >= self._next_tick:
            self._next_tick = now + _TICK_MS / 1000
            self._tick(now)

    def close(self) -> None:
        self._context.destroy(linger=0)

    def _tick(self, now: float) -> None:
        for monitor, _ in self._monitors.poll(0):
            for event in self._owner[monitor].news(now):
                self._tell(event)
        for connection in self._connections:
            connection.redial_if_due(now)
        self._tell(events.Tick())

    def _take_replies(self, timeout_ms: int) -> None:
        """One from each worker that has any, so that a flood gets no more than its turn."""
        for socket, _ in self._replies.poll(timeout_ms):
            worker = self._owner[socket].index
            try:
                header, payload = receive(socket)
                message = wire.decode(header)
            except zmq.Again:
                pass
            except wire.Malformed as error:
                self._take_nonsense(worker, error)
            else:
                self._take(worker, message, payload)

    def _take(self, worker: int, message: wire.Message, payload: memoryview | None) -> None:
        if isinstance(message, wire.Pong):
            self._connections[worker].pong = message
            self._tell(events.Ponged(worker, message.serial, message.held, message.cores))
        else:
            self._take_answer(worker, message, payload)

    def _take_nonsense(self, worker: int, error: wire.Malformed) -> None:
        """One odd reply does not cost a working worker its place, whatever version it claims."""
        failure = Failure(str(error), UPGRADE)
        if self._scheduler.peers[worker].down and isinstance(error, wire.WrongVersion):
            self._tell(events.Disconnected(worker, events.OtherProtocol(*failure), permanent=True))
        else:
            self._tell(events.Garbled(worker, 0, failure))

    def _send(self, worker: int, message: wire.Message, payload: memoryview | None) -> None:
        self._connections[worker].send(message, payload)

    def _name(self, worker: int) -> str:
        return self._connections[worker].address.name

    def _title(self, worker: int) -> str:
        name, endpoint, key = self._connections[worker].address
        return f"worker {name} ({endpoint})" if key else f"worker {name}"


def _make_room_for(workers: int) -> None:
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
