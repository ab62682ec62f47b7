"""A caller's view of one job: its progress, and a way to cancel it."""

from collections.abc import Callable
from typing import Protocol

from ...common.errors import CounterchainError
from ...common.modes.base import Job
from ...common.tasks import Result, Task
from ...common.watcher import Watcher

Progress = Callable[[int, int | None], object]
"""Hears how many bytes are done, and of how many, if that is known."""


class Cancel(Protocol):
    """Such as a `threading.Event`."""

    def is_set(self) -> bool: ...


def supervised(
    plan: Callable[[Job], None], progress: Progress | None, cancel: Cancel | None
) -> Callable[[Job], None]:
    if progress is not None and not callable(progress):
        raise CounterchainError("`progress` is not a function", "pass one of `done` and `total`")
    if cancel is not None and not hasattr(cancel, "is_set"):
        raise CounterchainError("`cancel` has no `is_set`", "pass a threading.Event")

    def run(job: Job) -> None:
        job.watcher = supervisor = _Supervisor(job.watcher, progress, cancel)
        supervisor.started(job.size)
        plan(job)
        supervisor.finished()

    return run


class _Supervisor(Watcher):
    def __init__(self, watcher: Watcher, progress: Progress | None, cancel: Cancel | None) -> None:
        self._watcher, self._progress, self._cancel = watcher, progress, cancel

    def started(self, size: int | None) -> None:
        self._done, self._size = 0, size
        self.passed(0)

    def advanced(self, task: Task, result: Result) -> None:
        self.passed(task.size)

    def passed(self, size: int) -> None:
        self._done += size
        if self._progress is not None:
            self._progress(min(self._done, self._size or self._done), self._size)
        if self._cancel is not None and self._cancel.is_set():
            raise CounterchainError("the job was cancelled", "no unfinished file was kept")

    def finished(self) -> None:
        """Count the rest, such as headers and labels, which no task covers."""
        self.passed(max(0, (self._size or 0) - self._done))

    def warn(self, message: str) -> None:
        self._watcher.warn(message)
