"""The policies: where a task goes, and when it is worth running twice.

Results are used in order, within a window, so one slow worker can hold back all the others.
"""

from collections.abc import Sequence
from math import inf
from operator import attrgetter

from .membership import Peer

_ALWAYS_TOLERATED = 2.5  # Times the cluster's mean pace. Less than this may be noise.
_LEAST_DELAY = 0.25
_DELAY_WHEN_UNKNOWN = 2.0
_TIMES_SLOWER = 3


def best(peers: Sequence[Peer], unfinished: int, now: float) -> Peer | None:
    """The least loaded worker that is fast enough. Untried ones count as fastest, to get tried."""
    free = [peer for peer in peers if peer.has_room(now)]
    limit = None
    for peer in sorted(free, key=_rank):
        if not peer.pace:
            return peer
        limit = limit or _slowest_useful_pace(peers, unfinished)
        if peer.pace <= limit:
            return peer
    return None


class Untried:
    """The workers that `best` would choose first in a job, found without ranking all each time."""

    def __init__(self, peers: Sequence[Peer]) -> None:
        self._peers = sorted(peers, key=attrgetter("last_attempt"), reverse=True)

    def take(self, now: float) -> Peer | None:
        while self._peers:
            peer = self._peers.pop()
            if not (peer.attempts or peer.pace) and peer.has_room(now):
                return peer
        return None


class Seats:
    """Gives each long serial lane of a job a worker of its own, while there are enough."""

    def __init__(self) -> None:
        self._holders: dict[int, Peer] = {}

    def take(self, affinity: int, peers: Sequence[Peer], now: float) -> Peer | None:
        """The worker for a seat's next task, or None if that must wait."""
        holder = self._holders.get(affinity)
        if holder and not holder.failure:
            return holder if holder.has_room(now) else None
        free = [peer for peer in peers if not peer.failure and peer not in self._holders.values()]
        if chosen := best(free or peers, 1, now):
            self._holders[affinity] = chosen
        return chosen

    def served(self, affinity: int, peer: Peer) -> None:
        """A worker without a seat that overtakes a holder takes its place."""
        if peer not in self._holders.values():
            self._holders[affinity] = peer


def idlest(peers: Sequence[Peer], now: float) -> Peer | None:
    """The fastest worker that has nothing to do."""
    idle = (peer for peer in peers if not peer.attempts and peer.has_room(now))
    return min(idle, key=lambda peer: (peer.pace or inf, peer.last_attempt), default=None)


def overdue(idle: Peer, size: int, waited: float, running: int) -> bool:
    """Whether an idle worker should repeat a task that `running` others have yet to return."""
    delay = _DELAY_WHEN_UNKNOWN if idle.pace is None else _TIMES_SLOWER * idle.pace * size
    return waited > max(delay, _LEAST_DELAY) * (1 << running - 1)


def _rank(peer: Peer) -> tuple[float, float, int]:
    return len(peer.attempts) / peer.cores, peer.pace or 0.0, peer.last_attempt


def _slowest_useful_pace(peers: Sequence[Peer], unfinished: int) -> float:
    """A worker helps if it returns a task before the cluster has got through all that are known.

    By Little's law, a worker's throughput is its credit over its pace.
    """
    credit, throughput = 0, 0.0
    for peer in peers:
        if peer.pace and not peer.failure:
            credit += peer.credit
            throughput += peer.credit / peer.pace
    return max(unfinished, _ALWAYS_TOLERATED * credit) / throughput
