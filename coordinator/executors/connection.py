"""The socket to one worker, and what its monitor says about why it is not connected."""

import errno
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import zmq
from zmq.utils.monitor import parse_monitor_message

from ...common import wire
from ...common.errors import CounterchainError
from ...common.identity import ClientKey, public_of
from ..scheduling.events import Connected, Disconnected, Trouble

_COPY_KEY = "it was started with another cluster's keys; copy worker.key to it again"
KEY_REFUSED = Trouble("answered, but refused this coordinator's key", _COPY_KEY)
KEY_UNKNOWN = Trouble("answered, but does not have this cluster's worker key", _COPY_KEY)
STUCK = Trouble("accepts connections but says nothing", "it is frozen, or is another program")
DROPPED = Trouble("dropped its connection", "check that its worker still runs")

_REDIAL_AFTER = 2.0
_HANDSHAKE_FAILED = (
    zmq.EVENT_HANDSHAKE_FAILED_AUTH
    | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
    | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
)


class Address(NamedTuple):
    name: str
    endpoint: str
    key: ClientKey | None = None


class Connection:
    def __init__(
        self, context: zmq.Context[zmq.Socket[bytes]], index: int, address: Address
    ) -> None:
        assert address.key or address.endpoint.startswith("ipc://"), "TCP always uses CURVE"
        self.index, self.address = index, address
        self.pong: wire.Pong | None = None
        self.tasks_sent = 0
        self._established = False
        self._failures = 0
        self._redial_at: float | None = None

        socket = self.socket = context.socket(zmq.DEALER)
        socket.linger = 0
        socket.immediate = True  # Queue nothing for an absent worker.
        socket.maxmsgsize = wire.MAX_FRAME_BYTES
        socket.reconnect_ivl = 200 if address.key else 10
        socket.connect_timeout = 3000
        socket.handshake_ivl = 5000
        socket.tcp_maxrt = 15_000  # Dial afresh after a cut, rather than sit out TCP's back-off.
        socket.ipv6 = "[" in address.endpoint
        if address.key:
            socket.curve_secretkey = address.key.secret
            socket.curve_publickey = public_of(address.key.secret)
            socket.curve_serverkey = address.key.worker_public

        watched = zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED | _HANDSHAKE_FAILED
        socket.monitor(f"inproc://monitor-{index}", watched)
        self.monitor = context.socket(zmq.PAIR)
        self.monitor.rcvhwm = 0  # A full monitor would block libzmq while no job reads it.
        self.monitor.connect(f"inproc://monitor-{index}")
        try:
            socket.connect(address.endpoint)
        except zmq.ZMQError:
            raise CounterchainError(
                f"{address.name} is not an address that can be dialled", "check its spelling"
            ) from None

    def others(self) -> int:
        return self.pong.received - self.tasks_sent if self.pong else 0

    def news(self, now: float) -> Iterator[Connected | Disconnected]:
        while self.monitor.poll(0):
            report = parse_monitor_message(self.monitor.recv_multipart())
            event = report["event"]
            if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
                self._established, self._failures, self._redial_at = True, 0, None
                yield Connected(self.index)
            elif self._established:
                self._established, self._redial_at = False, now + _REDIAL_AFTER
                yield Disconnected(self.index, DROPPED)
            elif event & _HANDSHAKE_FAILED:
                self._redial_at = now + _REDIAL_AFTER
                yield self._diagnose(event, report["value"])

    def redial_if_due(self, now: float) -> None:
        """libzmq stops trying after a refusal or a protocol error, but the worker may be mended."""
        if self._redial_at is not None and now >= self._redial_at:
            self._redial_at = None
            with suppress(zmq.ZMQError):
                self.socket.disconnect(self.address.endpoint)
            self.socket.connect(self.address.endpoint)

    def _diagnose(self, event: int, value: int) -> Disconnected:
        if event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
            return Disconnected(self.index, KEY_REFUSED, lasting=True)
        if value == errno.EAGAIN:
            return Disconnected(self.index, STUCK)
        # A worker with another key hangs up on the first message. So, once, does one that dies.
        self._failures += 1
        if self._failures < 3 or not self.address.key:
            return Disconnected(self.index, DROPPED)
        return Disconnected(self.index, KEY_UNKNOWN, lasting=True)
