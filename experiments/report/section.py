"""One experiment's part of the report, made from its saved data alone."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from ..lab import Basis, Claim, Data, Experiment, Missing, Plot, Table, Verdict
from ..lab.findings import HOST_KEPT_UP
from ..lab.migration import relabelled
from . import quality, verdicts
from .rendering import Rendered, draw, lead_of, rendered
from .verdicts import Judged


@dataclass(frozen=True)
class Section:
    experiment: Experiment
    data: Data
    headline: list[str]
    claims: list[Judged]
    checks: list[Judged]
    """In both, `evidence` names an exhibit that the page has, or is empty."""
    exhibits: list[Rendered]
    omissions: list[str]
    caveats: list[str]
    warnings: list[str]
    appendix: list[Rendered]

    @property
    def lead(self) -> Rendered | None:
        return lead_of(self.exhibits)

    def having(self, verdict: Verdict) -> list[Judged]:
        return [pair for pair in self.claims if pair[1].verdict is verdict]

    @property
    def alarms(self) -> list[Judged]:
        return [pair for pair in self.having(Verdict.NOT_REPRODUCED) if pair[0].alarm]

    @property
    def failed_checks(self) -> list[Claim]:
        return [check for check, found in self.checks if found.verdict is Verdict.NOT_REPRODUCED]

    @property
    def used_workers(self) -> bool:
        return any(sample.timing.workers for sample in self.data.samples)

    @property
    def tally(self) -> str:
        parts = verdicts.tally(self.claims)
        checks = [it.verdict for _, it in self.checks if it.verdict is not Verdict.NOT_TESTABLE]
        if checks:
            unsure = checks.count(Verdict.INCONCLUSIVE)
            passed = f"{checks.count(Verdict.REPRODUCED)} of {len(checks)} checks passed"
            parts.append(f"{passed} ({unsure} inconclusive)" if unsure else passed)
        if not self.data.run.finished:
            parts.append("unfinished")
        return ", ".join(parts) or "no verdicts"

    def files(self) -> dict[str, bytes]:
        """All that is saved beside the page, by its path from there."""
        exhibits, files = [*self.exhibits, *self.appendix], {}
        if judged := [*self.claims, *self.checks]:
            exhibits.append(rendered(verdicts.table(judged), _setting(self.data)))
            files["claims.json"] = verdicts.as_json(self.experiment, self.data, judged).encode()
        for each in exhibits:
            files |= each.files
        return {f"{self.experiment.name}/{name}": content for name, content in files.items()}


def section(experiment: Experiment, data: Data) -> Section:
    def labelled(make: Callable[[Data], Plot | Table]) -> Plot | Table:
        made = make(data)
        return made._replace(basis=relabelled(made.basis, data.run))

    def judge(claim: Claim) -> Judged:
        found = claim.finding(data)
        timed = found.verdict is not Verdict.NOT_TESTABLE and quality.EVERY_CASE in names
        evidence = claim.evidence if claim.evidence in names else quality.EVERY_CASE * timed
        claim = claim._replace(evidence=evidence, rests_on=claim.checks(found))
        return claim, found._replace(basis=relabelled(found.basis, data.run))

    setting, has_claims = _setting(data), any(not claim.own for claim in experiment.claims)
    makers = (partial(labelled, make) for make in experiment.exhibits)
    exhibits, omissions = draw(makers, setting, lead_in_column=has_claims)
    appendix = [rendered(table, setting) for table in quality.appendix(data)]
    names = {each.exhibit.name for each in (*exhibits, *appendix)}
    general = [HOST_KEPT_UP] if Basis.EMULATED in data.samples.basis else []
    judged = list(map(judge, (*experiment.claims, *general)))
    headline = ""
    with suppress(Missing):
        headline = experiment.headline(data) if experiment.headline else ""
    return Section(
        experiment,
        data,
        headline=headline.splitlines(),
        claims=[pair for pair in judged if not pair[0].own],
        checks=[pair for pair in judged if pair[0].own],
        exhibits=exhibits,
        omissions=omissions,
        caveats=quality.caveats(data),
        warnings=quality.warnings(data),
        appendix=appendix,
    )


def _setting(data: Data) -> str:
    conditions = data.run.conditions
    if not any(sample.timing.workers for sample in data.samples):
        return conditions.machine.cpu
    return f"{conditions.machine.cpu} · profile {conditions.profile.name} · {conditions.network}"
