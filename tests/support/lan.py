"""Real workers on a star of network namespaces, whose links `tc tbf` shapes both ways. Needs root.

    with Lan(folder, 4) as lan:
        lan.shape(100_000_000, [100_000_000, 20_000_000])
        with lan.inside():
            ...  # Use lan.cluster_file, or start a command that does.

The namespaces have no names, and vanish with this process however it ends.
"""

import ctypes
import os
import subprocess
from contextlib import contextmanager

from counterchain.common.formats.cluster_file import create_cluster

from .commands import SCRIPTS

_SUBNET = "10.78.0"
_APART = ["unshare", "--net", "setpriv", "--pdeathsig", "KILL"]


class Lan:
    """Each worker has one task thread, and these further `options`.

    `tcp` is the congestion control: by default the one that Linux has unless it is told otherwise.
    """

    def __init__(self, folder, count, *options, tcp="cubic"):
        self.cluster = create_cluster(folder, [f"{_SUBNET}.{n + 2}" for n in range(count)])
        self.cluster_file = self.cluster.path
        self._options, self._tcp = options, tcp
        self._processes = []

    def __enter__(self):
        empty = ["sh", "-c", "echo counterchain >&2 && exec sleep infinity"]
        worker = [SCRIPTS / "counterchain-worker", "--listen=0.0.0.0:7700", "--threads=1"]
        worker += ["--key", self.cluster.worker_key_path, *self._options]
        try:
            for command in empty, empty, *[worker] * len(self.cluster.hosts):
                self._processes.append(subprocess.Popen(_APART + command, stderr=subprocess.PIPE))
            for process in self._processes:
                greeting = process.stderr.readline()
                assert greeting.startswith(b"counterchain"), greeting
            self._switch, *self._hosts = self._processes
            self._processes += map(_keep_awake, os.sched_getaffinity(0))
            self._plug_in()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        while self._processes:
            with self._processes.pop() as process:
                process.kill()

    def shape(self, link, worker_links=()):
        """Bits a second, or None for no limit. The workers' are dealt in turn, as in a profile."""
        worker_links = worker_links or [link]
        for port, host in enumerate(self._hosts):
            rate = worker_links[(port - 1) % len(worker_links)] if port else link
            _run(host, _queue("eth0", rate))
            _run(self._switch, _queue(f"port{port}", rate))

    @contextmanager
    def inside(self):
        """Be the coordinator's host: this thread, and the threads and processes that it starts."""
        with open("/proc/thread-self/ns/net") as home:
            with open(f"/proc/{self._hosts[0].pid}/ns/net") as coordinator:
                _enter(coordinator)
            try:
                yield
            finally:
                _enter(home)

    def _plug_in(self):
        """The coordinator is on port 0."""
        _run(self._switch, "ip link add bridge up type bridge")
        for port, host in enumerate(self._hosts):
            cable = f"type veth peer name eth0 netns {host.pid}"
            _run(self._switch, f"ip link add port{port} up master bridge {cable}")
            address = f"ip address add {_SUBNET}.{port + 1}/24 dev eth0"
            _run(host, f"{address} && ip link set eth0 up && ip link set lo up")
            _run(host, f"ip route change {_SUBNET}.0/24 dev eth0 congctl {self._tcp}")


def _keep_awake(core):
    """A virtual machine's idle core wakes so late that `tbf` can lose a third of its rate."""
    idly = ["setpriv", "--pdeathsig", "KILL", "chrt", "--idle", "0", "taskset", "-c", str(core)]
    return subprocess.Popen([*idly, "sh", "-c", "while :; do :; done"])


def _queue(device, rate):
    """The bucket, the queue and the batches of docker/shaping.py, which says why."""
    burst = max(4096, rate // 8 // 4000) if rate else 1 << 20
    queue = f"tbf rate {rate}bit burst {burst} limit {64 << 20}" if rate else "pfifo limit 65536"
    batches = f"ip link set {device} gso_max_size {min(burst * 3 // 4, 65536)}"
    return f"tc qdisc replace dev {device} root {queue} && {batches}"


def _run(host, script):
    subprocess.run(["nsenter", f"--net=/proc/{host.pid}/ns/net", "sh", "-c", script], check=True)


def _enter(namespace):
    if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), 0):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
