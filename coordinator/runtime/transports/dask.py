"""Messages to the workers of a Dask cluster.

Dask carries tasks, and our own scheduler places them. So a key goes only to a worker that has been
vetted, a frozen one costs seconds rather than Dask's minutes, and every second run is known of.
"""

import os
import time
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from ....common.errors import ClusterError
from ....common.parcel import Parcel
from ....common.protocol import wire
from ..scheduling import events
from ..scheduling.events import Failure
from ..scheduling.membership import ABSENT
from .base import Envelope, Transport
from .dask_link import Link, WorkerInfo

T = TypeVar("T")
News = Iterator[Envelope | events.Event]

FIRST_WORKER = 10.0
"""Seconds to wait for a scheduler's first worker."""
VETTING = 5.0
"""And for the others, each of which may first have to import counterchain."""

_SURVEY_EVERY = 0.5
_LEFT = Failure("has left the cluster", "look at its log, and at its free memory")


class Dask(Transport):
    def __init__(self, address: str, shared: str | None, plaintext: bool) -> None:
        self._scheduler = address
        self._share = None if shared is None else os.path.realpath(shared)
        self._addresses: list[str] = []
        self._listed: dict[str, tuple[int, WorkerInfo]] = {}
        self._vetted: set[int] = set()
        self._pending: dict[Future[Any], tuple[str, Callable[[Any], News]]] = {}
        """What is under way, with which worker, and what takes its result."""
        self._finished: SimpleQueue[Future[Any] | None] = SimpleQueue()
        self._next_survey: float | None = 0.0
        self._link = Link(address, plaintext)

    def send(self, worker: int, message: wire.Message, payload: memoryview | None) -> None:
        if isinstance(message, wire.Run):
            address = self._addresses[worker]
            work = self._link.run(address, Parcel.of(message, payload), self._share)
            self._start(work, partial(self._take_reply, worker, message.id), address)

    def receive(self, wait: bool) -> News:
        if self._next_survey is not None and time.perf_counter() >= self._next_survey:
            self._next_survey = None
            self._start(self._link.survey(), self._take_survey)
        while True:
            try:
                future = self._finished.get(wait, _SURVEY_EVERY)
            except Empty:
                return
            wait = False
            if future and (pending := self._pending.pop(future, None)):
                yield from pending[1](future)

    def wake(self) -> None:
        self._finished.put(None)

    def name(self, worker: int) -> str:
        return self._addresses[worker]

    def title(self, worker: int) -> str:
        return f"Dask worker {self.name(worker)}"

    def nobody(self, seconds: float) -> ClusterError:
        return ClusterError(
            f"the Dask scheduler at {self._scheduler} has had no workers for {seconds:.0f} s",
            f"start some, as with `dask worker {self._scheduler}`",
        )

    def close(self) -> None:
        self._link.close()

    def _start(
        self, work: Coroutine[Any, Any, T], take: Callable[[Future[T]], News], worker: str = ""
    ) -> None:
        """Have `receive` call `take` once the work is done, unless its worker leaves first."""
        future = self._link.start(work)
        self._pending[future] = worker, take
        future.add_done_callback(self._finished.put)

    def _take_survey(self, survey: Future[dict[str, WorkerInfo]]) -> News:
        self._next_survey = time.perf_counter() + _SURVEY_EVERY
        infos = survey.result()
        for address in self._listed.keys() - infos.keys():
            yield self._forget(address)
        for address, info in infos.items():
            if address not in self._listed:
                self._listed[address] = len(self._addresses), info
                self._addresses.append(address)
                yield events.Joined()
                self._vet(address)
            index, before = self._listed[address]
            self._listed[address] = index, info
            if info != before and index in self._vetted:
                yield _heartbeat(index, info)
        yield events.Tick()

    def _forget(self, address: str) -> events.Disconnected:
        for future in [it for it, (worker, _) in self._pending.items() if worker == address]:
            del self._pending[future]
            future.cancel()
        index, _ = self._listed.pop(address)
        self._vetted.discard(index)
        return events.Disconnected(index, _LEFT)

    def _vet(self, address: str) -> None:
        self._start(self._link.vet(address), partial(self._take_verdict, address), address)

    def _take_verdict(self, address: str, verdict: Future[Failure | None]) -> News:
        index, info = self._listed[address]
        if (failure := verdict.result()) is None:
            self._vetted.add(index)
            yield _heartbeat(index, info)
        elif failure is ABSENT:
            self._vet(address)
        else:
            yield events.Disconnected(index, failure, permanent=True)

    def _take_reply(self, worker: int, attempt: int, reply: Future[Parcel]) -> News:
        try:
            answer = reply.result().open()
        except Exception as error:
            failure = Failure(f"failed with {type(error).__name__}", _LEFT.hint)
            yield events.Garbled(worker, attempt, failure)
        else:
            yield Envelope(worker, *answer)


def _heartbeat(worker: int, info: WorkerInfo) -> events.Ponged:
    """Dask's heartbeats stand in for pongs. As ping 0, they never say that a task is lost."""
    return events.Ponged(worker, 0, (), info.threads)
