"""The executor for workers that can fail: the scheduler, and any transport."""

from collections.abc import Callable, Sequence
from typing import Self

from ...common.platform.running_clock import RunningClock
from ...common.protocol.exchange import shared_name
from ...common.tasks import Task
from ...common.watcher import Watcher
from .checking import CheckedSession
from .dispatcher import Dispatcher, Mailbox
from .executor import ANYWHERE, Executor, Finished, Placement, Session
from .scheduling.events import WRONG_BYTES, Barred
from .scheduling.membership import ABSENT, SILENCE, Peer
from .transports.base import Transport
from .turns import Turns

FIRST_CONTACT = 10.0
"""Seconds to wait for the first worker."""

GRACE = 1.0
"""Seconds for the other workers to follow the first, before a warning names them."""

_HEAD_START = 0.015
"""The part of that for which jobs wait, so that one distant worker cannot delay them all."""

_STRAGGLER_SECONDS, _STRAGGLER_SHARE = 0.02, 0.05
"""How long a job waits for a straggler that may yet write: these seconds, or this part of its own
time. Then it copies its output out of that worker's reach."""


class Remote(Executor):
    """It has no thread of its own. Whichever job is waiting carries the messages of all."""

    def __init__(self, transport: Transport, watcher: Watcher) -> None:
        self.transport, self.watcher = transport, watcher
        self.task_bytes, self.min_task_bytes = transport.task_bytes, transport.min_task_bytes
        self.dispatcher = Dispatcher(transport)
        self.peers = self.dispatcher.scheduler.peers
        self._turns = Turns(transport.wake)
        self._expected: dict[int, Peer] = {}
        """The workers that jobs began without, and that no warning has named."""
        self._expected_by = 0.0

    @property
    def slots(self) -> int:
        """Listed workers count even while absent, so that there are tasks when they come."""
        listed = self.transport.workers
        return max(1, sum([peer.cores for peer in self.peers if listed or not peer.down]))

    @property
    def runs_segments(self) -> bool:
        return self._all_have("segments")

    @property
    def runs_spans(self) -> bool:
        return self._all_have("spans")

    @property
    def up(self) -> int:
        return sum(not peer.down for peer in self.peers)

    @property
    def several_up(self) -> bool:
        up = (peer for peer in self.peers if not peer.down)
        return bool(next(up, None) and next(up, None))

    def session(self) -> Session:
        return _Session(self)

    def checked_session(self, level: str) -> Session:
        session = self.session()
        return session if level == "none" else CheckedSession(session, self, level == "sample")

    def is_faulty(self, worker: int) -> bool:
        return self.dispatcher.is_faulty(worker)

    def drop_faulty(self, worker: int) -> None:
        """Give a worker no more work, in any job, and say so once."""
        if not self.is_faulty(worker):
            self.call(self.dispatcher.tell, Barred(worker, WRONG_BYTES))
            self.watcher.warn(self.dispatcher.failures.warning(worker, WRONG_BYTES))

    def is_settled(self, peer: Peer) -> bool:
        """Whether it has failed, or is up and has said what it is."""
        return peer.failed or (not peer.down and self.dispatcher.roster.knows(peer.index))

    def close(self) -> None:
        self.transport.close()

    def ready(self, seconds: float = FIRST_CONTACT, grace: float = _HEAD_START) -> Self:
        """Wait for a first worker, and a little for the rest. Those that come later join in."""

        def settled() -> bool:
            return bool(self.peers) and all(map(self.is_settled, self.peers))

        clock, began = self.transport.clock, self.transport.clock()
        try:
            if self.wait_until(lambda: self.up > 0 or settled(), seconds) and self.up:
                self._expected_by = clock() + max(GRACE, grace)
                self.wait_until(settled, max(grace, min((clock() - began) / 2, GRACE)))
            if not self.up:
                absent = {peer.index: peer.down for peer in self.peers if peer.down}
                raise (
                    self.dispatcher.failures.error(absent)
                    if absent
                    else self.transport.timed_out(seconds)
                )
            self._expected = dict(enumerate(self.peers))
            self.warn_of_absent(lambda peer: peer.down is not ABSENT)
        except BaseException:
            self.close()
            raise
        return self

    def warn_of_absent(self, early: Callable[[Peer], bool] | None = None) -> None:
        """Warn once of each worker that has not come in time. Some may be named `early`."""
        overdue = bool(self._expected) and self.transport.clock() >= self._expected_by
        if not (overdue or early):
            return
        for index, peer in list(self._expected.items()):
            if not (failure := peer.down):
                if overdue or self.is_settled(peer):
                    self._expected.pop(index, None)
            elif (overdue or (early and early(peer))) and self._expected.pop(index, None):
                self.watcher.warn(self.dispatcher.failures.warning(index, failure))

    def wait_until(self, condition: Callable[[], bool], seconds: float) -> bool:
        """Time for which this process was suspended does not count."""
        clock = RunningClock()
        while not condition() and clock.read() < seconds:
            self.receive(condition)
        return condition()

    def receive(self, wait_unless: Callable[[], bool] | None) -> None:
        """Take in what has come, or wait while another thread does. Given None, it never blocks."""
        if self._turns.free:
            self.call(self._receive, wait_unless)
        elif wait_unless:
            self._turns.follow(wait_unless)

    def call(self, method: Callable[..., object], *arguments: object) -> None:
        """Call the dispatcher or the transport, while no other thread does."""
        self._turns.run(self.dispatcher.guarded, method, arguments)

    def _all_have(self, feature: str) -> bool:
        """A worker that has yet to come may be too old."""
        has_feature = self.dispatcher.roster.has_feature
        return all(peer.failed or has_feature(peer.index, feature) for peer in self.peers)

    def _receive(self, wait_unless: Callable[[], bool] | None) -> None:
        self.dispatcher.receive(bool(wait_unless and not wait_unless() and not self._turns.queued))


class _Session(Session):
    def __init__(self, remote: Remote) -> None:
        self._remote, self._mailbox = remote, Mailbox()
        self._unfinished = 0
        self._workers_write = False
        self._began = remote.transport.clock()

    def submit(self, tasks: Sequence[Task], placement: Placement = ANYWHERE) -> None:
        self._unfinished += len(tasks)
        self._workers_write = self._workers_write or bool(shared_name(tasks[0].target))
        self._remote.call(self._remote.dispatcher.submit, self._mailbox, tasks, placement)

    def collect(self, wait: bool) -> Finished:
        mailbox, finished = self._mailbox, []
        while True:
            if not self._has_mail():
                self._remote.receive(self._has_mail if wait else None)
            self._remote.warn_of_absent()
            while mailbox.warnings:
                self._remote.watcher.warn(mailbox.warnings.pop(0))
            if mailbox.error:
                raise mailbox.error
            while mailbox.results:
                finished.append(mailbox.results.popitem())
            if finished or not wait:
                self._unfinished -= len(finished)
                return finished

    def end(self) -> bool:
        remote, mailbox = self._remote, self._mailbox
        try:
            if not self._unfinished:
                self._wait_for_writers()
                remote.warn_of_absent(self._is_missing)
        finally:
            mailbox.ended = True
            remote.call(remote.dispatcher.end, mailbox)
            mailbox.results.clear()
            mailbox.error = None  # Its traceback holds this session, and the job's buffers.
        return mailbox.unanswered and self._workers_write

    def _wait_for_writers(self) -> None:
        if self._workers_write:
            remote, job = self._remote, self._mailbox.job
            share = _STRAGGLER_SHARE * (remote.transport.clock() - self._began)
            seconds = min(max(_STRAGGLER_SECONDS, share), SILENCE)
            remote.wait_until(lambda: not remote.dispatcher.scheduler.outstanding(job), seconds)

    def _is_missing(self, peer: Peer) -> bool:
        return peer.down is not ABSENT or not self._remote.transport.is_greeting(peer.index)

    def _has_mail(self) -> bool:
        mailbox = self._mailbox
        return bool(mailbox.results or mailbox.error or mailbox.warnings)
