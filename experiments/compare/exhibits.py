"""The tables and the plot of a comparison."""

from collections.abc import Sequence
from dataclasses import asdict

from ..lab import Case, Missing, Plot, Table
from ..report import plots
from ..report.terminal import to_three_figures
from .runs import SLOWER, Comparison, Ratio, cell
from .summary import differences

_MAX_PLOTTED = 40


def conditions(comparison: Comparison) -> Table:
    name = comparison.experiment.name
    if not (found := differences(comparison)):
        raise Missing(f"the runs of {name} had the same conditions")
    header = ["condition", *(side.label for side in comparison.sides)]
    rows = [[condition, *values] for condition, values in found.items()]
    return Table(f"{name}: what differs", "All other conditions are the same.", (), header, rows)


def verdicts(comparison: Comparison) -> Table:
    name, rows = comparison.experiment.name, []
    for claim in comparison.experiment.claims:
        found = [claim.finding(side.data) for side in comparison.sides]
        if not claim.own and len({it.verdict for it in found}) > 1:
            rows.append([claim.statement, *(str(it.verdict) for it in found)])
    if not rows:
        raise Missing(f"the runs of {name} have the same verdicts")
    header = ["claim", *(side.label for side in comparison.sides)]
    caption = "Each run is judged by today's rules. Its own report has the figures."
    return Table(f"{name}: verdicts that differ", caption, comparison.basis, header, rows)


def ratios(comparison: Comparison, most: int | None = None) -> Table:
    baseline, columns = comparison.baseline, varying(comparison)
    chosen, caption = _furthest(comparison, most)
    rows = [
        [
            *_cells(it.case, columns),
            it.side.label,
            f"{it.speedup:.2f}",
            it.verdict,
            *(to_three_figures(s.cases[it.case].median().value * 1e3) for s in (baseline, it.side)),
        ]
        for it in chosen
    ]
    names = [column.removesuffix("_bytes").replace("_", " ") for column in columns]
    header = [*names, "run", "times as fast", "verdict", f"ms in {baseline.label}", "ms in run"]
    marked = frozenset((n, len(names) + 2) for n, it in enumerate(chosen) if it.verdict == SLOWER)
    title = f"{comparison.experiment.name}: ratios"
    return Table(title, caption, comparison.basis, header, rows, marked)


def plot(comparison: Comparison) -> Plot:
    chosen, caption = _furthest(comparison, _MAX_PLOTTED)
    rows = {case: row for row, case in enumerate(dict.fromkeys(it.case for it in chosen))}
    figure, (axes,) = plots.panels(1, height=1.5 + 0.16 * len(chosen))
    for index, side in enumerate(comparison.others):
        own, offset = [it for it in chosen if it.side is side], index / len(comparison.others)
        values = [it.speedup for it in own]
        axes.errorbar(
            [it.value for it in values],
            [rows[it.case] + 0.7 * offset - 0.35 * (1 - 1 / len(comparison.others)) for it in own],
            xerr=[[it.value - it.low for it in values], [it.high - it.value for it in values]],
            fmt="o",
            capsize=2,
            label=f" {_literal(side.label)}",  # A leading underscore would hide it.
        )
    axes.axvline(1, color=plots.INK, lw=1)
    columns = varying(comparison)
    axes.set_yticks(range(len(rows)), [_literal(", ".join(_cells(it, columns))) for it in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.set_xlabel(f"times as fast as {_literal(comparison.baseline.label)}")
    plots.log_scale(axes, "x")
    plots.legend(figure, 4)
    name = comparison.experiment.name
    caption += f" Each case is named by its {', '.join(columns).replace('_bytes', '')}."
    return Plot(f"{name}-speed-ups", f"{name}: speed-ups", caption, comparison.basis, figure)


def figures(comparisons: Sequence[Comparison]) -> Table:
    """Every ratio, for programs: a number to a cell."""
    columns = list(dict.fromkeys(name for it in comparisons for name in asdict(it.cases[0])))
    header = ["experiment", *columns, "baseline", "run", "baseline_seconds", "seconds", "speedup"]
    header += ["low", "high", "verdict", "baseline_samples", "samples", "baseline_basis", "basis"]
    rows = []
    for comparison in comparisons:
        for it in comparison.ratios:
            pair = [(side, side.cases[it.case]) for side in (comparison.baseline, it.side)]
            ends = it.speedup.low, it.speedup.high
            rows.append(
                [
                    comparison.experiment.name,
                    *(str(getattr(it.case, column, "")) for column in columns),
                    *(side.label for side, _ in pair),
                    *(f"{samples.median().value:.9g}" for _, samples in pair),
                    f"{it.speedup.value:.6g}",
                    *("" if it.speedup.lone else f"{end:.6g}" for end in ends),
                    it.verdict,
                    *(str(len(samples)) for _, samples in pair),
                    *(" and ".join(side.basis(samples)) for side, samples in pair),
                ]
            )
    return Table("Ratios", "", (), header, rows)


def varying(comparison: Comparison) -> list[str]:
    """The columns that tell the cases apart, and always the mode and the size."""
    cases = list(map(asdict, comparison.cases))
    always = "mode", "size_bytes"
    return [it for it in cases[0] if it in always or len({case[it] for case in cases}) > 1]


def _furthest(comparison: Comparison, most: int | None) -> tuple[list[Ratio], str]:
    """The ratios, in order, or the `most` that are furthest from 1; and their caption."""
    every = comparison.ratios
    caption = "Ratios of median times. Their 95% intervals leave out any drift between the runs."
    if most is None or len(every) <= most:
        return every, caption
    distances = [max(it.speedup.value, 1 / it.speedup.value) for it in every]
    kept = sorted(sorted(range(len(every)), key=distances.__getitem__)[-most:])
    return [every[n] for n in kept], f"{caption} These {most} of {len(every)} are furthest from 1."


def _cells(case: Case, columns: Sequence[str]) -> list[str]:
    return [cell(column, getattr(case, column)) for column in columns]


def _literal(text: str) -> str:
    """Between dollar signs, matplotlib would read a formula."""
    return text.replace("$", r"\$")
