"""Workers on this machine, which start with their transport and end with it."""

import weakref
from collections.abc import Iterator

from ....common.platform.limits import HAS_UNIX_SOCKETS, spare_threads
from ....common.platform.machine import core_count
from ....common.protocol.allowance import Allowance
from ..scheduling import events
from .base import Transport
from .local_processes import LocalProcesses
from .zeromq import FEWEST_THREADS, ZeroMQ, raise_file_limit, threads_for


class LocalWorkers(ZeroMQ):
    task_bytes = min_task_bytes = Transport.task_bytes  # There is no slow link to keep full.

    def __init__(self, count: int, shared: str | None = None) -> None:
        ours, theirs = _share_threads(count)
        raise_file_limit(count)
        self._local = local = LocalProcesses(theirs, shared)
        self.processes = local.started
        self._stop = weakref.finalize(self, local.stop)
        try:
            start = local.start_on_sockets if HAS_UNIX_SOCKETS else local.start_on_loopback
            super().__init__(start(count), ours)
        except BaseException:
            self._stop()
            raise

    def close(self) -> None:
        super().close()  # First, so that nothing dials a folder that anyone could make again.
        self._stop()

    def changes(self) -> Iterator[events.Event]:
        yield from super().changes()
        for index, connection in enumerate(self.connections):
            if not connection.established and (failure := self._local.failure(index)):
                yield events.Disconnected(index, failure, permanent=True)

    def title(self, worker: int) -> str:
        return f"worker {self.name(worker)}"


def _share_threads(count: int) -> tuple[Allowance, Allowance]:
    """Ours, and each worker's. Starting together, they could not each find out what is left."""

    def taken(each: Allowance) -> int:
        return count * (1 + each.total)

    ours, each = threads_for(count), Allowance(max(1, core_count() // count), zero_copy=True)
    needed = FEWEST_THREADS + taken(Allowance())
    spare = spare_threads(ours.total + taken(each), needed, "a local worker")
    each = each.within((spare - FEWEST_THREADS) // count - 1)
    return ours.within(spare - taken(each)), each
