"""A cluster as its user sees it: who is up, what they say of themselves, and their links."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ...common.modes.base import Watcher
from ...common.protocol import wire
from ...common.protocol.identity import Address
from .remote import GRACE
from .scheduling import events
from .scheduling.events import Failure
from .scheduling.membership import SILENCE, Peer
from .transports.zeromq import ZeroMQ

FIRST_CONTACT = 10.0
"""Seconds to wait for the first worker of a cluster."""

_NO_ECHO = Failure("did not return a probe", "check the host and its link")


@dataclass(frozen=True)
class Member:
    index: int
    name: str
    endpoint: str
    failure: Failure | None
    """Why it is down, if it is."""
    status: wire.Pong | None
    """What it last said of itself: release, host_id, cores, backends, load, tasks."""
    others: int
    """A count that rises by one for each task that another client sends it."""

    @property
    def up(self) -> bool:
        return self.failure is None


class Cluster(ZeroMQ):
    """Adds the questions that are asked between jobs."""

    def __init__(self, addresses: Sequence[Address], watcher: Watcher, shared: bool = False):
        super().__init__(addresses, watcher, shared)
        self.addresses = addresses
        self._probes: Counter[int] = Counter()
        """How many echoes each worker owes, in the batch numbered `_batch`."""
        self._batch = 0

    def ready(self, seconds: float = FIRST_CONTACT, grace: float = GRACE) -> Self:
        """Wait for a first worker, and a little for the rest. Those that come later join in."""
        peers = self._scheduler.peers
        try:
            self._until(lambda: self._up > 0 or all(peer.failed for peer in peers), seconds)
            if not self._up:
                raise self._error(self._absentees())
            self._until(lambda: all(not peer.down or peer.failed for peer in peers), grace)
            for worker, failure in self._absentees().items():
                self._warn(worker, failure)
        except BaseException:
            self.close()
            raise
        return self

    def wait_for(self, count: int, seconds: float) -> bool:
        """Wait until `count` workers are up, and say whether they are."""
        self._tick(time.perf_counter())
        return self._until(lambda: self._up >= count, seconds)

    def members(self, seconds: float = 2.0) -> list[Member]:
        """Every listed worker. Those that are up get `seconds` to give a fresh status."""
        peers = self._scheduler.peers
        for peer in peers:
            self._tell(events.Connected(peer.index))
        asked = {peer: peer.serial for peer in peers}

        def settled(peer: Peer) -> bool:
            pong = self._connections[peer.index].pong
            return bool(peer.down or (pong and pong.serial >= asked[peer]))

        self._until(lambda: all(map(settled, peers)), seconds)
        return [
            Member(peer.index, it.address.name, it.address.endpoint, peer.down, it.pong, it.others)
            for peer, it in zip(peers, self._connections, strict=True)
        ]

    def link(self, index: int, up_bytes: int = 0, down_bytes: int = 0) -> float:
        """The seconds that it takes to send a worker some bytes, up to 4 MiB, and get some back."""
        return self.links([index], up_bytes, down_bytes)

    def links(self, indexes: Sequence[int], up_bytes: int = 0, down_bytes: int = 0) -> float:
        """The same for several workers at once. One that is named twice gets two probes."""
        peers, payload = self._scheduler.peers, memoryview(bytes(up_bytes))
        self._batch, self._probes = self._batch + 1, Counter(indexes)
        started = time.perf_counter()
        for index in indexes:
            self._send(index, wire.Probe(self._batch, down_bytes), payload)
        self._until(lambda: all(peers[index].down for index in self._probes), 3 * SILENCE)
        if self._probes:
            raise self._error({index: peers[index].down or _NO_ECHO for index in self._probes})
        return time.perf_counter() - started

    @property
    def _up(self) -> int:
        return sum(not peer.down for peer in self._scheduler.peers)

    def _take(self, worker: int, message: wire.Message, payload: memoryview | None) -> None:
        if not isinstance(message, wire.Echo):
            super()._take(worker, message, payload)
        elif message.id == self._batch:
            self._probes -= Counter([worker])
