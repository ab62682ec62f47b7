"""Messages on a ZeroMQ socket. Large payloads need not be copied."""

import struct
import sys
from collections.abc import Iterator

import zmq
import zmq.backend

from ..platform.limits import RETRANSMITS_FOR_MINUTES
from . import wire

# pyzmq's enums, and the wrapper around its compiled `send`, each cost as much as a small frame.
_LAST = int(zmq.NOBLOCK)
_MORE = int(zmq.NOBLOCK | zmq.SNDMORE)
_send = zmq.backend.Socket.send
_copy_below = sys.maxsize

ZERO_COPY_THREADS = 3
"""What pyzmq starts in order to hear that a payload has left."""


def start_zero_copy() -> None:
    """Send large payloads in place from here on. Call it while its threads are to be had."""
    global _copy_below
    zmq.Frame(bytes(zmq.COPY_THRESHOLD), copy=False)
    _copy_below = zmq.COPY_THRESHOLD


def send(
    socket: zmq.Socket[bytes], header: bytes, payload: bytes | memoryview | None, to: bytes = b""
) -> None:
    """Queue a message, or raise `zmq.Again`. libzmq holds a large payload until it has left.

    A ROUTER socket must be told `to` which client.
    """
    if to:
        _send(socket, to, _MORE)
    _send(socket, header, _LAST if payload is None else _MORE)
    if payload is not None and len(payload) < _copy_below:
        _send(socket, payload, _LAST)
    elif payload is not None:
        _send(socket, payload, _LAST, False)


def receive(socket: zmq.Socket[bytes]) -> tuple[bytes, memoryview | None]:
    """The header and payload of the message that waits. With surplus frames, both are empty."""
    header = socket.recv(_LAST, False)
    if not header.more:
        return header.bytes, None
    frame = socket.recv(_LAST, False)
    if not frame.more:
        return header.bytes, frame.buffer
    while frame.more:
        frame = socket.recv(_LAST, False)
    return b"", None


def give_up_after(socket: zmq.Socket[bytes], seconds: float) -> None:
    """Drop a connection whose peer has acknowledged nothing for so long."""
    if RETRANSMITS_FOR_MINUTES:
        socket.tcp_maxrt = round(1000 * seconds)


def recycle_frames() -> None:
    """Have malloc keep the memory of a few freed frames, rather than fault in every new one.

    glibc keeps twice the size of the largest block that it has ever unmapped, such as this one.
    """
    bytes(3 * wire.MAX_FRAME_BYTES)


class Monitor:
    """Hears what libzmq does with a socket's connections, which it otherwise hides."""

    def __init__(self, watched: zmq.Socket[bytes], events: int) -> None:
        endpoint = f"inproc://monitor-{id(self)}"
        watched.monitor(endpoint, events)
        self.socket = watched.context.socket(zmq.PAIR)
        self.socket.rcvhwm = 0  # A full monitor would block libzmq while nobody reads it.
        self.socket.connect(endpoint)

    def events(self) -> Iterator[tuple[int, int]]:
        """Each event that waits, with its value: a file descriptor, or an error's number."""
        while self.socket.poll(0):
            yield struct.unpack("=HI", self.socket.recv_multipart()[0])
