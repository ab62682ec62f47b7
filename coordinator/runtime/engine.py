"""Joins a plan to its input, its output and an executor. The API and the CLI both start here."""

import functools
import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Self

from ...common import _native
from ...common.errors import CounterchainError
from ...common.modes.base import Plan, Request, Shortcut, Watcher
from ...common.storage.sinks import Memory, Sink, open_sink, out_too_small, refuse_to_replace
from ...common.storage.sources import Location, Sliced, Source, open_source
from ...common.storage.staging import Commit, Staging
from .executor import Executor
from .pipeline import Job

if TYPE_CHECKING:
    from typing_extensions import Buffer

# The system call would be a twentieth of a short message's time.
_process_id = functools.cache(os.getpid)
os.register_at_fork(after_in_child=_process_id.cache_clear)


class Engine:
    """Runs one job at a time. The executor opens with the first, after its files have."""

    def __init__(
        self, open_executor: Callable[[], Executor], watcher: Watcher, shared: str | None = None
    ) -> None:
        self._open_executor, self._watcher, self._shared = open_executor, watcher, shared
        self._executor: Executor | None = None
        self._closed = False
        self._lock = threading.Lock()
        self._owner = _process_id()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> Executor:
        if self._closed:
            raise CounterchainError("this coordinator is closed", "make a new one")
        if self._executor is None:
            self._executor = self._open_executor()
        return self._executor

    def close(self) -> None:
        if _process_id() != self._owner:
            return
        with self._lock:
            executor, self._executor, self._closed = self._executor, None, True
            if executor:
                executor.close()

    def on_files(
        self,
        plan: Callable[[Job], None],
        source: Location,
        output: Location | None,
        *,
        encrypting: bool,
        commit: Commit = Staging.commit,
        weight: int = 1,
    ) -> None:
        with open_source(source, self._shared) as opened:
            refuse_to_replace(output, opened.fd, "input")
            with open_sink(
                output, ciphertext=encrypting, shared=self._shared, commit=commit
            ) as sink:
                sink.reserve(opened.size or 0)
                try:
                    self._run(plan, opened, sink, weight)
                except CounterchainError:
                    opened.check_unchanged()  # If so, that is the cause of whatever failed.
                    raise
                opened.check_unchanged()

    def in_memory(
        self,
        plan: Plan,
        request: Request,
        data: "Buffer",
        out: "Buffer | None",
        shortcut: Shortcut | None = None,
    ) -> bytes | memoryview:
        source = readable(data)
        target = None if out is None else writable(out)
        if target is not None and _native.overlaps(source, target):
            result = self.in_memory(plan, request, source, None, shortcut)
            if len(target) < len(result):
                raise out_too_small(len(target), len(result))
            target[: len(result)] = result
            return target[: len(result)]
        sink = Memory(target, len(source))
        try:
            alone = self._alone(len(source) * request.weight)
            if not (shortcut and alone and shortcut(request, source, sink.whole)):
                self._run(lambda job: plan(job, request), Sliced(source), sink, request.weight)
        except BaseException:
            sink.withdraw()
            raise
        return sink.result()

    def _run(self, plan: Callable[[Job], None], source: Source, sink: Sink, weight: int) -> None:
        if _process_id() != self._owner:  # Neither threads nor sockets survive a fork.
            raise CounterchainError(
                "this coordinator was made before the process forked", "make one in each process"
            )
        with self._lock:
            executor = self.start()
            self._watcher.started(source.size)
            try:
                plan(Job(executor, source, sink, self._watcher, weight))
            finally:
                unsettled = executor.end_job()
        if unsettled:
            sink.fence_writers()

    def _alone(self, size: int) -> bool:
        """Whether the executor is in working order, and would make one task of `size` bytes."""
        executor = self._executor
        return (
            executor is not None and size < executor.unshared_bytes and _process_id() == self._owner
        )


def readable(data: "Buffer") -> memoryview:
    try:
        view = memoryview(data)
    except TypeError:
        raise CounterchainError(
            f"`data` must be a buffer, not {type(data).__name__}", "encode text to bytes first"
        ) from None
    return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())


def writable(out: "Buffer") -> memoryview:
    try:
        view = memoryview(out).cast("B")
        if not view.readonly:
            return view
    except TypeError:
        pass
    raise CounterchainError("`out` must be a writable, contiguous buffer", "pass a bytearray")
