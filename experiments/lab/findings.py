"""Claims, and the verdict that saved data gives each.

A judge gives an `Answer`, or a plain bool for an exact observation such as a count. Whatever the
answer, a claim is inconclusive if a check that it rests on failed.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, TypeVar, cast

from .answers import Answer
from .conditions import Run
from .experiment import Observation
from .recorder import OVERRAN
from .samples import Basis, Missing, Samples

T = TypeVar("T")


@dataclass(frozen=True)
class Data:
    """All that one run of one experiment saved."""

    run: Run
    samples: Samples
    observations: Mapping[str, object]
    findings: "dict[Callable[[Data], Finding], Finding]" = field(
        default_factory=dict, init=False, repr=False, compare=False
    )
    """Many claims rest on one check, which may be slow to judge."""

    @property
    def cores(self) -> int:
        """The coordinator's."""
        return self.run.conditions.machine.cores

    def observed(self, observation: Observation[T]) -> T:
        """What an observation found. Raises `Missing` if it was not made."""
        if observation.name not in self.observations:
            raise Missing(f"the observation “{observation.name}” was not made")
        return cast(T, self.observations[observation.name])


class Verdict(StrEnum):
    REPRODUCED = "reproduced"
    NOT_REPRODUCED = "not reproduced"
    INCONCLUSIVE = "inconclusive"
    NOT_TESTABLE = "not testable"


_VERDICTS = {
    Answer.YES: (Verdict.REPRODUCED, ""),
    Answer.NO: (Verdict.NOT_REPRODUCED, ""),
    Answer.SPANS: (Verdict.INCONCLUSIVE, "the interval spans the threshold"),
    Answer.ONE_SAMPLE: (Verdict.INCONCLUSIVE, "one sample gives no interval"),
}


class Finding(NamedTuple):
    verdict: Verdict
    ours: str
    """Our figure, short enough to stand beside the paper's in a table."""
    basis: tuple[Basis, ...] = ()
    doubt: str = ""
    """Why it is inconclusive."""

    @classmethod
    def of(
        cls, holds: Answer | bool, ours: str, basis: tuple[Basis, ...] = (Basis.MEASURED,)
    ) -> "Finding":
        if not isinstance(holds, Answer):
            holds = Answer.YES if holds else Answer.NO
        verdict, doubt = _VERDICTS[holds]
        return cls(verdict, ours, basis, doubt)


class Claim(NamedTuple):
    statement: str
    source: str
    """Where the paper makes it, as in "Fig. 4"."""
    paper: str
    """The paper's figure."""
    rule: str
    """When it holds, in a sentence that `judge` follows."""
    judge: Callable[[Data], Finding]
    """May raise `Missing`, which makes the claim not testable and gives the reason."""
    own: bool = False
    """Marks a check of ours, such as a model's fit. It passes or fails, apart from the paper's."""
    evidence: str = ""
    """The `name` of the plot or table that shows it. By default, the table of every case."""
    rests_on: "Sequence[Claim]" = ()
    """Checks that must not fail. Whatever is emulated also rests on `HOST_KEPT_UP`."""
    alarm: str = ""
    """For a claim whose failure is a danger: the words with which the report then opens."""

    def finding(self, data: Data) -> Finding:
        found = self.by_its_rule(data)
        doubts = [
            f"the check “{check.statement}” failed"
            for check in self.checks(found)
            if check.by_its_rule(data).verdict is Verdict.NOT_REPRODUCED
        ]
        if not doubts or found.verdict is Verdict.NOT_TESTABLE:
            return found
        return found._replace(verdict=Verdict.INCONCLUSIVE, doubt="; ".join(doubts))

    def checks(self, found: Finding) -> "list[Claim]":
        """All that a finding of this claim rests on."""
        emulated = Basis.EMULATED in found.basis and self is not HOST_KEPT_UP
        return [*self.rests_on, *[HOST_KEPT_UP] * emulated]

    def by_its_rule(self, data: Data) -> Finding:
        """Whatever its checks say."""
        if self.judge not in data.findings:
            try:
                data.findings[self.judge] = self.judge(data)
            except Missing as reason:
                data.findings[self.judge] = Finding(Verdict.NOT_TESTABLE, str(reason))
        return data.findings[self.judge]


def resting_on(checks: Sequence[Claim], claims: Iterable[Claim]) -> list[Claim]:
    return [claim._replace(rests_on=(*claim.rests_on, *checks)) for claim in claims]


def untestable(reason: str) -> Callable[[Data], Finding]:
    """The judge of a claim that no run can decide."""
    return lambda _: Finding(Verdict.NOT_TESTABLE, reason)


_MAX_OVERRUNS = 0.05


def _overran(flag: str) -> bool:
    return OVERRAN in flag or flag == "the host could not keep up with the emulation"  # Version 1.


def _host_kept_up(data: Data) -> Finding:
    emulated = data.samples.where(basis=Basis.EMULATED)
    cases = [[_overran(it.timing.flag) for it in case] for case in emulated.by_case().values()]
    overran = sum(map(sum, cases))
    spoiled = sum(2 * sum(case) > len(case) for case in cases)
    ours = f"{overran} of {len(emulated)} samples overran"
    if spoiled:
        ours += f", and most of those in {spoiled} of {len(cases)} cases"
    holds = overran <= _MAX_OVERRUNS * len(emulated) and not spoiled
    return Finding.of(holds, ours, emulated.basis)


HOST_KEPT_UP = Claim(
    "The host kept up with its emulated workers",
    "",
    "few overruns",
    f"A worker overran its hold in at most {_MAX_OVERRUNS:.0%} of the emulated samples, and in at "
    "most half of any one case's.",
    _host_kept_up,
    own=True,
)
