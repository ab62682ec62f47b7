"""The worker's socket loop. Long tasks run on other threads, so a busy worker answers pings."""

import signal
from collections import deque
from collections.abc import Callable
from typing import NoReturn

import zmq

from ..common.platform.waker import wake_up_pipe
from ..common.protocol import wire
from ..common.protocol.allowance import Allowance
from ..common.protocol.identity import WorkerKey
from ..common.protocol.sockets import give_up_after, receive, recycle_frames, send, start_zero_copy
from .authenticator import Authenticator
from .clients import Clients
from .memory import give_back_memory
from .service import Reply, Service

_IDLE_MS = 3000


class Server:
    """With a key it serves the network. Without, it serves its parent on a private socket."""

    def __init__(
        self, endpoint: str, key: WorkerKey | None, threads: Allowance, share: str | None
    ) -> None:
        """It raises `OSError` if it cannot listen."""
        assert key or endpoint.startswith("ipc://"), "TCP always uses CURVE"
        self._service = Service(threads.tasks, share, self._finished)
        self._replies: deque[Reply] = deque()
        self._woken, self._waker = wake_up_pipe()
        recycle_frames()
        if threads.zero_copy:
            start_zero_copy()

        socket = self._socket = zmq.Context(io_threads=threads.io).socket(zmq.ROUTER)
        socket.linger = 0
        socket.rcvtimeo = _IDLE_MS
        socket.maxmsgsize = wire.MAX_FRAME_BYTES
        # A client that floods is held back by TCP. One that does not read loses its replies.
        socket.rcvhwm = 4
        socket.sndhwm = 2 * self._service.quota + 16
        socket.handshake_ivl = 10_000
        # Drop a vanished coordinator's connection, and with it the replies that wait there.
        socket.tcp_keepalive, socket.tcp_keepalive_idle, socket.tcp_keepalive_intvl = 1, 30, 10
        give_up_after(socket, 60)
        socket.ipv6 = "[" in endpoint

        self._handlers: dict[zmq.Socket[bytes] | int, Callable[[], None]] = {
            socket: self._take_request,
            self._woken.fileno(): self._pass_on_replies,
        }
        self._clients = None
        if key:
            authenticator, self._clients = (
                Authenticator(socket, key),
                Clients(socket, self._service.forget),
            )
            self._handlers[authenticator.socket] = authenticator.answer
            self._handlers[self._clients.monitor.socket] = self._clients.update
        try:
            socket.bind(endpoint)
        except zmq.ZMQError as error:
            socket.context.destroy(linger=0)
            raise OSError(error.errno, zmq.strerror(error.errno or 0)) from None
        self.endpoint = socket.getsockopt_string(zmq.LAST_ENDPOINT)

    def wake_on_signals(self) -> None:
        """Else a handler may have to wait until the poll times out."""
        signal.set_wakeup_fd(self._waker.fileno(), warn_on_full_buffer=False)

    def serve(self) -> NoReturn:
        poller = zmq.Poller()
        for source in self._handlers:
            poller.register(source, zmq.POLLIN)
        while True:
            if self._clients is None:
                self._serve_parent_while_idle()
            if not (ready := poller.poll(_IDLE_MS)):
                give_back_memory()
            for source, _ in ready:
                self._handlers[source]()

    def _serve_parent_while_idle(self) -> None:
        """With no task on a thread, only a request can come, and that needs no polling."""
        socket, service = self._socket, self._service
        while service.idle:
            try:
                client = socket.recv()
            except zmq.Again:
                give_back_memory()
            else:
                self._answer(client, *receive(socket))

    def _take_request(self) -> None:
        sender = self._socket.recv(copy=False)
        client, request = sender.bytes, receive(self._socket)
        if not self._clients or self._clients.note(client, int(sender.get(zmq.SRCFD))):
            self._answer(client, *request)
        elif reply := self._service.handle(client, *request, connected=False):
            self._send(reply)

    def _answer(self, client: bytes, header: bytes, payload: memoryview | None) -> None:
        if frames := self._service.answer_directly(header, payload):
            send(self._socket, frames[0], frames[1], client)
        elif reply := self._service.handle(client, header, payload):
            self._send(reply)

    def _finished(self, reply: Reply) -> None:
        self._replies.append(reply)
        self._waker.write(b".")

    def _pass_on_replies(self) -> None:
        self._woken.read(4096)
        for _ in range(len(self._replies)):
            reply = self._replies.popleft()
            self._service.release(reply.client, reply.message[0])
            self._send(reply)

    def _send(self, reply: Reply) -> None:
        send(self._socket, wire.encode(reply.message), reply.payload, reply.client)
