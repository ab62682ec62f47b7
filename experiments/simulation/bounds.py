"""Where a simulated job's time went, and so what bounds it."""

from enum import StrEnum
from math import inf

from ...common.protocol import wire
from ...coordinator.hooks.clusters import Envelope
from ..emulation.star import bits_on_the_wire, size_of
from ..profiles import Profile

_SATURATED = 0.8
"""Whatever was busy for this share of the job bounds it."""
_STRAGGLES, _UNEVEN = 0.4, 1.25
"""A straggler is busy for this share of the job, and this many times as long as the others."""


class Bound(StrEnum):
    KERNEL = "kernel"
    LINK = "link"
    COORDINATOR = "coordinator"
    STRAGGLER = "straggler"


class Usage:
    def __init__(self, workers: int, threads: int) -> None:
        self.tasks = 0
        self.coordinator = 0.0
        """The seconds for which the job's own thread worked."""
        self._threads, self._cores = [0.0] * threads, [0.0] * workers
        self._returned = [0.0] * workers
        """Of each worker's seconds, those whose results came back before the job ended."""
        self._bits = [0] * workers, [0] * workers
        """To each worker, and from it."""
        self._entered: dict[int, float] = {}
        self._task_seconds = dict.fromkeys((Bound.KERNEL, Bound.LINK, Bound.COORDINATOR), 0.0)
        """Where the tasks were, waiting or being served, in seconds summed over them all."""

    def sealed(self, thread: int, seconds: float, with_waiting: float) -> None:
        self._threads[thread] += seconds
        if seconds:
            self._task_seconds[Bound.COORDINATOR] += with_waiting

    def enters(self, now: float, envelope: Envelope, direction: int) -> int:
        """A message is put on the links. This returns its size."""
        worker, message, payload = envelope
        self._bits[direction][worker] += bits_on_the_wire(size := size_of(message, payload))
        if isinstance(message, wire.Run | wire.Result):
            self._entered[message.id] = now
        return size

    def crossed(self, now: float, envelope: Envelope) -> None:
        if isinstance(message := envelope.message, wire.Run | wire.Result):
            self._task_seconds[Bound.LINK] += now - self._entered.pop(message.id)
        if isinstance(message, wire.Result):
            self._returned[envelope.worker] += message.busy

    def ran(self, worker: int, result: wire.Result, overhead: float) -> None:
        self._cores[worker] += result.busy
        self._task_seconds[Bound.KERNEL] += result.busy + result.queued
        self._task_seconds[Bound.COORDINATOR] += overhead

    def bound(self, seconds: float, profile: Profile, cipher: str) -> Bound:
        """What was nearly always busy; else a slow worker; else where the tasks spent longest."""
        workers = range(len(self._cores))
        links = [max(bits[n] for bits in self._bits) / profile.link_of(n) for n in workers]
        loads = list(map(max, self._cores, links))
        # Compare workers by the time that each would need for the whole job alone.
        work = sum(self._cores[n] * profile.share_of(n, cipher) for n in workers)
        bits = max(map(sum, self._bits))
        alone = [work / profile.share_of(n, cipher) + bits / profile.link_of(n) for n in workers]
        least = min(alone)
        fast = [n for n in workers if alone[n] < _UNEVEN * least] or workers
        busy = {
            Bound.KERNEL: max(self._returned[n] for n in fast),
            Bound.LINK: max(bits / (profile.link or inf), *(links[n] for n in fast)),
            Bound.COORDINATOR: max(self.coordinator, *self._threads),
        }
        if (most := max(busy.values())) >= _SATURATED * seconds:
            return max(busy, key=busy.__getitem__)
        if max(loads) > max(_STRAGGLES * seconds, _UNEVEN * most):
            return Bound.STRAGGLER
        parts = dict(self._task_seconds)
        parts[Bound.COORDINATOR] += self.coordinator
        return max(parts, key=parts.__getitem__)
