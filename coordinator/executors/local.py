"""Worker processes on this machine, on sockets in a private folder."""

import os
import shutil
import subprocess
import sys
import tempfile

from ...common.errors import trying_to
from ...common.machine import core_count
from ...common.modes.plan import Watcher
from ..scheduling import events
from .cluster import Cluster
from .connection import Address

_START_UP = 120.0
_LONGEST_FOLDER = 60  # A socket's whole path must fit in about 100 bytes.
_EXITED = events.Trouble("has exited", "look above for its last words, and check the free memory")


class LocalWorkers(Cluster):
    """The workers watch a pipe from this process, so that none outlives it."""

    piece_bytes = 2 << 20

    def __init__(self, count: int, watcher: Watcher) -> None:
        short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_FOLDER
        with trying_to("make a folder for the workers' sockets"):
            self._folder = tempfile.mkdtemp(prefix="counterchain-", dir=None if short else "/tmp")
        paths = [os.path.join(self._folder, str(number + 1)) for number in range(count)]
        self.processes: list[subprocess.Popen[bytes]] = []
        addresses = [Address(f"local-{n + 1}", f"ipc://{path}") for n, path in enumerate(paths)]
        super().__init__(addresses, watcher)
        command = [sys.executable, "-P", "-m", "counterchain.worker.local"]
        try:
            for path in paths:
                with trying_to("start a worker"):
                    # In a group of its own, a worker leaves Ctrl-C to the coordinator.
                    process = subprocess.Popen(
                        [*command, path, str(max(1, core_count() // count))],
                        stdin=subprocess.PIPE,
                        stdout=subprocess.DEVNULL,
                        process_group=0,
                    )
                self.processes.append(process)
        except BaseException:
            self.close()
            raise
        self.ready(_START_UP, grace=_START_UP)

    def close(self) -> None:
        for process in self.processes:
            process.kill()
        for process in self.processes:
            with process:  # Closes its pipe and waits for it.
                pass
        super().close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _tick(self, now: float) -> None:
        for peer, process in zip(self._scheduler.peers, self.processes, strict=True):
            if peer.down and not peer.lasting and process.poll() is not None:
                self._tell(events.Disconnected(peer.index, _EXITED, lasting=True))
        super()._tick(now)
