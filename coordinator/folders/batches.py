"""Prepares many hidden files on threads, syncs them together, and only then gives them names."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import islice, takewhile
from queue import SimpleQueue
from time import monotonic, sleep

from ...common.errors import CounterchainError, failed_to
from ...common.platform import signals
from ...common.platform.folder import Folder
from ...common.platform.group_sync import sync_together
from ...common.platform.limits import allow_open_files, make_room_for_descriptors
from ...common.storage.staging import Draft
from ..files.report import Outcome, Report
from ..runtime.notifier import Notifier

_MOST_STEPS = 512
_DESCRIPTORS = 16
"""For each step of a batch: it may hold four, two batches are open, and half stay free."""
_BATCH_SECONDS = 1.0
"""After this long, a batch takes what is ready."""
_QUICK_SECONDS = 0.001
"""Steps that follow faster than this are mostly Python, which more threads would only slow."""
_STOP_SECONDS = 0.6


class Step:
    """The work on one entry of a tree."""

    outcome: Outcome | None = Outcome.FILE
    size = 0
    before: tuple[int, ...] = ()
    """The descriptors that must be synced before it is shown."""
    after: tuple[int, ...] = ()
    """And those that must be afterwards."""
    error: BaseException | None = None
    is_ready = False

    def __init__(self, verb: str, label: str) -> None:
        self.verb, self.label = verb, label

    def prepare(self) -> None:
        """On any thread, do all that nobody can see."""

    def show(self) -> None:
        """On the job's thread, and in the order of the walk, make it visible."""

    def close(self) -> None:
        """Release what it holds, whether or not it was shown."""

    def abandon(self) -> None:
        """In place of `close`, if a thread may still be using what it holds."""

    def will_name(self, draft: Draft, folder: Folder) -> None:
        """It has filled a draft. A sync of the folder need not save that file's count of links."""
        self.before, self.after = (draft.fd,), (draft.fd, folder.fd)
        if not draft.sync:
            draft.write_back.finish()


class Batches:
    def __init__(self, report: Report, threads: int, sync: bool) -> None:
        self._report, self._sync, report.stopped = report, sync, False
        self._size = max(1, allow_open_files(_MOST_STEPS * _DESCRIPTORS) // _DESCRIPTORS)
        make_room_for_descriptors(self._size * _DESCRIPTORS // 2)
        self._steps: deque[Step] = deque()
        self._todo: SimpleQueue[Step | None] = SimpleQueue()
        self._awaited: Step | None = None
        self._progress, self._last_begun = Notifier(), 0.0
        self._naming = threading.Lock()
        """No step begins while it is held, since threads that make short calls slow each other."""
        self._threads: list[threading.Thread] = []
        with suppress(RuntimeError):  # With none to be had, the job's own does it all.
            for number in range(threads):
                thread = threading.Thread(target=self._serve, args=[number > 0], daemon=True)
                thread.start()
                self._threads.append(thread)

    def add(self, step: Step) -> None:
        self._steps.append(step)
        if self._threads:
            self._todo.put(step)
        else:
            self._prepare(step)
        if len(self._steps) >= 2 * self._size or not self._threads:
            self._commit_batch()

    def finish(self) -> None:
        while self._steps:
            self._commit_batch()

    def close(self) -> None:
        """Withdraw what is left. A step that waits for a silent worker is left to its thread."""
        self._report.stopped = bool(self._steps)
        self._todo.put(None)
        deadline = monotonic() + _STOP_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - monotonic()))
        while self._steps:
            if (step := self._steps.popleft()).is_ready or not self.is_busy:
                step.close()
            else:
                step.abandon()

    @property
    def is_busy(self) -> bool:
        return any(thread.is_alive() for thread in self._threads)

    def _serve(self, is_helper: bool) -> None:
        while step := self._todo.get():
            if not self._report.stopped:
                with self._naming:
                    self._last_begun = monotonic()
                self._prepare(step)
            while is_helper and monotonic() - self._last_begun < _QUICK_SECONDS:
                sleep(5 * _QUICK_SECONDS)
        self._todo.put(None)  # For the next thread.

    def _prepare(self, step: Step) -> None:
        try:
            step.prepare()
        except BaseException as error:  # The job's thread raises what is not this file's alone.
            step.error = error
        step.is_ready = True
        if step is self._awaited:
            self._progress.notify()

    def _commit_batch(self) -> None:
        batch = self._next_batch()
        self._sync_all(batch, lambda step: step.before)
        with signals.committing():
            with self._naming:
                for step in batch:
                    self._show(step)
            self._sync_all(batch, lambda step: step.after)
            with self._naming:
                for _ in batch:
                    self._steps.popleft().close()
            for step in batch:
                if step.outcome and not step.error:
                    self._report.count(step.outcome, step.label, step.size)
            for step in batch:
                if step.error:
                    self._fail(step, step.error)

    def _show(self, step: Step) -> None:
        try:
            if not step.error:
                step.show()
        except (OSError, CounterchainError) as error:
            step.error = error
        if step.error:
            step.close()  # Its hidden file must go before its folder is finished.

    def _next_batch(self) -> list[Step]:
        wanted, deadline = list(islice(self._steps, self._size)), monotonic() + _BATCH_SECONDS

        def is_due() -> bool:
            self._report.tick()
            self._awaited = next((it for it in reversed(wanted) if not it.is_ready), None)
            if not self._awaited or self._awaited.is_ready:
                return all(step.is_ready for step in wanted)
            return wanted[0].is_ready and monotonic() > deadline

        self._progress.wait_for(is_due)
        return list(takewhile(lambda step: step.is_ready, wanted))

    def _sync_all(self, batch: list[Step], descriptors: Callable[[Step], tuple[int, ...]]) -> None:
        if self._sync:
            owners = [(fd, step) for step in batch if not step.error for fd in descriptors(step)]
            errors = sync_together(fd for fd, _ in owners)
            for fd, step in owners:
                if fd in errors:
                    step.verb, step.error = "sync the result for", errors[fd]

    def _fail(self, step: Step, error: BaseException) -> None:
        if isinstance(error, OSError):
            cause, error = error, failed_to(f"{step.verb} {step.label}", error)
            error.__cause__ = cause
        if not isinstance(error, CounterchainError):
            raise error
        step.error = None  # Its traceback would be a cycle that holds descriptors.
        self._report.fail_or_stop(error)
