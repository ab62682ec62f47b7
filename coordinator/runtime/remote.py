"""Tasks on workers that can fail: what lies between the scheduler and any means of transport."""

from abc import abstractmethod
from collections.abc import Callable
from itertools import count
from time import perf_counter

from ...common.errors import ClusterError
from ...common.modes.base import Watcher
from ...common.protocol import exchange, wire
from ...common.tasks import Task
from .executor import Executor, Ticket
from .scheduling import events
from .scheduling.events import Failure
from .scheduling.scheduler import Scheduler

GRACE = 1.0
"""Seconds for the other workers to follow the first, and for stray attempts at a job's end."""

UPGRADE = "install one release on all hosts: `counterchain cluster start` does"

_MOST_NAMED = 8


class Scheduled(Executor):
    """A subclass carries messages, and reports what it hears with `_tell` and `_take_answer`."""

    def __init__(self, workers: int, watcher: Watcher, shared: bool) -> None:
        self._watcher, self._shared = watcher, shared
        self._scheduler = Scheduler(workers)
        self._tickets: dict[int, Ticket] = {}
        self._numbers = count(1)

    @abstractmethod
    def _send(self, worker: int, message: wire.Message, payload: memoryview | None) -> None:
        """Send a message if possible. The scheduler finds out about any that is lost."""

    @abstractmethod
    def _name(self, worker: int) -> str:
        """What outcomes call a worker."""

    @abstractmethod
    def _title(self, worker: int) -> str:
        """What a sentence calls it."""

    def submit(self, task: Task) -> Ticket:
        number = next(self._numbers)
        ticket = self._tickets[number] = Ticket(task)
        self._tell(events.Submitted(number, task.size, task.pin, task.affinity))
        return ticket

    def end_job(self) -> bool:
        try:
            if self._shared and not self._tickets:
                self._until(lambda: not self._scheduler.outstanding, GRACE)
        finally:
            self._tickets.clear()
            unanswered = self._scheduler.end_job()
        return unanswered and self._shared

    def _until(self, condition: Callable[[], bool], seconds: float) -> bool:
        deadline = perf_counter() + seconds
        while not condition() and perf_counter() < deadline:
            self.advance(wait=True)
        return condition()

    def _take_answer(self, worker: int, message: wire.Message, output: memoryview | None) -> None:
        """Take what a worker says of a task."""
        if isinstance(message, wire.Result):
            self._take_result(worker, message, output)
        elif isinstance(message, wire.Busy):
            self._tell(events.Deferred(worker, message.id))
        elif isinstance(message, wire.Refusal):
            failure = Failure(f"refused: {message.reason}", message.hint)
            self._tell(events.Refused(worker, message.id, failure))

    def _take_result(self, worker: int, result: wire.Result, output: memoryview | None) -> None:
        attempt = self._scheduler.peers[worker].attempts.get(result.id)
        if attempt and (ticket := self._tickets.get(attempt.task)):
            try:
                exchange.check(ticket.task, result, output)
            except wire.Malformed as error:
                self._tell(events.Garbled(worker, result.id, Failure(str(error), UPGRADE)))
                return
        now = perf_counter()
        # The worker is refilled before any time is spent on its output.
        if accept := self._tell(events.Finished(worker, result.id)):
            ticket, times = self._tickets.pop(accept.task), (accept.sent, now)
            ticket.outcome = exchange.land(
                ticket.task, result, output, self._name(worker), times, accept.attempts
            )

    def _tell(self, event: events.Event) -> events.Accept | None:
        """Carry out the scheduler's instructions, except `Accept`, which is returned."""
        accept = None
        for order in self._scheduler.handle(event, perf_counter()):
            if isinstance(order, events.Send):
                message, payload = exchange.pack(self._tickets[order.task].task, order.attempt)
                self._send(order.worker, message, payload)
            elif isinstance(order, events.Accept):
                accept = order
            elif isinstance(order, events.SendPing):
                self._send(order.worker, wire.Ping(order.serial), None)
            elif isinstance(order, events.Warn):
                self._warn(order.worker, order.failure)
            else:
                raise self._error(order.failures)
        return accept

    def _absentees(self) -> dict[int, Failure]:
        return {peer.index: peer.down for peer in self._scheduler.peers if peer.down}

    def _warn(self, worker: int, failure: Failure) -> None:
        self._watcher.warn(f"{self._title(worker)} {failure.reason}; going on without it")

    def _error(self, failures: dict[int, Failure]) -> ClusterError:
        lines = [f"{self._title(worker)} {failure.reason}" for worker, failure in failures.items()]
        if len(lines) > _MOST_NAMED:
            lines[_MOST_NAMED:] = [f"and {len(lines) - _MOST_NAMED} more"]
        if len(lines) > 1:
            lines.insert(0, "no worker can do the job:")
        hints = dict.fromkeys(failure.hint for failure in failures.values() if failure.hint)
        return ClusterError("\n  ".join(lines), "; ".join(hints) or "look at the workers' logs")
