"""Small jobs of many tasks, checked against OpenSSL, and a look at the processes that run them."""

import random
from contextlib import closing
from pathlib import Path

import pytest
from counterchain.common.formats.cluster_file import read_cluster_file
from counterchain.common.kernels import Kernel
from counterchain.common.tasks import Task
from counterchain.common.watcher import Watcher
from counterchain.coordinator.hooks import CustomCoordinator, Placement
from counterchain.coordinator.runtime.cluster import Cluster

from .reference import ctr

needs_proc = pytest.mark.skipif(not Path("/proc/self").exists(), reason="needs Linux")


class Record(Watcher):
    def __init__(self):
        self.results, self.warnings = [], []

    def advanced(self, task, result):
        self.results.append(result)

    def warn(self, message):
        self.warnings.append(message)


def connect(cluster_file, watcher=None):
    """A cluster with all its workers up, whose tasks are just too large to be run inline."""
    cluster = Cluster.dial(read_cluster_file(cluster_file).addresses(), watcher)
    cluster.executor.ready(60, grace=60).task_bytes = 80 << 10
    return closing(cluster)


def check_job(where, size=1 << 20, seed=0):
    """Run CTR on a cluster or an executor, and return its tasks' results."""
    draw, record = random.Random(seed).randbytes, Record()
    key, iv, data = draw(32), draw(16), draw(size)
    coordinator = CustomCoordinator(getattr(where, "executor", where), record)
    result = coordinator.encrypt_raw(data, mode="ctr", key=key, iv=iv)
    right = result == ctr(key, iv, data)
    assert right, "wrong bytes"
    return record.results


def small_task(size=16, **fields):
    return Task(Kernel("ctr", "aes", bytes(16)), bytes(16), (memoryview(bytes(size)),), **fields)


def finish_all(where, tasks, **placement):
    """Run tasks as one job, on a cluster or an executor, and return their results."""
    session, results = getattr(where, "executor", where).session(), {}
    try:
        session.submit(tasks, Placement(**placement))
        while len(results) < len(tasks):
            results.update(session.collect(wait=True))
    finally:
        session.end()
    return [results[task] for task in tasks]


def finish(where, task, **placement):
    return finish_all(where, [task], **placement)[0]


def megabytes(process, field="VmRSS"):
    """A process's resident memory or, with VmHWM, its peak. In mid-exec it has none."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].partition("kB")[0] or 0) / 1024


def running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
