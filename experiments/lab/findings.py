"""What an experiment makes of its saved data: verdicts, plots and tables."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple, TypeVar, cast

from .conditions import Run
from .experiment import Observation
from .samples import Basis, Missing, Samples
from .statistics import Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

T = TypeVar("T")


@dataclass(frozen=True)
class Data:
    """All that one run of one experiment saved."""

    run: Run
    samples: Samples
    observations: Mapping[str, object]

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
    NOT_TESTABLE = "not testable"


class Finding(NamedTuple):
    verdict: Verdict
    ours: str
    """Our figure, short enough to stand beside the paper's in a table."""
    basis: tuple[Basis, ...] = ()

    @classmethod
    def of(cls, holds: bool, ours: str, basis: tuple[Basis, ...] = (Basis.MEASURED,)) -> "Finding":
        return cls(Verdict.REPRODUCED if holds else Verdict.NOT_REPRODUCED, ours, basis)


class Claim(NamedTuple):
    statement: str
    source: str
    """Where the paper makes it, as in "Fig. 4"."""
    paper: str
    """The paper's figure."""
    rule: str
    """When it counts as reproduced, in a sentence that `judge` follows."""
    judge: Callable[[Data], Finding]
    """May raise `Missing`, which makes the claim not testable and gives the reason."""
    own: bool = False
    """Marks a check of ours, such as a model's fit. It passes or fails, apart from the paper's."""

    def finding(self, data: Data) -> Finding:
        try:
            return self.judge(data)
        except Missing as reason:
            return Finding(Verdict.NOT_TESTABLE, str(reason))


class Plot(NamedTuple):
    name: str
    """The stem of its SVG and PDF files."""
    title: str
    caption: str
    basis: tuple[Basis, ...]
    figure: "Figure"
    """From `report.plots.panels`. The report prints the basis in its footer."""


class Table(NamedTuple):
    title: str
    caption: str
    basis: tuple[Basis, ...]
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    """Plain text. A row's first cell is its heading, and a cell's second line is small print."""
    marked: frozenset[tuple[int, int]] = frozenset()
    """The (row, column) of each cell to highlight, such as those that contradict the paper."""


Exhibits = Sequence[Callable[[Data], Plot | Table]]


def untestable(reason: str) -> Callable[[Data], Finding]:
    """The judge of a claim that no run can decide."""
    return lambda _: Finding(Verdict.NOT_TESTABLE, reason)


def significant_speedup(gain: Estimate, least: float) -> bool:
    """Whether a ratio is `least` or more, with its whole interval above 1."""
    return gain.value >= least and gain.low > 1


def near(ours: float, expected: float, tolerance: float) -> bool:
    """Whether `ours` is within a share `tolerance` of `expected`."""
    return abs(ours - expected) <= tolerance * abs(expected)
