"""Words workers' failures as warnings and errors for the user."""

from collections.abc import Callable, Sequence

from ...common.errors import ClusterError
from ...common.platform.running_clock import RunningClock
from .scheduling.events import Failure
from .scheduling.membership import ABSENT, SILENCE, Peer
from .scheduling.scheduler import PATIENCE

_MOST_NAMED = 8


class Failures:
    def __init__(self, title_of: Callable[[int], str], peers: Sequence[Peer]) -> None:
        self._title_of, self._peers = title_of, peers
        self.forget_pauses()

    def forget_pauses(self) -> None:
        self.clock = RunningClock(SILENCE)
        """Read it several times a second during a job, so that it notices a suspension."""

    def warning(self, worker: int, failure: Failure) -> str:
        return f"{self._title_of(worker)} {self.cause(worker, failure).reason}; going on without it"

    def error(self, failures: dict[int, Failure]) -> ClusterError:
        lines = [f"{self._title_of(worker)} {it.reason}" for worker, it in failures.items()]
        if len(lines) > _MOST_NAMED:
            lines[_MOST_NAMED:] = [f"and {len(lines) - _MOST_NAMED} more"]
        if len(lines) > 1:
            lines.insert(0, "no worker can do the job:")
        hints = dict.fromkeys(failure.hint for failure in failures.values() if failure.hint)
        return ClusterError("\n  ".join(lines), "; ".join(hints) or "look at the workers' logs")

    def cause(self, worker: int, failure: Failure) -> Failure:
        """A worker that is lost soon after a laptop's sleep, or Ctrl-Z, is not to blame."""
        peer, clock = self._peers[worker], self.clock
        lost = failure is peer.down and failure is not ABSENT and not peer.failed
        recent = clock.read() - clock.paused_at < 2 * (SILENCE + PATIENCE)
        if not (lost and recent and clock.paused_for):
            return failure
        return Failure(
            f"lost touch while this job was suspended or stalled for {clock.paused_for:,.0f} s",
            "check this machine's own network, and keep it awake during a job",
        )
