"""`cluster start` and `stop` on bare hosts with a real sshd. Run it inside tests/system/lan.sh."""

import json
import os
import socket
import subprocess
from pathlib import Path

import pytest
from support.commands import command, fail, run, wait_until

assert "LAN" in os.environ, "run this as: tests/system/lan.sh pytest tests/system/test_ssh.py"
LAN = Path(os.environ["LAN"])


def ssh(host, script):
    done = subprocess.run(["ssh", host, script], capture_output=True, text=True, check=True)
    return done.stdout


def workers_on(host):
    """The process ids of its workers."""
    lines = ssh(host, "ps -ww -u lab -o pid=,args=").splitlines()
    return [line.split()[0] for line in lines if "counterchain.worker" in line]


def workers_of(cluster):
    done = subprocess.run(command("cluster", "status", "--json", cluster), capture_output=True)
    return json.loads(done.stdout)["workers"]


@pytest.fixture
def init(tmp_path):
    """Makes a cluster of the given hosts, and returns the option that selects it."""
    made = []

    def init(*hosts):
        folder = tmp_path / f"cluster {len(made)}"
        run("cluster", "init", folder, *(f"--host={host}" for host in hosts))
        made.append(f"--cluster={folder / 'cluster.toml'}")
        return made[-1]

    yield init
    for cluster in made:
        subprocess.run(command("cluster", "stop", cluster), capture_output=True)


@pytest.fixture
def odd_host():
    """Makes lab8's Python run some code before each program, so as to pass for another machine."""
    folder = LAN / "homes/lab8/bin"
    folder.mkdir(exist_ok=True)

    def disguise(code):
        (folder / "python3").write_text(
            f"#!/usr/bin/python3\nimport platform, sys\n{code}\nexec(sys.argv[-1])\n"
        )
        (folder / "python3").chmod(0o755)
        return folder

    yield disguise
    for path in folder.iterdir():
        path.unlink()


def test_eight_bare_hosts_from_nothing_to_a_job_and_back(init, key_file):
    hosts = [f"lab{number}" for number in range(1, 9)]
    assert ssh("lab1", "command -v cargo rustc || true") == ""
    cluster = init("first", "lab@lab2", *hosts[2:])

    assert run("cluster", "start", cluster).stderr.count(b"  started") == 8
    checked = json.loads(run("cluster", "check", "--json", cluster).stdout)["workers"]
    assert [(w["name"], w["state"]) for w in checked] == [(host, "up") for host in hosts]

    plaintext = os.urandom(40 << 20)
    sealed = run("encrypt", "-k", key_file, "-v", cluster, input=plaintext, patient=True)
    assert all(f"{host} did".encode() in sealed.stderr for host in hosts)
    assert run("decrypt", "-k", key_file, input=sealed.stdout).stdout == plaintext

    before = workers_on("lab5")
    assert run("cluster", "start", cluster).stderr.count(b"already running") == 8
    assert workers_on("lab5") == before != []
    assert ssh("lab5", "stat -c %a .counterchain/workers/*/worker.key") == "600\n"

    run("cluster", "stop", cluster)
    wait_until(lambda: not any(map(workers_on, hosts)))
    assert list(LAN.glob("homes/*/.counterchain/workers/*/worker.key")) == []
    assert run("cluster", "stop", cluster).stderr.count(b"was not running") == 8


def test_start_brings_a_worker_to_what_was_asked(init):
    cluster = init("lab1", "lab1:7701")
    run("cluster", "start", cluster, "--threads=1")
    assert [worker["cores"] for worker in workers_of(cluster)] == [1, 1]

    assert run("cluster", "start", cluster, "--threads=3").stderr.count(b"restarted") == 2
    assert [worker["cores"] for worker in workers_of(cluster)] == [3, 3]

    ssh("lab1", f"kill -KILL {workers_on('lab1')[0]}")
    wait_until(lambda: len(workers_on("lab1")) == 1)
    said = run("cluster", "start", cluster, "--threads=3").stderr
    assert said.count(b"  started") == said.count(b"already running") == 1

    rekeyed = init("lab1")
    assert workers_of(rekeyed)[0]["state"] == "wrong key"
    assert b"restarted" in run("cluster", "start", rekeyed).stderr


def test_two_starts_at_once_leave_one_worker(init):
    cluster = init("lab2")
    both = [subprocess.Popen(command("cluster", "start", cluster)) for _ in range(2)]
    assert [process.wait() for process in both] == [0, 0]
    assert len(workers_on("lab2")) == 1


@pytest.fixture
def prepend():
    """Puts text at the top of one of the LAN's own system files, for one test."""
    originals = {}

    def prepend(name, text):
        (LAN / name).write_text(text + originals.setdefault(name, (LAN / name).read_text()))

    yield prepend
    for name, text in originals.items():
        (LAN / name).write_text(text)


def test_settings_for_a_persons_own_logins_are_set_aside(prepend, init):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        settings = [
            *("Host lab6", "IgnoreUnknown UseKeychain", "UseKeychain yes"),
            *("RemoteCommand tmux attach", "RequestTTY force", "SessionType none"),
            *("ForkAfterAuthentication yes", "StdinNull yes", "ExitOnForwardFailure yes"),
            f"LocalForward 127.0.0.1:{taken.getsockname()[1]} 127.0.0.1:22",
        ]
        prepend("ssh_config", "\n".join([*settings, "Host *", ""]))
        cluster = init("lab6")
        run("cluster", "start", cluster)
        assert b"lab6  stopped" in run("cluster", "stop", cluster).stderr


def test_a_name_that_moves_to_ipv6_is_followed(prepend, init):
    for place, number in ([], 254), (["-n", "lab7"], 7):
        address = f"address add fd77::{number}/64 dev eth0 nodad"
        subprocess.run(["ip", *place, *address.split()], check=True)
    prepend("hosts", "10.77.0.7 moving\n")
    cluster = init("moving")
    run("cluster", "start", cluster)
    assert "--listen=0.0.0.0:7700" in ssh("lab7", "ps -ww -u lab -o args=")
    prepend("hosts", "fd77::7 moving\n")
    assert b"restarted" in run("cluster", "start", cluster).stderr
    assert b"already running" in run("cluster", "start", cluster).stderr


def test_shared_storage_is_passed_on_as_text(init):
    cluster, share = init("lab3"), LAN / "share" / "it's $HOME; `id`"
    assert "has no folder" in fail("cluster", "start", cluster, "--share", share)
    share.mkdir()
    run("cluster", "start", cluster, "--share", share)
    assert f"--share={share}" in ssh("lab3", "ps -ww -u lab -o args=")


def test_stop_ends_a_frozen_worker(init):
    cluster = init("lab4")
    run("cluster", "start", cluster)
    ssh("lab4", f"kill -STOP {workers_on('lab4')[0]}")
    run("cluster", "stop", cluster)
    wait_until(lambda: not workers_on("lab4"))


def test_bad_hosts_are_named_and_the_rest_start(init):
    cluster = init("lab5", "stranger@lab6", "lab7:22", "no-such-host")
    said = fail("cluster", "start", cluster)
    assert "ssh-copy-id stranger@lab6" in said
    assert "lab7:22: port 22 is held" in said
    assert "no-such-host: ssh: Could not resolve" in said
    assert "1 of 4 workers up" in said


@pytest.mark.parametrize(
    ("disguise", "named"),
    [
        ("platform.machine = lambda: 'riscv64'", "has the riscv64 architecture"),
        ("platform.libc_ver = lambda: ('glibc', '2.12')", "has glibc 2.12, but"),
        ("platform.libc_ver = lambda: ('', '')", "has musl as its libc"),
        ("sys.version_info = (3, 19)", "Python 3.19, which needs other builds of cffi"),
    ],
)
def test_a_mismatch_is_named(init, odd_host, monkeypatch, disguise, named):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    odd_host(disguise)
    said = fail("cluster", "start", init("lab8"))
    assert named in said
    assert "--wheels" in said


def test_an_old_python_is_named_unless_a_newer_one_is_there(init, odd_host):
    cluster = init("lab8")
    folder = odd_host("print('Python 3.9.2'); sys.version_info = (3, 9)")
    run("cluster", "start", cluster)
    run("cluster", "stop", cluster)
    for newer in Path("/usr/bin").glob("python3.??"):
        (folder / newer.name).symlink_to("python3")
    assert "has Python 3.9.2, but a worker needs" in fail("cluster", "start", cluster)
