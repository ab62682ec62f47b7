"""`experiment compare`, on runs whose ratios are known."""

import csv
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from counterchain.common.errors import CounterchainError
from counterchain.experiments import cli
from counterchain.experiments.compare import exhibits, summary
from counterchain.experiments.compare.runs import compared
from counterchain.experiments.lab import Basis, Case, Sample, Timing
from counterchain.experiments.lab.conditions import Conditions, Machine, Network, Run
from counterchain.experiments.lab.recorder import OVERRAN
from counterchain.experiments.lab.store import Store
from counterchain.experiments.profiles import load_profile
from counterchain.experiments.sweep import EXPERIMENT
from support.experiments import invoke

VERSION_1 = Path(__file__).parents[2] / "fixtures/results-v1"


def saved(folder, times, profile="paper", repeats=8, **timing):
    """A sweep that took these times at these sizes, give or take 2%."""
    asked = Conditions(load_profile(profile), False, Network("unshaped"), 2, (), Machine.this(), {})
    store = Store(folder, EXPERIMENT)
    store.begin(Run(conditions=asked, seed=1, started="today", finished=True))
    store.resume()
    for size, seconds in times.items():
        for repeat in range(repeats):
            taken = Timing(seconds=seconds * (0.98 + 0.04 * (repeat % 2)), backend="any", **timing)
            store.add(Sample(Case(mode="cc", size_bytes=size), repeat, taken))
    return folder


def test_ratios_are_in_the_terminal_the_page_and_the_csv(tmp_path):
    before = saved(tmp_path / "before", {1000: 1, 2000: 1, 4000: 1, 8000: 1})
    after = saved(tmp_path / "=<i>$\\after$", {1000: 0.125, 2000: 1, 4000: 1 / 0.5}, "today")
    printed = invoke("compare", before, after, "--out", out := tmp_path / "out")

    with open(out / "ratios.csv") as file:
        rows = list(csv.DictReader(file))
    assert [(float(it["speedup"]), it["verdict"]) for it in rows] == [
        (8, "faster"),
        (1, "inconclusive"),
        (0.5, "slower"),
    ]
    assert all(float(it["low"]) < float(it["speedup"]) < float(it["high"]) for it in rows)
    assert rows[0]["run"] == f"'{after.name}"

    page = (out / "report.html").read_text()
    for text in printed, page:
        assert "8.00 (7." in text and "is 1.59 (" in text and "1 of its 4 cases" in text
        assert "textbook" in text and "tuned" in text
    assert "<i>" not in page
    assert "profile: paper (before); today (" in printed and "CPU:" not in printed


def test_each_run_is_set_against_the_first(tmp_path):
    folders = [saved(tmp_path / str(n) / "results", {1000: n}) for n in (4, 2, 1)]
    (comparison,), left_out = compared([*folders, folders[0] / "sweep"])
    assert [it.speedup.value for it in comparison.ratios] == pytest.approx([2, 4, 1])
    assert len({side.label for side in comparison.sides}) == 4
    assert not left_out and not summary.differences(comparison)


@pytest.mark.parametrize("doubt", [{"repeats": 1}, {"basis": Basis.EMULATED, "flag": OVERRAN}])
def test_one_sample_or_a_failed_check_decides_nothing(tmp_path, doubt):
    folders = saved(tmp_path / "a", {1000: 9}), saved(tmp_path / "b", {1000: 1}, **doubt)
    assert [it.verdict for it in compared(folders)[0][0].ratios] == ["inconclusive"]


def test_results_of_version_1_are_marked_as_scheduled(tmp_path):
    today = shutil.copytree(VERSION_1, tmp_path / "today")
    run = today / "counter-chain/run.json"
    for old, new in ('"format": 1', '"format": 2'), ("0.0075", "[0.0075]"), ("0.025", "[0.025]"):
        run.write_text(run.read_text().replace(old, new, 1))
    (comparison,), _ = compared([VERSION_1, today])
    assert summary.differences(comparison) == {"format of results": ["version 1", "version 2"]}
    assert sum("scheduled" in it for it in summary.warnings(comparison)) == 1
    bases = {tuple(row[-2:]) for row in exhibits.figures([comparison]).rows}
    assert bases == {("scheduled", "emulated"), ("measured", "measured")}
    assert len(exhibits.ratios(comparison, most=10).rows) == 10


def test_verdicts_that_differ_are_listed(tmp_path):
    fewer = shutil.copytree(VERSION_1, tmp_path / "fewer")
    (fewer / "counter-chain/attacks.json").unlink()
    rows = exhibits.verdicts(compared([VERSION_1, fewer])[0][0]).rows
    assert rows and {row[2] for row in rows} == {"not testable"}


@pytest.mark.parametrize(
    ("other", "out", "cause"),
    [
        (
            "large",
            "out",
            "nothing in common: in sweep, small has size 1 kB, but large has size 2 MB",
        ),
        (VERSION_1, "out", "only results-v1 has counter-chain; only small has sweep"),
        ("absent", "out", "there is no folder"),
        (".", "out", "holds no results"),
        ("small", "large", "whose report a comparison would replace"),
    ],
)
def test_what_cannot_be_compared_leaves_nothing(tmp_path, other, out, cause):
    small, _ = saved(tmp_path / "small", {1000: 1}), saved(tmp_path / "large", {2 * 10**6: 1})
    before = set(tmp_path.rglob("*"))
    with pytest.raises(CounterchainError, match=cause):
        invoke("compare", small, tmp_path / other, "--out", tmp_path / out)
    assert set(tmp_path.rglob("*")) == before


def test_one_folder_is_too_few(tmp_path):
    result = CliRunner().invoke(cli.experiment, ["compare", "a", "--out", str(tmp_path)])
    assert result.exit_code == 2 and "name 2 to 16 folders" in result.output
