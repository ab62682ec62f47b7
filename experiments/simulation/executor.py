"""The product's executor for workers, with its waits on the virtual clock and no kernel run."""

from collections.abc import Callable

from ...common.kernels import TAG_BYTES
from ...common.streaming import if_authentic
from ...common.tasks import Result, Task
from ...common.watcher import Watcher
from ...coordinator.hooks import Session
from ...coordinator.hooks.simulation import CheckedSession, Remote
from .transport import DIGEST, NO_BYTES, SimulatedTransport


class SimulatedRemote(Remote):
    transport: SimulatedTransport

    def __init__(self, transport: SimulatedTransport) -> None:
        super().__init__(transport, Watcher())

    def checked_session(self, level: str) -> Session:
        return self.session() if level == "none" else _Checks(self)

    def wait_until(self, condition: Callable[[], bool], seconds: float) -> bool:
        end = self.transport.clock() + seconds
        while not condition() and self.transport.clock() < end:
            self.receive(condition)
        return condition()


class _Checks(CheckedSession):
    """Every result turns out to be right."""

    def __init__(self, remote: SimulatedRemote) -> None:
        super().__init__(remote.session(), remote, sample=False)
        self._spend, self._costs = remote.transport.spend, remote.transport.costs

    def decrypts_back(self, task: Task, result: Result) -> bool:
        if result.output is not None:
            self._spend(task.size * self._costs.check)
        return result.output is not None

    def run_here(self, task: Task) -> Result:
        self._spend(task.size * (self._costs.check + self._costs.file / 2))
        tags = bytes(TAG_BYTES * len(task.lanes) * bool(task.kernel.tagging))
        states = if_authentic(task.states) if task.kernel.spans else task.states
        result = Result(states, tags, NO_BYTES[: task.size], "", 0)
        result.digest = DIGEST
        return result

    def store_here(self, task: Task, ours: Result | None = None) -> Result:
        self._spend(task.size * self._costs.file / 2)
        return self.run_here(task) if task.kernel.spans or not ours else ours
