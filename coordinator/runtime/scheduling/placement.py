"""The policies: where a task goes, and when it is worth running twice.

Results are used in order, within a window, so one slow worker can hold back all the others.
"""

from collections.abc import Sequence
from math import inf
from operator import attrgetter

from .membership import Candidate

_ALWAYS_TOLERATED = 2.5  # Times slower than the cluster's mean. Less than this may be noise.
_LEAST_DELAY = 0.25
_DELAY_WHEN_UNKNOWN = 2.0
_TIMES_SLOWER = 3


def best(workers: Sequence[Candidate], unfinished: int, now: float) -> Candidate | None:
    """The least loaded worker that is fast enough. Untried ones count as fastest, to get tried."""
    free = [worker for worker in workers if worker.is_free(now)]
    limit = None
    for worker in sorted(free, key=_rank):
        if not worker.rate:
            return worker
        limit = limit or _slowest_useful_rate(workers, unfinished)
        if worker.rate >= limit:
            return worker
    return None


def other_than(
    avoided: Candidate, workers: Sequence[Candidate], unfinished: int, now: float
) -> Candidate | None:
    """The best of the other workers, or the avoided one after all if it is the last."""
    others = [worker for worker in workers if worker is not avoided and not worker.failure]
    return best(others, unfinished, now) if others else avoided


class Untried:
    """The workers that `best` would choose first in a job, found without ranking all each time."""

    def __init__(self, workers: Sequence[Candidate]) -> None:
        self._workers = sorted(workers, key=attrgetter("peer.last_attempt"), reverse=True)

    def take(self, now: float) -> Candidate | None:
        while self._workers:
            worker = self._workers.pop()
            if not (worker.peer.attempts or worker.rate) and worker.is_free(now):
                return worker
        return None


class Affinities:
    """Gives each long serial chain of a job a worker of its own, while there are enough."""

    def __init__(self) -> None:
        self._holders: dict[int, Candidate] = {}

    def take(self, affinity: int, workers: Sequence[Candidate], now: float) -> Candidate | None:
        """The worker for a chain's next task, or None if that must wait."""
        holder = self._holders.get(affinity)
        if holder and not holder.failure:
            return holder if holder.is_free(now) else None
        spare = [it for it in workers if not it.failure and it not in self._holders.values()]
        if chosen := best(spare or workers, 1, now):
            self._holders[affinity] = chosen
        return chosen

    def served(self, affinity: int, worker: Candidate) -> None:
        """A worker without a chain that overtakes a holder takes its place."""
        if worker not in self._holders.values():
            self._holders[affinity] = worker


def idlest(workers: Sequence[Candidate], now: float) -> Candidate | None:
    """The fastest worker that has nothing to do."""
    idle = (it for it in workers if not it.peer.attempts and it.is_free(now))
    return min(idle, key=lambda it: (-it.rate, it.peer.last_attempt), default=None)


def overdue(idle: Candidate, size: int, waited: float, running: int) -> bool:
    """Whether an idle worker should repeat a task that `running` others have yet to return."""
    delay = _TIMES_SLOWER * size / idle.rate if idle.rate else _DELAY_WHEN_UNKNOWN
    return waited > max(delay, _LEAST_DELAY) * (1 << running - 1)


def _rank(worker: Candidate) -> tuple[float, float, int]:
    peer = worker.peer
    return len(peer.attempts) / peer.cores, -(worker.rate or inf), peer.last_attempt


def _slowest_useful_rate(workers: Sequence[Candidate], unfinished: int) -> float:
    """A worker helps if it returns a task before the cluster has got through all that are known.

    By Little's law, a worker's throughput is its credit times its rate.
    """
    credit, throughput = 0, 0.0
    for worker in workers:
        if worker.rate and not worker.failure:
            credit += worker.peer.credit
            throughput += worker.peer.credit * worker.rate
    return throughput / max(unfinished, _ALWAYS_TOLERATED * credit)
