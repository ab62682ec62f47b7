"""Bare pyzmq as a peer: the same bytes, sent to processes that only echo them."""

import mmap
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import zmq

from ...common.errors import CounterchainError
from ...common.protocol.sockets import recycle_frames
from ..words import size_text
from .pairing import Contender, Pair, timed
from .rows import Comparison, Limit, require_correct
from .workspace import program

Sockets = Sequence[zmq.Socket[bytes]]

_FRAME_BYTES = 1 << 20  # The echo is slower with 256 KiB, and with 4 MiB.
_IN_FLIGHT, _IN_FLIGHT_WITH_CURVE = 2, 4
"""Frames on their way to and from each echo."""


@contextmanager
def echoes(count: int, *, curve: bool = False) -> Iterator[Sockets]:
    """Over ipc, or over loopback TCP with CURVE and an I/O thread for each connection."""
    recycle_frames()
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))  # A short path.
        context = zmq.Context(io_threads=count if curve else 1)
        stack.callback(context.destroy, linger=0)
        places = ["tcp://127.0.0.1:*" if curve else f"ipc://{folder}/{n}" for n in range(count)]
        processes = [stack.enter_context(program("echo", place)) for place in places]
        sockets = [context.socket(zmq.DEALER) for _ in processes]
        for number, (socket, process) in enumerate(zip(sockets, processes, strict=True)):
            assert process.stdout
            if not (greeting := process.stdout.readline().split()):
                raise CounterchainError("an echo did not start", "look above for its last output")
            if curve:
                socket.affinity = 1 << number
                socket.curve_publickey, socket.curve_secretkey = zmq.curve_keypair()
                socket.curve_serverkey = greeting[1].encode()
            socket.rcvtimeo = 60_000
            socket.connect(greeting[0])
        yield sockets


def _echo(
    sockets: Sockets,
    frames: Sequence[memoryview],
    ahead: int,
    on_reply: Callable[[zmq.Frame], object] = len,
) -> None:
    """Send the frames round-robin, some `ahead`, and pass each echo to `on_reply` in order."""
    count = len(sockets)
    for index in range(len(frames) + ahead):
        if index >= ahead:
            on_reply(sockets[(index - ahead) % count].recv(copy=False))
        if index < len(frames):
            sockets[index % count].send(frames[index], copy=False)


def echoing(sockets: Sockets, data: memoryview, frame_bytes: int) -> Contender:
    frames = [data[at : at + frame_bytes] for at in range(0, len(data), frame_bytes)]
    in_flight = _IN_FLIGHT_WITH_CURVE if sockets[0].mechanism == zmq.CURVE else _IN_FLIGHT
    echo = partial(_echo, sockets, frames, min(len(frames), in_flight * len(sockets)))
    sent = iter(frames)
    echo(lambda frame: require_correct(frame.bytes == bytes(next(sent)), "bare pyzmq"))
    return timed(echo)


def echoing_file(sockets: Sockets, path: Path) -> Contender:
    with path.open("rb") as file:
        mapped = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    return echoing(sockets, mapped, _FRAME_BYTES)


def against_link(work: str, size: int, pairs: Sequence[Pair], *goals: float) -> Comparison:
    """The echo does nothing but carry the bytes, so its best run is the link's limit."""
    limit = Limit("link", size / min(pair.peer for pair in pairs))
    return Comparison(f"{work}, {size_text(size)}", size, "pyzmq", pairs, goals, limit)
