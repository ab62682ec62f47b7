"""The report of a toy experiment."""

from counterchain.experiments.lab import (
    Claim,
    Estimate,
    Finding,
    Plot,
    Table,
    Verdict,
    above,
    speedup,
    statistics,
)
from counterchain.experiments.report import plots
from counterchain.experiments.report.page import write_report
from support.toy import (
    HOSTILE,
    PICTURE,
    run,
    toy,
)


def test_the_report_judges_draws_and_escapes(tmp_path):
    def gain(data, size=2):
        return speedup(data.samples.where(size_bytes=size), data.samples.where(size_bytes=1)).value

    def plot(data):
        figure, (axes,) = plots.panels(1)
        plots.curve(axes, data.samples.medians("size_bytes"), "toy")
        return Plot("curve", "A curve", "", data.samples.basis, figure)

    judges = [
        lambda data: Finding.of(gain(data) == 2, ""),
        lambda data: Finding.of(gain(data) == 3, ""),
        lambda data: Finding.of(above(Estimate(2, 1, 3), 2), ""),
        lambda data: Finding.of(gain(data, size=3) == 3, ""),
    ]
    experiment = toy(
        observations=[PICTURE],
        claims=[Claim("", "", "", "", judge) for judge in judges],
        exhibits=[
            plot,
            lambda data: Table("", "", (), ["a", "b"], [["c", data.observed(PICTURE).note]]),
            lambda data: data.samples.where(mode="absent"),
        ],
    )
    run(tmp_path, experiment)
    page, (section,) = write_report(tmp_path, [experiment])
    html = page.read_text()
    assert [finding.verdict for _, finding in section.claims] == list(Verdict)
    assert "&lt;script&gt;" in html and HOSTILE not in html
    assert "left out: no samples have mode absent" in html
    assert (tmp_path / "toy/curve.pdf").read_bytes().startswith(b"%PDF")
    assert write_report(tmp_path, [experiment])[0].read_text() == html


def test_intervals_cover_the_truth_and_outliers_are_counted():
    values = [1 + n / 1000 for n in range(-20, 21)]
    for estimate in statistics.median(values), statistics.mean(values):
        assert 0.99 < estimate.low < 1 < estimate.high < 1.01
    doubled = statistics.ratio([2 * value for value in values], values)
    assert doubled.low < doubled.value == 2 < doubled.high
    assert f"{doubled.map(lambda x: 1 / x):.2f}" == "0.50 (0.50–0.50)"
    assert (statistics.outliers(values), statistics.outliers([*values, 1.5, 9])) == (0, 2)
