"""The experiment `scaling`: on real workers, with stragglers planted among them."""

import csv
import re
from dataclasses import replace
from unittest import mock

import pytest
from counterchain.common.errors import CounterchainError
from counterchain.coordinator import Coordinator
from counterchain.coordinator.runtime.config import ExecutorConfig
from counterchain.experiments.lab import Basis, Data, Missing, Samples, Verdict
from counterchain.experiments.lab.campaign import run_experiments
from counterchain.experiments.lab.store import Store
from counterchain.experiments.profiles import load_profile
from counterchain.experiments.report.section import section
from counterchain.experiments.scaling import (
    EXPERIMENT,
    checks,
    operations,
    stopwatch,
    tables,
    workload,
)
from counterchain.experiments.scaling.model import ClusterModel
from counterchain.experiments.scaling.stragglers import bound, each_alone
from counterchain.experiments.scaling.timing import host_counts
from counterchain.experiments.simulation.costs import REFERENCE
from support.experiments import invoke
from support.hosts import Hosts


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("shared")


@pytest.fixture(scope="module")
def hosts(root, tmp_path_factory):
    with Hosts(tmp_path_factory.mktemp("hosts"), 2, "--share", root, "--threads=1") as hosts:
        yield hosts


@pytest.fixture(autouse=True, scope="module")
def known_costs():
    """Measuring them takes a second in each run."""
    with mock.patch("counterchain.experiments.scaling.model.local_costs", lambda: REFERENCE):
        yield


def measure(folder, config, profile="paper", **settings):
    settings = {"size": "1mb"} | settings
    assert run_experiments([EXPERIMENT], folder, config, load_profile(profile), True, settings)
    return Store(folder, EXPERIMENT).data()


def test_host_counts():
    assert host_counts(1, quick=True) == [1]
    assert host_counts(6, quick=True) == [1, 2, 4, 6]
    assert host_counts(6, quick=False) == [1, 2, 3, 4, 5, 6]
    assert host_counts(20, quick=False) == [1, 2, 4, 8, 16, 20]


@pytest.mark.usefixtures("patient")
def test_a_cluster_is_measured_at_real_speed(hosts, root, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "PROJECTED", ())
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
    assert "share the cores of one machine" in page and "Past the coordinator" in page
    assert "quick run, profile today" in page and "profile paper" not in page
    assert not list(root.iterdir())
    data = Store(tmp_path, EXPERIMENT).data()
    assert checks.own_cores(data).verdict is Verdict.NOT_REPRODUCED
    assert checks.undisturbed(data).verdict is Verdict.REPRODUCED


def emulate(folder, lines):
    (folder / "mine.toml").write_text(f'backend = "textbook"\n{lines}')
    with mock.patch.dict(workload._SIZES, {"1mb": 64_000}):
        return measure(folder, ExecutorConfig(workers=3), str(folder / "mine.toml"), mode="ctr")


@pytest.fixture(scope="module")
def slow_kernel(tmp_path_factory):
    return emulate(tmp_path_factory.mktemp("slow"), "cpu_share = [0.02, 0.02, 0.002]")


def test_local_workers_are_slowed(slow_kernel):
    assert slow_kernel.samples.basis == (Basis.EMULATED,)
    assert list(slow_kernel.samples.by("backend")) == ["textbook"]


def test_an_emulated_link_gives_no_worker_a_machine_of_its_own(tmp_path):
    data = emulate(tmp_path, 'link = "1gbit"')
    assert checks.own_cores(data).verdict is Verdict.NOT_REPRODUCED


def test_a_slow_kernel_is_named_as_a_straggler(slow_kernel):
    assert [it.name for it in each_alone(slow_kernel) if it.straggles] == ["worker 3"]
    assert checks.no_straggler(slow_kernel).verdict is Verdict.NOT_REPRODUCED
    assert re.search(r"straggler: worker 3 takes .* slow kernel", tables.headline(slow_kernel))
    assert tables.by_workers(slow_kernel).rows[-1][-1] == "straggler: worker 3"
    assert tables.each_worker(slow_kernel).marked == {(2, 5)}


def test_a_slow_link_is_named_and_shows_as_wire(tmp_path):
    data = emulate(tmp_path, 'cpu_share = 0.1\nworker_link = ["1gbit", "5mbit", "1gbit"]')
    assert [(it.name, it.cause) for it in each_alone(data) if it.straggles] == [
        ("worker 2", "link")
    ]
    behind_it = data.samples.where(series="worker-2")
    assert min(behind_it.column("wire")) > 0.9 * 8 * behind_it.size / 5e6
    for _, _, timing in (it for it in data.samples if it.case.hosts):
        assert min(timing.compute, timing.wire, timing.waiting) > 0
        assert timing.compute + timing.wire + timing.waiting == pytest.approx(timing.seconds)


def retimed(data, change):
    samples = (it._replace(timing=change(it.case, it.timing)) for it in data.samples)
    return Data(data.run, Samples(samples), data.observations)


def test_waiting_is_the_coordinators_fault_only_without_a_straggler(slow_kernel):
    idle = retimed(slow_kernel, lambda _, it: replace(it, waiting=10 * it.seconds)).samples
    assert bound(idle, each_alone(slow_kernel)) == "straggler: worker 3"
    assert bound(idle, each_alone(slow_kernel)[:2]) == "coordinator"


def test_equal_workers_pass(slow_kernel):
    equal = retimed(slow_kernel, lambda _, it: replace(it, seconds=1.0))
    assert checks.no_straggler(equal).verdict is Verdict.REPRODUCED


@pytest.mark.parametrize(("factor", "fits"), [(1.1, True), (2, False)])
def test_only_a_simulator_that_fits_may_project(slow_kernel, factor, fits, monkeypatch):
    def off(case, timing):
        if case.hosts < 2:
            return timing
        return replace(timing, seconds=factor * model.predict(case.size_bytes, case.hosts).seconds)

    model = ClusterModel.of(slow_kernel)
    data = retimed(slow_kernel, off)
    assert (checks.model_fits(data).verdict is Verdict.REPRODUCED) == fits
    monkeypatch.setattr(tables, "LARGE", 10**6)
    if fits:
        assert tables.projection(data).header[-1] == "1,000 workers"
    else:
        with pytest.raises(Missing, match="misses this cluster by 50%"):
            tables.projection(data)


def test_the_cluster_as_a_profile_can_be_read_back(slow_kernel, tmp_path):
    (path := tmp_path / "model.toml").write_text(
        "\n".join(line for (line,) in tables.as_profile(slow_kernel).rows)
    )
    read, model = load_profile(str(path)), ClusterModel.of(slow_kernel).profile
    assert read.cpu_share == pytest.approx(model.cpu_share, rel=0.01)
    assert read.kernel_speed == pytest.approx(model.kernel_speed, rel=0.01)


def test_results_with_no_worker_on_its_own_still_draw(slow_kernel):
    kept = Samples(it for it in slow_kernel.samples if not it.case.series.startswith("worker"))
    found = section(EXPERIMENT, Data(replace(slow_kernel.run, format=1), kept, {}))
    assert [it.exhibit.name for it in found.exhibits] == [
        "scaling",
        "scaling-in-figures",
        "break-even",
    ]
    assert "wire" not in found.exhibits[1].exhibit.header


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
