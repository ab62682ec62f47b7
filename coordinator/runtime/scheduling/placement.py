"""Where a task goes: to the worker that should return it first, unless waiting is quicker.

Results are used in order, within a window, so one slow worker can hold back all the others.
"""

from collections.abc import Callable, Sequence
from heapq import heapify, heappop, heappush
from math import inf

from .membership import SLOW, Candidate, Peer

_PASSED_OVER = 1.2
"""A worker of this slowdown may get no task, and so no chance to show that it has recovered."""
_FIRST_RETRY, _DOUBLINGS = 32, 3  # In tasks for each worker.
_TASKS_BEFORE_MOVING = 8  # Tasks after which a chain looks for a faster worker.

_Entry = tuple[float, int, int]
Unfit = Callable[[int], object]
"""Says of a worker's index that it is not to have the task."""


class Ranking:
    """The workers that have room for a task, in heaps, since there may be thousands."""

    def __init__(self, peers: Sequence[Peer]) -> None:
        self._peers = peers
        self._tried: list[_Entry] = []
        self._untried: list[_Entry] = []
        self._current: dict[int, _Entry | None] = {}
        """Any other entry in the heaps is out of date."""
        self._retries: list[tuple[int, int]] = []

    def update(self, peer: Peer) -> None:
        """Call it after any change to a worker."""
        if not peer.has_room:
            self._current[peer.index] = None
            return
        if peer.late or peer.speed.slowdown:
            heap, rank = self._tried, inf if peer.late else peer.speed.slowdown * peer.rounds
        elif peer.speed.retries and peer.attempts:  # One task is enough to tell.
            heap, rank = self._tried, inf
        else:
            heap, rank = self._untried, peer.rounds
        entry = self._current[peer.index] = rank, peer.last_attempt, peer.index
        heappush(heap, entry)
        if len(heap) > 4 * len(self._peers) + 64:
            heap[:] = [it for it in heap if self._current[it[2]] is it]
            heapify(heap)

    def best(self, limit: float, explore: bool, unfit: Unfit) -> Peer | None:
        """The quickest whose slowdown times its rounds is within `limit`, or one to try."""
        tried = self._first(self._tried, unfit)
        peer = self._peers[tried[2]] if tried and tried[0] <= limit else None
        if self._untried and (untried := self._first(self._untried, unfit)):
            if not (tried and peer) or untried[0] < peer.rounds or tried[0] > SLOW:
                return self._peers[untried[2]]
            if explore and untried[0] == peer.rounds:
                return self._peers[untried[2]]
        return peer

    def timed(self, peer: Peer, attempts: int) -> None:
        """Note that a worker has answered, when the cluster has made so many `attempts`."""
        speed = peer.speed
        if speed.slowdown < _PASSED_OVER:
            speed.retries = speed.retry_after = 0
        else:
            if not speed.retry_after:
                heappush(self._retries, (attempts, peer.index))
            pause = _FIRST_RETRY * len(self._peers) << min(speed.retries, _DOUBLINGS)
            speed.retry_after = attempts + pause
        while self._retries and self._retries[0][0] <= attempts:
            self._retry(self._peers[heappop(self._retries)[1]], attempts)

    def rebuild(self) -> None:
        """Make the heaps anew from what the peers say."""
        self._tried, self._untried = [], []
        due = ((peer.speed.retry_after, peer.index) for peer in self._peers)
        self._retries = sorted(it for it in due if it[0])
        for peer in self._peers:
            self.update(peer)

    def _retry(self, peer: Peer, attempts: int) -> None:
        speed = peer.speed
        if speed.retry_after > attempts:
            heappush(self._retries, (speed.retry_after, peer.index))
        elif speed.retry_after:
            speed.slowdown, speed.retry_after, speed.retries = 0.0, 0, speed.retries + 1
            self.update(peer)

    def _first(self, heap: list[_Entry], unfit: Unfit) -> _Entry | None:
        found, passed = None, []
        while heap and not found:
            if self._current[(entry := heap[0])[2]] is not entry:
                heappop(heap)
            elif unfit(entry[2]):
                passed.append(heappop(heap))
            else:
                found = entry
        for entry in passed:
            heappush(heap, entry)
        return found


class Affinities:
    """Gives each long serial chain of a job a worker of its own, while there are enough."""

    def __init__(self) -> None:
        self._holders: dict[int, Candidate] = {}
        self._served: dict[int, int] = {}

    def take(self, affinity: int, best: Callable[[set[int]], Candidate | None]) -> Candidate | None:
        """The worker for a chain's next task, or None if that must wait.

        `best` is told which workers to pass over.
        """
        holder = self._holders.get(affinity)
        stays = self._served.get(affinity, 0) < _TASKS_BEFORE_MOVING
        if holder and stays and not (holder.failure or holder.peer.is_slow):
            return holder if holder.peer.has_room else None
        taken = {it.peer.index for other, it in self._holders.items() if other != affinity}
        chosen = best(taken)
        if not chosen or chosen.peer.is_slow:
            chosen = best(set())
        if chosen:
            self._holders[affinity], self._served[affinity] = chosen, 0
        return chosen

    def served(self, affinity: int) -> None:
        self._served[affinity] = self._served.get(affinity, 0) + 1
