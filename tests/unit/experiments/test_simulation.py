"""The simulator, on clusters that arithmetic can answer."""

import json
from itertools import cycle

import pytest
from click.testing import CliRunner
from counterchain.common.errors import CounterchainError
from counterchain.common.protocol import exchange
from counterchain.coordinator.runtime.scheduling import congestion
from counterchain.experiments.profiles import Profile
from counterchain.experiments.simulation import (
    Bound,
    Job,
    costs,
    extrapolation,
    kernel_times,
    predict,
    prediction,
)
from counterchain.experiments.simulation.cli import simulate
from counterchain.experiments.simulation.costs import Costs
from support.jobs import small_task

MB = 10**6
FREE = Costs()
FRAMING = 1514 / 1448


def predicted(size, workers, speed, costs=FREE, mode="ctr", shared=False, **machines):
    job = Job(size_bytes=size, workers=workers, mode=mode, shared=shared)
    return predict(job, Profile("", **machines), speed, costs)


@pytest.mark.parametrize("workers", [1, 2, 8])
def test_slow_kernels_share_the_work(workers):
    found = predicted(64 * MB, workers, speed=MB)
    assert (found.bound, found.seconds) == (Bound.KERNEL, pytest.approx(64 / workers, rel=0.03))


def test_one_chain_gains_nothing_from_more_workers():
    assert predicted(8 * MB, 8, speed=MB, mode="cbc").seconds == pytest.approx(8, rel=0.01)


def test_a_short_job_takes_a_round_trip():
    assert predicted(16, 1, speed=MB, latency=0.01).seconds == pytest.approx(0.02, rel=0.01)


@pytest.mark.parametrize("workers", [8, 256])
def test_no_number_of_workers_widens_the_coordinators_link(workers):
    found = predicted(400 * MB, workers, speed=1e9, mode=None, link=10**9)
    assert found.bound == Bound.LINK
    assert 1 < found.seconds / (3.2 * FRAMING) < 1.2


def test_without_its_limit_a_wide_cluster_leaves_the_link_idle(monkeypatch):
    monkeypatch.setattr(congestion, "LIMIT", 10**6)
    assert predicted(400 * MB, 256, speed=1e9, mode=None, link=10**9).seconds > 1.4 * 3.2 * FRAMING


@pytest.mark.parametrize("links", [{"worker_link": (2 * 10**7,)}, {"latency": 0.1}])
def test_the_limit_is_lifted_where_the_link_is_not_what_is_slow(links, monkeypatch):
    arguments = {"size": 600 * MB, "workers": 128, "speed": 1e9, "link": 10**10, **links}
    ours = predicted(**arguments).seconds
    monkeypatch.setattr(congestion, "LIMIT", 10**6)
    assert ours < 1.15 * predicted(**arguments).seconds


def test_a_short_task_is_timed_warm_and_at_its_own_size(monkeypatch):
    cold = cycle([1e-4, 0])
    monkeypatch.setattr(kernel_times, "sleep", lambda _: None)
    monkeypatch.setattr(kernel_times, "_compute", lambda _, __, n: next(cold) + 1e-5 + n * 1e-8)
    measured, (run, _) = kernel_times.MeasuredKernels(), exchange.encode_task(small_task(64), 1)
    assert [measured(run, size) for size in (512, 1008)] == pytest.approx([15.12e-6, 20.08e-6])


def test_shared_storage_gets_past_the_link_and_repeats_each_task():
    found = predicted(400 * MB, 8, speed=10 * MB, mode=None, shared=True, link=10**7)
    assert (found.bound, found.seconds) == (Bound.KERNEL, pytest.approx(2 * 5, rel=0.05))


def test_a_slow_coordinator_is_named():
    found = predicted(64 * MB, 8, speed=1e9, costs=Costs(copy=1e-8))
    assert (found.bound, found.seconds) == (Bound.COORDINATOR, pytest.approx(0.64, rel=0.05))


def test_a_straggler_is_named():
    found = predicted(100_000, 4, speed=MB, mode="cc", cpu_share=(1, 1, 1, 0.5))
    assert (found.bound, found.seconds) == (Bound.STRAGGLER, pytest.approx(0.05, rel=0.03))


def test_extrapolating_gives_what_simulating_it_all_does(monkeypatch):
    arguments = {"size": 400 * MB, "workers": 8, "speed": 20 * MB, "cpu_share": (1, 0.5)}
    whole = predicted(**arguments)
    monkeypatch.setattr(extrapolation, "MIN_TASKS", 200)
    short = predicted(**arguments)
    assert (whole.extrapolated, short.extrapolated) == (False, True)
    assert short.seconds == pytest.approx(whole.seconds, rel=0.03)


@pytest.fixture
def ask(tmp_path):
    profile = tmp_path / "lab.toml"
    profile.write_text('kernel_speed = "1MB/s"\nlink = "100 Mbit/s"\nlatency = "1ms"\n')

    def ask(line):
        arguments = [*line.split(), "--profile", str(profile)]
        return CliRunner().invoke(simulate, arguments, catch_exceptions=False)

    return ask


def test_the_json_is_labelled_and_never_varies(ask):
    first, second = (ask("--size 50MB --workers 1,4,64 --json").stdout for _ in range(2))
    answer = json.loads(first)
    assert (answer["basis"], first) == ("modelled", second)
    assert [(run["workers"], run["bound"]) for run in answer["runs"]] == [
        (1, "kernel"),
        (4, "kernel"),
        (64, "link"),
    ]
    assert answer["runs"][0]["seconds"] == pytest.approx(50, rel=0.02)


def test_the_table_explains_its_bounds_and_says_if_storage_is_shared(ask):
    streamed, shared = (ask(f"--size 5MB --workers 1 {it}").stdout for it in ("", "--shared"))
    assert "Bound by kernel" in streamed and "Bound by link" not in streamed
    assert ["themselves" in it for it in (streamed, shared)] == [False, True]


def test_with_a_coarse_cpu_clock_the_reference_costs_are_used_and_named(monkeypatch):
    monkeypatch.setattr(costs, "MEASURABLE", False)
    monkeypatch.setattr(prediction, "_costs_here", costs.local_costs)
    assert costs.local_costs() is costs.REFERENCE
    said = CliRunner().invoke(simulate, "--mode ctr --size 1kB --workers 1").stdout
    assert costs.REFERENCE_CPU in said


def test_it_says_from_which_size_a_mode_wins(ask):
    said = ask("--mode cc,cbc --size 200B,20kB,1MB --workers 8").stdout
    assert "Modelled." in said
    assert "cc on 8 workers beats cbc on 1 worker from 20 kB (not at 200 B)" in said


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--size 1GB --workers 4097", "4096"),
        ("--size 1GB --workers 0", "'0'"),
        ("--size lots --workers 8", "lots"),
        ("--size 1GB --workers 8 --mode cfb8", "cfb8"),
        ("--size 1GB --workers 8 --cipher des", "only over AES"),
    ],
)
def test_a_question_that_it_cannot_take_is_refused(ask, line, cause):
    try:
        result = ask(line)
    except CounterchainError as error:
        assert cause in error.message
    else:
        assert result.exit_code == 2 and cause in result.stderr.replace(",", "")
