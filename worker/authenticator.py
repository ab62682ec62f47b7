"""The allow-list. Without an authenticator, CURVE would admit any client."""

import zmq

from ..common.protocol.identity import WorkerKey


class Authenticator:
    """Answers libzmq's authentication requests (ZAP, ZeroMQ RFC 27) for one server socket."""

    def __init__(self, server: zmq.Socket[bytes], key: WorkerKey) -> None:
        self._allowed = key.allowed
        self.socket = server.context.socket(zmq.REP)
        self.socket.bind("inproc://zeromq.zap.01")
        server.zap_domain = b"counterchain"
        server.curve_secretkey = key.secret
        server.curve_server = True

    def answer(self) -> None:
        version, request, _domain, _address, _id, mechanism, *keys = self.socket.recv_multipart()
        admitted = mechanism == b"CURVE" and keys[0] in self._allowed
        self.socket.send_multipart(
            [version, request, b"200" if admitted else b"400", b"", b"", b""]
        )
