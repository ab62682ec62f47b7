"""The socket to one worker, and what its monitor says about why it is not connected."""

from collections.abc import Iterator
from contextlib import suppress

import zmq

from ....common.errors import CounterchainError
from ....common.platform.running_clock import RunningClock
from ....common.protocol import names, wire
from ....common.protocol.identity import Address, public_of, split_endpoint, tcp_endpoint
from ....common.protocol.sockets import Monitor, give_up_after, send
from ..scheduling.events import Connected, Disconnected, Failure
from .hang_ups import COPY_KEY, KEY_UNKNOWN, HangUps
from .locator import Locator

KEY_REFUSED = Failure("answered, but refused this coordinator's key", COPY_KEY)
STUCK = Failure("accepts connections but says nothing", "it is frozen, or is another program")
DROPPED = Failure("dropped its connection", "check that its worker still runs")

_HANDSHAKE = 5.0
_REDIAL_AFTER = 2.0
_CUT_AFTER = 15.0  # Dial afresh after a cut, rather than sit out TCP's back-off.
_HANDSHAKE_FAILED = (
    zmq.EVENT_HANDSHAKE_FAILED_AUTH
    | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
    | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
)


class Connection:
    def __init__(
        self,
        context: zmq.Context[zmq.Socket[bytes]],
        clock: RunningClock,
        index: int,
        address: Address,
    ) -> None:
        assert address.key or address.endpoint.startswith("ipc://"), "TCP always uses CURVE"
        self.index, self.address = index, address
        self.pong: wire.Pong | None = None
        self._tasks_sent = 0
        self.established = False
        self._clock, self._hang_ups = clock, HangUps()
        self.handshake_began = self._last_hang_up = 0.0
        self._redial_at: float | None = None
        self._endpoint = ""
        """What libzmq is dialling."""

        socket = self.socket = context.socket(zmq.DEALER)
        socket.linger = 0
        socket.immediate = True  # Queue nothing for an absent worker.
        socket.maxmsgsize = wire.MAX_FRAME_BYTES
        socket.reconnect_ivl = 200 if address.key else 10
        socket.connect_timeout = round(1000 * names.CONNECT_SECONDS)
        socket.handshake_ivl = round(1000 * _HANDSHAKE)
        give_up_after(socket, _CUT_AFTER)
        if address.key:
            # CURVE runs on an I/O thread, and libzmq may give every connection the same one.
            socket.affinity = 1 << index % int(context.get(zmq.IO_THREADS))
            socket.curve_secretkey = address.key.secret
            socket.curve_publickey = public_of(address.key.secret)
            socket.curve_serverkey = address.key.worker_public

        watched = zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED | _HANDSHAKE_FAILED
        self.monitor = Monitor(socket, zmq.EVENT_CONNECTED | watched)
        self.locator: Locator | None = None
        self._name_failure: Failure | None = None
        if address.key and not names.is_numeric((place := split_endpoint(address.endpoint))[0]):
            self.locator = Locator(*place)
        else:
            self._dial(address.endpoint)

    @property
    def others(self) -> int:
        """A count that rises by one for each task that another client sends this worker."""
        return self.pong.received - self._tasks_sent if self.pong else 0

    def send(self, message: wire.Message, payload: memoryview | None) -> None:
        try:
            send(self.socket, wire.encode(message), payload)
        except zmq.Again:
            return  # Not connected. The monitor or the next pong tells the scheduler.
        self._tasks_sent += isinstance(message, wire.Run)

    def news(self) -> Iterator[Connected | Disconnected]:
        for event, _ in self.monitor.events():
            if event == zmq.EVENT_CONNECTED:
                self.handshake_began = self._clock.now
            elif event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
                self.established, self._redial_at = True, None
                self._hang_ups.restart()
                yield Connected(self.index)
            elif self.established or event & _HANDSHAKE_FAILED:
                verdict = self._diagnose(event)
                if self.locator and not self.established:
                    self.locator.suspect()
                self.established, self._redial_at = False, self._clock.now + _REDIAL_AFTER
                if verdict:
                    yield verdict

    def keep_dialling(self) -> Iterator[Disconnected]:
        """For one that is not established. It reports what keeps a name from resolving."""
        if locator := self.locator:
            locator.update(self._clock.now)
            if locator.failure != self._name_failure:
                self._name_failure = locator.failure
                yield Disconnected(self.index, locator.failure)
            endpoint = locator.address and tcp_endpoint(locator.address, locator.search.port)
            if endpoint and endpoint != self._endpoint:
                self._hang_ups.restart()
                self._dial(endpoint)
        # libzmq stops trying after a refusal or a protocol error, which may yet be fixed.
        if self._redial_at is not None and self._clock.now >= self._redial_at:
            self._dial(self._endpoint)

    def close(self) -> None:
        """The sockets of libzmq go with their context."""
        self._hang_ups.restart()

    def _dial(self, endpoint: str) -> None:
        if self._endpoint:
            with suppress(zmq.ZMQError):
                self.socket.disconnect(self._endpoint)
        self._endpoint, self._redial_at = endpoint, 0.0  # Due, should Ctrl-C come before the end.
        self.socket.ipv6 = "[" in endpoint
        try:
            self.socket.connect(endpoint)
        except zmq.ZMQError:
            raise CounterchainError(
                f"{self.address.name} is not an address that can be dialled", "check its spelling"
            ) from None
        self._redial_at = None

    def _diagnose(self, event: int) -> Disconnected | None:
        clock = self._clock
        if self.established:
            return Disconnected(self.index, DROPPED)
        if event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
            return Disconnected(self.index, KEY_REFUSED, permanent=True)
        if self.handshake_began <= clock.paused_at:  # It may be this end that said nothing.
            self._hang_ups.restart(self._hang_ups.cause)
            return None
        # The event's errno is of no use: it is whatever another socket on that thread last left.
        if clock.now - self.handshake_began > 0.8 * _HANDSHAKE:
            return Disconnected(self.index, STUCK)
        if self.address.key and clock.now > self._last_hang_up:  # Events bear no time of their own.
            self._last_hang_up = clock.now
            self._hang_ups.add(self._endpoint)
        cause = self._hang_ups.cause or DROPPED
        return Disconnected(self.index, cause, permanent=cause is KEY_UNKNOWN and not self.pong)
