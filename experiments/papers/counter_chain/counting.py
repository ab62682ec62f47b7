"""Counts block operations while a mode's real plan runs on imaginary processors."""

from dataclasses import dataclass
from typing import Any

from ....common.modes.base import BLOCK_BYTES, Request, Watcher, ceil_div
from ....common.modes.registry import prepare
from ....common.tasks import Kernel, Task, execute
from ....coordinator.runtime.engine import Engine
from ....coordinator.runtime.executor import Executor, Ticket


@dataclass(frozen=True)
class Count:
    total: int
    critical_path: int
    """How many had to come one after another."""


class _Processors(Executor):
    """Keeps time in block operations. A task takes whichever processor is free first."""

    def __init__(self, count: int) -> None:
        self.now = self.total = 0
        self._free_at = [0] * count
        self._running: list[tuple[int, Ticket]] = []

    @property
    def slots(self) -> int:
        return len(self._free_at)

    def charge(self, kernel: Kernel, size: int) -> int:
        self.total += (blocks := ceil_div(size, BLOCK_BYTES[kernel.cipher]))
        return blocks

    def submit(self, task: Task) -> Ticket:
        self._free_at.sort()
        end = self._free_at[0] = max(self.now, self._free_at[0]) + self.charge(
            task.kernel, task.size
        )
        ticket = Ticket(task._replace(kernel=Kernel(*task.kernel)))
        self._running.append((end, ticket))
        return ticket

    def advance(self, wait: bool) -> None:
        if wait:
            self._running.sort(key=lambda running: running[0])
            end, ticket = self._running.pop(0)
            self.now, ticket.outcome = max(self.now, end), execute(ticket.task)

    def end_job(self) -> bool:
        return False

    def close(self) -> None:
        """It holds nothing."""


def count_blocks(message: bytes | memoryview, processors: int, **options: Any) -> Count:
    """Encrypt with the raw API's `options`. What the coordinator does itself delays everything."""
    clock = _Processors(processors)

    class CountedKernel(Kernel):
        def run(
            self, states: bytes, data: bytes | memoryview, out: memoryview | None, stride: int = 0
        ) -> bytes:
            clock.now += clock.charge(self, len(data))
            return super().run(states, data, out, stride)

    class CountedRequest(Request):
        def kernel(self, name: str, key: bytes | None = None) -> Kernel:
            return CountedKernel(*super().kernel(name, key))

    mode, request = prepare(**options)
    with Engine(lambda: clock, Watcher()) as engine:
        engine.in_memory(mode.encrypt, CountedRequest(*request), message, None)
    return Count(clock.total, clock.now)
