"""One bound on the memory of all a coordinator's jobs, shared so that none of them starves.

Each job changes only its own window, and only the first in the queue may take its turn. So nothing
here needs a lock, which Ctrl-C could leave held.
"""

from collections import deque
from collections.abc import Callable
from math import inf
from time import monotonic
from typing import TypeVar

from .notifier import Notifier

T = TypeVar("T")

BUDGET_BYTES = 32 << 20
"""The input of the tasks that have been cut, and whose output has not yet been released."""

STALL = 0.25
"""The seconds in one read or write of a stream, after which a job counts as stalled."""


class Budget:
    def __init__(self) -> None:
        self.size = BUDGET_BYTES
        self.overdraft = 0
        """What stalled jobs have forced on top of that, until a job finds itself alone."""
        self.windows: set[Window] = set()
        self.queue: deque[Window] = deque()
        """The jobs that hold nothing and wait for their turn, longest first."""
        self.changed = Notifier()

    @property
    def spent(self) -> bool:
        """A stalled job that took all of it while alone leaves half to those that came later."""
        half, windows = self.size // 2, tuple(self.windows)
        held = sum(min(it.held, half) if it.stalled else it.held for it in windows)
        return held >= self.size + self.overdraft

    @property
    def stuck(self) -> bool:
        """Whether every holder is stalled, perhaps on a pipe to a job that waits for its turn."""
        return all(window.stalled for window in tuple(self.windows) if window.held)


class Window:
    """One job's part of the budget: at most an equal share, and at least a task in its turn."""

    def __init__(self, budget: Budget) -> None:
        self._budget, self.budget_bytes = budget, budget.size
        self.held = 0
        self._blocked_since = inf

    @property
    def stalled(self) -> bool:
        return monotonic() - self._blocked_since > STALL

    @property
    def full(self) -> bool:
        """Whether the job must finish a task before it cuts another."""
        budget = self._budget
        if (jobs := len(budget.windows)) == 1:
            return self.held >= budget.size
        return self.held >= budget.size // jobs or bool(budget.queue) or budget.spent

    def take(self, size: int) -> None:
        """Hold `size` more bytes. A job that holds none may first have to wait for its turn."""
        budget = self._budget
        if len(budget.windows) == 1:
            budget.overdraft = 0
        elif size and not self.held:
            try:
                budget.queue.append(self)
                budget.changed.wait_for(self._may_go)
                if budget.spent:
                    budget.overdraft += size
                self.held = size
            finally:
                budget.queue.remove(self)
                budget.changed.notify()
            return
        self.held += size

    def adjust(self, change: int) -> None:
        self.held += change
        if change < 0 and self._budget.queue:
            self._budget.changed.notify()

    def blocking(self, call: Callable[..., T], *arguments: object) -> T:
        """Read or write a stream."""
        try:
            self._blocked_since = monotonic()
            return call(*arguments)
        finally:
            self._blocked_since = inf

    def _may_go(self) -> bool:
        budget = self._budget
        return budget.queue[0] is self and (not budget.spent or budget.stuck)
