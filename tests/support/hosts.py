"""Real workers on loopback TCP, with a cluster file that lists them."""

import socket
import subprocess
import sys
from pathlib import Path

from counterchain.common.formats.cluster_file import create_cluster

from .commands import SCRIPTS

_PLANTED_WORKER = Path(__file__).parent / "programs/planted_worker.py"
_reservations = []


def free_ports(count):
    """Ports that Linux gives to nobody else, yet on which a server that names one can listen."""
    holders = [socket.socket() for _ in range(count)]
    _reservations.extend(holders)
    for holder in holders:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
        holder.bind(("127.0.0.1", 0))
    return [holder.getsockname()[1] for holder in holders]


class Hosts:
    """Entering the block starts every worker. `start` and `kill` work on one."""

    def __init__(self, folder, count, *options):
        self.ports = free_ports(count)
        self.cluster = create_cluster(folder, [f"127.0.0.1:{port}" for port in self.ports])
        self.cluster_file = self.cluster.path
        self.processes = {}
        self._options = options

    def __enter__(self):
        self.start(*range(len(self.ports)))
        return self

    def __exit__(self, *_):
        for index in list(self.processes):
            self.kill(index)

    def program(self, index):
        return [SCRIPTS / "counterchain-worker"]

    def start(self, *indexes, options=None, key=None):
        for index in indexes:
            command = [*self.program(index), "--listen", f"127.0.0.1:{self.ports[index]}"]
            command += ["--key", key or self.cluster.worker_key_path]
            command += self._options if options is None else options
            self.processes[index] = subprocess.Popen(command, stderr=subprocess.PIPE)
        for index in indexes:
            greeting = self.processes[index].stderr.readline()
            assert greeting.startswith(b"counterchain-worker"), greeting

    def kill(self, index):
        with self.processes.pop(index) as process:
            process.kill()


class PlantedHosts(Hosts):
    """Each worker has one of the `faults` of programs/planted_worker.py."""

    def __init__(self, folder, *faults):
        super().__init__(folder, len(faults), "--threads=1")
        self._faults = faults

    def program(self, index):
        return [sys.executable, _PLANTED_WORKER, self._faults[index]]
