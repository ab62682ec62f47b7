"""Workers that read and write the files themselves, over ZeroMQ and over Dask."""

import fcntl
import os
import random
import shutil
import signal
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from counterchain.common import parcel
from counterchain.common.errors import ClusterError, CounterchainError
from counterchain.common.kernels import Kernel
from counterchain.common.modes.registry import MODES, find
from counterchain.common.platform.hidden_file import STAGING_PREFIX
from counterchain.common.protocol import exchange, wire
from counterchain.common.ranges import Range, SharedName
from counterchain.common.storage import shared as shared_folder
from counterchain.common.storage.files import File
from counterchain.common.storage.open_files import OpenFile, identity_of
from counterchain.common.storage.staging import Staging
from counterchain.common.tasks import Task
from counterchain.common.watcher import Watcher
from counterchain.coordinator import Coordinator
from counterchain.coordinator.hooks import CustomCoordinator
from counterchain.coordinator.runtime.config import ExecutorConfig
from support.block_modes import OFFSET, example
from support.commands import command, fail, run, wait_until
from support.hosts import Hosts
from support.jobs import Record, connect

KEY = bytes(range(32))
PLAINTEXT = random.Random(1).randbytes((9 << 20) + 7)
ALL_MODES = MODES | {it.name: find(it) for it in (OFFSET, *map(example, ["cfb", "pcbc"]))}

FREEZES_THEN_SCRIBBLES = """
import os, signal
from counterchain.common.storage.open_files import OpenFile

def write_late(self, offset, data, write=OpenFile.write):
    OpenFile.write = write
    os.kill(os.getpid(), signal.SIGSTOP)
    write(self, offset, bytes(len(data)))
    open(os.path.join(os.path.dirname(__file__), "scribbled"), "w").close()

OpenFile.write = write_late
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("shared")


@pytest.fixture
def folder(root, tmp_path):
    """An empty folder under the shared one, but for the file `plain`."""
    (folder := root / tmp_path.name).mkdir()
    (folder / "plain").write_bytes(PLAINTEXT)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def hosts(root, tmp_path_factory):
    with Hosts(tmp_path_factory.mktemp("hosts"), 2, "--share", root) as hosts:
        yield hosts


@pytest.fixture(scope="module", params=["cluster", "dask"])
def executor(request, root, hosts):
    if request.param == "dask":
        where = ExecutorConfig(dask=request.getfixturevalue("dask_hosts").address)
    else:
        where = ExecutorConfig(cluster=hosts.cluster_file)
    with closing(where._replace(shared=str(root)).open()) as executor:
        yield executor


@pytest.fixture
def shared(executor, root):
    return CustomCoordinator(executor, shared=str(root))


@pytest.fixture
def freezing(root, tmp_path, monkeypatch):
    """Two workers. The first freezes with the output open, and on waking writes zeros to it."""
    (tmp_path / "sitecustomize.py").write_text(FREEZES_THEN_SCRIBBLES)
    hosts = Hosts(tmp_path / "cluster", 2, "--share", root)
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(tmp_path))
        hosts.start(0)
    yield hosts
    hosts.__exit__()


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def identity(path):
    with open(path) as file:
        return identity_of(file.fileno())


@pytest.mark.parametrize("size", [0, 1, 16, 4 << 20, len(PLAINTEXT)])
def test_files_have_the_same_format(shared, one_thread, folder, size):
    os.truncate(folder / "plain", size)
    shared.encrypt_file(folder / "plain", folder / "theirs", key=KEY)
    one_thread.decrypt_file(folder / "theirs", folder / "back", key=KEY)
    assert (folder / "back").read_bytes() == PLAINTEXT[:size]

    one_thread.encrypt_file(folder / "plain", folder / "ours", key=KEY)
    shared.verify_file(folder / "ours", key=KEY)
    shared.decrypt_file(folder / "ours", folder / "back", key=KEY)
    assert (folder / "back").read_bytes() == PLAINTEXT[:size]
    assert names(folder) == ["back", "ours", "plain", "theirs"]


@pytest.mark.parametrize("name", ALL_MODES)
def test_every_mode_gives_the_same_bytes(shared, one_thread, folder, name):
    size = 40_000 if name == "ecsc" else (5 << 20) + 16
    os.truncate(folder / "plain", size)
    cipher = next(iter((mode := ALL_MODES[name]).keys))
    key = KEY[: min(mode.keys[cipher])]
    iv = bytes(min(mode.iv_sizes(cipher)))
    options = {"mode": mode, "key": key, "iv": iv, "processes": 3, "insecure": True}
    shared.encrypt_raw_file(folder / "plain", folder / "raw", **options)
    assert (folder / "raw").read_bytes() == one_thread.encrypt_raw(PLAINTEXT[:size], **options)
    shared.decrypt_raw_file(folder / "raw", folder / "back", **options)
    assert (folder / "back").read_bytes() == PLAINTEXT[:size]


@pytest.mark.parametrize("group", [(), ("disk",)])
def test_the_commands(hosts, root, folder, key_file, group):
    os.truncate(folder / "plain", 5 << 20)
    where = "-k", key_file, "--cluster", hosts.cluster_file, "--shared", root
    run(*group, "encrypt", "plain", "-o", "secret", *where, cwd=folder)
    assert (
        run(*group, "decrypt", "secret", "-k", key_file, cwd=folder).stdout == PLAINTEXT[: 5 << 20]
    )
    run(*group, "decrypt", "secret", "-o", "back", *where, cwd=folder)
    assert (folder / "back").read_bytes() == PLAINTEXT[: 5 << 20]


@pytest.mark.skipif(not os.path.exists("/proc/self/io"), reason="needs Linux's I/O counters")
@pytest.mark.usefixtures("patient")
def test_the_data_stays_off_the_coordinator(shared, one_thread, folder, monkeypatch):
    def file_bytes():
        counters = dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())
        return int(counters["rchar"]) + int(counters["wchar"])

    def crossing(job, *paths):
        messages.clear()
        before = file_bytes()
        job(*paths, key=KEY)
        return file_bytes() - before + sum(messages)

    def pack(*arguments, pack=exchange.encode_task):
        message, payload = pack(*arguments)
        messages.append(len(wire.encode(message)) + len(payload or b""))
        return message, payload

    def check(task, result, output, check=exchange.check_reply):
        messages.append(len(wire.encode(result)) + len(output or b""))
        check(task, result, output)

    messages, little = [], len(PLAINTEXT) / 100  # A longer job also counts more heartbeats.
    monkeypatch.setattr(exchange, "encode_task", pack)
    monkeypatch.setattr(exchange, "check_reply", check)
    shared.encrypt_file(folder / "plain", folder / "warm", key=KEY)  # Imports read files too.
    assert crossing(one_thread.verify_file, folder / "warm") > len(PLAINTEXT)
    assert crossing(shared.encrypt_file, folder / "plain", folder / "secret") < little
    assert crossing(shared.verify_file, folder / "secret") < little
    assert crossing(shared.decrypt_file, folder / "secret", folder / "back") < little
    assert messages


def test_a_damaged_file_replaces_nothing(shared, folder):
    shared.encrypt_file(folder / "plain", folder / "secret", key=KEY)
    damaged = bytearray((folder / "secret").read_bytes())
    damaged[-1000] ^= 1
    (folder / "secret").write_bytes(damaged)
    (folder / "back").write_text("precious")
    with pytest.raises(CounterchainError, match="segment 2 fails its check"):
        shared.decrypt_file(folder / "secret", folder / "back", key=KEY)
    with pytest.raises(CounterchainError, match="segment 2 fails its check"):
        shared.verify_file(folder / "secret", key=KEY)
    assert (folder / "back").read_text() == "precious"
    assert names(folder) == ["back", "plain", "secret"]


@pytest.mark.parametrize("moment", ["started", "advanced"])
def test_input_that_changes_mid_job_is_caught(executor, root, folder, moment):
    def meddle(*_):
        assert not (folder / "secret").exists()
        before = (folder / "plain").stat()
        while (folder / "plain").stat().st_ctime_ns == before.st_ctime_ns:
            with open(folder / "plain", "r+b") as file:
                file.write(b"other")
        os.utime(folder / "plain", ns=(before.st_atime_ns, before.st_mtime_ns))

    setattr(watcher := Watcher(), moment, meddle)
    coordinator = CustomCoordinator(executor, watcher, str(root))
    with pytest.raises(CounterchainError, match="plain changed while it was being read"):
        coordinator.encrypt_file(folder / "plain", folder / "secret", key=KEY)
    assert names(folder) == ["plain"]


@pytest.mark.filterwarnings("ignore:worker .* going on without it")
@pytest.mark.parametrize("size", [0, 5, 100_000])
def test_another_file_under_the_same_name_is_caught(hosts, folder, tmp_path, size):
    (mine := tmp_path / folder.name).mkdir()
    (mine / "plain").write_bytes(bytes(size))
    os.truncate(folder / "plain", size)
    shutil.copystat(folder / "plain", mine / "plain")
    with (
        Coordinator(cluster=hosts.cluster_file, shared=tmp_path) as coordinator,
        pytest.raises(ClusterError, match="sees a different file under the name"),
    ):
        coordinator.encrypt_file(mine / "plain", mine / "secret", key=KEY)
    assert names(mine) == names(folder) == ["plain"]


@pytest.mark.parametrize("check", ["all", "none"])
@pytest.mark.parametrize("moment", ["started", "advanced"])
def test_a_hard_link_made_in_mid_job_costs_no_worker(
    executor, one_thread, root, folder, tmp_path, moment, check
):
    def link(*_):
        if not (tmp_path / "link").exists():
            os.link(folder / "plain", tmp_path / "link")

    (folder / "plain").write_bytes(PLAINTEXT * 8)  # More than is under way at once.
    setattr(watcher := Watcher(), moment, link)
    coordinator = CustomCoordinator(executor, watcher, str(root), check)
    coordinator.encrypt_file(folder / "plain", folder / "secret", key=KEY)
    one_thread.decrypt_file(folder / "secret", folder / "back", key=KEY)
    assert (folder / "back").read_bytes() == PLAINTEXT * 8


def test_a_hard_link_is_refused(shared, folder, tmp_path):
    os.link(folder / "plain", tmp_path / "outside")
    with pytest.raises(ClusterError, match="a hard link"):
        shared.encrypt_file(folder / "plain", folder / "secret", key=KEY)


def test_the_coordinator_takes_only_files_under_the_folder(hosts, root, folder, tmp_path, key_file):
    (tmp_path / "outside").write_text("private")
    (folder / "link").symlink_to(tmp_path / "outside")
    os.mkfifo(folder / "fifo")
    where = "-k", key_file, "--cluster", hosts.cluster_file, "--shared", root
    for source, output in ("link", "out"), ("plain", "link"), ("fifo", "out"), ("plain", "-"):
        said = fail("encrypt", source, "-o", output, *where, cwd=folder)
        assert "is not a file under the shared folder" in said
    assert "not UTF-8" in fail("encrypt", os.fsdecode(b"caf\xe9"), *where, cwd=folder)
    assert (tmp_path / "outside").read_text() == "private"


def test_a_worker_without_a_share_says_so(tmp_path, folder, root):
    with (
        Hosts(tmp_path, 1) as hosts,
        Coordinator(cluster=hosts.cluster_file, shared=root) as coordinator,
        pytest.raises(ClusterError, match="start it with --share DIR"),
    ):
        coordinator.encrypt_file(folder / "plain", folder / "secret", key=KEY)


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("../outside/{0}", "leads out"),
        ("sub/../../outside/{0}", "leads out"),
        ("{1}/{0}", "leads out"),
        ("\0/{0}", "leads out"),
        ("folder-link/{0}", "cannot open"),
        ("{0}-link", "cannot open"),
        ("{0}-hard", "a hard link"),
        ("{0}-fifo", "not a plain file|cannot open"),
        ("{0}-absent", "cannot open"),
    ],
)
def test_a_worker_opens_nothing_outside(tmp_path, name, problem):
    inside, outside, leaf = tmp_path / "inside", tmp_path / "outside", f"{STAGING_PREFIX}1"
    (inside / "sub").mkdir(parents=True)
    outside.mkdir()
    (outside / leaf).write_text("private")
    (inside / "folder-link").symlink_to(outside)
    (inside / f"{leaf}-link").symlink_to(outside / leaf)
    os.mkfifo(inside / f"{leaf}-fifo")
    if name.endswith("hard"):
        os.link(outside / leaf, inside / f"{leaf}-hard")
    name = name.format(leaf, outside)
    with pytest.raises(CounterchainError, match=problem):
        shared_folder.reading(str(inside), name, identity(outside / leaf), (0, 7)).__enter__()
    with pytest.raises(CounterchainError, match=problem):
        shared_folder.write(str(inside), name, (0, 7), memoryview(b"changed"))


@pytest.mark.parametrize(
    ("name", "spans", "problem"),
    [("finished", (0, 1), "not an unfinished output"), (STAGING_PREFIX, (4, 4), "past the end")],
)
def test_a_worker_writes_only_inside_an_unfinished_output(tmp_path, name, spans, problem):
    (tmp_path / name).write_text("7 bytes")
    with pytest.raises(CounterchainError, match=problem):
        shared_folder.write(str(tmp_path), name, spans, memoryview(b"changed"))


def test_a_dask_worker_may_mount_the_folder_elsewhere(root, folder, monkeypatch):
    def answer(name):
        file = OpenFile(-1, name)
        file.shared = SharedName(name, identity(folder / "plain"))
        task = Task(Kernel("ctr", "aes", KEY), bytes(16), (Range(file, 0, 16),))
        return parcel.serve(parcel.Parcel.of(*exchange.encode_task(task, 1)), str(root)).open()[0]

    monkeypatch.setenv(parcel.SHARE_VARIABLE, str(folder))
    assert isinstance(answer("plain"), wire.Result)
    assert "leads out" in answer(f"../{folder.name}/plain").reason


def test_a_worker_notices_a_change_during_its_read(folder):
    with (
        pytest.raises(CounterchainError, match="changed while it was being read"),
        shared_folder.reading(str(folder), "plain", identity(folder / "plain"), (0, 16)),
    ):
        os.truncate(folder / "plain", 100)


def test_the_coordinator_cannot_read_the_output_that_it_shares(tmp_path):
    """Linux's NFS client would otherwise turn its small writes into writes of whole pages."""
    with closing(Staging(str(tmp_path / "out"), named=True)) as staging:
        assert fcntl.fcntl(staging.fd, fcntl.F_GETFL) & os.O_ACCMODE == os.O_WRONLY


def test_a_worker_that_wakes_late_cannot_alter_the_output(
    freezing, root, folder, tmp_path, one_thread
):
    freezing.start(1)
    with connect(freezing.cluster_file) as cluster:
        coordinator = CustomCoordinator(cluster.executor, record := Record(), str(root))
        coordinator.encrypt_file(folder / "plain", folder / "secret", key=KEY)
    assert "secret, so it is being copied" in record.warnings[-1]
    freezing.processes[0].send_signal(signal.SIGCONT)
    wait_until((tmp_path / "scribbled").exists)
    one_thread.decrypt_file(folder / "secret", folder / "back", key=KEY)
    assert (folder / "back").read_bytes() == PLAINTEXT
    assert names(folder) == ["back", "plain", "secret"]


def test_fencing_frees_the_old_file_and_still_takes_writes(tmp_path):
    with File(tmp_path / "out").shared_as("out").open_output() as output:
        output.write(0, PLAINTEXT)
        with open(tmp_path / output.shared.path, "rb") as held_by_a_worker:
            output.fence_writers(Watcher())
            assert held_by_a_worker.read() == b""
        output.write(0, b"repaired")
        output.commit()
    assert (tmp_path / "out").read_bytes() == b"repaired" + PLAINTEXT[8:]


def test_a_killed_coordinator_leaves_nothing(freezing, root, folder, key_file):
    where = "-k", key_file, "--cluster", freezing.cluster_file, "--shared", root
    arguments = "encrypt", folder / "plain", "-o", folder / "secret", *where
    with subprocess.Popen(command(*arguments), stderr=subprocess.DEVNULL) as coordinator:
        wait_until(lambda: os.waitpid(freezing.processes[0].pid, os.WUNTRACED | os.WNOHANG)[0])
        (unfinished,) = folder.glob(f"{STAGING_PREFIX}*")
        assert unfinished.stat().st_mode & 0o777 == 0o600
        coordinator.kill()
    wait_until(lambda: names(folder) == ["plain"])

    freezing.processes[0].send_signal(signal.SIGCONT)
    run(*arguments)
    assert run("decrypt", folder / "secret", "-k", key_file).stdout == PLAINTEXT
