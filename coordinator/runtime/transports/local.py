"""Worker processes on this machine, on sockets in a private folder."""

import json
import os
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Iterator

from ....common.errors import CounterchainError, trying_to
from ....common.parcel import SHARE_VARIABLE
from ....common.platform import launcher
from ....common.platform.limits import short_of_threads, spare_threads
from ....common.platform.machine import core_count
from ....common.protocol.allowance import Allowance
from ....common.protocol.identity import Address
from ..scheduling import events
from .base import Transport
from .zeromq import FEWEST_THREADS, ZeroMQ, threads_for

START_UP = 120.0
"""Seconds to wait for them all."""

_LONGEST_FOLDER = 50  # A socket's whole path must fit in about 100 bytes.
_EXITED = events.Failure("has exited", "look above for its last output, and check the free memory")
_PACKAGES = [
    *("counterchain", "counterchain.common", "counterchain.worker"),
    *("_cffi_backend", "cryptography", "msgpack", "zmq"),
]

Process = subprocess.Popen[bytes]


class LocalWorkers(ZeroMQ):
    """The workers make the folder and watch this process, so that kill -9 leaves neither."""

    task_bytes = min_task_bytes = Transport.task_bytes  # There is no slow link to keep full.

    def __init__(self, count: int, shared: str | None = None) -> None:
        folder = _unguessable_folder()
        paths = [os.path.join(folder, str(number + 1)) for number in range(count)]
        addresses = [Address(f"local-{n + 1}", f"ipc://{path}") for n, path in enumerate(paths)]
        ours, theirs = _share_threads(count)
        super().__init__(addresses, ours)
        self.processes: list[Process] = []
        self._stop = weakref.finalize(self, _stop, self.processes, folder, os.getpid())
        self._exits: dict[int, events.Failure] = {}
        try:
            environment = launcher.environment(_PACKAGES) | {SHARE_VARIABLE: shared or ""}
            for path in paths:
                self.processes.append(_start(path, theirs, environment))
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        super().close()  # First, so that nothing dials a folder that anyone could make again.
        self._stop()

    def changes(self) -> Iterator[events.Event]:
        yield from super().changes()
        for index, process in enumerate(self.processes):
            if not self.connections[index].established and process.poll() is not None:
                if index not in self._exits:
                    self._exits[index] = _why_exited(process)
                yield events.Disconnected(index, self._exits[index], permanent=True)


def _unguessable_folder() -> str:
    try:
        parent = tempfile.gettempdir()
    except OSError:
        raise CounterchainError(
            "no temporary folder has room for the workers' sockets",
            "set TMPDIR to a folder that can be written to, or use --threads",
        ) from None
    if len(os.fsencode(parent)) > _LONGEST_FOLDER or not parent.isascii():
        parent = "/tmp"
    return os.path.join(parent, f"counterchain-{os.urandom(12).hex()}")


def _share_threads(count: int) -> tuple[Allowance, Allowance]:
    """Ours, and each worker's. Starting together, they could not each find out what is left."""

    def taken(each: Allowance) -> int:
        return count * (1 + each.total)

    ours, each = threads_for(count), Allowance(max(1, core_count() // count), zero_copy=True)
    needed = FEWEST_THREADS + taken(Allowance())
    spare = spare_threads(ours.total + taken(each), needed, "a local worker")
    each = each.within((spare - FEWEST_THREADS) // count - 1)
    return ours.within(spare - taken(each)), each


def _start(path: str, threads: Allowance, environment: dict[str, str]) -> Process:
    command = launcher.command("counterchain.worker.local")
    with trying_to("start a worker"):
        try:
            return subprocess.Popen(
                [*command, f"{os.getpid()}", json.dumps(threads)],
                env=environment | {"COUNTERCHAIN_SOCKET": path},  # Any user can read arguments.
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                process_group=0,  # Leave Ctrl-C to the coordinator.
            )
        except BlockingIOError:
            raise short_of_threads("a local worker") from None


def _why_exited(process: Process) -> events.Failure:
    """One that cannot start says why, on the last line of its output."""
    assert process.stdout
    os.set_blocking(process.stdout.fileno(), False)  # A fork of this process may hold the far end.
    try:
        message, hint = json.loads((process.stdout.read() or b"").rpartition(b"\n")[2])
    except (ValueError, TypeError):
        return _EXITED
    return events.Failure(f"did not start: {message}", hint)


def _stop(processes: list[Process], folder: str, owner: int) -> None:
    if os.getpid() != owner:  # A fork that exits must leave its parent's workers alone.
        return
    for process in processes:
        process.kill()
    for process in processes:
        with process:  # Closes its pipes unread, since a fork may hold one open.
            process.wait()
    shutil.rmtree(folder, ignore_errors=True)
