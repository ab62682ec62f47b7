"""An executor that runs a job as the papers did, one task to a processor, and records it."""

from collections import deque
from collections.abc import Sequence

from ...common.tasks import Outcome, Task
from ...coordinator.runtime.executor import Executor, Ticket
from .calibration import Calibration
from .samples import Basis, Span, Timing

LAGGED = "the host could not keep up with the emulation"
_LAG_SHARE = 0.05
_LAG_SECONDS = 0.002


class Instrument(Executor):
    """Pins task j to worker j, and gives each worker one task at a time.

    With a `cpu_share` below 1, each task holds its worker for its calibrated time over that share.
    One that is not yet calibrated runs at full speed, and leaves the job's timing worthless.
    """

    def __init__(
        self, inner: Executor, workers: Sequence[int], calibration: Calibration, cpu_share: float
    ) -> None:
        self._inner = inner
        self.piece_bytes = inner.piece_bytes
        self._slots = len(workers)
        self._free = deque(workers)
        self._calibration = calibration
        self._share = cpu_share
        self._waiting: deque[Ticket] = deque()
        self._running: list[tuple[Ticket, Ticket, int]] = []
        self._done: list[tuple[int, float, Outcome]] = []

    @property
    def slots(self) -> int:
        return self._slots

    @property
    def retried(self) -> bool:
        return any(outcome.attempts > 1 for _, _, outcome in self._done)

    def submit(self, task: Task) -> Ticket:
        self._waiting.append(ticket := Ticket(task))
        self._dispatch()
        return ticket

    def advance(self, wait: bool) -> None:
        if self._free and not wait:
            return  # Polling now would only hold up the tasks for the idle workers.
        self._inner.advance(wait and not any(sent.outcome for _, sent, _ in self._running))
        running, self._running = self._running, []
        for ticket, sent, worker in running:
            if not (outcome := sent.outcome):
                self._running.append((ticket, sent, worker))
                continue
            ticket.outcome = outcome
            self._done.append((worker, sent.task.hold, outcome._replace(output=None)))
            self._free.append(worker)
        self._dispatch()

    def end_job(self) -> bool:
        self._free.extend(worker for _, _, worker in self._running)
        self._waiting.clear()
        self._running.clear()
        return self._inner.end_job()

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
            hold and outcome.queued + outcome.busy > hold * (1 + _LAG_SHARE) + _LAG_SECONDS
            for _, hold, outcome in self._done
        )
        return Timing(
            seconds=ended - started,
            basis=Basis.EMULATED if self._share < 1 else Basis.MEASURED,
            backend="+".join(sorted({outcome.backend for _, _, outcome in self._done})),
            workers=len({span.worker for span in spans}),
            compute=compute,
            wire=wire,
            waiting=ended - started - compute - wire,
            flag=LAGGED if lagged else "",
            spans=spans,
        )

    def _dispatch(self) -> None:
        while self._waiting and self._free:
            ticket, worker = self._waiting.popleft(), self._free.popleft()
            task = ticket.task._replace(pin=worker, hold=self._hold(ticket.task))
            self._running.append((ticket, self._inner.submit(task), worker))

    def _hold(self, task: Task) -> float:
        if self._share == 1:
            return 0.0
        return (self._calibration.seconds_for(task) or 0.0) / self._share
