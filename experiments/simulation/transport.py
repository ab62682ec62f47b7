"""Workers that do not exist, behind the links of a profile, on a virtual clock.

A task is sealed by one of the coordinator's I/O threads, crosses the links, is opened by its worker
and waits for that worker's one core. Its result comes back the same way.
"""

from collections import deque
from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from itertools import count
from math import inf
from random import Random

from ...common.kernels import SPAN_KERNELS, TAG_BYTES
from ...common.protocol import wire
from ...common.streaming import if_authentic
from ...common.tasks import MAX_TASK_BYTES
from ...common.version import VERSION
from ...coordinator.hooks.clusters import Envelope, Event, ZeroMQ
from ...coordinator.hooks.simulation import Tick, Transport
from ..emulation.star import HEADER_BYTES, SEGMENT_BYTES, Direction
from ..profiles import Profile
from .bounds import Usage
from .costs import Costs
from .kernel_times import KernelTime

NO_BYTES = memoryview(bytes(MAX_TASK_BYTES))  # Never written to, so it takes no memory.
DIGEST = bytes(TAG_BYTES)

_WEIGHTS = 0.88, 1.0, 1.12
"""TCP shares a link unevenly, so workers that start together drift apart."""
_ACKS = HEADER_BYTES / (2 * (SEGMENT_BYTES + HEADER_BYTES))
"""The share of a link that acknowledgements take: one for every two segments the other way."""
_MAX_IO_THREADS = 8
_TICK = 0.02
_TICK_SHARE = 0.005, 0.1
"""A tick visits every worker, so ticks thin out: the least and most gap, over the time so far."""

_Step = Callable[[float, Envelope], None]


class SimulatedTransport(Transport):
    task_bytes, min_task_bytes = ZeroMQ.task_bytes, ZeroMQ.min_task_bytes

    def __init__(
        self, workers: int, profile: Profile, kernel: KernelTime, costs: Costs, tcp: Random | None
    ) -> None:
        """`tcp` draws each connection's weight. Without it, they share a link equally."""
        self.workers, self.costs = workers, costs
        self._profile, self._kernel = profile, kernel
        threads = min(costs.cores, workers, _MAX_IO_THREADS)
        self.usage = Usage(workers, threads)
        self.connected = False
        """Until then, messages take no time."""
        self._now = self._next_tick = 0.0
        self._tick_share = min(max(_TICK_SHARE[0], workers / 10_000), _TICK_SHARE[1])
        up, down = (tcp.choices(_WEIGHTS, k=workers) if tcp else [1.0] for _ in range(2))
        self._up: Direction[Envelope] = Direction(profile, up)
        self._down: Direction[Envelope] = Direction(profile, down)
        self._with_acks = 1 + _ACKS * bool(tcp)
        self._steps: list[tuple[float, int, _Step, Envelope]] = []
        self._order = count()
        self._inbox: deque[Envelope] = deque()
        self._held: list[set[int]] = [set() for _ in range(workers)]
        # When each of these will next be idle.
        self._our_threads = [0.0] * threads
        self._their_threads = [0.0] * workers
        self._cores = [0.0] * workers

    def clock(self) -> float:
        return self._now

    def spend(self, seconds: float) -> None:
        """The job's thread works, while the rest goes on."""
        self._now += seconds
        self.usage.coordinator += seconds

    def send(self, worker: int, message: wire.Message, payload: memoryview | None) -> None:
        if not self.connected:
            self._inbox.append(self._answer(Envelope(worker, message, None)))
            return
        if isinstance(message, wire.Run):
            self.spend(self.costs.task / 2)
            self.usage.tasks += 1
        payload = None if payload is None else NO_BYTES[: len(payload)]
        self._at(self._now, self._seal, Envelope(worker, message, payload))

    def receive(self, wait: bool) -> Iterator[Envelope | Event]:
        while (due := self._next_due()) <= self._now:
            self._happen(due)
        while wait and not self._inbox and self._now < (until := min(self._next_tick, self.alarm)):
            self._now = min(due := self._next_due(), until)
            if due == self._now:
                self._happen(due)
        while self._inbox:
            if isinstance((envelope := self._inbox.popleft()).message, wire.Result):
                self.spend(self.costs.task / 2)
            yield envelope
        if self._now >= self._next_tick:
            self._next_tick = self._now + max(_TICK, self._tick_share * self._now)
            yield Tick()

    def wake(self) -> None:
        """There is only one thread."""

    def name(self, worker: int) -> str:
        return str(worker + 1)

    def title(self, worker: int) -> str:
        return f"worker {self.name(worker)}"

    def close(self) -> None:
        """Nothing is open."""

    def _at(self, time: float, step: _Step, envelope: Envelope) -> None:
        heappush(self._steps, (time, next(self._order), step, envelope))

    def _next_due(self) -> float:
        step = self._steps[0][0] if self._steps else inf
        return min(step, self._up.next_arrival, self._down.next_arrival)

    def _happen(self, now: float) -> None:
        if self._steps and self._steps[0][0] <= now:
            _, _, step, envelope = heappop(self._steps)
            step(now, envelope)
            return
        for _, envelope in self._up.arrivals(now):
            self._reach_worker(now, envelope)
        for _, envelope in self._down.arrivals(now):
            self.usage.crossed(now, envelope)
            self._at(self._through_our_thread(now, envelope), self._deliver, envelope)

    def _seal(self, now: float, envelope: Envelope) -> None:
        self._at(self._through_our_thread(now, envelope), self._leave, envelope)

    def _leave(self, now: float, envelope: Envelope) -> None:
        self._cross(now, envelope, self._up)

    def _reach_worker(self, now: float, envelope: Envelope) -> None:
        worker, run, payload = envelope
        self.usage.crossed(now, envelope)
        opened = max(now, self._their_threads[worker]) + self._curve(envelope)
        self._their_threads[worker] = opened
        if not isinstance(run, wire.Run):
            self._at(opened, self._answer_now, envelope)
            return
        self._held[worker].add(run.id)
        size = sum(run.source_spans[1::2]) if payload is None else len(payload)
        compute = self._kernel(run, size)
        storage = size * self.costs.file * (bool(run.source) + bool(run.target)) / 2
        busy = max(compute / self._profile.share_of(worker, run.cipher), compute + storage)
        started = max(opened, self._cores[worker])
        self._cores[worker] = started + busy
        tags, digest = bytes(TAG_BYTES * run.lanes * bool(run.tag_key)), run.digest_key and DIGEST
        states = if_authentic(run.states) if run.kernel in SPAN_KERNELS else run.states
        result = wire.Result(run.id, states, tags, "", compute, busy, started - opened, digest)
        reply = Envelope(worker, result, payload if run.keep_output else None)
        overhead = self._curve(reply) + self.costs.hand_overs
        self.usage.ran(worker, result, opened - now + overhead)
        self._at(started + busy + overhead, self._reply, reply)

    def _answer_now(self, now: float, envelope: Envelope) -> None:
        self._reply(now, self._answer(envelope))

    def _answer(self, envelope: Envelope) -> Envelope:
        worker, request, _ = envelope
        if isinstance(request, wire.Describe):
            return Envelope(worker, wire.Description(request.id, self.name(worker)), None)
        assert isinstance(request, wire.Ping)
        held = tuple(self._held[worker])
        return Envelope(worker, wire.Pong(request.serial, held, VERSION, "", 1, (), 0, 0, 0), None)

    def _reply(self, now: float, envelope: Envelope) -> None:
        if isinstance(envelope.message, wire.Result):
            self._held[envelope.worker].remove(envelope.message.id)
        self._cross(now, envelope, self._down)

    def _cross(self, now: float, envelope: Envelope, links: Direction[Envelope]) -> None:
        size = self.usage.enters(now, envelope, int(links is self._down))
        links.send(now, envelope.worker, round(size * self._with_acks), envelope)

    def _deliver(self, _: float, envelope: Envelope) -> None:
        self._inbox.append(envelope)

    def _through_our_thread(self, now: float, envelope: Envelope) -> float:
        thread, seconds = envelope.worker % len(self._our_threads), self._curve(envelope)
        done = self._our_threads[thread] = max(now, self._our_threads[thread]) + seconds
        self.usage.sealed(thread, seconds, done - now)
        return done

    def _curve(self, envelope: Envelope) -> float:
        return self.costs.curve * len(envelope.payload or b"")
