"""The interface that every executor offers."""

from abc import ABC, abstractmethod

from ...common.tasks import Outcome, Task


class Ticket:
    """A submitted task. Once `outcome` is set, its output is in its target."""

    __slots__ = ("outcome", "task")

    def __init__(self, task: Task, outcome: Outcome | None = None) -> None:
        self.task = task
        self.outcome = outcome


class Executor(ABC):
    """Runs tasks for one job at a time, driven by that job's thread."""

    local = False
    """Whether tasks use the caller's memory in place, so that their size needs no bound."""

    grain = 1
    """The fewest bytes that are worth a task of their own."""

    unshared_bytes = 0
    """A job below this size would be one task on this machine, so its caller may do it directly."""

    piece_bytes = 4 << 20
    """The size of task that suits a long job."""

    finest_piece = piece_bytes
    """The size to which a shorter job's tasks may shrink, to fill and drain a link sooner."""

    @property
    @abstractmethod
    def slots(self) -> int:
        """How many tasks can run at once."""

    @abstractmethod
    def submit(self, task: Task) -> Ticket:
        """Start a task, or queue it."""

    @abstractmethod
    def advance(self, wait: bool) -> None:
        """Fill in the tickets that have finished, or raise the error that stops the job.

        With `wait`, first block until something happens, which need not be a finished task.
        """

    @abstractmethod
    def end_job(self) -> bool:
        """Forget unfinished tasks, and stop using their buffers and files.

        Returns whether a worker might yet write to shared storage, having never answered.
        """

    @abstractmethod
    def close(self) -> None:
        """Release threads, sockets and processes."""
