"""A cluster as its user sees it: who is up, what they say of themselves, and their links."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ...common.protocol import wire
from ...common.protocol.identity import Address
from ...common.watcher import Watcher
from .executor import Executor
from .remote import Remote
from .scheduling import events
from .scheduling.events import Failure
from .scheduling.membership import SILENCE, Peer
from .transports.zeromq import ZeroMQ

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
    description: wire.Description | None
    """A worker of the first release gives none."""
    fresh: bool
    """Whether it answered this time."""

    @property
    def up(self) -> bool:
        return self.failure is None


class Cluster:
    """The questions that can be asked of ZeroMQ workers, beside the `executor` that uses them."""

    def __init__(self, executor: Remote) -> None:
        assert isinstance(executor.transport, ZeroMQ)
        self.executor, self._connections = executor, executor.transport.connections
        self.addresses = [connection.address for connection in self._connections]
        self._probes: Counter[int] = Counter()
        """How many echoes each worker owes, in the batch numbered `_batch`."""
        self._batch = 0
        executor.dispatcher.on_echo = self._take_echo

    @classmethod
    def dial(cls, addresses: Sequence[Address], watcher: Watcher | None = None) -> Self:
        """Begin to connect. `executor.ready` and `wait_for` wait for that."""
        return cls.over(ZeroMQ(addresses), watcher)

    @classmethod
    def over(cls, transport: ZeroMQ, watcher: Watcher | None = None) -> Self:
        return cls(Remote(transport, watcher or Watcher()))

    @classmethod
    def behind(cls, executor: Executor) -> Self | None:
        """The cluster whose workers an executor uses, if it has one."""
        if isinstance(executor, Remote) and isinstance(executor.transport, ZeroMQ):
            return cls(executor)
        return None

    def close(self) -> None:
        self.executor.close()

    def wait_for(self, count: int, seconds: float) -> bool:
        """Wait until `count` workers are up, and say whether they are."""
        remote = self.executor
        assert isinstance(remote.transport, ZeroMQ)
        remote.transport.next_tick = 0.0  # One that counts as up may just have gone.
        remote.receive(None)
        return remote.wait_until(lambda: remote.up >= count, seconds)

    def settle(self) -> None:
        """Start afresh: wait out the tasks that a job left running, and forget who was slow."""
        remote, peers = self.executor, self.executor.peers
        remote.wait_until(lambda: all(it.down or not it.attempts for it in peers), wire.MAX_HOLD)
        remote.call(remote.dispatcher.scheduler.forget_speeds)

    def members(self, seconds: float = 2.0) -> list[Member]:
        """Every listed worker. Those that are up get `seconds` to give a fresh status."""
        remote, peers = self.executor, self.executor.peers
        roster = remote.dispatcher.roster
        for peer in peers:
            if roster.description(peer.index):  # It is answered ahead of the ping.
                remote.call(remote.transport.send, peer.index, wire.Describe(1), None)
            remote.call(remote.dispatcher.tell, events.Connected(peer.index))
        asked = {peer: peer.serial for peer in peers}

        def fresh(peer: Peer) -> bool:
            pong = self._connections[peer.index].pong
            return bool(pong and pong.serial >= asked[peer] and remote.is_settled(peer))

        def member(peer: Peer) -> Member:
            it = self._connections[peer.index]
            said = it.pong, it.others, roster.description(peer.index), fresh(peer)
            return Member(peer.index, it.address.name, it.address.endpoint, peer.down, *said)

        remote.wait_until(lambda: all(peer.down or fresh(peer) for peer in peers), seconds)
        return list(map(member, peers))

    def links(self, indexes: Sequence[int], up_bytes: int = 0, down_bytes: int = 0) -> float:
        """The seconds to send these workers up to 4 MiB each, at once, and get some bytes back.

        One that is named twice gets two probes.
        """
        remote, peers, payload = self.executor, self.executor.peers, memoryview(bytes(up_bytes))
        self._batch, self._probes = self._batch + 1, Counter(indexes)
        started = time.perf_counter()
        for index in indexes:
            remote.call(remote.transport.send, index, wire.Probe(self._batch, down_bytes), payload)
        remote.wait_until(lambda: all(peers[index].down for index in self._probes), 3 * SILENCE)
        if self._probes:
            raise remote.dispatcher.failures.error(
                {it: peers[it].down or _NO_ECHO for it in self._probes}
            )
        return time.perf_counter() - started

    def _take_echo(self, worker: int, echo: wire.Echo) -> None:
        if echo.id == self._batch:
            self._probes -= Counter([worker])
