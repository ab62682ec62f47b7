"""The interface of every executor: it runs tasks somewhere, for any number of jobs at once."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from ...common.tasks import Result, Task


class Placement(NamedTuple):
    """Constraints on where a task runs. An executor without workers ignores them."""

    affinity: int | None = None
    """A job's tasks with one affinity keep to one worker, which others avoid if they can."""
    pin: int | None = None
    """The index of the worker that must run it."""
    avoid: int | None = None
    """The index of a worker that should run it only if no other can."""
    digest_key: bytes = b""
    """Asks for a digest of its output, from a worker that can make one."""
    keep_input: bool = False
    """Once its data has been read and sent, the task holds those very bytes."""


ANYWHERE = Placement()

Finished = list[tuple[Task, Result]]


class Session(ABC):
    """One job's tasks. Only that job's thread calls it."""

    @abstractmethod
    def submit(self, tasks: Sequence[Task], placement: Placement = ANYWHERE) -> None:
        """Start tasks, or queue them."""

    @abstractmethod
    def collect(self, wait: bool) -> Finished:
        """The tasks that have finished since the last call, or else the error that stops the job.

        With `wait`, it first blocks until one has.
        """

    @abstractmethod
    def end(self) -> bool:
        """Forget unfinished tasks, and stop using their buffers and files.

        Returns whether a worker might yet write to shared storage, having never answered.
        """

    def repair(self) -> None:  # noqa: B027
        """Rewrite what workers may have spoiled on shared storage, now that none can write."""


class Executor(ABC):
    local = False
    """Whether tasks run in this process, where they use its memory without a copy."""

    grain = 1
    """The fewest bytes that are worth a task of their own."""

    direct_bytes = 0
    """A job below this size would be one task on its own thread, so a direct call will do."""

    task_bytes = 4 << 20
    """The size of task that suits a long job."""

    min_task_bytes = task_bytes
    """The size to which a shorter job's tasks may shrink, to fill and drain a link sooner."""

    @property
    @abstractmethod
    def slots(self) -> int:
        """How many tasks can run at once."""

    @property
    def runs_segments(self) -> bool:
        """Whether it should get a file's segments whole, for which it needs their kernels."""
        return False

    @property
    def runs_spans(self) -> bool:
        """Whether all its workers can do many segments in one task."""
        return False

    @abstractmethod
    def session(self) -> Session:
        """Begin a job. Any thread may call this."""

    def checked_session(self, level: str) -> Session:
        """The same, checking "all" of what workers return, a "sample", or "none"."""
        return self.session()

    @abstractmethod
    def close(self) -> None:
        """Release threads, sockets and processes, once every session has ended."""
