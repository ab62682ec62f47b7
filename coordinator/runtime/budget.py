"""One bound on the memory of all a coordinator's jobs, shared so that none of them starves."""

import threading
from collections import deque
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

BUDGET_BYTES = 32 << 20
"""The input of the tasks that have been cut, and whose output has not yet been released."""


class Budget:
    def __init__(self) -> None:
        self.size = BUDGET_BYTES
        self.windows: tuple[Window, ...] = ()
        self.queue: deque[Window] = deque()
        """The jobs that hold nothing and wait for their turn, longest first."""
        self.lock = threading.Lock()
        self.changed = threading.Condition(self.lock)

    def open_window(self) -> "Window":
        window = Window(self)
        with self.lock:
            self.windows += (window,)
        return window

    @property
    def spent(self) -> bool:
        return sum(window.held for window in self.windows) >= self.size

    def notify(self) -> None:
        if self.queue:
            with self.lock:
                self.changed.notify_all()


class Window:
    """One job's part of the budget: at most an equal share, and at least a task in its turn."""

    def __init__(self, budget: Budget) -> None:
        self._budget, self.budget_bytes = budget, budget.size
        self.held = 0
        self.blocked = False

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
        if self.held or not size or len(budget.windows) == 1:
            self.held += size
            return
        with budget.lock:
            try:
                budget.queue.append(self)
                budget.changed.wait_for(self._may_go)
                self.held = size
            finally:
                budget.queue.remove(self)
                budget.changed.notify_all()

    def adjust(self, change: int) -> None:
        self.held += change
        if change < 0:
            self._budget.notify()

    def blocking(self, call: Callable[..., T], *arguments: object) -> T:
        """Read or write a stream, whose other end may be a job that waits for its turn."""
        try:
            self.blocked = True
            self._budget.notify()
            return call(*arguments)
        finally:
            self.blocked = False

    def close(self) -> None:
        budget = self._budget
        with budget.lock:
            budget.windows = tuple(window for window in budget.windows if window is not self)
        budget.notify()

    def _may_go(self) -> bool:
        """If every holder is blocked, nothing will be freed: only going over the budget helps."""
        budget = self._budget
        holders = (window for window in budget.windows if window.held)
        return budget.queue[0] is self and (
            not budget.spent or all(window.blocked for window in holders)
        )
