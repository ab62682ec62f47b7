"""What became of each file, in a job on many."""

import errno
from collections import Counter
from enum import Enum, auto

from ...common.errors import ClusterError, CounterchainError
from ...common.platform.signals import causes
from ...common.tasks import Result, Task
from ...common.watcher import Watcher

_WILL_FAIL_AGAIN = errno.ENOSPC, errno.EDQUOT, errno.EROFS


class Outcome(Enum):
    FILE = auto()
    FOLDER = auto()
    LINK = auto()
    DONE_BEFORE = auto()
    LEFT_OUT = auto()
    FAILED = auto()


class Report(Watcher):
    """Any thread may tell it of progress and warnings. The rest comes from the job's own."""

    def __init__(self) -> None:
        self.counts: Counter[Outcome] = Counter()
        self.size = 0
        """The total size of the inputs that are done."""
        self.progress = 0
        """The bytes that have been read, of unfinished files too."""
        self.stopped = False
        """Once it is set, each file's job ends at its next step."""

    def advanced(self, task: Task, result: Result) -> None:
        self.passed(task.size)

    def passed(self, size: int) -> None:
        self.progress += size
        if self.stopped:
            raise CounterchainError("the job was stopped")

    def count(self, outcome: Outcome, label: str, size: int = 0) -> None:
        self.counts[outcome] += 1
        self.size += size

    def failed(self, error: CounterchainError) -> None:
        """One file has failed, and the job goes on."""
        self.counts[Outcome.FAILED] += 1

    def tick(self) -> None:
        """Time has passed."""

    def fail_or_stop(self, error: CounterchainError) -> None:
        """Raise it, if the other files would fail in the same way."""
        numbers = [getattr(cause, "errno", None) for cause in (*causes(error), error.__cause__)]
        if isinstance(error, ClusterError) or any(it in _WILL_FAIL_AGAIN for it in numbers):
            raise error
        self.failed(error)
