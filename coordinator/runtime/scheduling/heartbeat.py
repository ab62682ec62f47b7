"""Timers for pings, silence and back-off, in queues, since there may be thousands of workers."""

from collections import deque
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from operator import itemgetter

from . import membership
from .membership import SILENT, Peer

LONGEST_TICK = 1.0
"""In a longer gap between ticks nobody was listening, as while a pipe was empty."""

_PING_EVERY = 1.0
_PING_AGAIN = 3.0  # While unanswered. More pongs would delay the results on a slow link.
_SHORTEST_BACKOFF, _LONGEST_BACKOFF = 0.02, 1.0


class Heartbeat:
    def __init__(self, peers: Sequence[Peer]) -> None:
        self._peers = peers
        self._last_tick = self._listened = 0.0
        self.rebuild()

    def rebuild(self) -> None:
        """Make the queues anew from what the peers say."""
        self._pings = sorted((peer.next_ping, peer.index) for peer in self._peers)
        asked = [(peer.asked_at, peer) for peer in self._peers if peer.asked_at is not None]
        self._unanswered = deque(sorted(asked, key=itemgetter(0)))
        self._backoffs = [(0.0, peer.index) for peer in self._peers if peer.backing_off]

    def tick(self, now: float) -> float:
        """The seconds spent listening since the last."""
        waited, self._last_tick = min(now - self._last_tick, LONGEST_TICK), now
        self._listened += waited
        return waited

    def ping(self, peer: Peer, now: float) -> int:
        """The serial for a ping that is about to leave."""
        self.ping_at(peer, now + (_PING_EVERY if peer.asked_at is None else _PING_AGAIN))
        if peer.asked_at is None:
            peer.asked_at = self._listened
            self._unanswered.append((self._listened, peer))
        peer.serial += 1
        return peer.serial

    def ping_at(self, peer: Peer, time: float) -> None:
        peer.next_ping = time
        heappush(self._pings, (time, peer.index))

    def to_ping(self, now: float) -> Iterator[Peer]:
        while self._pings and self._pings[0][0] <= now:
            time, index = heappop(self._pings)
            if self._peers[index].next_ping == time:
                yield self._peers[index]

    def fallen_silent(self) -> Iterator[Peer]:
        unanswered = self._unanswered
        while unanswered and self._listened - unanswered[0][0] > membership.SILENCE:
            asked_at, peer = unanswered.popleft()
            if peer.asked_at == asked_at and not peer.down:
                peer.down, peer.permanent = SILENT, False
                yield peer

    def back_off(self, peer: Peer, now: float) -> None:
        """Ask a worker that is full ever less often, since each try sends it a whole task."""
        if not peer.backing_off:
            peer.backoff = min(max(2 * peer.backoff, _SHORTEST_BACKOFF), _LONGEST_BACKOFF)
            peer.backing_off = True
            heappush(self._backoffs, (now + peer.backoff, peer.index))

    def backoffs_ended(self, now: float) -> Iterator[Peer]:
        while self._backoffs and self._backoffs[0][0] <= now:
            peer = self._peers[heappop(self._backoffs)[1]]
            peer.backing_off = False
            yield peer
