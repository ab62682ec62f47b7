"""Between the scheduler and a transport: it carries out the one's instructions on the other."""

from collections.abc import Callable, Sequence
from itertools import count
from time import perf_counter

from ...common.errors import ClusterError
from ...common.protocol import exchange, wire
from ...common.tasks import Result, Task
from .executor import Placement
from .scheduling import events
from .scheduling.events import Failure
from .scheduling.scheduler import Scheduler
from .transports.base import UPGRADE, Envelope, Transport

_MOST_NAMED = 8


class Mailbox:
    """What has come for one job. Any job's thread may fill it, and only its own empties it."""

    __slots__ = ("error", "job", "results", "unanswered", "warnings")

    def __init__(self) -> None:
        self.job = 0
        """Its number in the scheduler, once it has submitted a task."""
        self.results: dict[Task, Result] = {}
        self.warnings: list[str] = []
        self.error: Exception | None = None
        self.unanswered = False
        """Once it has ended: whether a worker never answered one of its tasks."""


class Dispatcher:
    """One thread uses it at a time, on behalf of every job."""

    def __init__(self, transport: Transport) -> None:
        self.transport, self.scheduler = transport, Scheduler(transport.workers)
        self.on_echo: Callable[[int, wire.Echo], None] = lambda *_: None
        self.interrupted = False
        """Whether an exception, such as Ctrl-C's, may have left instructions undone."""
        self._mailboxes: dict[int, Mailbox] = {}
        self._tasks: dict[int, tuple[Mailbox, Task, Placement]] = {}
        self._numbers = count(1)

    def submit(self, mailbox: Mailbox, tasks: Sequence[Task], placement: Placement) -> None:
        if mailbox.error:
            return
        if not mailbox.job:
            mailbox.job = next(self._numbers)
            self._mailboxes[mailbox.job] = mailbox
        sizes = {}
        for task in tasks:
            self._tasks[number := next(self._numbers)] = mailbox, task, placement
            sizes[number] = task.size
        self.tell(events.Submitted(mailbox.job, sizes, placement.pin, placement.affinity))

    def end(self, mailbox: Mailbox) -> list[tuple[Task, Placement]]:
        """Forget a job, and return its unfinished tasks."""
        numbers = [number for number, it in self._tasks.items() if it[0] is mailbox]
        mailbox.unanswered |= self.scheduler.end_job(mailbox.job)
        self._mailboxes.pop(mailbox.job, None)
        mailbox.job = 0
        return [self._tasks.pop(number)[1:] for number in numbers]

    def receive(self, wait: bool) -> None:
        if self.interrupted:  # That ends one job. The others begin their tasks anew.
            self.interrupted = False
            for mailbox in list(self._mailboxes.values()):
                for task, placement in self.end(mailbox):
                    self.submit(mailbox, [task], placement)
        for news in self.transport.receive(wait):
            if isinstance(news, Envelope):
                self._open(*news)
            else:
                self.tell(news)

    def tell(self, event: events.Event) -> events.Accept | None:
        """Carry out the scheduler's instructions, except `Accept`, which is returned."""
        accept = None
        for order in self.scheduler.handle(event, perf_counter()):
            if isinstance(order, events.Send):
                self._send(*order)
            elif isinstance(order, events.Accept):
                accept = order
            elif isinstance(order, events.SendPing):
                self.transport.send(order.worker, wire.Ping(order.serial), None)
            elif not (mailbox := self._mailboxes.get(order.job)):
                pass
            elif isinstance(order, events.Warn):
                mailbox.warnings.append(self.warning(order.worker, order.failure))
            else:
                mailbox.error = self.error(order.failures)
        return accept

    def warning(self, worker: int, failure: Failure) -> str:
        return f"{self.transport.title(worker)} {failure.reason}; going on without it"

    def error(self, failures: dict[int, Failure]) -> ClusterError:
        lines = [f"{self.transport.title(worker)} {it.reason}" for worker, it in failures.items()]
        if len(lines) > _MOST_NAMED:
            lines[_MOST_NAMED:] = [f"and {len(lines) - _MOST_NAMED} more"]
        if len(lines) > 1:
            lines.insert(0, "no worker can do the job:")
        hints = dict.fromkeys(failure.hint for failure in failures.values() if failure.hint)
        return ClusterError("\n  ".join(lines), "; ".join(hints) or "look at the workers' logs")

    def _send(self, worker: int, attempt: int, number: int) -> None:
        if submitted := self._tasks.get(number):
            mailbox, task, placement = submitted
            try:
                run, payload = exchange.encode_task(task, attempt, placement.hold)
            except Exception as error:  # Its input failed, which concerns no other job.
                mailbox.error = error
                self.end(mailbox)
            else:
                self.transport.send(worker, run, payload)
                return
        self.tell(events.Unsent(worker, attempt))

    def _open(self, worker: int, message: wire.Message, payload: memoryview | None) -> None:
        if isinstance(message, wire.Result):
            self._take_result(worker, message, payload)
        elif isinstance(message, wire.Pong):
            self.tell(events.Ponged(worker, message.serial, message.held, message.cores))
        elif isinstance(message, wire.Busy):
            self.tell(events.Deferred(worker, message.id))
        elif isinstance(message, wire.Refusal):
            failure = Failure(f"refused: {message.reason}", message.hint)
            self.tell(events.Refused(worker, message.id, failure))
        elif isinstance(message, wire.Echo):
            self.on_echo(worker, message)

    def _take_result(self, worker: int, reply: wire.Result, output: memoryview | None) -> None:
        attempt = self.scheduler.peers[worker].attempts.get(reply.id)
        if submitted := attempt and self._tasks.get(attempt.task):
            try:
                exchange.check_reply(submitted[1], reply, output)
            except wire.Malformed as error:
                self.tell(events.Garbled(worker, reply.id, Failure(str(error), UPGRADE)))
                return
        now = perf_counter()
        if (accept := self.tell(events.Finished(worker, reply.id))) and submitted:
            mailbox, task, _ = submitted
            name, (number, sent, attempts) = self.transport.name(worker), accept
            mailbox.results[task] = exchange.decode_result(reply, output, name, sent, now, attempts)
            self._tasks.pop(number, None)
