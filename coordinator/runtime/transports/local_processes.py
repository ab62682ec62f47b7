"""The processes of local workers, and where they listen."""

import json
import os
import shutil
import tempfile
import time

from ....common.errors import ClusterError, CounterchainError, trying_to
from ....common.parcel import SHARE_VARIABLE
from ....common.platform import children, launcher
from ....common.platform.limits import short_of_threads
from ....common.platform.running_clock import RunningClock
from ....common.protocol import local_start
from ....common.protocol.allowance import Allowance
from ....common.protocol.identity import Address, ClientKey, WorkerKey, new_secret, public_of
from ..scheduling.events import Failure

START_UP = 120.0
"""Seconds to wait for them all."""

_LONGEST_FOLDER = 50  # A socket's whole path must fit in 103 bytes on macOS, and 107 on Linux.
_EXITED = Failure("has exited", "look above for its last output, and check the free memory")
_PACKAGES = [
    *("counterchain", "counterchain.common", "counterchain.worker"),
    *("_cffi_backend", "cryptography", "msgpack", "zmq"),
]


class LocalProcesses:
    """They watch this process, and make any folder themselves, so that kill -9 leaves nothing."""

    def __init__(self, threads: Allowance, shared: str | None) -> None:
        self.started: list[children.Process] = []
        self._threads, self._owner = threads, os.getpid()
        self._environment = launcher.environment(_PACKAGES) | {SHARE_VARIABLE: shared or ""}
        self._folder: str | None = None
        self._output: dict[int, bytes] = {}

    def start_on_sockets(self, count: int) -> list[Address]:
        """In a folder that only this user can enter. It does not wait for them."""
        self._folder = _unguessable_folder()
        paths = [os.path.join(self._folder, str(number + 1)) for number in range(count)]
        for path in paths:
            self._start(path)
        return [Address(_name(index), f"ipc://{path}") for index, path in enumerate(paths)]

    def start_on_loopback(self, count: int) -> list[Address]:
        """Any user can reach these, so they have keys like any cluster's, made for them alone."""
        ours, theirs = new_secret(), new_secret()
        for _ in range(count):
            self._start(WorkerKey(theirs, frozenset([public_of(ours)])))
        key, clock = ClientKey(ours, public_of(theirs)), RunningClock()
        return [Address(_name(index), self._endpoint(index, clock), key) for index in range(count)]

    def failure(self, index: int) -> Failure | None:
        """Why a worker has exited, if it has."""
        if self.started[index].poll() is None:
            return None
        error = local_start.failure_in(self._read(index))
        return Failure(f"did not start: {error.message}", error.hint) if error else _EXITED

    def stop(self) -> None:
        if os.getpid() != self._owner:  # A fork that exits must leave its parent's workers alone.
            return
        for process in self.started:
            process.kill()
        for process in self.started:
            with process:  # Closes its pipes unread, since a fork may hold one open.
                process.wait()
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _start(self, place: local_start.Place) -> None:
        arguments = f"{self._owner}", json.dumps(self._threads)
        command = [*launcher.command("counterchain.worker.local"), *arguments]
        environment = self._environment | local_start.environment_for(place)
        with trying_to("start a worker"):
            try:
                self.started.append(children.start(command, environment))
            except BlockingIOError:
                raise short_of_threads("a local worker") from None

    def _endpoint(self, index: int, clock: RunningClock) -> str:
        """Each takes a free port itself, so that no other program can get there first."""
        while not (endpoint := local_start.endpoint_in(self._read(index))):
            if failure := self.failure(index):
                raise ClusterError(f"worker {_name(index)} {failure.reason}", failure.hint)
            if clock.read() > START_UP:
                raise ClusterError(
                    f"worker {_name(index)} has not started in {START_UP:.0f} s",
                    "check the free memory, or use --threads",
                )
            time.sleep(0.005)
        return endpoint

    def _read(self, index: int) -> bytes:
        """All that it has written."""
        output = self._output.get(index, b"") + children.output_so_far(self.started[index])
        self._output[index] = output
        return output


def _name(index: int) -> str:
    return f"local-{index + 1}"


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
