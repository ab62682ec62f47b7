"""Local workers, against the same bytes through bare pyzmq and the same job on Dask."""

import mmap
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.util import find_spec

import zmq

from ...coordinator import Coordinator
from .buffers import IV, KEY, Message, ours
from .pairing import Contender, Pair, time_pairs, timed
from .rows import Comparison, Limit, Row, Skipped, require_correct, size_text
from .workspace import Workspace, same_contents

Sockets = Sequence[zmq.Socket[bytes]]

_SMALL_JOB = 200_000
_FRAME_BYTES = 1 << 20  # The echo is slower with 256 KiB, and with 4 MiB.
_IN_FLIGHT = 2


def _program(module: str, *arguments: str) -> subprocess.Popen[str]:
    """A program of this package. It ends with its input, and leaves Ctrl-C to us."""
    command = [sys.executable, "-P", "-m", f"{__package__}.{module}", *arguments]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, process_group=0)


@contextmanager
def _echoes(count: int) -> Iterator[Sockets]:
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))  # A short path.
        context = zmq.Context()
        stack.callback(context.destroy, linger=0)
        sockets = [context.socket(zmq.DEALER) for _ in range(count)]
        for number, socket in enumerate(sockets):
            endpoint = f"ipc://{folder}/{number}"
            stack.enter_context(_program("echo", endpoint))
            socket.rcvtimeo = 60_000
            socket.connect(endpoint)
        yield sockets


def _echo(
    sockets: Sockets, frames: Sequence[memoryview], on_reply: Callable[[zmq.Frame], object] = len
) -> None:
    """Send the frames round-robin, a few ahead, and pass each echo to `on_reply` in order."""
    count, ahead = len(sockets), min(len(frames), _IN_FLIGHT * len(sockets))
    for index in range(len(frames) + ahead):
        if index >= ahead:
            on_reply(sockets[(index - ahead) % count].recv(copy=False))
        if index < len(frames):
            sockets[index % count].send(frames[index], copy=False)


def _echo_baseline(sockets: Sockets, data: memoryview, frame_bytes: int) -> Contender:
    frames = [data[at : at + frame_bytes] for at in range(0, len(data), frame_bytes)]
    sent = iter(frames)
    _echo(
        sockets,
        frames,
        lambda frame: require_correct(frame.bytes == bytes(next(sent)), "bare pyzmq"),
    )
    return timed(partial(_echo, sockets, frames))


def _against_link(work: str, size: int, pairs: Sequence[Pair], *goals: float) -> Comparison:
    """The echo does nothing but carry the bytes, so its best run is the link's limit."""
    limit = Limit("link", size / min(pair.peer for pair in pairs))
    return Comparison(f"{work}, {size_text(size)}", size, "pyzmq", pairs, goals, limit)


def _small_job(coordinator: Coordinator, message: Message) -> Contender:
    return ours(coordinator, message, mode="cc", key=KEY, iv=IV, processes=8)


def _large_job(
    workspace: Workspace, coordinator: Coordinator, sockets: Sockets, *goals: float
) -> Comparison:
    work, plaintext = f"{len(sockets)} workers", workspace.plaintext
    ciphertext, restored = workspace.folder / "from-workers", workspace.folder / "restored"
    coordinator.encrypt_file(plaintext, ciphertext, key=workspace.key, sync=False)
    coordinator.decrypt_file(ciphertext, restored, key=workspace.key, sync=False)
    require_correct(same_contents(plaintext, restored), work)
    ciphertext.unlink()
    restored.unlink()

    with plaintext.open("rb") as file:
        mapped = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    encrypt = timed(partial(coordinator.encrypt_file, plaintext, os.devnull, key=workspace.key))
    pairs = time_pairs(encrypt, _echo_baseline(sockets, mapped, _FRAME_BYTES), workspace.seconds)
    return _against_link(work, workspace.size, pairs, *goals)


def workers(workspace: Workspace) -> Iterator[Row]:
    """Local workers, against as many processes that only echo the bytes"""
    message = Message(_SMALL_JOB)
    with Coordinator(workers=8) as coordinator, _echoes(8) as sockets:
        baseline = _echo_baseline(sockets, memoryview(message.data), _SMALL_JOB // 8)
        pairs = time_pairs(_small_job(coordinator, message), baseline, 2 * workspace.seconds)
        yield _against_link("8 workers", _SMALL_JOB, pairs, 0.5)
        yield _large_job(workspace, coordinator, sockets)
    with Coordinator(workers=2) as coordinator, _echoes(2) as sockets:
        yield _large_job(workspace, coordinator, sockets, 0.7)


def dask(workspace: Workspace) -> Iterator[Row]:
    """Local workers, against the same tasks on as many Dask workers"""
    work = f"8 workers, {size_text(_SMALL_JOB)}"
    if not find_spec("distributed"):
        yield Skipped(work, "Dask is not installed: it comes with the `dask` extra")
        return
    with _program("dask_peer", "8", str(workspace.folder)) as cluster:
        assert cluster.stdout
        if not (address := cluster.stdout.readline().strip()):
            yield Skipped(work, "Dask did not start: look above for its last output")
            return
        message = Message(_SMALL_JOB)
        with Coordinator(dask=address) as theirs, Coordinator(workers=8) as coordinator:
            jobs = _small_job(coordinator, message), _small_job(theirs, message)
            pairs = time_pairs(*jobs, 4 * workspace.seconds)
    yield Comparison(work, _SMALL_JOB, "Dask", pairs, (10,), None)
