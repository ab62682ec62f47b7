"""Messages to ZeroMQ workers: a socket for each, and a clock."""

import time
from collections.abc import Iterator, Sequence

import zmq

from ....common.errors import CounterchainError
from ....common.platform.limits import MOST_POLLED_SOCKETS, allow_open_files, spare_threads
from ....common.platform.machine import core_count
from ....common.platform.running_clock import RunningClock
from ....common.platform.waker import wake_up_pipe
from ....common.protocol import wire
from ....common.protocol.allowance import Allowance
from ....common.protocol.identity import Address
from ....common.protocol.sockets import receive, recycle_frames, start_zero_copy
from ..scheduling import events
from .base import UPGRADE, Envelope, Transport
from .connection import Connection
from .poller import Poller

FEWEST_THREADS = 2
"""What libzmq cannot do without."""

_TICK_MS = 20
_FIRST_TICK_MS, _FIRST_SECONDS = 2, 0.1  # A look-up and a handshake each wait for a tick.
_SOCKETS_EACH = 3  # One to the worker, and both ends of its monitor.
_FILES_EACH = 8  # A socket takes two where there is no eventfd.
_FILES_BESIDES = 128


class ZeroMQ(Transport):
    task_bytes = 1 << 20
    min_task_bytes = 256 << 10  # One chain of a file's segment.

    def __init__(self, addresses: Sequence[Address], threads: Allowance | None = None) -> None:
        self.workers = len(addresses)
        self.next_tick, self._tick_ms = 0.0, _FIRST_TICK_MS
        raise_file_limit(len(addresses))
        recycle_frames()
        if not threads:
            wanted = threads_for(len(addresses))
            threads = wanted.within(spare_threads(wanted.total, FEWEST_THREADS, "ZeroMQ"))
        if threads.zero_copy:
            start_zero_copy()
        self._context = zmq.Context(io_threads=threads.io)
        self._context.set(zmq.MAX_SOCKETS, _SOCKETS_EACH * len(addresses) + 8)
        self._clock = RunningClock()
        try:
            self.connections = [
                Connection(self._context, self._clock, *each) for each in enumerate(addresses)
            ]
            self._woken, self._waker = wake_up_pipe()
            self._sockets = Poller([self._woken.fileno(), *(it.socket for it in self.connections)])
            self._monitors = Poller(it.monitor.socket for it in self.connections)
        except BaseException:
            self._context.destroy(linger=0)
            raise
        self._owner: dict[zmq.Socket[bytes], Connection] = {}
        for connection in self.connections:
            self._owner[connection.socket] = self._owner[connection.monitor.socket] = connection

    def send(self, worker: int, message: wire.Message, payload: memoryview | None) -> None:
        connection = self.connections[worker]
        self._sockets.touch(connection.socket)
        connection.send(message, payload)

    def receive(self, wait: bool, longest: float = 1.0) -> Iterator[Envelope | events.Event]:
        """One reply from each worker that has any, so that a flood gets no more than its turn.

        It waits for no more than `longest` seconds.
        """
        ticks = (now := time.perf_counter()) >= self.next_tick
        longest = min(longest, max(self.alarm - now, 0.0) + 1e-3)
        timeout = min(self._tick_ms, int(1000 * longest)) if wait and not ticks else 0
        for socket in self._sockets.ready(timeout / 1000):
            if not (connection := self._owner.get(socket)):
                self._woken.read(4096)
                continue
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
            self.next_tick = time.perf_counter() + self._tick_ms / 1000
            yield from self.changes()
            yield events.Tick()

    def changes(self) -> Iterator[events.Event]:
        """Who has connected or disconnected."""
        if self._clock.read() > _FIRST_SECONDS or all(it.established for it in self.connections):
            self._tick_ms = _TICK_MS
        for monitor in self._monitors.ready():
            yield from self._owner[monitor].news()
        for connection in self.connections:
            if not connection.established:
                self._sockets.touch(connection.socket)
                yield from connection.keep_dialling()

    def wake(self) -> None:
        self._waker.write(b".")

    def name(self, worker: int) -> str:
        return self.connections[worker].address.name

    def title(self, worker: int) -> str:
        name, endpoint, key = self.connections[worker].address
        return f"worker {name} ({endpoint})" if key else f"worker {name}"

    def is_greeting(self, worker: int) -> bool:
        return bool(self.connections[worker].handshake_began)

    def close(self) -> None:
        self._context.destroy(linger=0)
        for connection in self.connections:
            connection.close()
        self._sockets.close()
        self._monitors.close()
        self._woken.close()
        self._waker.close()


def raise_file_limit(workers: int) -> None:
    if workers >= MOST_POLLED_SOCKETS:
        raise CounterchainError(
            f"this system can wait for {MOST_POLLED_SOCKETS - 1} workers, and there are {workers}",
            "list fewer, or coordinate from Linux",
        )
    needed = _FILES_EACH * workers + _FILES_BESIDES
    if (allowed := allow_open_files(needed)) < needed:
        raise CounterchainError(
            f"{workers} workers need {needed:,} open files, and the limit is {allowed:,}",
            "raise it with `ulimit -n`, or use fewer workers",
        )


def threads_for(workers: int) -> Allowance:
    """What a coordinator would like. CURVE runs on libzmq's I/O threads."""
    return Allowance(tasks=0, io=min(core_count(), workers, 8), zero_copy=True)
