"""The first release's coordinator drives our workers, and ours drives its, on loopback."""

import filecmp
import json
import random
from contextlib import ExitStack

import pytest
from counterchain.coordinator.runtime.config import ExecutorConfig
from counterchain.experiments.lab.store import Store
from support import toy
from support.block_modes import EXAMPLES
from support.commands import fail
from support.dask_hosts import DaskHosts
from support.first_release import VENV
from support.hosts import Hosts, free_ports
from support.installations import PROGRAMS

pytestmark = pytest.mark.timeout(900)  # Whichever test comes first waits for the build.


@pytest.fixture(scope="module")
def share(tmp_path_factory):
    return tmp_path_factory.mktemp("share")


@pytest.fixture(scope="module")
def coordinator(each_way):
    return each_way[0]


@pytest.fixture(scope="module")
def cluster(each_way, old, share, tmp_path_factory):
    """The old release writes the files, so one way we read its list and the other its key."""
    folder = tmp_path_factory.mktemp("lab")
    hosts = [f"127.0.0.1:{port}" for port in free_ports(2)]
    old.run("cluster", "init", folder, *(f"--host={host}" for host in hosts))
    with ExitStack() as stack:
        for host in hosts:
            options = "--listen", host, "--key", folder / "worker.key", "--share", share
            stack.enter_context(each_way[1].worker(*options, "--threads", 1))
        yield folder / "cluster.toml"


@pytest.fixture(scope="module")
def dask(each_way, tmp_path_factory):
    with DaskHosts(tmp_path_factory.mktemp("dask"), python=each_way[1].python) as hosts:
        hosts.add_workers(1)
        yield hosts.address


@pytest.fixture(params=["cluster", "dask"])
def where(request, each_way):
    """An option's name and value. Naming `each_way` is what runs a test in both directions."""
    return request.param, str(request.getfixturevalue(request.param))


@pytest.mark.parametrize("command", ["status", "check"])
def test_the_workers_are_up(coordinator, cluster, command):
    report = coordinator.run("cluster", command, "--cluster", cluster, "--json")
    workers = json.loads(report.stdout)["workers"]
    assert [(worker["state"], worker["cores"]) for worker in workers] == [("up", 1)] * 2
    for worker in workers:
        assert worker.keys() >= {"name", "problem", "version", "backends", "load", "tasks"}
        if command == "check":
            assert worker["link"].keys() >= {"round_trip", "up", "down"}


class OldHosts(Hosts):
    def program(self, index):
        return [VENV / "bin/counterchain-worker"]


def test_old_workers_cannot_run_a_traced_mode_and_say_why(old, tmp_path):
    options = "--mode", EXAMPLES / "cfb.py", "--key-hex", "00" * 16, "--iv-hex", "00" * 16
    with OldHosts(tmp_path, 1) as hosts:
        said = fail("raw", "encrypt", *options, "--cluster", hosts.cluster_file, input=bytes(99))
    assert "too old to run a mode of your own" in said


def test_old_workers_are_slowed_though_they_take_no_share(old, tmp_path):
    experiment = toy.on_workers([2])
    with OldHosts(tmp_path, 2) as hosts:
        config = ExecutorConfig(cluster=hosts.cluster_file)
        for name, profile in ("slowed", toy.SLOWED), ("real", toy.SLOWED.at_full_speed()):
            assert toy.run(tmp_path / name, experiment, config=config, profile=profile)
    slowed, real = (
        min(Store(tmp_path / name, experiment).data().samples.column("compute"))
        for name in ("slowed", "real")
    )
    assert slowed > 10 * real


def test_every_raw_mode_gives_the_same_bytes_in_short_and_long_tasks(old, coordinator, cluster):
    found = coordinator.ask(PROGRAMS / "raw_calls.py", json.dumps({"cluster": str(cluster)}))
    assert found == old.ask(PROGRAMS / "raw_calls.py", '{"threads": 1}')


@pytest.mark.parametrize("shared", [False, True], ids=["sent", "shared"])
@pytest.mark.parametrize(
    ("group", "size"),
    [([], 1000), ([], 9_000_000), (["disk"], 3 << 20)],
    ids=["short file", "long file", "image"],
)
def test_jobs_agree_with_threads(old, coordinator, where, share, shared, group, size, tmp_path):
    """The old release's threads check what the workers encrypt, so two faults cannot cancel."""
    (folder := share / tmp_path.name).mkdir()
    plain, sealed, opened = (folder / name for name in ("plain", "sealed", "opened"))
    plain.write_bytes(random.Random(size).randbytes(size))
    old.run("keygen", "-o", key := tmp_path / "my.key")
    options = [f"--{where[0]}", where[1], *(["--shared", share] if shared else [])]

    for verb, source, output in ("encrypt", plain, sealed), ("decrypt", sealed, opened):
        said = coordinator.run(*group, verb, "-k", key, source, "-o", output, *options).stderr
        assert b"warning: " not in said, "a worker was left out"
    old.run(*group, "decrypt", "-k", key, sealed, "-o", folder / "checked")
    assert filecmp.cmp(opened, plain, shallow=False)
    assert filecmp.cmp(folder / "checked", plain, shallow=False)
