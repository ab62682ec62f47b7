"""The experiment `scaling`: its model on known times, and its measuring on real workers."""

import csv
from dataclasses import replace

import pytest
from counterchain.common.errors import CounterchainError
from counterchain.coordinator import Coordinator
from counterchain.coordinator.deploy.bandwidth import Link
from counterchain.coordinator.runtime.config import ExecutorConfig
from counterchain.experiments.lab import Basis, Verdict
from counterchain.experiments.lab.campaign import run_experiments
from counterchain.experiments.lab.store import Store
from counterchain.experiments.profiles import load_profile
from counterchain.experiments.scaling import EXPERIMENT, checks, exhibits, operations, stopwatch
from counterchain.experiments.scaling.model import Model, Point
from counterchain.experiments.scaling.timing import host_counts
from support.experiments import invoke
from support.hosts import Hosts

GIGABIT = Link(round_trip=0.001, up=1e9, down=1e9)
BARE = Model(GIGABIT, lanes=None, speed=1e6, cores=1, task_bytes=10**6)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("shared")


@pytest.fixture(scope="module")
def hosts(root, tmp_path_factory):
    with Hosts(tmp_path_factory.mktemp("hosts"), 2, "--share", root, "--threads=1") as hosts:
        yield hosts


def measure(folder, config, profile="paper", **settings):
    settings = {"size": "1mb"} | settings
    assert run_experiments([EXPERIMENT], folder, config, load_profile(profile), True, settings)
    return Store(folder, EXPERIMENT).data()


def test_host_counts():
    assert host_counts(1, quick=True) == [1]
    assert host_counts(6, quick=True) == [1, 2, 4, 6]
    assert host_counts(6, quick=False) == [1, 2, 3, 4, 5, 6]
    assert host_counts(20, quick=False) == [1, 2, 4, 8, 16, 20]


def test_the_slowest_stage_sets_the_time():
    assert BARE.seconds(1e9, 8) == pytest.approx(125.001)
    assert BARE.seconds(1e9, 1000) == pytest.approx(8.001)


def test_chains_limit_the_busy_cores():
    chained = replace(BARE, lanes=16)
    assert [chained.busy(slots) for slots in (1, 4, 5, 8, 64)] == [1, 4, 4, 8, 16]
    assert replace(BARE, lanes=1).break_even_speed(1e9, 64) is None


def test_breaking_even():
    # size / 1e6 = 0.001 + size / 2e6, and no kernel that outruns the link gains from it.
    assert BARE.break_even_size(2, alone=1e6) == pytest.approx(2000, rel=0.07)
    assert BARE.break_even_size(1000, alone=2e8) is None
    assert BARE.break_even_speed(1e11, 1000) == pytest.approx(125e6, rel=0.03)


def test_the_fit_finds_known_constants():
    truth = replace(BARE, speed=5e7, fill=0.7, per_byte=2e-9, per_task=3e-4)
    points = [
        Point(size, hosts, size / truth.speed, truth.seconds(size, hosts))
        for size in (10**3, 10**5, 10**6, 10**8)
        for hosts in (1, 2, 8)
    ]
    fitted = BARE.fitted(points)
    assert (fitted.fill, fitted.per_byte, fitted.per_task) == pytest.approx((0.7, 2e-9, 3e-4), 0.01)
    assert fitted.error < 0.001


def test_the_fit_never_beats_the_link():
    fitted = BARE.fitted([Point(10**9, hosts, 1.0, 2.0) for hosts in (1, 2)])
    assert fitted.seconds(1e9, 1000) > 8
    assert fitted.error > 1


@pytest.mark.usefixtures("patient")
def test_a_cluster_is_measured_at_real_speed(hosts, root, tmp_path):
    options = "--cluster", hosts.cluster_file, "--shared", root
    invoke("run", "scaling", "--quick", "--set=size=1MB", "--out", tmp_path, *options)
    with open(tmp_path / "scaling/samples.csv") as file:
        rows = list(csv.DictReader(file))
    assert {row["basis"] for row in rows} == {"measured"}
    assert "textbook" not in {row["backend"] for row in rows}
    strong = {
        (row["hosts"], row["workers"], row["slots"]) for row in rows if row["series"] == "strong"
    }
    assert strong == {("1", "1", "1"), ("2", "2", "2")}

    page = (tmp_path / "report.html").read_text()
    assert "1,000 workers" in page and "share the cores of one machine" in page
    assert "is left out" not in page
    assert "quick run, profile today" in page and "profile paper" not in page
    assert not list(root.iterdir())
    data = Store(tmp_path, EXPERIMENT).data()
    assert checks.own_cores(data).verdict is Verdict.NOT_REPRODUCED
    assert checks.undisturbed(data).verdict is Verdict.REPRODUCED


def test_local_workers_are_slowed(tmp_path):
    (tmp_path / "half.toml").write_text('backend = "textbook"\ncpu_share = 0.5\nlink = "1gbit"')
    data = measure(tmp_path, ExecutorConfig(workers=2), str(tmp_path / "half.toml"), mode="ctr")
    assert data.samples.basis == (Basis.EMULATED,)
    assert list(data.samples.by("backend")) == ["textbook"]
    assert exhibits.projection(data).basis == (Basis.MODELLED,)


@pytest.mark.usefixtures("patient")
def test_another_client_is_noticed(hosts, tmp_path, monkeypatch):
    def with_other_client(self, case, in_memory=operations.Operations.in_memory):
        operation = in_memory(self, case)

        def run(coordinator):
            if case.series == "weak":
                other.encrypt_raw(bytes(1000), mode="cc", key=bytes(16))
            operation.run(coordinator)

        return operation._replace(run=run)

    monkeypatch.setattr(operations.Operations, "in_memory", with_other_client)
    with Coordinator(cluster=hosts.cluster_file) as other:
        data = measure(tmp_path, ExecutorConfig(cluster=hosts.cluster_file), mode="xex-ofb")
    assert list(data.samples.where(flag=stopwatch.DISTURBED).by("series")) == ["weak"]
    assert checks.undisturbed(data).verdict is Verdict.NOT_REPRODUCED


def test_wrong_bytes_stop_the_run(hosts, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "counterchain.coordinator.runtime.pipeline.scatter", lambda data, parts: None
    )
    with pytest.raises(CounterchainError, match=r"wrong bytes for .*strong.*cluster check"):
        measure(tmp_path, ExecutorConfig(cluster=hosts.cluster_file))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"mode": "ccm", "cipher": "des"}, "ccm does not run over des"),
        ({"cipher": "des", "backend": "masked"}, "DES has no back end 'masked'"),
        ({"mode": "ecsc", "backend": "masked"}, "no back end 'masked'"),
        ({"speed": "profile"}, "only at real speed"),
    ],
)
def test_options_that_clash_are_refused_before_the_cluster_is_opened(tmp_path, settings, cause):
    with pytest.raises(CounterchainError, match=cause):
        measure(tmp_path, ExecutorConfig(cluster="absent.toml", shared=str(tmp_path)), **settings)
    assert not list(tmp_path.iterdir())
