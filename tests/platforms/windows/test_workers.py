"""Local workers and a cluster's, and how they end."""

import _winapi
import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from counterchain import ClusterError, Coordinator
from counterchain.common.formats.cluster_file import create_cluster
from counterchain.common.protocol.identity import new_secret
from counterchain.coordinator.hooks import ExecutorConfig
from counterchain.coordinator.hooks.clusters import Cluster
from support.commands import fail, run
from support.jobs import check_job

CONSOLE = Path(__file__).with_name("console.py")
PIPES = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)


def in_a_console(event, *arguments):
    """Run Python until it says something, press a key, and return its status and what it said."""
    command = [sys.executable, CONSOLE, str(int(event)), *map(str, arguments)]
    hidden = subprocess.CREATE_NO_WINDOW
    done = subprocess.run(command, input=b"", capture_output=True, creationflags=hidden, timeout=90)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def test_local_workers_serve_their_parent_alone_and_end_with_its_coordinator():
    with closing(ExecutorConfig(workers=2).open()) as workers:
        assert {result.worker for result in check_job(workers)} <= {"local-1", "local-2"}
        address, processes = Cluster.behind(workers).addresses[0], workers.transport.processes
        assert address.endpoint.startswith("tcp://127.0.0.1:")
        stranger = address._replace(key=address.key._replace(secret=new_secret()))
        with pytest.raises(ClusterError, match="refused this coordinator's key"):
            Cluster.dial([stranger]).executor.ready()
        processes[0].kill()
        processes[0].wait()
        assert {result.worker for result in check_job(workers)} == {"local-2"}
    assert processes[1].poll() is not None


def test_a_local_worker_ends_when_its_parent_is_killed():
    program = (
        "import os; from counterchain.coordinator.hooks import ExecutorConfig\n"
        "workers = ExecutorConfig(workers=1).open()\n"
        "print(os.getpid(), workers.transport.processes[0].pid, flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", program], **PIPES) as command:
        parent, worker = map(int, command.stdout.readline().split())
        handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, worker)
        assert _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_TIMEOUT
        os.kill(parent, signal.SIGTERM)
        assert _winapi.WaitForSingleObject(handle, 30_000) == _winapi.WAIT_OBJECT_0
        _winapi.CloseHandle(handle)


@pytest.fixture
def listed(tmp_path):
    """A cluster file of one host, and the arguments that start its worker."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"
    cluster = create_cluster(tmp_path / "lab", [host])
    return cluster.path, ["--listen", host, "--key", cluster.worker_key_path]


def test_a_worker_serves_a_cluster_file_and_top_shows_it(listed, tmp_path, key_file):
    cluster, options = listed
    (plain := tmp_path / "plain").write_bytes(os.urandom(3 << 20))
    with subprocess.Popen(["counterchain-worker", *options], **PIPES) as worker:
        try:
            assert worker.stderr.readline().startswith(b"counterchain-worker")
            with Coordinator(cluster=cluster) as coordinator:
                coordinator.encrypt_file(plain, tmp_path / "sealed", key=key_file)
            table = run("cluster", "top", "--once", "--cluster", cluster).stdout.decode()
        finally:
            worker.kill()
    assert table.startswith("1 of 1 workers up")
    with Coordinator(threads=2) as coordinator:
        coordinator.decrypt_file(tmp_path / "sealed", tmp_path / "back", key=key_file)
    assert (tmp_path / "back").read_bytes() == plain.read_bytes()


def test_ctrl_c_ends_a_worker_quietly(listed):
    arguments = "-m", "counterchain.worker", *listed[1]
    assert in_a_console(signal.CTRL_C_EVENT, *arguments) == [0, ""]


ANNOUNCING = """
import sys
from counterchain.coordinator.cli import main
from counterchain.coordinator.runtime.runner import Runner

transfer = Runner._transfer
def announce(*arguments):
    print("begun", file=sys.stderr, flush=True)
    transfer(*arguments)
Runner._transfer = announce
main()
"""


@pytest.mark.parametrize(
    ("event", "status", "executor"),
    [(signal.CTRL_C_EVENT, 130, "--threads=2"), (signal.CTRL_BREAK_EVENT, 149, "--workers=1")],
)
def test_an_interruption_ends_a_wait_for_input_and_leaves_nothing(
    tmp_path, key_file, event, status, executor
):
    (folder := tmp_path / "out").mkdir()
    arguments = "encrypt", "-k", key_file, "-o", folder / "sealed", executor
    ended, said = in_a_console(event, "-c", ANNOUNCING, *arguments)
    assert (ended, said.splitlines()[0]) == (status, "error: interrupted")
    assert "Traceback" not in said
    assert os.listdir(folder) == []


@pytest.mark.parametrize("name", ["start", "stop"])
def test_ssh_is_refused_in_one_line(listed, name):
    [said] = fail("cluster", name, "--cluster", listed[0]).splitlines()
    assert said.startswith(f"error: `cluster {name}` is not available on Windows")
