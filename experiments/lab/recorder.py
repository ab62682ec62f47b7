"""Listens to a job's tasks, and accounts for its time."""

from collections.abc import Iterable, Sequence

from ...common.tasks import Result, Task
from ...common.watcher import Watcher
from ..profiles import Profile
from .samples import Basis, Span, Timing

OVERRAN = "a worker overran its hold, as the host could not keep up"
_OVERRUN_SHARE, _OVERRUN_SECONDS = 0.05, 0.002


class Recorder(Watcher):
    def __init__(self, profile: Profile) -> None:
        """The `profile` is what is emulated, and no more."""
        self._profile = profile
        self._results: list[Result] = []
        self._slowed = self._overran = False

    def advanced(self, task: Task, result: Result) -> None:
        self._results.append(result)
        if (share := self._profile.share_of(result.worker_index, task.kernel.cipher)) < 1:
            allowed = result.compute / share * (1 + _OVERRUN_SHARE) + _OVERRUN_SECONDS
            self._slowed, self._overran = True, self._overran or result.busy > allowed

    assisted = advanced

    @property
    def retried(self) -> bool:
        return any(result.attempts > 1 for result in self._results)

    def timing(self, started: float, ended: float, cores: Sequence[int]) -> Timing:
        """Split the job's time along the worker that finished last, given each one's `cores`."""
        spans = tuple(
            Span(it.worker_index, it.sent - started, it.received - started, it.queued, it.busy)
            for it in self._results
        )
        last = max(spans, key=lambda span: span.received).worker
        path = [span for span in spans if span.worker == last]
        held = _covered(path)
        busy = [span.busy for span in path]
        compute = min(held, max(sum(busy) / cores[last], *busy))
        emulated = self._slowed or self._profile.shapes_links
        return Timing(
            seconds=ended - started,
            basis=Basis.EMULATED if emulated else Basis.MEASURED,
            backend="+".join(sorted({result.backend for result in self._results})),
            workers=len({span.worker for span in spans}),
            compute=compute,
            wire=held - compute,
            waiting=ended - started - held,
            flag=OVERRAN if self._overran else "",
            spans=spans,
        )


def _covered(spans: Iterable[Span]) -> float:
    """The seconds in which at least one of these tasks was away from the coordinator."""
    total = reached = 0.0
    for sent, received in sorted((span.sent, span.received) for span in spans):
        total += max(0.0, received - max(sent, reached))
        reached = max(reached, received)
    return total
