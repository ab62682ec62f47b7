"""The policies: where a task goes, and when it is worth running twice."""

from collections.abc import Iterable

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


def overdue(idle: Peer, size: int, waited: float, running: int) -> bool:
    """Whether an idle worker should repeat a task that `running` others have yet to return.

    Results are used in order, so one slow host would otherwise stall the window for all.
    """
    delay = _DELAY_WHEN_UNKNOWN if idle.pace is None else _TIMES_SLOWER * idle.pace * size
    return waited > max(delay, _LEAST_DELAY) * (1 << running - 1)
