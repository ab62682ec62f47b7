"""An executor that runs a job as the papers did: one task at a time on each processor."""

from collections import deque
from collections.abc import Sequence

from ...common.tasks import Task
from ...coordinator.hooks import ANYWHERE, Executor, Finished, Placement, Session


class Pinned(Executor, Session):
    """Task j goes to worker j, and any further one to the first that is free. It serves one job."""

    def __init__(self, inner: Executor, workers: int) -> None:
        self._inner = inner.session()
        self._slots = workers
        self._free = deque(range(workers))
        self._waiting: deque[Task] = deque()

    @property
    def slots(self) -> int:
        return self._slots

    def session(self) -> Session:
        return self

    def submit(self, tasks: Sequence[Task], placement: Placement = ANYWHERE) -> None:
        self._waiting.extend(tasks)
        self._dispatch()

    def collect(self, wait: bool) -> Finished:
        if self._free and not wait:
            return []  # Polling now would only hold up the tasks for the idle workers.
        finished = self._inner.collect(wait)
        self._free.extend(result.worker_index for _, result in finished)
        self._dispatch()
        return finished

    def end(self) -> bool:
        return self._inner.end()

    def close(self) -> None:
        """The workers belong to the laboratory, and outlive any one job."""

    def _dispatch(self) -> None:
        while self._waiting and self._free:
            self._inner.submit([self._waiting.popleft()], Placement(pin=self._free.popleft()))
