"""The report: one page that needs no other file, with the verdicts first."""

import base64
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from ...common.errors import CounterchainError
from ...common.platform import signals
from ..lab import Basis, Claim, Data, Experiment, Finding, Missing, Plot, Table, Verdict
from ..lab.findings import HOST_KEPT_UP
from ..lab.results import EARLIER
from ..lab.store import RUN, Store, replace_file
from . import plots, quality

_WHICH_FOLDER = "name the folder that `experiment run` had as --out"


@dataclass(frozen=True)
class RenderedPlot:
    plot: Plot
    svg_base64: str


@dataclass(frozen=True)
class Section:
    """One experiment's part of the page."""

    experiment: Experiment
    data: Data
    claims: list[tuple[Claim, Finding]]
    checks: list[tuple[Claim, Finding]]
    exhibits: list[RenderedPlot | Table]
    omissions: list[str]
    warnings: list[str]
    appendix: list[Table]

    @property
    def failed_checks(self) -> list[Claim]:
        return [check for check, found in self.checks if found.verdict is Verdict.NOT_REPRODUCED]

    @property
    def used_workers(self) -> bool:
        return any(sample.timing.workers for sample in self.data.samples)

    @property
    def tally(self) -> str:
        claims = Counter(finding.verdict for _, finding in self.claims)
        checks = Counter(finding.verdict for _, finding in self.checks)
        parts = [f"{claims[verdict]} {verdict}" for verdict in Verdict if claims[verdict]]
        if tried := checks.total() - checks[Verdict.NOT_TESTABLE]:
            parts.append(f"{checks[Verdict.REPRODUCED]} of {tried} checks passed")
        if not self.data.run.finished:
            parts.append("unfinished")
        return ", ".join(parts) or "no verdicts"


def write_report(results: Path, experiments: Sequence[Experiment]) -> tuple[Path, list[Section]]:
    """Draw everything that `results` holds, from its saved data alone."""
    if not results.is_dir():
        raise CounterchainError(f"there is no folder {results}", _WHICH_FOLDER)
    stores = [Store(results, experiment) for experiment in experiments]
    sections = [_section(store) for store in stores if store.has(RUN)]
    if not sections:
        raise CounterchainError(f"{results} holds no results", _WHICH_FOLDER)
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    earlier = sorted({run.parents[1].name for run in results.glob(f"{EARLIER}/*/*/{RUN}.json")})
    html = templates.get_template("report.html").render(
        sections=sections, earlier=earlier, Verdict=Verdict
    )
    signals.make_commit_final()  # The page is the last thing that a command writes.
    replace_file(page := results / "report.html", html.encode())
    return page, sections


def _section(store: Store) -> Section:
    experiment, data = store.experiment, store.data()
    exhibits: list[RenderedPlot | Table] = []
    omissions = []
    for make in experiment.exhibits:
        try:
            with plots.theme():
                made = make(data)
                exhibits.append(_rendered(made, store, data) if isinstance(made, Plot) else made)
        except Missing as reason:
            omissions.append(str(reason))
    general = [HOST_KEPT_UP] if Basis.EMULATED in data.samples.basis else []
    judged = [(claim, claim.finding(data)) for claim in (*experiment.claims, *general)]
    return Section(
        experiment,
        data,
        claims=[pair for pair in judged if not pair[0].own],
        checks=[pair for pair in judged if pair[0].own],
        exhibits=exhibits,
        omissions=omissions,
        warnings=quality.warnings(data),
        appendix=quality.appendix(data),
    )


def _rendered(plot: Plot, store: Store, data: Data) -> RenderedPlot:
    footer = " and ".join(plot.basis)
    if Basis.EMULATED in plot.basis:
        conditions = data.run.conditions
        footer += f" · profile {conditions.profile.name} · {conditions.network}"
    files = plots.render(plot.figure, footer)
    for suffix, content in files.items():
        replace_file(store.folder / f"{plot.name}.{suffix}", content)
    return RenderedPlot(plot, base64.b64encode(files["svg"]).decode())
