"""Runs a coordinator's jobs side by side: opens their storage, and commits what succeeds."""

import functools
import os
import threading
import weakref
from collections.abc import Callable
from contextlib import nullcontext

from ...common.errors import CounterchainError
from ...common.kernels import cost_of
from ...common.modes.base import Job, Request
from ...common.platform import signals
from ...common.platform.forks import after_fork
from ...common.storage.base import Storage
from ...common.storage.inputs import Input
from ...common.storage.memory import Memory
from ...common.storage.outputs import Output
from ...common.watcher import Watcher
from .budget import Budget, Window
from .executor import Executor
from .pipeline import Pipeline
from .refusals import check_upstream, open_output

# Cached, since the system call would take a twentieth of a short message's time.
_process_id = functools.cache(os.getpid)
after_fork(_process_id.cache_clear)


class Runner:
    """It borrows an executor, or is told how to open one that it then owns."""

    def __init__(
        self,
        executor: Executor | Callable[[Watcher], Executor],
        watcher: Watcher,
        shared: str | None = None,
        check: str | None = None,
    ) -> None:
        """With a `shared` folder, jobs on files must keep to it, and workers open them there."""
        self._executor, self._watcher, self._check = executor, watcher, check
        self._direct_bytes = executor.direct_bytes if isinstance(executor, Executor) else 0
        self._close_executor: Callable[[], object] = lambda: None
        self._locate: Callable[[Storage], Storage] = lambda storage: storage
        if shared is not None:
            from ...common.storage.shared import shared_place

            self._locate = shared_place(shared).locate
        self._budget = Budget()
        self._lock = threading.Lock()
        self._closed = False
        self._owner = _process_id()

    def start(self) -> Executor:
        """Open the executor. Otherwise the first job does, once its files have opened."""
        with self._lock:
            if self._closed:
                raise CounterchainError("this coordinator is closed", "make a new one")
            if not isinstance(self._executor, Executor):
                self._executor = executor = self._executor(self._watcher)
                self._direct_bytes = executor.direct_bytes
                closer = weakref.finalize(self, _close, executor, self._owner)
                closer.atexit = False  # A daemon thread may still be using it then.
                self._close_executor = closer
            return self._executor

    def close(self) -> None:
        """Refuse new jobs, and wait for those that run."""
        if _process_id() == self._owner:
            with self._lock:
                self._closed, self._direct_bytes = True, 0
            self._budget.changed.wait_for(lambda: not self._budget.windows)
            with self._lock:
                self._close_executor()

    def allows_direct_call(self, request: Request, size: int) -> bool:
        """Whether the executor is in working order, and would make one task of `size` bytes."""
        work = size * cost_of(request.cipher, request.backend)
        return work < self._direct_bytes and _process_id() == self._owner

    def run(
        self,
        plan: Callable[[Job], None],
        source: Storage,
        output: Storage,
        ciphertext: bool = False,
        check: str = "all",
    ) -> None:
        """`check` is this job's default, which the user's choice overrides."""
        if _process_id() != self._owner:  # Neither threads nor sockets survive a fork.
            raise CounterchainError(
                "this coordinator was made before the process forked", "make one in each process"
            )
        window = Window(self._budget)
        try:
            self._budget.windows.add(window)
            watching = nullcontext() if isinstance(output, Memory) else signals.watched()
            with watching, self._locate(source).open_input() as reading:
                output.refuse_to_replace(source, "input")
                with open_output(self._locate(output), ciphertext) as writing:
                    executor = self.start()
                    if ciphertext:  # A header goes out before any input is read.
                        check_upstream(source, reading, output)
                    self._transfer(plan, executor, window, reading, writing, self._check or check)
                    if not ciphertext:
                        check_upstream(source, reading, output)
                    writing.commit()
        finally:
            self._budget.windows.discard(window)
            self._budget.changed.notify()

    def _transfer(
        self,
        plan: Callable[[Job], None],
        executor: Executor,
        window: Window,
        source: Input,
        output: Output,
        check: str,
    ) -> None:
        source.read_ahead()
        output.reserve(source.size or 0)
        self._watcher.started(source.size)
        session = executor.checked_session(check)
        try:
            plan(Pipeline(executor, session, window, source, output, self._watcher))
        except CounterchainError:
            source.check_unchanged()  # If so, that is the cause of whatever failed.
            raise
        finally:
            unanswered = session.end()
        if unanswered:
            output.fence_writers(self._watcher)
        session.repair()
        source.check_unchanged()


def _close(executor: Executor, owner: int) -> None:
    if _process_id() == owner:  # A fork must leave its parent's workers alone.
        executor.close()
