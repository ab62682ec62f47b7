"""Real workers, seen as the machines and through the links of a profile."""

from collections.abc import Iterator, Sequence
from time import perf_counter, sleep

from ...common.platform.clocks import SHORTEST_POLL
from ...common.protocol import wire
from ...common.protocol.identity import Address
from ...coordinator.hooks.clusters import Envelope, Event, ZeroMQ
from ..profiles import Profile
from .legacy import LegacyGovernor
from .star import Direction, size_of

_POLL_SECONDS = 1e-4
"""Sockets are polled in whole milliseconds at best, so a wait ends in short sleeps."""


class EmulatedTransport(ZeroMQ):
    """A message is passed on when it would have arrived. A slowed worker has one core."""

    def __init__(self, addresses: Sequence[Address], profile: Profile) -> None:
        super().__init__(addresses)
        self._profile = profile
        self._up: Direction[tuple[wire.Message, memoryview | None]] = Direction(profile)
        self._down: Direction[Envelope] = Direction(profile)
        self._governed: set[int] = set()
        """The workers that can slow themselves."""
        self._legacy = LegacyGovernor()

    def send(self, worker: int, message: wire.Message, payload: memoryview | None) -> None:
        if isinstance(message, wire.Run):
            share = self._profile.share_of(worker, message.cipher)
            if worker in self._governed:
                message = message._replace(share=share)
            elif share < 1:
                self._legacy.shares[worker, message.id] = share
        self._up.send(perf_counter(), worker, size_of(message, payload), (message, payload))
        self._deliver()

    def receive(self, wait: bool, longest: float = 1.0) -> Iterator[Envelope | Event]:
        self._deliver()
        due = min(self._up.next_arrival, self._down.next_arrival, self._legacy.next_release)
        left = min(due - perf_counter(), longest)
        if wait and 0 < left < SHORTEST_POLL:
            sleep(min(left, _POLL_SECONDS))
            wait = False
        for received in super().receive(wait, max(left, 0.0)):
            if not isinstance(received, Envelope):
                yield received
            elif not self._legacy.holds_back(received):
                self._send_back(received)
        for envelope in self._legacy.released():
            self._send_back(envelope)
        self._deliver()
        for _, envelope in self._down.arrivals(perf_counter()):
            yield envelope

    def _deliver(self) -> None:
        for worker, (message, payload) in self._up.arrivals(perf_counter()):
            super().send(worker, message, payload)

    def _send_back(self, envelope: Envelope) -> None:
        worker, message, payload = envelope
        if isinstance(message, wire.Pong):
            slowed = any(self._profile.share_of(worker, it) < 1 for it in ("aes", "des"))
            cores = 1 if slowed else message.cores
            held = (*message.held, *self._legacy.held_for(worker))
            envelope = envelope._replace(message=message._replace(cores=cores, held=held))
        elif isinstance(message, wire.Description) and "share" in message.features:
            self._governed.add(worker)
        self._down.send(perf_counter(), worker, size_of(message, payload), envelope)
