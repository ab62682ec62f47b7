"""Bad links to a worker on loopback. Each has a `port` for the coordinator to dial instead."""

import socket
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

import msgpack
import zmq
from counterchain.common.protocol import wire
from counterchain.common.protocol.identity import public_of, read_worker_key

from .hosts import free_ports


def listing(hosts, ports):
    """A cluster file with the keys of `hosts`, which lists these ports."""
    keys = Path(hosts.cluster_file).read_text().partition("hosts = ")[0]
    path = Path(hosts.cluster_file).with_name(f"by-{ports[0]}-{len(ports)}.toml")
    path.write_text(f"{keys}hosts = {[f'127.0.0.1:{port}' for port in ports]}")
    return path


def dial(context, hosts, index=0, secret=None, **options):
    """A bare client's socket to a worker, with the coordinator's key unless given another."""
    client = context.socket(zmq.DEALER)
    client.curve_secretkey = secret = secret or hosts.cluster.key.secret
    client.curve_publickey = public_of(secret)
    client.curve_serverkey = hosts.cluster.key.worker_public
    for name, value in ({"linger": 0, "rcvtimeo": 30_000, "sndtimeo": 30_000} | options).items():
        setattr(client, name, value)
    client.connect(f"tcp://127.0.0.1:{hosts.ports[index]}")
    return client


class Proxy:
    """A TCP link that can be slowed to `bits_per_second`, cut and restored."""

    def __init__(self, port, bits_per_second=None):
        self.bits_per_second = bits_per_second
        self._target = "127.0.0.1", port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._sockets = []
        self._whole = threading.Event()
        self._whole.set()
        self._open = True

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._open = False
        socket.create_connection(("127.0.0.1", self.port)).close()
        self.reset()
        self.restore()

    def cut(self):
        """Nothing passes, and neither end is told."""
        self._whole.clear()

    def restore(self):
        self._whole.set()

    def reset(self):
        """End the connections, losing whatever was on its way."""
        while self._sockets:
            _hang_up(self._sockets.pop())

    def _accept(self):
        with self._listener:
            while (near := self._listener.accept()[0]) and self._open:
                threading.Thread(target=self._join, args=[near], daemon=True).start()
            near.close()

    def _join(self, near):
        with near, suppress(OSError), socket.create_connection(self._target) as far:
            self._sockets.append(near)
            back = threading.Thread(target=self._carry, args=[far, near], daemon=True)
            back.start()
            self._carry(near, far)
            back.join()

    def _carry(self, source, sink):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            while data := source.recv(64 << 10):
                self._whole.wait()
                if rate := self.bits_per_second:
                    time.sleep(8 * len(data) / rate)
                sink.sendall(data)
        _hang_up(source)
        _hang_up(sink)


def _hang_up(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def with_item(header, index, value):
    items = msgpack.unpackb(header)
    items[index] = value
    return msgpack.packb(items)


# Each turns a result's two frames into the messages that are sent instead. Where a coordinator
# must ignore a reply, its payload is spoilt too, so that using it would show.
TRICKS = {
    "lost": lambda header, data: [],
    "doubled": lambda header, data: [[header, data], [header, data[::-1]]],
    "cut short": lambda header, data: [[header[:-3], data[::-1]]],
    "not a message": lambda header, data: [[b"\xc1" * 9, data[::-1]]],
    "another version": lambda header, data: [[with_item(header, 0, 99), data[::-1]]],
    "another id": lambda header, data: [[with_item(header, 2, 1 << 40), data[::-1]]],
    "a surplus frame": lambda header, data: [[header, data[::-1], data]],
    "too short": lambda header, data: [[header, data[1:]]],
    "too long": lambda header, data: [[header, b"?" + data]],
    "no payload": lambda header, data: [[header]],
    "wrong states": lambda header, data: [[with_item(header, 3, b"?"), data[::-1]]],
    "oversized": lambda header, data: [[header, bytes(wire.MAX_FRAME_BYTES + 1)]],
}


class Tamperer:
    """Holds the keys, and stands between one coordinator and a worker, inside CURVE.

    Each of `tricks` is played on one result. With `version`, every reply claims that version.
    """

    def __init__(self, hosts, index=0, version=None):
        self.tricks = deque()
        self._withheld = []
        self._version = version
        self._context = zmq.Context()
        self._far = dial(self._context, hosts, index)
        self._near = self._context.socket(zmq.ROUTER)
        self._near.linger = 0
        self._near.curve_secretkey = read_worker_key(hosts.cluster.worker_key_path).secret
        self._near.curve_server = True
        (self.port,) = free_ports(1)
        self._near.bind(f"tcp://127.0.0.1:{self.port}")

    def __enter__(self):
        threading.Thread(target=self._relay, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._context.term()

    def withhold(self, header, data):
        """A trick: the reply comes late, behind the next pong."""
        self._withheld.append([header, data])
        return []

    def _relay(self):
        with self._near as near, self._far as far, suppress(zmq.ContextTerminated):
            while True:
                ready = zmq.select([near, far], [], [])[0]
                if near in ready:
                    client, *request = near.recv_multipart()
                    far.send_multipart(request)
                if far in ready:
                    for reply in self._tamper(*far.recv_multipart()):
                        near.send_multipart([client, *reply])

    def _tamper(self, header, *payload):
        if self._version:
            return [[with_item(header, 0, self._version), *payload]]
        message = wire.decode(header)
        if isinstance(message, wire.Result) and payload and self.tricks:
            return self.tricks.popleft()(header, *payload)
        replies = [[header, *payload]]
        if isinstance(message, wire.Pong):
            replies += [self._withheld.pop() for _ in list(self._withheld)]
        return replies
