"""No local worker or socket outlives its command, however that ends."""

import os
import resource
import stat
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from counterchain.common.errors import ClusterError
from counterchain.coordinator.hooks import ExecutorConfig
from support.commands import fail, wait_until
from support.jobs import check_job, needs_proc, running

pytestmark = needs_proc

PRELUDE = """
import os, signal, subprocess, sys
from counterchain.coordinator import Coordinator, CounterchainError

started = []

class Popen(subprocess.Popen):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        print(self.pid, flush=True)
        started.append(self.pid)
        on_start()

def on_start(): pass
def die(): os.kill(os.getpid(), signal.SIGKILL)
def job(c): assert len(c.encrypt_raw(bytes(1 << 20), mode="ctr", key=bytes(16), iv=bytes(16)))

from counterchain.coordinator.runtime.transports import local
subprocess.Popen = Popen
"""
FORK = """
c = Coordinator(workers=2)
job(c)
if not os.fork():
    try:
        job(c)
    except CounterchainError as error:
        assert "forked" in error.message
        with Coordinator(workers=1) as own:
            job(own)
        c.close()
        sys.exit(0)
    sys.exit(1)
assert os.wait()[1] == 0
job(c)
"""
ENDINGS = {
    "killed while starting": (-9, "on_start = die; Coordinator(workers=2)"),
    "interrupted while starting": (
        3,
        "local.LocalWorkers.receive = lambda *_, **__: sys.exit(3); Coordinator(workers=2)",
    ),
    "killed after a worker": (-9, "c = Coordinator(workers=2); os.kill(started[0], 9); die()"),
    "killed, with a fork alive": (
        -9,
        "c = Coordinator(workers=1)\nif os.fork(): die()\nsys.stdin.read()",
    ),
    "never closed": (0, "c = Coordinator(workers=2); job(c)"),
    "dropped": (
        0,
        "import gc; job(Coordinator(workers=1)); gc.collect()\n"
        "assert not os.listdir(os.environ['TMPDIR'])",
    ),
    "forked": (0, FORK),
}


@pytest.fixture
def folder(monkeypatch):
    """Where sockets go. pytest's own folders are too deep for them."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        monkeypatch.setattr(tempfile, "tempdir", folder)
        monkeypatch.setenv("TMPDIR", folder)
        yield Path(folder)


@pytest.mark.parametrize("ending", ENDINGS)
def test_nothing_is_left_behind(folder, ending):
    status, script = ENDINGS[ending]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", PRELUDE + script], **pipes) as command:
        assert command.wait(60) == status, command.communicate()[1].decode()
        pids = command.stdout.read1().split()
        assert pids
        wait_until(lambda: not any(running(int(pid)) for pid in pids))
        assert not os.listdir(folder)
        assert command.communicate()[1] == b""


def test_the_folder_is_private_and_jobs_go_on_while_one_worker_lives(folder):
    with closing(ExecutorConfig(workers=2).open()) as workers:
        [sockets] = folder.iterdir()
        assert stat.S_IMODE(sockets.stat().st_mode) == 0o700
        workers.transport.processes[0].kill()
        workers.transport.processes[0].wait()
        assert {result.worker for result in check_job(workers)} == {"local-2"}
        workers.transport.processes[1].kill()
        with pytest.raises(ClusterError, match=r"local-1 has exited\n.*local-2 has exited"):
            check_job(workers)


def test_too_low_a_limit_on_open_files_is_named(key_file):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    said = fail("encrypt", "-k", key_file, "--workers", 64, preexec_fn=limit)
    assert "the limit is 64" in said
    assert "ulimit -n" in said
