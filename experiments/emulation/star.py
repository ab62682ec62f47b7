"""When messages arrive on a star: the coordinator and each worker have one link to a switch.

A connection carries its messages in order. Connections that are busy share the coordinator's link
equally, and what a slow worker's link cannot take goes to the others (max-min fairness). There is
no clock here, so that emulation and simulation can share it.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import product
from math import inf
from typing import Generic, TypeVar

from ...common.protocol import wire
from ..profiles import Profile

T = TypeVar("T")

SEGMENT_BYTES, HEADER_BYTES = 1448, 66
"""What an Ethernet frame carries over TCP, and its headers."""


def size_of(message: wire.Message, payload: memoryview | None) -> int:
    return len(wire.encode(message)) + (0 if payload is None else payload.nbytes)


def bits_on_the_wire(size: int) -> int:
    return 8 * (size + HEADER_BYTES * -(-size // SEGMENT_BYTES))


@dataclass
class _Group:
    """The busy connections with one rate of link and one weight. They all go at the same speed."""

    limit: float
    weight: float
    speed: float = 0.0
    carried: float = 0.0
    """The bits that a connection would have carried, had it been busy from the start."""
    ends: list[tuple[float, int]] = field(default_factory=list)
    """A heap: for each worker, the value of `carried` at which its current message is through."""

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.ends[0][0] - self.carried) / self.speed if self.ends else inf


class Direction(Generic[T]):
    """The messages on their way to the workers, or those on their way back."""

    def __init__(self, profile: Profile, weights: Sequence[float] = (1.0,)) -> None:
        """The `weights` go to the workers in turn, and set their shares of a busy link."""
        self._profile, self._weights = profile, weights
        kinds = sorted(product(profile.worker_links, set(weights)), key=lambda it: it[0] / it[1])
        self._groups = {kind: _Group(*kind) for kind in kinds}
        self._queues: dict[int, deque[tuple[int, T]]] = {}
        self._through: deque[tuple[float, int, T]] = deque()
        """Those that have only the latency left, each with its arrival and its worker."""
        self._now = 0.0

    def send(self, now: float, worker: int, size: int, message: T) -> None:
        self._advance(now)
        weight = self._weights[worker % len(self._weights)]
        group = self._groups[self._profile.link_of(worker), weight]
        if min(group.limit, self._profile.link or inf) == inf:
            self._through.append((self._now + self._profile.latency, worker, message))
            return
        queue = self._queues.setdefault(worker, deque())
        queue.append((bits := bits_on_the_wire(size), message))
        if len(queue) == 1:
            heappush(group.ends, (group.carried + bits, worker))
            self._share()

    @property
    def next_arrival(self) -> float:
        """When the next message arrives unless more are sent: infinity, if there is none."""
        if self._through:
            return self._through[0][0]
        left = min(group.seconds_left for group in self._groups.values())
        return self._now + left + self._profile.latency

    def arrivals(self, now: float) -> Iterator[tuple[int, T]]:
        """The messages that have arrived by `now`, each with its worker."""
        self._advance(now)
        while self._through and self._through[0][0] <= now:
            yield self._through.popleft()[1:]

    def _advance(self, now: float) -> None:
        while self._queues:
            first = min(self._groups.values(), key=lambda group: group.seconds_left)
            end = self._now + first.seconds_left
            self._carry(min(end, now))
            if end > now:
                return
            self._finish(first)
        self._now = max(self._now, now)

    def _carry(self, until: float) -> None:
        if until > self._now:
            for group in self._groups.values():
                group.carried += group.speed * (until - self._now)
            self._now = until

    def _finish(self, group: _Group) -> None:
        group.carried, worker = heappop(group.ends)
        queue = self._queues[worker]
        self._through.append((self._now + self._profile.latency, worker, queue.popleft()[1]))
        if queue:
            heappush(group.ends, (group.carried + queue[0][0], worker))
        else:
            del self._queues[worker]
            self._share()

    def _share(self) -> None:
        busy = [group for group in self._groups.values() if group.ends]  # Soonest full first.
        spare, weights = self._profile.link or inf, sum(it.weight * len(it.ends) for it in busy)
        for group in busy:
            group.speed = min(group.limit, spare * group.weight / weights)
            spare -= group.speed * len(group.ends)
            weights -= group.weight * len(group.ends)
