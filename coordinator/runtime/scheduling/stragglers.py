"""When an attempt has taken so long that another worker should run a backup of its task."""

from collections import deque
from collections.abc import Iterator
from heapq import heappop, heappush
from math import inf

from .membership import Attempt, Peer

_MARGIN = 1.25
"""An attempt is late after this many times its expected time."""
_JITTER = 0.003
"""Seconds added to that, for which any host may keep a process waiting."""
_WIDEST = 8.0

_DEFAULT_WAIT = 2.0
"""Seconds to wait for an unestimated attempt: one of a kind of task that has had no reply yet."""
_LONE_WAIT, _SLOW_LINK = 0.02, 2.5 * 8 / 100e6
"""If it is the job's only one: these seconds, plus 2.5 times what its bytes take at 100 Mb/s."""


class Margin:
    """Widens deadlines while backups come back after the attempts that they were to replace."""

    def __init__(self) -> None:
        self.factor = 1.0

    def backup_lost(self) -> None:
        self.factor = min(1.25 * self.factor, _WIDEST)

    def backup_won(self) -> None:
        self.factor = max(self.factor / 1.25, 1.0)


class Deadlines:
    """One job's attempts, in the order in which they become late. Answered ones drop out."""

    def __init__(self, margin: Margin) -> None:
        self._margin = margin
        self._heap: list[tuple[float, int, Peer]] = []
        self._unestimated: deque[tuple[int, Peer]] = deque()

    def watch(self, peer: Peer, number: int, attempt: Attempt) -> None:
        if attempt.usual.alone:
            heappush(self._heap, (self._due(attempt), number, peer))
        else:
            self._unestimated.append((number, peer))

    def reconsider(self) -> None:
        """A kind of task has had its first reply."""
        unestimated, self._unestimated = self._unestimated, deque()
        for number, peer in unestimated:
            if attempt := peer.attempts.get(number):
                self.watch(peer, number, attempt)

    def earliest(self) -> float:
        heap = self._heap
        while heap and not heap[0][2].awaits(heap[0][1]):
            heappop(heap)
        return heap[0][0] if heap else inf

    def passed(self, now: float) -> Iterator[Peer]:
        """The workers whose attempts were due before `now`."""
        while self.earliest() <= now:
            _, number, peer = heappop(self._heap)
            if (due := self._due(peer.attempts[number])) <= now:
                yield peer
            else:  # All tasks have become slower.
                heappush(self._heap, (due, number, peer))

    def oldest_unestimated(self, alone: bool) -> tuple[float, Peer | None]:
        """When the oldest attempt with nothing to compare it with is due, and who has it."""
        unestimated = self._unestimated
        while unestimated and not unestimated[0][1].awaits(unestimated[0][0]):
            unestimated.popleft()
        if not unestimated:
            return inf, None
        number, peer = unestimated[0]
        attempt, wait = peer.attempts[number], _DEFAULT_WAIT
        if alone:
            wait = min(wait, (_LONE_WAIT + _SLOW_LINK * attempt.size) * self._margin.factor)
        return attempt.sent + wait * 2**attempt.duplicates, peer

    def _due(self, attempt: Attempt) -> float:
        usual = attempt.usual
        seconds = max(usual.alone * attempt.allowed, usual.queued, usual.latest) * usual.largest
        wait = (_MARGIN * seconds + _JITTER) * self._margin.factor
        return attempt.sent + wait * (1 + attempt.duplicates / 4)
