"""Messages to the workers of a Dask cluster.

Dask carries tasks, and our own scheduler places them. So a key goes only to a worker that has been
vetted, a frozen one costs seconds rather than Dask's minutes, and every second run is known of.
"""

import os
import time
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, TypeVar

from ....common.errors import ClusterError
from ....common.parcel import Parcel
from ....common.protocol import wire
from ....common.storage.shared import on_s3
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


class _Pending(NamedTuple):
    take: Callable[[Any], News]
    worker: str
    attempt: int


class Dask(Transport):
    def __init__(self, address: str, shared: str | None, plaintext: bool) -> None:
        self._scheduler = address
        self._share = shared if shared is None or on_s3(shared) else os.path.realpath(shared)
        self._addresses: list[str] = []
        self._listed: dict[str, tuple[int, WorkerInfo]] = {}
        self._vetted: set[int] = set()
        self._pings: dict[int, int] = {}
        """The serial of each worker's latest."""
        self._pending: dict[Future[Any], _Pending] = {}
        self._wakeups: SimpleQueue[object] = SimpleQueue()
        self._survey: Future[Any] | None = None
        self._next_survey = 0.0
        self._link = Link(address, plaintext)

    def send(self, worker: int, message: wire.Message, payload: memoryview | None) -> None:
        if isinstance(message, wire.Run):
            address = self._addresses[worker]
            work = self._link.run(address, Parcel.of(message, payload), self._share)
            self._start(work, partial(self._take_reply, worker, message.id), address, message.id)
        elif isinstance(message, wire.Ping):
            self._pings[worker] = message.serial

    def receive(self, wait: bool) -> News:
        if self._survey not in self._pending and time.perf_counter() >= self._next_survey:
            self._survey = self._start(self._link.survey(), self._take_survey)
        with suppress(Empty):
            self._wakeups.get(wait, _SURVEY_EVERY)
            while True:
                self._wakeups.get_nowait()
        for future in [future for future in self._pending if future.done()]:
            if pending := self._pending.pop(future, None):
                yield from pending.take(future)

    def wake(self) -> None:
        self._wakeups.put(None)

    def name(self, worker: int) -> str:
        return self._addresses[worker]

    def title(self, worker: int) -> str:
        return f"Dask worker {self.name(worker)}"

    def timed_out(self, seconds: float) -> ClusterError:
        return ClusterError(
            f"the Dask scheduler at {self._scheduler} has had no workers for {seconds:.0f} s",
            f"start some, as with `dask worker {self._scheduler}`",
        )

    def close(self) -> None:
        self._link.close()

    def _start(
        self,
        work: Coroutine[Any, Any, T],
        take: Callable[[Future[T]], News],
        worker: str = "",
        attempt: int = 0,
    ) -> Future[T]:
        """Have `receive` call `take` once the work is done, unless its worker leaves first."""
        future = self._link.start(work)
        future.add_done_callback(self._wakeups.put)
        self._pending[future] = _Pending(take, worker, attempt)
        return future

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
                yield self._pong(address)
        yield events.Tick()

    def _forget(self, address: str) -> events.Disconnected:
        for future in [it for it, pending in self._pending.items() if pending.worker == address]:
            del self._pending[future]
            future.cancel()
        index, _ = self._listed.pop(address)
        self._vetted.discard(index)
        return events.Disconnected(index, _LEFT)

    def _vet(self, address: str) -> None:
        self._start(self._link.vet(address), partial(self._take_verdict, address), address)

    def _take_verdict(self, address: str, vetting: Future[Failure | wire.Description]) -> News:
        index, _ = self._listed[address]
        if isinstance(verdict := vetting.result(), wire.Description):
            self._vetted.add(index)
            yield Envelope(index, verdict, None)
            yield self._pong(address)
        elif verdict is ABSENT:
            self._vet(address)
        else:
            yield events.Disconnected(index, verdict, permanent=True)

    def _take_reply(self, worker: int, attempt: int, reply: Future[Parcel]) -> News:
        try:
            answer = reply.result().open()
        except Exception as error:
            failure = Failure(f"failed with {type(error).__name__}", _LEFT.hint)
            yield events.Garbled(worker, attempt, failure)
        else:
            yield Envelope(worker, *answer)

    def _pong(self, address: str) -> events.Ponged:
        """A heartbeat of Dask's answers the latest ping. What a worker holds is known here."""
        index, info = self._listed[address]
        held = tuple(it.attempt for it in self._pending.values() if it.worker == address)
        return events.Ponged(index, self._pings.get(index, 0), held, info.threads)
