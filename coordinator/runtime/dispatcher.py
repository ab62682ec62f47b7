"""Sends what the scheduler asks for over a transport, and turns what comes back into events."""

from collections import deque
from collections.abc import Callable, Sequence
from itertools import count
from math import inf

from ...common.protocol import exchange, wire
from ...common.ranges import Range
from ...common.tasks import Result, Task
from .executor import Placement
from .failures import Failures
from .roster import Roster
from .scheduling import events
from .scheduling.events import Failure
from .scheduling.scheduler import Scheduler
from .transports.base import UPGRADE, Envelope, Transport

_NO_SPANS = Failure("is too old to share this storage", UPGRADE)
_REPEAT_PRIORITY = 1 << 60
"""Tasks go out in order of their numbers. Repeats go first, since a result is waiting on each."""


class Mailbox:
    """What has come for one job. Any job's thread may fill it, and only its own empties it."""

    __slots__ = ("ended", "error", "job", "resent", "results", "unanswered", "warnings")

    def __init__(self) -> None:
        self.job = 0
        """Its number in the scheduler, once it has submitted a task."""
        self.results: dict[Task, Result] = {}
        self.resent: set[Task] = set()
        """The tasks that the dispatcher has had sent again, whatever the scheduler counts."""
        self.warnings: list[str] = []
        self.error: Exception | None = None
        self.ended = False
        """Whether its buffers and files are no longer to be touched."""
        self.unanswered = False
        """Once it has ended: whether a worker never answered one of its tasks."""


class Dispatcher:
    """One thread uses it at a time, on behalf of every job."""

    def __init__(self, transport: Transport) -> None:
        self.transport, self.scheduler = transport, Scheduler(transport.workers)
        self.roster = Roster(transport.name)
        self.on_echo: Callable[[int, wire.Echo], None] = lambda *_: None
        self.failures = Failures(transport.title, self.scheduler.peers)
        self._interrupted = False
        self._mailboxes: set[Mailbox] = set()
        self._tasks: dict[int, tuple[Mailbox, Task, Placement]] = {}
        self._numbers = count(1)
        self._unsendable: deque[tuple[int, int]] = deque()
        """Attempts to run here: spans whose input is no longer shared, and too long to send."""

    def guarded(self, method: Callable[..., object], arguments: Sequence[object]) -> None:
        """Call a method. An exception, such as Ctrl-C's, may leave other jobs' work half done."""
        try:
            if self._interrupted:
                self._recover()
                self._interrupted = False
            method(*arguments)
        except BaseException:
            self._interrupted = True
            raise

    def submit(self, mailbox: Mailbox, tasks: Sequence[Task], placement: Placement) -> None:
        if mailbox.error:
            return
        if not mailbox.job:
            if not self._mailboxes:  # The time between jobs is no pause.
                self.failures.forget_pauses()
            self._mailboxes.add(mailbox)
            mailbox.job = next(self._numbers)
        sizes, priority = {}, 0 if placement.avoid is None else _REPEAT_PRIORITY
        for task in tasks:
            self._tasks[number := next(self._numbers) - priority] = mailbox, task, placement
            sizes[number] = task.size
        self._schedule(mailbox, sizes, tasks[0], placement)

    def end(self, mailbox: Mailbox) -> None:
        mailbox.unanswered |= self.scheduler.end_job(mailbox.job)
        self._tasks = {number: it for number, it in self._tasks.items() if it[0] is not mailbox}
        self._mailboxes.discard(mailbox)
        self._interrupted &= bool(self._mailboxes)

    def receive(self, wait: bool) -> None:
        self.failures.clock.read()
        while self._unsendable:
            self._run_here(*self._unsendable.popleft())
            wait = False
        self.transport.alarm = alarm = self.scheduler.alarm
        overdue = alarm <= self.transport.clock()
        for received in self.transport.receive(wait and not overdue):
            if isinstance(received, Envelope):
                self._take_message(*received)
                continue
            if isinstance(received, events.Disconnected) and not self.is_faulty(received.worker):
                for event in self.roster.disconnected(received.worker):
                    self.tell(event)
            self.tell(received)
        if overdue:
            self.tell(events.Tick())

    def tell(self, event: events.Event) -> events.Accept | None:
        """Carry out the scheduler's instructions, except `Accept`, which is returned."""
        accept = None
        for order in self.scheduler.handle(event, self.transport.clock()):
            if isinstance(order, events.Send):
                self._send(*order)
            elif isinstance(order, events.Accept):
                accept = order
            elif isinstance(order, events.SendPing):
                self.transport.send(order.worker, wire.Ping(order.serial), None)
            else:
                self._report(order)
        return accept

    def is_faulty(self, worker: int) -> bool:
        return self.scheduler.peers[worker].down is events.WRONG_BYTES

    def _report(self, order: events.Warn | events.GiveUp) -> None:
        for mailbox in self._mailboxes:
            if mailbox.job != order.job:
                continue
            if isinstance(order, events.Warn):
                mailbox.warnings.append(self.failures.warning(order.worker, order.failure))
            else:
                causes = {it: self.failures.cause(it, why) for it, why in order.failures.items()}
                mailbox.error = self.failures.error(causes)

    def _recover(self) -> None:
        """Give every job's unfinished tasks to the scheduler anew. This is safe to repeat."""
        self.scheduler.recover()
        for mailbox in list(self._mailboxes):
            if mailbox.ended or mailbox.error:
                self.end(mailbox)
            else:
                mailbox.unanswered = True
                self.scheduler.end_job(mailbox.job)
                mailbox.job = next(self._numbers)
        for number, (mailbox, task, placement) in list(self._tasks.items()):
            if not mailbox.error:
                mailbox.resent.add(task)
                self._schedule(mailbox, {number: task.size}, task, placement)

    def _schedule(
        self, mailbox: Mailbox, sizes: dict[int, int], example: Task, placement: Placement
    ) -> None:
        constraints = placement.pin, placement.affinity, placement.avoid
        kind = example.kernel.name, example.keep_output, placement.avoid is None
        self.tell(events.Submitted(mailbox.job, sizes, *constraints, kind, bool(example.target)))

    def _send(self, worker: int, attempt: int, number: int) -> None:
        if (submitted := self._tasks.get(number)) and not submitted[0].ended:
            mailbox, task, placement = submitted
            if task.kernel.spans and not exchange.shared_name(task.data):
                self._unsendable.append((worker, attempt))
                return
            digest_key = placement.digest_key
            if digest_key and not self.roster.has_feature(worker, "digest"):
                digest_key = b""
            try:
                run, payload = exchange.encode_task(task, attempt, digest_key)
            except Exception as error:  # Its input failed, which concerns no other job.
                mailbox.error = error
            else:
                if run.source and exchange.needs_spans(run) and self._take_back(worker, attempt):
                    return
                if placement.keep_input and payload is not None and not run.source:
                    task.data = (payload,)
                self.transport.send(worker, run, payload)
                return
        if submitted:  # Or the scheduler would ask again at once.
            self.end(submitted[0])
        self.tell(events.Unsent(worker, attempt))

    def _run_here(self, worker: int, attempt: int) -> None:
        if (submitted := self._submitted(worker, attempt)) and not submitted[0].ended:
            mailbox, task, placement = submitted
            try:
                reply = exchange.answer_here(task, attempt, placement.digest_key)
            except Exception as error:  # Its storage failed, which concerns no other job.
                mailbox.error = error
                self.end(mailbox)
            else:
                self._take_result(worker, reply, None)
                return
        self.tell(events.Unsent(worker, attempt))

    def _take_back(self, worker: int, attempt: int) -> bool:
        """Take a task back from a worker that lacks the feature `spans`, or has yet to say."""
        if self.roster.has_feature(worker, "spans"):
            return False
        if self.roster.knows(worker):
            self.tell(events.Refused(worker, attempt, _NO_SPANS))
        else:
            self.tell(events.Deferred(worker, attempt))
        return True

    def _take_message(self, worker: int, message: wire.Message, payload: memoryview | None) -> None:
        if isinstance(message, wire.Result):
            self._take_result(worker, message, payload)
        elif isinstance(message, wire.Pong):
            if not self.roster.knows(worker):
                self.transport.send(worker, wire.Describe(1), None)
            self.tell(events.Ponged(worker, message.serial, message.held, message.cores))
        elif isinstance(message, wire.Busy):
            self.tell(events.Deferred(worker, message.id))
        elif isinstance(message, wire.Refusal):
            self._take_refusal(worker, message)
        elif isinstance(message, wire.Description):
            for event in self.roster.described(worker, message):
                self.tell(event)
        elif isinstance(message, wire.Echo):
            self.on_echo(worker, message)

    def _take_refusal(self, worker: int, refusal: wire.Refusal) -> None:
        if not refusal.id:
            self.roster.refused(worker)
        if submitted := self._submitted(worker, refusal.id):
            mailbox, task, _ = submitted
            part = task.data[0]
            if (
                task not in mailbox.resent
                and isinstance(part, Range)
                and part.store.unshare_if_touched()
            ):
                mailbox.resent.add(task)  # This time, the data goes with it.
                self.tell(events.Deferred(worker, refusal.id))
                return
        failure = Failure(f"refused: {refusal.reason}", refusal.hint)
        if submitted and task.kernel.traced and not self.roster.has_feature(worker, "program"):
            failure = Failure("is too old to run a mode of your own", UPGRADE)
        self.tell(events.Refused(worker, refusal.id, failure))

    def _submitted(self, worker: int, number: int) -> tuple[Mailbox, Task, Placement] | None:
        """What an attempt was for, unless that is finished."""
        attempt = self.scheduler.peers[worker].attempts.get(number)
        return self._tasks.get(attempt.task) if attempt else None

    def _take_result(self, worker: int, reply: wire.Result, output: memoryview | None) -> None:
        if submitted := self._submitted(worker, reply.id):
            try:
                exchange.check_reply(submitted[1], reply, output)
            except wire.Malformed as error:
                self.tell(events.Garbled(worker, reply.id, Failure(str(error), UPGRADE)))
                return
        now, busy = self.transport.clock(), inf if output is None else reply.busy
        if (accept := self.tell(events.Finished(worker, reply.id, busy))) and submitted:
            mailbox, task, _ = submitted
            name, (number, sent, attempts) = self.transport.name(worker), accept
            attempts += task in mailbox.resent
            result = exchange.decode_result(reply, output, name, sent, now, attempts)
            result.worker_index = worker
            if number in self._tasks:  # No Ctrl-C can come between these lines: neither has a call.
                mailbox.results[task] = result
                del self._tasks[number]
