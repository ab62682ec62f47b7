"""Tasks on the workers of a Dask cluster.

Dask carries them, and our own scheduler places them. So a key goes only to a worker that has been
vetted, a frozen one costs seconds rather than Dask's minutes, and every second run is known of.
"""

import os
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from ....common.errors import ClusterError
from ....common.modes.base import Watcher
from ....common.parcel import Parcel
from ....common.protocol import wire
from ..remote import Scheduled
from ..scheduling import events
from ..scheduling.events import Failure
from ..scheduling.membership import ABSENT, Peer
from .dask_link import Link, WorkerInfo

T = TypeVar("T")

FIRST_WORKER = 10.0
"""Seconds to wait for a scheduler's first worker."""

_VETTING = 5.0  # For the others, each of which may first have to import counterchain.
_SURVEY_EVERY = 0.5
_LEFT = Failure("has left the cluster", "look at its log, and at its free memory")


class Dask(Scheduled):
    def __init__(self, address: str, watcher: Watcher, shared: str | None, plaintext: bool) -> None:
        super().__init__(0, watcher, shared is not None)
        self._share = None if shared is None else os.path.realpath(shared)
        self._addresses: list[str] = []
        self._listed: dict[str, tuple[Peer, WorkerInfo]] = {}
        self._fit: set[int] = set()
        self._pending: dict[Future[Any], str] = {}
        """What is under way, and with which worker."""
        self._finished: SimpleQueue[tuple[Future[Any], Callable[[Any], None]]] = SimpleQueue()
        self._next_survey: float | None = 0.0
        self._link = Link(address, plaintext)
        try:
            self._wait_for_workers(address)
        except BaseException:
            self.close()
            raise

    @property
    def slots(self) -> int:
        return max(1, sum(peer.cores for peer in self._scheduler.peers if not peer.down))

    def advance(self, wait: bool) -> None:
        if self._next_survey is not None and time.perf_counter() >= self._next_survey:
            self._next_survey = None
            self._start(self._link.survey(), self._take_survey)
        with suppress(Empty):
            while True:
                future, take = self._finished.get(wait, _SURVEY_EVERY)
                wait = False
                if self._pending.pop(future, None) is not None:
                    take(future)

    def close(self) -> None:
        self._link.close()

    def _wait_for_workers(self, address: str) -> None:
        peers = self._scheduler.peers

        def all_judged() -> bool:
            return bool(peers) and all(not peer.down or peer.failed for peer in peers)

        self._until(lambda: bool(self._fit) or all_judged(), FIRST_WORKER)
        if not peers:
            raise ClusterError(
                f"the Dask scheduler at {address} has had no workers for {FIRST_WORKER:.0f} s",
                f"start some, as with `dask worker {address}`",
            )
        if not self._fit:
            raise self._error(self._absentees())
        self._until(all_judged, _VETTING)
        for worker, failure in self._absentees().items():
            self._warn(worker, failure)

    def _start(
        self, work: Coroutine[Any, Any, T], take: Callable[[Future[T]], None], worker: str = ""
    ) -> None:
        """Have `advance` call `take` once the work is done, unless its worker leaves first."""
        future = self._link.start(work)
        self._pending[future] = worker
        future.add_done_callback(lambda done: self._finished.put((done, take)))

    def _take_survey(self, survey: Future[dict[str, WorkerInfo]]) -> None:
        self._next_survey = time.perf_counter() + _SURVEY_EVERY
        infos = survey.result()
        for address in self._listed.keys() - infos.keys():
            self._forget(address)
        for address, info in infos.items():
            if address not in self._listed:
                self._scheduler.peers.append(peer := Peer(len(self._addresses)))
                self._addresses.append(address)
                self._listed[address] = peer, info
                self._vet(address)
            peer, before = self._listed[address]
            self._listed[address] = peer, info
            if info != before:
                self._heard(address)
        self._tell(events.Tick())

    def _heard(self, address: str) -> None:
        """Dask's heartbeats stand in for pongs. As ping 0, they never say that a task is lost."""
        peer, info = self._listed[address]
        if peer.index in self._fit:
            self._tell(events.Ponged(peer.index, 0, (), info.threads))

    def _forget(self, address: str) -> None:
        for future in [future for future, worker in self._pending.items() if worker == address]:
            del self._pending[future]
            future.cancel()
        peer, _ = self._listed.pop(address)
        self._fit.discard(peer.index)
        self._tell(events.Disconnected(peer.index, _LEFT))

    def _vet(self, address: str) -> None:
        self._start(self._link.vet(address), partial(self._take_verdict, address), address)

    def _take_verdict(self, address: str, verdict: Future[Failure | None]) -> None:
        peer, _ = self._listed[address]
        if (failure := verdict.result()) is None:
            self._fit.add(peer.index)
            self._heard(address)
        elif failure is ABSENT:
            self._vet(address)
        else:
            self._tell(events.Disconnected(peer.index, failure, permanent=True))

    def _send(self, worker: int, message: wire.Message, payload: memoryview | None) -> None:
        if isinstance(message, wire.Run):
            address = self._addresses[worker]
            work = self._link.run(address, Parcel.of(message, payload), self._share)
            self._start(work, partial(self._take_reply, worker, message.id), address)

    def _take_reply(self, worker: int, attempt: int, reply: Future[Parcel]) -> None:
        try:
            answer = reply.result().open()
        except Exception as error:
            failure = Failure(f"failed with {type(error).__name__}", _LEFT.hint)
            self._tell(events.Garbled(worker, attempt, failure))
        else:
            self._take_answer(worker, *answer)

    def _name(self, worker: int) -> str:
        return self._addresses[worker]

    def _title(self, worker: int) -> str:
        return f"Dask worker {self._name(worker)}"
