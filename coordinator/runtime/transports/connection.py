"""The socket to one worker, and what its monitor says about why it is not connected."""

import errno
from collections.abc import Iterator
from contextlib import suppress

import zmq

from ....common.errors import CounterchainError
from ....common.protocol import wire
from ....common.protocol.identity import Address, public_of
from ....common.protocol.sockets import Monitor, send
from ..scheduling.events import Connected, Disconnected, Failure
from ..scheduling.scheduler import LONGEST_TICK

_COPY_KEY = "it was started with another cluster's keys; copy worker.key to it again"
KEY_REFUSED = Failure("answered, but refused this coordinator's key", _COPY_KEY)
KEY_UNKNOWN = Failure(
    "answered, but does not have this cluster's worker key",
    f"{_COPY_KEY} (a forwarded port with no worker behind it looks the same)",
)
STUCK = Failure("accepts connections but says nothing", "it is frozen, or is another program")
DROPPED = Failure("dropped its connection", "check that its worker still runs")

_HANDSHAKE = 5.0
_REDIAL_AFTER = 2.0
_HANG_UPS = 3
_HANDSHAKE_FAILED = (
    zmq.EVENT_HANDSHAKE_FAILED_AUTH
    | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
    | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
)


class Connection:
    def __init__(
        self, context: zmq.Context[zmq.Socket[bytes]], index: int, address: Address
    ) -> None:
        assert address.key or address.endpoint.startswith("ipc://"), "TCP always uses CURVE"
        self.index, self.address = index, address
        self.pong: wire.Pong | None = None
        self.owed = 0
        """How many replies are due, with any that were lost."""
        self._tasks_sent = 0
        self.established = False
        self._hang_ups = 0
        self._last_news = self._handshaking = 0.0
        self._redial_at: float | None = None

        socket = self.socket = context.socket(zmq.DEALER)
        socket.linger = 0
        socket.immediate = True  # Queue nothing for an absent worker.
        socket.maxmsgsize = wire.MAX_FRAME_BYTES
        socket.reconnect_ivl = 200 if address.key else 10
        socket.connect_timeout = 3000
        socket.handshake_ivl = round(1000 * _HANDSHAKE)
        socket.tcp_maxrt = 15_000  # Dial afresh after a cut, rather than sit out TCP's back-off.
        socket.ipv6 = "[" in address.endpoint
        if address.key:
            socket.curve_secretkey = address.key.secret
            socket.curve_publickey = public_of(address.key.secret)
            socket.curve_serverkey = address.key.worker_public

        watched = zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED | _HANDSHAKE_FAILED
        self.monitor = Monitor(socket, zmq.EVENT_CONNECTED | watched)
        try:
            socket.connect(address.endpoint)
        except zmq.ZMQError:
            raise CounterchainError(
                f"{address.name} is not an address that can be dialled", "check its spelling"
            ) from None

    @property
    def others(self) -> int:
        """A count that rises by one for each task that another client sends this worker."""
        return self.pong.received - self._tasks_sent if self.pong else 0

    def send(self, message: wire.Message, payload: memoryview | None) -> None:
        try:
            send(self.socket, wire.encode(message), payload)
        except zmq.Again:
            return  # Not connected. The monitor or the next pong tells the scheduler.
        self.owed += 1
        self._tasks_sent += isinstance(message, wire.Run)

    def news(self, now: float) -> Iterator[Connected | Disconnected]:
        # Events bear no time, so count only the seconds for which someone was listening.
        self._handshaking += min(now - self._last_news, LONGEST_TICK)
        self._last_news = now
        for event, value in self.monitor.events():
            if event == zmq.EVENT_CONNECTED:
                self._handshaking = 0.0
            elif event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
                self.established, self._hang_ups, self._redial_at = True, 0, None
                yield Connected(self.index)
            elif self.established or event & _HANDSHAKE_FAILED:
                verdict = self._diagnose(event, value)
                self.established, self._redial_at = False, now + _REDIAL_AFTER
                yield verdict

    def redial_if_due(self, now: float) -> None:
        """libzmq stops trying after a refusal or a protocol error, which may yet be fixed."""
        if self._redial_at is not None and now >= self._redial_at:
            self._redial_at = None
            with suppress(zmq.ZMQError):
                self.socket.disconnect(self.address.endpoint)
            self.socket.connect(self.address.endpoint)

    def _diagnose(self, event: int, value: int) -> Disconnected:
        if self.established:
            return Disconnected(self.index, DROPPED)
        if event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
            return Disconnected(self.index, KEY_REFUSED, permanent=True)
        # On a timeout libzmq reports whatever errno another socket on its thread last left.
        if value == errno.EAGAIN or self._handshaking > 0.8 * _HANDSHAKE:
            return Disconnected(self.index, STUCK)
        # A worker with another key hangs up on the first message. So, once, does one that dies,
        # and so does a tunnel while the worker behind it restarts.
        self._hang_ups += 1
        if self._hang_ups < _HANG_UPS or not self.address.key:
            return Disconnected(self.index, DROPPED)
        return Disconnected(self.index, KEY_UNKNOWN, permanent=self.pong is None)
