"""Slows a worker of the first release, which reports a task's time but cannot slow itself."""

from collections import defaultdict, deque
from collections.abc import Iterator
from math import inf
from time import perf_counter

from ...common.protocol import wire
from ...coordinator.hooks.clusters import Envelope


class LegacyGovernor:
    """Holds each result back for as long as a newer worker's governor would."""

    def __init__(self) -> None:
        self.shares: dict[tuple[int, int], float] = {}
        """By worker and attempt."""
        self._held: dict[int, deque[tuple[float, Envelope]]] = defaultdict(deque)

    @property
    def next_release(self) -> float:
        return min((queue[0][0] for queue in self._held.values() if queue), default=inf)

    def held_for(self, worker: int) -> list[int]:
        return [envelope.message[0] for _, envelope in self._held.get(worker, ())]

    def holds_back(self, envelope: Envelope) -> bool:
        worker, reply, _ = envelope
        if not isinstance(reply, wire.Result) or (worker, reply.id) not in self.shares:
            return False
        hold = max(reply.compute / self.shares.pop((worker, reply.id)), reply.busy)
        arrived, queue = perf_counter() - reply.busy - reply.queued, self._held[worker]
        started = max(arrived + reply.queued, queue[-1][0] if queue else 0.0)
        reply = reply._replace(busy=hold, queued=started - arrived)
        queue.append((started + hold, envelope._replace(message=reply)))
        return True

    def released(self) -> Iterator[Envelope]:
        for queue in self._held.values():
            while queue and queue[0][0] <= perf_counter():
                yield queue.popleft()[1]
