"""How `bench` pairs, judges and shows its rows. No test here depends on a speed."""

import json
import shutil
import sys
from itertools import count

import click
import pytest
from click.testing import CliRunner
from counterchain.common import _native
from counterchain.coordinator import Coordinator, CounterchainError
from counterchain.experiments.bench import buffers, limits, pairing, table
from counterchain.experiments.bench.cli import bench
from counterchain.experiments.bench.groups import GROUPS
from counterchain.experiments.bench.memory import usage_of
from counterchain.experiments.bench.pairing import MIN_PAIRS, Pair, time_pairs
from counterchain.experiments.bench.rows import Comparison, Footprint, Limit, Usage, size_text
from counterchain.experiments.bench.workspace import Workspace, same_contents

GB = 10**9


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


@pytest.mark.parametrize(
    ("usage", "met"),
    [
        (Usage(10, 10, 60e6), [True, True, True]),
        (Usage(10, 10, 250e6), [False, False, True]),
        (Usage(10, 15, 60e6), [True, True, False]),
    ],
)
def test_growth_is_judged_against_the_smaller_file(usage, met):
    smaller = Footprint("encrypt", GB, Usage(1, 1, 60e6))
    assert Footprint("encrypt", 10 * GB, usage, smaller).met == met


def test_a_peak_is_the_commands_own_and_not_its_parents():
    parent_memory = b"x" * 150_000_000
    peak = usage_of([sys.executable, "-S", "-c", "b'x' * 50_000_000"]).peak_bytes
    assert 50_000_000 < peak < len(parent_memory)


def test_sizes_keep_their_units():
    sizes = [1, 4000, 4_000_000, (4 << 20) - 1, 1 << 30, 5 * GB]
    assert [*map(size_text, sizes)] == ["1 B", "4 kB", "4 MB", "4 MiB−1", "1 GiB", "5 GB"]


@pytest.mark.parametrize("other", [b"ab", b"abd", b"abcd"])
def test_files_that_differ_are_told_apart(tmp_path, other):
    (a := tmp_path / "a").write_bytes(b"abc")
    (b := tmp_path / "b").write_bytes(other)
    assert same_contents(a, a)
    assert not same_contents(a, b)


def test_a_wrong_output_stops_the_run(one_thread, monkeypatch):
    monkeypatch.setattr(Coordinator, "encrypt_raw", lambda *_, **__: bytes(4000))
    with pytest.raises(CounterchainError, match="is wrong"):
        buffers.ours(one_thread, buffers.Message(4000), mode="ctr", key=bytes(32), iv=bytes(16))


def test_a_missing_peer_is_a_row_that_says_so(tmp_path, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name, path=None: path and which(name, path=path))
    workspace = Workspace(tmp_path, 1000, huge=False, seconds=0)
    reasons = [row.reason for name in ("des", "stdout") for row in GROUPS[name](workspace)]
    assert set(reasons) == {"age is not installed", "openssl is not installed"}


def test_json_has_every_sample_and_nothing_is_left_behind(tmp_path):
    options = ["--json", "--size", "1", "--seconds", "0", "--dir", str(tmp_path)]
    result = CliRunner().invoke(bench, ["modes", "files", *options], catch_exceptions=False)
    rows = json.loads(result.stdout)["rows"]
    assert [row["group"] for row in rows] == ["modes"] * 4 + ["files"] * 2
    assert {len(row["our_seconds"]) for row in rows} == {MIN_PAIRS}
    assert "Goals met" in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("group", ["sync", "check"])
def test_the_cost_of_each_safe_default_is_measured(tmp_path, monkeypatch, group):
    monkeypatch.setattr(pairing, "MIN_PAIRS", 1)
    rows = list(GROUPS[group](Workspace(tmp_path, 100_000, huge=False, seconds=0)))
    assert [row.work[:7] for row in rows].count("decrypt") == 2
    assert all(row.our_seconds > 0 < row.peer_seconds for row in rows)


def test_the_help_lists_the_groups_and_others_are_refused():
    assert all(f"\n  {name} " in bench.help.replace("\n    ", "\n") for name in GROUPS)
    with pytest.raises(CounterchainError, match="no group 'eas'"):
        CliRunner().invoke(bench, ["eas"], catch_exceptions=False)
