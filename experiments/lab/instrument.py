"""An executor that runs a job as the papers did, one task to a processor, and records it."""

from collections import deque
from collections.abc import Sequence

from ...common.tasks import Result, Task
from ...coordinator.hooks import ANYWHERE, Executor, Finished, Placement, Session
from .calibration import Calibration
from .samples import Basis, Span, Timing

LAGGED = "the host could not keep up with the emulation"
_LAG_SHARE = 0.05
_LAG_SECONDS = 0.002


class Instrument(Executor, Session):
    """Pins task j to worker j, and gives each worker one task at a time. It serves one job.

    With a `cpu_share` below 1, each task holds its worker for its calibrated time over that share.
    One that is not yet calibrated runs at full speed, and leaves the job's timing worthless.
    """

    def __init__(
        self, inner: Executor, workers: Sequence[int], calibration: Calibration, cpu_share: float
    ) -> None:
        self._inner = inner.session()
        self.task_bytes = inner.task_bytes
        self._slots = len(workers)
        self._free = deque(workers)
        self._calibration = calibration
        self._share = cpu_share
        self._waiting: deque[Task] = deque()
        self._running: dict[Task, tuple[int, float]] = {}
        """Each with its worker and its hold."""
        self._done: list[tuple[int, float, Result]] = []

    @property
    def slots(self) -> int:
        return self._slots

    @property
    def retried(self) -> bool:
        return any(result.attempts > 1 for _, _, result in self._done)

    def session(self) -> Session:
        return self

    def submit(self, tasks: Sequence[Task], placement: Placement = ANYWHERE) -> None:
        self._waiting.extend(tasks)
        self._dispatch()

    def collect(self, wait: bool) -> Finished:
        if self._free and not wait:
            return []  # Polling now would only hold up the tasks for the idle workers.
        for task, result in (finished := self._inner.collect(wait)):
            worker, hold = self._running.pop(task)
            self._done.append((worker, hold, result))
            self._free.append(worker)
        self._dispatch()
        return finished

    def end(self) -> bool:
        return self._inner.end()

    def close(self) -> None:
        """The workers belong to the laboratory, and outlive any one job."""

    def timing(self, started: float, ended: float) -> Timing:
        """Split the job's time along the worker that finished last."""
        spans = tuple(
            Span(worker, o.sent - started, o.received - started, o.queued, o.busy)
            for worker, _, o in self._done
        )
        last = max(spans, key=lambda span: span.received).worker
        path = [span for span in spans if span.worker == last]
        compute = sum(span.busy for span in path)
        wire = sum(span.received - span.sent - span.queued for span in path) - compute
        lagged = any(
            hold and result.queued + result.busy > hold * (1 + _LAG_SHARE) + _LAG_SECONDS
            for _, hold, result in self._done
        )
        return Timing(
            seconds=ended - started,
            basis=Basis.EMULATED if self._share < 1 else Basis.MEASURED,
            backend="+".join(sorted({result.backend for _, _, result in self._done})),
            workers=len({span.worker for span in spans}),
            compute=compute,
            wire=wire,
            waiting=ended - started - compute - wire,
            flag=LAGGED if lagged else "",
            spans=spans,
        )

    def _dispatch(self) -> None:
        while self._waiting and self._free:
            task, worker = self._waiting.popleft(), self._free.popleft()
            self._running[task] = worker, (hold := self._hold(task))
            self._inner.submit([task], Placement(pin=worker, hold=hold))

    def _hold(self, task: Task) -> float:
        if self._share == 1:
            return 0.0
        return (self._calibration.seconds_for(task) or 0.0) / self._share
