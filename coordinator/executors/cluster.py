"""Tasks on ZeroMQ workers: the thin loop between the sockets, the clock and the scheduler."""

import time
from collections.abc import Callable, Sequence
from itertools import count
from typing import NamedTuple, Self

import zmq

from ...common import shipping, wire
from ...common.errors import ClusterError
from ...common.machine import core_count
from ...common.modes.plan import Watcher
from ...common.sockets import receive, send
from ...common.tasks import Task
from ..scheduling import events
from ..scheduling.events import Trouble
from ..scheduling.membership import SILENCE
from ..scheduling.scheduler import Scheduler
from .base import Executor, Ticket
from .connection import Address, Connection

FIRST_CONTACT = 10.0
"""Seconds to wait for the first worker of a cluster."""

_GRACE = 1.0  # For the others to follow it, and for stray attempts at a job's end.
_TICK = 0.02
_UPGRADE = "install one release on all hosts: `counterchain cluster start` does"


class Member(NamedTuple):
    index: int  # type: ignore[assignment]
    name: str
    endpoint: str
    trouble: Trouble | None
    """Why it is down, if it is."""
    status: wire.Pong | None
    """What it last said of itself: release, host_id, cores, backends, load, tasks."""
    others: int
    """A count that rises by one for each task that another client sends it."""

    @property
    def up(self) -> bool:
        return self.trouble is None


class Cluster(Executor):
    piece_bytes = 1 << 20  # Small enough to keep a slow link full in both directions.

    def __init__(self, addresses: Sequence[Address], watcher: Watcher, shared: bool = False):
        self._watcher, self._shared = watcher, shared
        if shared:
            self.piece_bytes = Executor.piece_bytes
        self._scheduler = Scheduler(len(addresses))
        self._tickets: dict[int, Ticket] = {}
        self._numbers = count(1)
        self._probes: dict[int, int] = {}
        self._next_tick = 0.0
        # CURVE runs on libzmq's I/O threads.
        self._context = zmq.Context(io_threads=min(core_count(), len(addresses), 8))
        self._context.set(zmq.MAX_SOCKETS, 3 * len(addresses) + 8)
        self._replies, self._monitors = zmq.Poller(), zmq.Poller()
        self._connections: list[Connection] = []
        self._owner: dict[zmq.Socket[bytes], Connection] = {}
        for index, address in enumerate(addresses):
            connection = Connection(self._context, index, address)
            self._connections.append(connection)
            self._owner[connection.socket] = self._owner[connection.monitor] = connection
            self._replies.register(connection.socket, zmq.POLLIN)
            self._monitors.register(connection.monitor, zmq.POLLIN)

    def ready(self, seconds: float = FIRST_CONTACT, grace: float = _GRACE) -> Self:
        """Wait for a first worker, and a little for the rest. Those that come later join in."""
        peers = self._scheduler.peers
        try:
            self._until(lambda: self._up > 0 or all(peer.hopeless for peer in peers), seconds)
            if not self._up:
                raise self._error({peer.index: peer.down for peer in peers if peer.down})
            self._until(lambda: all(not peer.down or peer.hopeless for peer in peers), grace)
        except BaseException:
            self.close()
            raise
        for peer in peers:
            if peer.down:
                self._warn(peer.index, peer.down)
        return self

    def wait_for(self, count: int, seconds: float) -> bool:
        """Wait until `count` workers are up, and say whether they are."""
        self.advance(wait=False)
        return self._until(lambda: self._up >= count, seconds)

    def members(self, seconds: float = 2.0) -> list[Member]:
        """Every listed worker. Those that are up get `seconds` to give a fresh status."""
        peers = self._scheduler.peers
        asked = [(peer, self._connections[peer.index], peer.serial + 1) for peer in peers]
        for peer in peers:
            self._tell(events.Connected(peer.index))
        self._until(
            lambda: all(p.down or (c.pong and c.pong.serial >= serial) for p, c, serial in asked),
            seconds,
        )
        return [Member(p.index, *c.address[:2], p.down, c.pong, c.others()) for p, c, _ in asked]

    def link(self, index: int, up_bytes: int = 0, down_bytes: int = 0) -> float:
        """The seconds that it takes to send a worker some bytes, up to 4 MiB, and get some back."""
        return self.links([index], up_bytes, down_bytes)

    def links(self, indexes: Sequence[int], up_bytes: int = 0, down_bytes: int = 0) -> float:
        """The same for several workers at once. One that is named twice gets two probes."""
        payload, batch = memoryview(bytes(up_bytes)), next(self._numbers)
        self._probes = {batch: len(indexes)}
        started = time.perf_counter()
        for index in indexes:
            self._send(index, wire.Probe(batch, down_bytes), payload)
        if not self._until(lambda: not self._probes[batch], 3 * SILENCE):
            raise self._error({index: Trouble("did not return a probe") for index in indexes})
        return time.perf_counter() - started

    @property
    def slots(self) -> int:
        return sum(peer.cores for peer in self._scheduler.peers)

    def submit(self, task: Task) -> Ticket:
        number = next(self._numbers)
        ticket = self._tickets[number] = Ticket(task)
        self._tell(events.Submitted(number, task.size, task.pin, task.seat))
        return ticket

    def advance(self, wait: bool) -> None:
        ready = self._replies.poll(int(1000 * _TICK) if wait else 0)
        for socket, _ in ready:
            self._take_reply(self._owner[socket])
        if (now := time.perf_counter()) >= self._next_tick:
            self._next_tick = now + _TICK
            self._tick(now)

    def end_job(self) -> bool:
        if self._shared and not self._tickets:
            self._until(lambda: not self._scheduler.outstanding, _GRACE)
        self._tickets.clear()
        return self._scheduler.end_job() and self._shared

    def close(self) -> None:
        self._context.destroy(linger=0)

    @property
    def _up(self) -> int:
        return sum(not peer.down for peer in self._scheduler.peers)

    def _until(self, condition: Callable[[], bool], seconds: float) -> bool:
        deadline = time.perf_counter() + seconds
        while not condition() and time.perf_counter() < deadline:
            self.advance(wait=True)
        return condition()

    def _tick(self, now: float) -> None:
        # Silence is judged only after what has arrived is read. A flood gets no more than its turn.
        for socket, _ in self._replies.poll(0):
            self._take_reply(self._owner[socket])
        for monitor, _ in self._monitors.poll(0):
            for event in self._owner[monitor].news(now):
                self._tell(event)
        for connection in self._connections:
            connection.redial_if_due(now)
        self._tell(events.Tick())

    def _take_reply(self, connection: Connection) -> None:
        try:
            header, payload = receive(connection.socket)
            message = wire.decode(header)
        except zmq.Again:
            pass
        except wire.WrongVersion as error:
            self._tell(events.Disconnected(connection.index, Trouble(str(error), _UPGRADE), True))
        except wire.Malformed as error:
            self._tell(events.Garbled(connection.index, 0, Trouble(str(error), _UPGRADE)))
        else:
            self._take(connection, message, payload)

    def _take(
        self, connection: Connection, message: wire.Message, payload: memoryview | None
    ) -> None:
        worker = connection.index
        match message:
            case wire.Result():
                self._take_result(connection, message, payload)
            case wire.Pong(serial, held):
                connection.pong = message
                self._tell(events.Ponged(worker, serial, held, message.cores))
            case wire.Busy(attempt):
                self._tell(events.Deferred(worker, attempt))
            case wire.Refusal(attempt, reason, hint):
                self._tell(events.Refused(worker, attempt, Trouble(f"refused: {reason}", hint)))
            case wire.Echo(batch) if self._probes.get(batch):
                self._probes[batch] -= 1

    def _take_result(
        self, connection: Connection, result: wire.Result, output: memoryview | None
    ) -> None:
        worker = connection.index
        attempt = self._scheduler.peers[worker].attempts.get(result.id)
        if attempt and (ticket := self._tickets.get(attempt.task)):
            try:
                shipping.check(ticket.task, result, output)
            except wire.Malformed as error:
                self._tell(events.Garbled(worker, result.id, Trouble(str(error), _UPGRADE)))
                return
        now = time.perf_counter()
        instructions = self._scheduler.handle(events.Finished(worker, result.id), now)
        self._carry_out(instructions)  # Refill the worker before spending time on its output.
        for accept in instructions:
            if isinstance(accept, events.Accept):
                ticket, name = self._tickets.pop(accept.task), connection.address.name
                times = accept.sent, now
                ticket.outcome = shipping.land(
                    ticket.task, result, output, name, times, accept.attempts
                )

    def _tell(self, event: events.Event) -> None:
        self._carry_out(self._scheduler.handle(event, time.perf_counter()))

    def _carry_out(self, instructions: list[events.Instruction]) -> None:
        for instruction in instructions:
            match instruction:
                case events.Send(worker, attempt, task):
                    self._connections[worker].tasks_sent += 1
                    self._send(worker, *shipping.pack(self._tickets[task].task, attempt))
                case events.SendPing(worker, serial):
                    self._send(worker, wire.Ping(serial), None)
                case events.Warn(worker, trouble):
                    self._warn(worker, trouble)
                case events.GiveUp(troubles):
                    raise self._error(troubles)

    def _send(self, worker: int, message: wire.Message, payload: memoryview | None) -> None:
        try:  # noqa: SIM105
            send(self._connections[worker].socket, message, payload)
        except zmq.Again:
            pass  # Not connected. The monitor or the next pong tells the scheduler.

    def _describe(self, worker: int, trouble: Trouble) -> str:
        name, endpoint, key = self._connections[worker].address
        return f"worker {name}{f' ({endpoint})' if key else ''} {trouble.reason}"

    def _warn(self, worker: int, trouble: Trouble) -> None:
        self._watcher.warn(f"{self._describe(worker, trouble)}; going on without it")

    def _error(self, troubles: dict[int, Trouble]) -> ClusterError:
        lines = [self._describe(worker, trouble) for worker, trouble in troubles.items()]
        if len(lines) > 1:
            more = [f"and {len(lines) - 8} more"] if len(lines) > 8 else []
            lines = ["no worker can do the job:", *lines[:8], *more]
        hints = dict.fromkeys(trouble.hint for trouble in troubles.values() if trouble.hint)
        return ClusterError(
            "\n  ".join(lines), "; ".join(hints) or "run `counterchain cluster check`"
        )
