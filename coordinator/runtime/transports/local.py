"""Worker processes on this machine, on sockets in a private folder."""

import os
import shutil
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Iterator

from ....common.errors import trying_to
from ....common.platform.machine import core_count
from ....common.protocol.identity import Address
from ..scheduling import events
from .base import Transport
from .zeromq import ZeroMQ

START_UP = 120.0
"""Seconds to wait for them all."""

_LONGEST_FOLDER = 50  # A socket's whole path must fit in about 100 bytes.
_EXITED = events.Failure("has exited", "look above for its last output, and check the free memory")

Process = subprocess.Popen[bytes]


class LocalWorkers(ZeroMQ):
    """The workers make the folder and watch this process, so that kill -9 leaves neither."""

    task_bytes = min_task_bytes = Transport.task_bytes  # There is no slow link to keep full.

    def __init__(self, count: int) -> None:
        folder = _unguessable_folder()
        paths = [os.path.join(folder, str(number + 1)) for number in range(count)]
        addresses = [Address(f"local-{n + 1}", f"ipc://{path}") for n, path in enumerate(paths)]
        super().__init__(addresses)
        self.processes: list[Process] = []
        self._stop = weakref.finalize(self, _stop, self.processes, folder, os.getpid())
        try:
            for path in paths:
                self.processes.append(_start(path, max(1, core_count() // count)))
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        super().close()  # First, so that nothing dials a folder that anyone could make again.
        self._stop()

    def changes(self, now: float) -> Iterator[events.Event]:
        yield from super().changes(now)
        for connection, process in zip(self.connections, self.processes, strict=True):
            if not connection.established and process.poll() is not None:
                yield events.Disconnected(connection.index, _EXITED, permanent=True)


def _unguessable_folder() -> str:
    with trying_to("find a folder for the workers' sockets"):
        parent = tempfile.gettempdir()
    if len(os.fsencode(parent)) > _LONGEST_FOLDER or not parent.isascii():
        parent = "/tmp"
    return os.path.join(parent, f"counterchain-{os.urandom(12).hex()}")


def _start(path: str, cores: int) -> Process:
    with trying_to("start a worker"):
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "counterchain.worker.local", f"{os.getpid()}", f"{cores}"],
            env=os.environ | {"COUNTERCHAIN_SOCKET": path},  # Any user can read arguments.
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            process_group=0,  # Leave Ctrl-C to the coordinator.
        )


def _stop(processes: list[Process], folder: str, owner: int) -> None:
    if os.getpid() != owner:  # A fork that exits must leave its parent's workers alone.
        return
    for process in processes:
        process.kill()
    for process in processes:
        process.communicate()  # Closes its pipe and waits for it.
    shutil.rmtree(folder, ignore_errors=True)
