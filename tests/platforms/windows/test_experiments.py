"""The laboratory on local workers."""

import csv

from support.commands import fail, run


def test_a_sweep_on_emulated_machines_ends_in_a_report_that_names_its_limits(tmp_path):
    out = tmp_path / "résultats 日本"
    cases = "--mode=cc", "--size=20kB", "--processes=1,2", "--repeats=2"
    run("experiment", "sweep", *cases, "--profile=paper", "--workers=2", "--out", out)
    with (out / "sweep/samples.csv").open(encoding="utf-8", newline="") as file:
        assert [row["basis"] for row in csv.DictReader(file)] == ["emulated"] * 4
    report = (out / "report.html").read_text("utf-8")
    assert "Windows sleeps for at least 0.5 ms" in report


def test_a_prediction_says_whose_costs_it_uses():
    said = run("simulate", "--size=1MB", "--workers=2").stdout.decode()
    assert "the costs measured on two cores" in " ".join(said.split())


def test_bench_is_refused_in_one_line():
    [said] = fail("bench").splitlines()
    assert said.startswith("error: `bench` is not available on Windows")
