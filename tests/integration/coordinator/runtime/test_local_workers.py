"""No local worker or socket outlives its command, however that ends."""

import os
import re
import resource
import shutil
import stat
import subprocess
import sys
import sysconfig
import tempfile
import venv
from contextlib import closing
from importlib import import_module
from pathlib import Path

import counterchain
import pytest
from counterchain.common.errors import ClusterError
from counterchain.common.platform import launcher
from counterchain.common.protocol.identity import new_secret
from counterchain.coordinator.hooks import ExecutorConfig
from counterchain.coordinator.hooks.clusters import Cluster
from counterchain.coordinator.runtime.transports import local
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


FROM_SYS_PATH = """
import os, sys
sys.path[1:1] = sys.argv[2:]
import counterchain
counterchain.Coordinator(workers=1).close()
os.chdir(sys.argv[1])
with counterchain.Coordinator(workers=2) as coordinator:
    coordinator.encrypt_raw(bytes(1 << 20), mode="ctr", key=bytes(16), iv=bytes(16))
"""


@pytest.mark.parametrize("found_in", ["an added folder", "the current folder"])
def test_workers_get_their_parents_packages_and_no_stray_ones(tmp_path, found_in):
    target, strays = tmp_path / "target", tmp_path / "strays"
    shutil.copytree(Path(counterchain.__file__).parent, target / "counterchain")
    for name in "common", "coordinator", "worker":
        source = Path(import_module(f"counterchain.{name}").__file__).parent
        shutil.copytree(source, target / "counterchain" / name, dirs_exist_ok=True)
    venv.create(tmp_path / "bare", symlinks=True)
    (packages,) = tmp_path.glob("bare/lib/*/site-packages")
    strays.mkdir()
    for stray in strays / "zmq.py", strays / "select.py", packages / "msgpack.py":
        stray.write_text("raise SystemExit('a stray module was imported')")

    added, folder = (["target"], tmp_path) if found_in == "an added folder" else ([], target)
    python = [tmp_path / "bare/bin/python", "-Werror::RuntimeWarning", "-c", FROM_SYS_PATH]
    arguments = [*python, strays, *added, sysconfig.get_path("platlib")]
    done = subprocess.run(arguments, cwd=folder, env={"PYTHONPATH": "."}, capture_output=True)
    assert (done.returncode, done.stderr.decode()) == (0, "")


def test_a_worker_that_cannot_start_says_why_through_its_coordinator(tmp_path, key_file):
    (tmp_path / "sitecustomize.py").write_text(
        "from counterchain import CounterchainError\n"
        "from counterchain.worker.service import Service\n"
        "def refuse(*_): raise CounterchainError('it is unwell', 'let it rest')\n"
        "Service.__init__ = refuse\n"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    said = fail("encrypt", "-k", key_file, "--workers=1", env=environment)
    assert said == "error: worker local-1 did not start: it is unwell\nhint: let it rest\n"


@pytest.mark.parametrize("length", [48, 50, 51, 90])
def test_socket_paths_fit_on_macos_whose_tmpdir_has_48_bytes(folder, monkeypatch, length):
    (deep := folder / ("T" * (length - len(str(folder)) - 1))).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(deep))
    with closing(local.LocalWorkers(1)) as workers:
        path = workers.connections[0].address.endpoint.removeprefix("ipc://")
    assert len(path) + len("28") <= 103  # Up to worker 128.
    assert path.startswith(str(deep)) == (length <= 50)


def test_without_unix_sockets_workers_are_on_loopback_and_serve_only_their_parent(monkeypatch):
    monkeypatch.setattr(local, "HAS_UNIX_SOCKETS", False)
    with closing(ExecutorConfig(workers=1).open()) as workers:
        assert {result.worker for result in check_job(workers)} == {"local-1"}
        [address], [process] = Cluster.behind(workers).addresses, workers.transport.processes
        assert address.endpoint.startswith("tcp://127.0.0.1:")
        assert not re.search("[0-9a-f]{64}", " ".join(process.args))
        stranger = address._replace(key=address.key._replace(secret=new_secret()))
        with pytest.raises(ClusterError, match="refused this coordinator's key"):
            Cluster.dial([stranger]).executor.ready()


def test_a_loopback_worker_that_exits_is_not_waited_for(monkeypatch):
    monkeypatch.setattr(local, "HAS_UNIX_SOCKETS", False)
    monkeypatch.setattr(launcher, "command", lambda _: [sys.executable, "-c", "pass"])
    with pytest.raises(ClusterError, match="local-1 has exited"):
        local.LocalWorkers(2)
