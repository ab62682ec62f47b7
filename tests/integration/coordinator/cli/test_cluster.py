"""`cluster init`, `status` and `check`, and the cluster file. tests/system covers SSH."""

import json
import signal
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import msgpack
import pytest
import zmq
from counterchain import Coordinator
from counterchain.common.errors import CounterchainError
from counterchain.common.formats.cluster_file import Host, create_cluster, read_cluster_file
from counterchain.common.protocol import wire
from counterchain.common.version import VERSION
from counterchain.coordinator.deploy.preflight import State, examine
from support.commands import SCRIPTS, command, fail, run
from support.hosts import Hosts
from support.links import Proxy, listing
from support.vectors import FIXTURES

FROZEN = FIXTURES / "cluster-v1/cluster.toml"


def examined(verb, cluster_file):
    arguments = command("cluster", verb, "--json", "--cluster", cluster_file)
    done = subprocess.run(arguments, capture_output=True)
    workers = json.loads(done.stdout)["workers"]
    assert (done.returncode == 0) == all(worker["state"] == "up" for worker in workers)
    return workers


@contextmanager
def impostor(hosts, index, answer):
    """Stands in for a worker, with its key. `answer` maps a message and payload to frames."""
    context = zmq.Context()
    socket = context.socket(zmq.ROUTER)
    socket.curve_server, socket.curve_secretkey = True, hosts.cluster.read_worker_key().secret
    socket.bind(f"tcp://127.0.0.1:{hosts.ports[index]}")

    def serve():
        with socket, pytest.raises(zmq.ContextTerminated):
            socket.linger = 0
            while True:
                client, header, *payload = socket.recv_multipart()
                if isinstance(message := wire.decode(header), wire.Describe):
                    socket.send_multipart([client, wire.encode(wire.Refusal(0, "what?", ""))])
                else:
                    socket.send_multipart([client, *answer(message, *payload)])

    threading.Thread(target=serve).start()
    try:
        yield
    finally:
        context.term()


def pong(ping, release):
    return [wire.encode(wire.Pong(ping.serial, (), release, "host", 1, ("aesni",), 0.0, 0, 0))]


def test_status_tells_every_kind_of_failure_apart(tmp_path):
    hosts = Hosts(tmp_path / "ours", 6, "--threads=3")
    theirs = create_cluster(tmp_path / "theirs", ["elsewhere"])
    try:
        hosts.start(0, 1)
        hosts.start(2, key=theirs.worker_key_path)
        hosts.processes[1].send_signal(signal.SIGSTOP)
        with (
            impostor(hosts, 3, lambda ping: pong(ping, "0.0.1")),
            impostor(hosts, 4, lambda _: [msgpack.packb([wire.VERSION + 1, "pong"])]),
        ):
            workers = examined("status", hosts.cluster_file)
    finally:
        hosts.__exit__()
    states = [worker["state"] for worker in workers]
    assert states == ["up", "silent", "wrong key", "wrong version", "wrong version", "stopped"]
    assert (workers[0]["version"], workers[0]["cores"]) == (VERSION, 3)
    assert "0.0.1" in workers[3]["problem"]


def test_one_worker_under_two_addresses_is_used_once(tmp_path, key_file):
    with Hosts(tmp_path, 1) as hosts, Proxy(hosts.ports[0]) as proxy:
        twice = listing(hosts, [hosts.ports[0], proxy.port])
        workers = examined("status", twice)
        said = run("encrypt", "-k", key_file, "--cluster", twice, patient=True).stderr
    assert sorted(worker["state"] for worker in workers) == ["duplicate", "up"]
    assert said.count(b"is the same worker as 127.0.0.1:") == 1


def test_a_wrong_version_is_known_however_it_is_worded(tmp_path, monkeypatch):
    monkeypatch.setattr(wire.WrongVersion, "__str__", lambda _: "talks funny")
    hosts = Hosts(tmp_path, 1)
    with impostor(hosts, 0, lambda _: [msgpack.packb([wire.VERSION + 1, "pong"])]):
        (health,) = examine(hosts.cluster, thorough=False)
    assert (health.state, health.failure.reason) == (State.WRONG_VERSION, "talks funny")


def test_check_catches_a_wrong_answer_and_measures_the_rest(tmp_path):
    def no_cipher(message, payload=b""):
        if isinstance(message, wire.Ping):
            return pong(message, VERSION)
        result = wire.Result(message.id, message.states, b"", "aesni", 0.0, 0.0, 0.0)
        return [wire.encode(result), payload]

    with Hosts(tmp_path, 2) as hosts:
        table = run("cluster", "check", "--cluster", hosts.cluster_file).stdout.decode()
        hosts.kill(0)
        with impostor(hosts, 0, no_cipher):
            faulty, sound = examined("check", hosts.cluster_file)
    assert table.count(" right ") == 2
    assert (faulty["state"], faulty["link"]) == ("faulty", None)
    assert "wrong answer" in faulty["problem"]
    assert min(sound["link"].values()) > 0


def test_init_writes_private_keys_and_never_replaces_them(tmp_path):
    run("cluster", "init", tmp_path, "--host=ada@127.0.0.1:7701", "--host=[::1]:7702")
    files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert {path.stat().st_mode & 0o777 for path in files} == {0o600}
    listing = read_cluster_file(tmp_path / "cluster.toml")
    assert listing.hosts == [Host("127.0.0.1", 7701, "ada@127.0.0.1"), Host("::1", 7702, "::1")]

    assert "exists already" in fail("cluster", "init", tmp_path, "--host=127.0.0.1")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_start_refuses_another_cluster_s_worker_key(tmp_path):
    ours, theirs = (create_cluster(tmp_path / name, ["127.0.0.1"]) for name in "ab")
    Path(theirs.worker_key_path).replace(ours.worker_key_path)
    assert "does not belong" in fail("cluster", "start", "--cluster", ours.path)


@pytest.mark.parametrize("resave", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n")])
def test_the_first_format_still_opens(tmp_path, resave):
    for path in FROZEN.parent.iterdir():
        (tmp_path / path.name).write_bytes(resave(path.read_text()).encode())
    listing = read_cluster_file(tmp_path / FROZEN.name)
    assert listing.hosts == [
        Host("lab-1", 7700, "lab-1"),
        Host("lab-2", 7701, "ada@lab-2"),
        Host("192.0.2.3", 7700, "third"),
    ]
    assert len(listing.read_worker_key().allowed) == 1


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("version = 1", "version = 2", "newer than"),
        ("version = 1", 'version = "1"', "lacks a line such as `version = 1`"),
        ('"lab-1"', '"-oProxyCommand=x"', "is not a host"),
        ('"lab-1"', '"lab-1; true"', "is not a host"),
        ('"lab-1"', '"../lab-1"', "is not a host"),
        ('"lab-1"', "7", "is not a host"),
        ('"lab-1"', '"LAB-2:7701"', "listed twice"),
        ('"lab-1"', '"lab-1:70000"', "HOST:PORT"),
        ('ssh = "third"', 'shh = "third"', "is not a host"),
        ("hosts =", "host =", "lists no hosts"),
    ],
)
def test_a_bad_cluster_file_is_refused(tmp_path, old, new, cause):
    (tmp_path / "bad.toml").write_text(FROZEN.read_text().replace(old, new))
    with pytest.raises(CounterchainError, match=cause):
        read_cluster_file(tmp_path / "bad.toml")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('Hosts = ["lab-9"]', "key `Hosts`, which is ignored; did you mean `hosts`?"),
        ('worker-public = ""', "did you mean `worker_public`?"),
        ("[threads]", "key `threads`, which is ignored; its keys are version, coordinator_secret"),
        (f"{'5e' * 32} = 1", "an unknown key with a long name"),
    ],
)
def test_an_unknown_key_gets_a_warning(tmp_path, line, words):
    (tmp_path / "odd.toml").write_text(f"{FROZEN.read_text()}{line}\n")
    listing = read_cluster_file(tmp_path / "odd.toml", (warnings := []).append)
    assert listing.hosts == read_cluster_file(FROZEN, warnings.append).hosts
    (warning,) = warnings
    assert words in warning
    assert "5e5e" not in warning


def test_that_warning_reaches_every_user_of_the_files(tmp_path, key_file):
    with Hosts(tmp_path, 1) as hosts:
        for path in hosts.cluster_file, hosts.cluster.worker_key_path:
            Path(path).write_text(f"verison = 1\n{Path(path).read_text()}")
        for verb in ["encrypt", "-k", key_file], ["cluster", "status"]:
            said = run(*verb, "--cluster", hosts.cluster_file).stderr
            assert said.startswith(b"warning: the cluster file"), said
        with pytest.warns(RuntimeWarning, match="did you mean `version`"):
            Coordinator(cluster=hosts.cluster_file).close()
        taken = f"--listen=127.0.0.1:{hosts.ports[0]}"
        worker = [SCRIPTS / "counterchain-worker", taken, "--key", hosts.cluster.worker_key_path]
        warning, error, _ = subprocess.run(worker, capture_output=True).stderr.splitlines()
    assert warning.startswith(b"warning: the worker key")
    assert error.startswith(b"error: cannot listen on")
