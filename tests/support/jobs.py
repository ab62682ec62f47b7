"""Small jobs of many tasks, checked against OpenSSL, and a look at the processes that run them."""

import random
from contextlib import closing
from pathlib import Path

import pytest
from counterchain.common.formats.cluster_file import read_cluster_file
from counterchain.common.modes.base import Watcher
from counterchain.common.tasks import Kernel, Task
from counterchain.coordinator import Coordinator
from counterchain.coordinator.runtime.cluster import Cluster
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

needs_proc = pytest.mark.skipif(not Path("/proc/self").exists(), reason="needs Linux")


class Record(Watcher):
    def __init__(self):
        self.outcomes, self.warnings = [], []

    def advanced(self, size, outcome):
        self.outcomes.append(outcome._replace(output=None))

    def warn(self, message):
        self.warnings.append(message)


def connect(cluster_file, watcher=None, kind=Cluster):
    """A cluster with all its workers up, whose tasks are just too large to be run inline."""
    addresses = read_cluster_file(cluster_file).addresses()
    cluster = kind(addresses, watcher or Watcher()).ready(60, grace=60)
    cluster.piece_bytes = 80 << 10
    return closing(cluster)


def check_job(where, size=1 << 20, seed=0):
    """Run CTR on a coordinator or an executor, and return the executor's tasks' outcomes."""
    draw, record = random.Random(seed).randbytes, Record()
    key, iv, data = draw(32), draw(16), draw(size)
    coordinator = where if isinstance(where, Coordinator) else Coordinator._over(where, record)
    result = coordinator.encrypt_raw(data, mode="ctr", key=key, iv=iv)
    right = result == Cipher(algorithms.AES(key), modes.CTR(iv)).encryptor().update(data)
    assert right, "wrong bytes"
    return record.outcomes


def small_task(size=16, **fields):
    return Task(Kernel("ctr", "aes", bytes(16)), bytes(16), (memoryview(bytes(size)),), **fields)


def finish(executor, task):
    ticket = executor.submit(task)
    while not ticket.outcome:
        executor.advance(wait=True)
    executor.end_job()
    return ticket.outcome


def megabytes(process, field="VmRSS"):
    """A process's resident memory or, with VmHWM, its peak. In mid-exec it has none."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].partition("kB")[0] or 0) / 1024


def running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
