"""The policies: where a task goes, and when it is worth running twice."""

from collections.abc import Iterable, Sequence

from .membership import Peer

_LEAST_DELAY = 0.25
_DELAY_WHEN_UNKNOWN = 2.0
_TIMES_SLOWER = 3


def best(peers: Iterable[Peer], now: float) -> Peer | None:
    """A free core first, then the fastest host. Untried hosts count as fastest, to get tried."""
    return min(
        (peer for peer in peers if peer.has_room(now)),
        key=lambda peer: (
            len(peer.attempts) >= peer.cores,
            len(peer.attempts) / peer.cores,
            peer.pace or 0.0,
            peer.last_attempt,
        ),
        default=None,
    )


class Seats:
    """Gives each long serial lane of a job a worker of its own, while there are enough."""

    def __init__(self) -> None:
        self._holders: dict[int, Peer] = {}

    def take(self, seat: int, peers: Sequence[Peer], now: float) -> Peer | None:
        """The worker for a seat's next task, or None if that must wait."""
        holder = self._holders.get(seat)
        if holder and not holder.trouble:
            return holder if holder.has_room(now) else None
        free = [peer for peer in peers if not peer.trouble and peer not in self._holders.values()]
        if chosen := best(free or peers, now):
            self._holders[seat] = chosen
        return chosen

    def served(self, seat: int | None, peer: Peer) -> None:
        """A worker without a seat that overtakes a holder takes its place."""
        if seat is not None and peer not in self._holders.values():
            self._holders[seat] = peer


def overdue(idle: Peer, size: int, waited: float, running: int) -> bool:
    """Whether an idle worker should repeat a task that `running` others have yet to return.

    Results are used in order, so one slow host would otherwise stall the window for all.
    """
    delay = _DELAY_WHEN_UNKNOWN if idle.pace is None else _TIMES_SLOWER * idle.pace * size
    return waited > max(delay, _LEAST_DELAY) * (1 << running - 1)
