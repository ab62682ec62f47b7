"""Emulated figures follow what the workers really do, planted faults included.

The margins only tell one outcome from another. tests/system/accuracy.py measures the accuracy.
"""

from dataclasses import replace
from functools import partial

import pytest
from counterchain.common.platform.affinity import on_cores
from counterchain.coordinator.runtime.config import ExecutorConfig
from counterchain.experiments import cli
from counterchain.experiments.lab import Basis, Case, Experiment, Trial, Verdict
from counterchain.experiments.lab.cautions import cautions
from counterchain.experiments.lab.conditions import Network
from counterchain.experiments.lab.findings import HOST_KEPT_UP
from counterchain.experiments.lab.real_cores import RealCores
from counterchain.experiments.lab.store import Store
from counterchain.experiments.profiles import Profile
from support.hosts import PlantedHosts
from support.toy import run

SLOWED = Profile("slowed", "textbook", (0.02,))
REPEATS = 9
"""A shared core flips between two speeds, and each case's best run must meet the faster one."""


def measure(folder, config, profile, size, counts=(1, 2), timer=None):
    """CC on each count of workers. Returns the run's data, and every timing by that count."""
    timings = {count: [] for count in counts}

    def trials(lab):
        time = timer(lab) if timer else lambda case: lab.time_raw(case, workers=case.processes)

        def noted(case):
            timings[case.processes].append(time(case))
            return timings[case.processes][-1]

        for count in counts:
            case = Case(mode="cc", processes=count, size_bytes=size)
            yield Trial(case, REPEATS, partial(noted, case), count, warm_up=False)

    experiment = Experiment(name="toy", title="", summary="", trials=trials)
    assert run(folder / "results", experiment, config=config, profile=profile)
    return Store(folder / "results", experiment).data(), timings


def planted(folder, *faults, profile=SLOWED, size=200_000, counts=(1, 2)):
    with PlantedHosts(folder, *faults) as hosts:
        return measure(folder, ExecutorConfig(cluster=hosts.cluster_file), profile, size, counts)


def gain(timings):
    one, two = (min(timing.seconds for timing in timings[count]) for count in (1, 2))
    return one / two


def holds(timings):
    """Each worker's shortest."""
    spans = [span for timing in timings for span in timing.spans]
    return [min(span.busy for span in spans if span.worker == worker) for worker in (0, 1)]


def test_a_kernel_three_times_as_slow_on_one_worker_turns_the_gain_into_a_loss(tmp_path):
    with on_cores(1):  # Two cores may differ in speed.
        _, timings = planted(tmp_path, "none", "slow")
    sound, slow = holds(timings[2])
    assert 1.8 < slow / sound < 5
    assert gain(timings) < 1.1


def test_a_quadratic_kernel_gains_more_than_linear_work_can(tmp_path):
    profile = replace(SLOWED, cpu_share=(0.01,))
    with on_cores(1):  # A longer kernel would seldom run undisturbed on a busy host.
        _, timings = planted(tmp_path, "quadratic", "quadratic", profile=profile, size=120_000)
    assert 2.7 < gain(timings) < 6


def test_two_emulated_workers_on_one_real_core_still_gain_as_two_machines(tmp_path):
    with on_cores(1):
        data, timings = planted(tmp_path, "none", "none", size=400_000)
    assert 1.4 < gain(timings) < 2.7
    assert data.samples.basis == (Basis.EMULATED,)


def test_shares_that_one_core_cannot_serve_are_warned_of_and_fail_the_check(tmp_path, capsys):
    profile = replace(SLOWED, cpu_share=(0.9,))
    with on_cores(1):
        data, _ = planted(tmp_path, "slow", "slow", profile=profile, size=4_000_000, counts=[2])
    assert "cannot serve these CPU shares" in capsys.readouterr().err
    assert HOST_KEPT_UP.finding(data).verdict is Verdict.NOT_REPRODUCED


def test_shares_are_dealt_to_the_workers_in_turn(tmp_path):
    profile = replace(SLOWED, cpu_share=(0.04, 0.01))
    with on_cores(1):
        _, timings = measure(tmp_path, ExecutorConfig(workers=2), profile, 200_000, [2])
    fast, slow = holds(timings[2])
    assert 2 < slow / fast < 8


@pytest.mark.parametrize(
    ("links", "least"),
    [
        ({"link": 10**7}, 0.06),
        ({"worker_link": (10**9, 10**7)}, 0.04),
        ({"latency": 0.025}, 0.05),
    ],
)
def test_local_workers_get_the_profiles_links(tmp_path, links, least):
    data, _ = measure(tmp_path, ExecutorConfig(workers=2), Profile("wired", **links), 50_000, [2])
    assert min(data.samples.column()) > least
    assert data.samples.basis == (Basis.EMULATED,)
    assert data.run.conditions.network.kind == "emulated"
    assert not list(cautions(data.run))

    conditions = replace(data.run.conditions, network=Network("real"))
    (caution,) = cautions(replace(data.run, conditions=conditions))
    assert "are not applied" in caution


def test_a_crowd_of_unslowed_workers_among_slowed_ones_is_warned_of(tmp_path):
    with on_cores(1):
        profile = Profile("mixed", cpu_share=(1, 1, 0.5))
        data, _ = measure(tmp_path, ExecutorConfig(workers=3), profile, 1000, [2])
    assert "2 workers have a CPU share of 1" in next(cautions(data.run))


def test_real_cores_run_unslowed_and_one_task_each(tmp_path):
    config, timer = ExecutorConfig(workers=2), lambda lab: RealCores(lab).time_raw
    data, timings = measure(tmp_path, config, SLOWED, 200_000, timer=timer)
    assert data.samples.basis == (Basis.MEASURED,)
    assert {span.worker for span in timings[2][0].spans} == {0, 1}


def test_real_hosts_are_slowed_only_by_a_profile_that_the_user_names():
    hosts = ExecutorConfig(cluster="cluster.toml")
    usual = cli.chosen_profile(None, hosts)
    assert not (usual.slows("aes") or usual.slows("des") or usual.shapes_links)
    assert cli.chosen_profile("paper", hosts).slows("aes")
    assert cli.chosen_profile(None, ExecutorConfig()).slows("aes")
