"""The observer of a running job: its progress, its tasks and its warnings."""

from .tasks import Result, Task


class Watcher:
    """Its methods are called on the job's own thread, in the order of the input."""

    shows_chains = False
    """Whether it must hear of every chain, so that no native call may do a whole message."""

    def started(self, size: int | None) -> None:
        """A job begins on `size` bytes, if that is known."""

    def advanced(self, task: Task, result: Result) -> None:
        """The job is `task.size` bytes further."""

    def passed(self, size: int) -> None:
        """The job is `size` bytes further, which no task did."""

    def assisted(self, task: Task, result: Result) -> None:
        """A task went over bytes that another one accounts for, as a MAC's does."""

    def chained(self, states: bytes, ending: bytes) -> None:
        """A Counter Chain message is whole, with these last states, final block and MAC."""

    def warn(self, message: str) -> None:
        """Something went wrong that the job survives."""
