"""How `bench` pairs, judges and shows its rows. No test here depends on a speed."""

import json
import os
import shutil
import sys
from contextlib import closing
from itertools import count, islice

import click
import pytest
from click.testing import CliRunner
from counterchain.common import _native
from counterchain.coordinator import Coordinator, CounterchainError
from counterchain.experiments.bench import buffers, commands, growth, limits, pairing, table
from counterchain.experiments.bench.cli import bench
from counterchain.experiments.bench.goals import by_width
from counterchain.experiments.bench.groups import GROUPS
from counterchain.experiments.bench.intel import Intel, UnavailableError
from counterchain.experiments.bench.memory import usage_of
from counterchain.experiments.bench.pairing import MIN_PAIRS, Pair, time_pairs
from counterchain.experiments.bench.rows import Comparison, Limit, Skipped, Usage
from counterchain.experiments.bench.workspace import (
    Workspace,
    pipeline,
    produces,
    run,
    same_contents,
)

GB = 10**9


@pytest.fixture(scope="module")
def shared_workspace(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("bench"), 100_000, huge=False, seconds=0)


@pytest.fixture
def workspace(shared_workspace, monkeypatch):
    """Its rows take one pair each."""
    monkeypatch.setattr(pairing, "MIN_PAIRS", 1)
    return shared_workspace


def comparison(*goals, limit=None):
    """A gigabyte a second against a third of that, on a machine that keeps slowing down."""
    pairs = [Pair(ours, 3 * ours) for ours in (0.5, 0.9, 1.0, 2.0, 8.0)]
    return Comparison("cc/16 encrypt, 4 MiB−1", GB, "CBC dec", pairs, goals, limit)


def shown(row):
    return click.unstyle(table.line(row))


def test_contenders_take_turns_to_go_first():
    order = []
    pairs = time_pairs(lambda: order.append("o") or 1, lambda: order.append("p") or 2, seconds=0)
    assert "".join(order) == "oppooppoop"
    assert pairs == [Pair(ours=1, peer=2)] * MIN_PAIRS


def test_pairs_are_timed_until_the_deadline():
    ticks = count()
    pairs = time_pairs(lambda: 1, lambda: 1, seconds=10, clock=lambda: next(ticks))
    assert len(pairs) == MIN_PAIRS + 9


def test_a_disturbance_that_both_share_leaves_the_ratio_alone():
    ratio = comparison().ratio
    assert (ratio.low, ratio.value, ratio.high) == pytest.approx((3, 3, 3))


@pytest.mark.parametrize(
    ("goals", "verdict"), [((2.9,), "met"), ((3.1,), "short"), ((2, 5), "1 of 2"), ((), "intact")]
)
def test_each_goal_is_judged(goals, verdict):
    assert shown(comparison(*goals)).rstrip().endswith(verdict)


def test_a_speed_of_three_digits_ends_in_no_point():
    fast = Comparison("copy", 141 * GB, "cp", [Pair(1.0, 1.0)] * MIN_PAIRS, (), None)
    assert shown(fast).split()[1:4] == ["141", "cp", "141"]


def test_a_goal_beyond_the_limit_is_marked_and_still_short():
    line = shown(comparison(5, 13, limit=Limit("memory", 2 * GB)))
    assert line.split()[-6:] == ["5×", "13×*", "short", "memory", "2.00", "50%"]


@pytest.mark.parametrize("ours", [0.01, 1, 1e5])
@pytest.mark.parametrize("peers", [[1] * 5, [1e-3, 0.1, 1, 50, 900]], ids=["steady", "wild"])
def test_a_row_keeps_to_its_columns_however_the_times_fall(ours, peers):
    pairs, limit = [Pair(ours, peer) for peer in peers], Limit("memory", GB / ours)
    line = shown(Comparison("cc/16 encrypt, 4 MiB−1", GB, "CBC dec", pairs, (10, 13), limit))
    assert len(line) == len(shown(comparison(10, limit=Limit("AES", GB)))) <= table.WIDTH


def test_few_chains_are_bound_by_latency_and_many_by_throughput(monkeypatch):
    monkeypatch.setattr(_native, "aes_rounds_per_second", lambda _: (28e8, 7e8))
    assert limits.aes(14, chains=1) == Limit("chain", 8e8)
    assert limits.aes(14, chains=16, cores=2) == Limit("AES", 64e8)


@pytest.mark.parametrize(("backend", "goal"), [("vaes512", 4), ("vaes256", 2), ("aesni", 2)])
def test_the_higher_goal_is_for_the_widest_aes(monkeypatch, backend, goal):
    monkeypatch.setattr(_native, "resolve", lambda *_: backend)
    assert by_width(4, 2) == goal


@pytest.mark.parametrize(
    ("cpu_seconds", "peak", "verdicts"),
    [
        ([10] * 9, 60e6, ["flat", "flat"]),
        ([10] * 9, 90e6, ["grows", "flat"]),
        ([15] * 9, 60e6, ["flat", "grows"]),
        ([7, 8, 9, 10, 10, 12, 13, 14, 15], 60e6, ["flat", "unclear"]),
    ],
)
def test_growth_is_judged_by_its_interval_and_without_the_start(cpu_seconds, peak, verdicts):
    start = 1
    usages = {
        0: [Usage(1, start, 20e6)] * 9,
        GB: [Usage(1, start + 1, 60e6)] * 9,
        10 * GB: [Usage(1, start + seconds, peak) for seconds in cpu_seconds],
    }
    rows = list(growth.judged("encrypt", usages))
    assert [shown(row).split()[-1] for row in rows] == verdicts
    assert [row.met for row in rows] == [[verdict == "flat"] for verdict in verdicts]


def test_work_that_the_start_hides_has_no_growth():
    usages = {size: [Usage(1, 1, 60e6)] * 9 for size in (0, 1000, 10_000)}
    assert "raise --size" in list(growth.judged("encrypt", usages))[1].reason


def test_a_peak_is_the_commands_own_and_not_its_parents():
    parent_memory = b"x" * 150_000_000
    peak = usage_of([sys.executable, "-S", "-c", "b'x' * 50_000_000"]).peak_bytes
    assert 50_000_000 < peak < len(parent_memory)


@pytest.mark.parametrize("other", [b"ab", b"abd", b"abcd"])
def test_files_that_differ_are_told_apart(tmp_path, other):
    (a := tmp_path / "a").write_bytes(b"abc")
    (b := tmp_path / "b").write_bytes(other)
    assert same_contents(a, a)
    assert not same_contents(a, b)


@pytest.mark.parametrize("stages", [("false", "cat"), ("true", "false", "cat")])
def test_a_pipeline_fails_with_any_stage(stages):
    with pytest.raises(CounterchainError, match="failed"):
        run(pipeline(*([stage] for stage in stages)))


def test_a_pipelines_output_is_compared(tmp_path):
    (expected := tmp_path / "it's $here").write_bytes(b"abc")
    assert produces(expected, ["cat", expected], ["cat"])
    assert not produces(expected, ["cat", expected], ["tr", "c", "d"])


def test_a_wrong_output_stops_the_run(one_thread, monkeypatch):
    monkeypatch.setattr(Coordinator, "encrypt_raw", lambda *_, **__: bytes(4000))
    with pytest.raises(CounterchainError, match="is wrong"):
        buffers.ours(one_thread, buffers.Message(4000), mode="ctr", key=bytes(32), iv=bytes(16))


def test_a_missing_peer_is_a_row_that_says_so(workspace, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name, path=None: path and which(name, path=path))
    *reasons, intel = (
        row.reason for name in ("des", "stdout", "multibuffer") for row in GROUPS[name](workspace)
    )
    assert set(reasons) == {"age is not installed", "openssl is not installed"}
    assert "Intel's" in intel


def test_what_is_not_a_tmpfs_is_not_passed_off_as_one(workspace, monkeypatch):
    monkeypatch.setattr(commands, "TMPFS", workspace.folder)
    assert "needs a tmpfs" in next(commands.files(workspace)).reason


def test_intel_encrypts_the_very_chains_of_cc(workspace, one_thread):
    try:
        intel = Intel(workspace.folder)
    except UnavailableError as lack:
        pytest.skip(str(lack))
    for size in 4000, 1 << 20, 2_500_001:
        message = buffers.Message(size)
        intel.chains(message)()
        cc = one_thread.encrypt_raw(message.data, mode="cc", key=buffers.KEY, iv=buffers.IV)
        assert message.out[16 : len(cc) - 32] == cc[16:-32]


def test_json_has_every_sample_and_nothing_is_left_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(growth, "ROUNDS", 1)
    monkeypatch.setattr(growth, "usage_of", lambda _: Usage(1, 1, 60e6))
    options = ["--json", "--huge", "--size", "1", "--seconds", "0", "--dir", str(tmp_path)]
    result = CliRunner().invoke(bench, ["modes", "growth", *options], catch_exceptions=False)
    rows = json.loads(result.stdout)["rows"]
    assert [row["group"] for row in rows] == ["modes"] * 4 + ["growth"] * 4
    assert {len(row["our_seconds"]) for row in rows[:4]} == {MIN_PAIRS}
    assert (rows[4]["bytes"], rows[4]["costs"]) == ([1 << 20, 10 << 20], [[60], [60]])
    assert "Goals met" in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("group", "peers"),
    [
        ("multibuffer", ["Intel", *["CBC"] * 6]),
        ("stdout", ["age"] * 3),
        ("pipes", ["age", "age", "cat"]),
        ("busy", ["alone"]),
        ("files", ["cp"]),
        ("sync", ["age", "no sync", "dd"]),
        ("folders", ["age"]),
        ("rekey", ["cp", "cp, mv"]),
        ("curve", ["pyzmq"]),
        ("check", ["no check"] * 3),
    ],
)
def test_a_group_measures_its_first_rows(workspace, group, peers):
    cores = os.sched_getaffinity(0)
    with closing(GROUPS[group](workspace)) as running:
        rows = list(islice(running, len(peers)))
    if skipped := [row.reason for row in rows if isinstance(row, Skipped)]:
        pytest.skip(skipped[0])
    assert [row.peer for row in rows] == peers
    assert all(row.our_seconds > 0 < row.peer_seconds for row in rows)
    assert rows[0].goals
    assert os.sched_getaffinity(0) == cores


def test_the_help_lists_the_groups_and_others_are_refused():
    assert all(f"\n  {name} " in bench.help.replace("\n    ", "\n") for name in GROUPS)
    with pytest.raises(CounterchainError, match="no group 'eas'"):
        CliRunner().invoke(bench, ["eas"], catch_exceptions=False)
