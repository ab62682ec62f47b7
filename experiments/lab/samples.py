"""What was timed, how long it took, and the questions that a report asks of many such samples."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from . import statistics
from .statistics import Estimate


class Basis(StrEnum):
    """Where a figure comes from."""

    MEASURED = "measured"
    EMULATED = "emulated"
    """Timed for real, on workers that were slowed to stand for separate machines."""
    MODELLED = "modelled"
    SCHEDULED = "scheduled"
    """What version 1 called emulated. Only labels have it: see `migration.relabelled`."""


class Missing(Exception):
    """The saved data cannot answer. The message says why, as in "no samples have mode cc"."""


@dataclass(frozen=True, kw_only=True)
class Case:
    """One point of an experiment. A subclass adds columns: fields of str, int, float or bool."""

    series: str = "main"
    """Keeps apart the parts of an experiment that answer different questions."""
    cipher: str = "aes"
    mode: str
    direction: str = "encrypt"
    processes: int = 1
    size_bytes: int


class Span(NamedTuple):
    """One task of a job, in seconds from the job's start."""

    worker: int
    sent: float
    received: float
    queued: float
    busy: float


@dataclass(frozen=True, kw_only=True)
class Timing:
    """One run of a job. `dataclasses.replace` adds a flag or readings to one that `Lab` made."""

    seconds: float
    basis: Basis = Basis.MEASURED
    backend: str
    """The code that really ran."""
    workers: int = 0
    """How many took part: none, for a job in this process."""
    compute: float = 0.0
    wire: float = 0.0
    waiting: float = 0.0
    """With `compute` and `wire`, the parts of `seconds` on the worker that finished last."""
    flag: str = ""
    """Why the sample is doubtful, in a few words. It still counts, and the report says so."""
    readings: Mapping[str, float] = field(default_factory=dict)
    """The experiment's own measured columns."""
    spans: tuple[Span, ...] = field(default=(), compare=False)
    """Not saved with the sample: an observation can keep them, for a timeline."""


class Sample(NamedTuple):
    case: Case
    repeat: int
    timing: Timing

    def get(self, column: str) -> Any:
        """The value in any column of samples.csv, or None for a reading that was not taken."""
        if hasattr(self.case, column):
            return getattr(self.case, column)
        if hasattr(self.timing, column):
            return getattr(self.timing, column)
        return self.repeat if column == "repeat" else self.timing.readings.get(column)


class Samples:
    """Samples to filter, group and summarise by column."""

    def __init__(self, samples: Iterable[Sample]) -> None:
        self._samples = list(samples)

    def __iter__(self) -> Iterator[Sample]:
        return iter(self._samples)

    def __len__(self) -> int:
        return len(self._samples)

    def where(self, **columns: object) -> "Samples":
        """Those with these values. Raises `Missing` if there are none."""
        chosen = self._samples
        for column, value in columns.items():
            chosen = [sample for sample in chosen if sample.get(column) == value]
        if not chosen:
            wanted = ", ".join(f"{column} {value}" for column, value in columns.items())
            raise Missing(f"no samples have {wanted}")
        return Samples(chosen)

    def by(self, column: str) -> dict[Any, "Samples"]:
        """The samples for each value of a column, in rising order."""
        groups: dict[Any, list[Sample]] = {}
        for sample in self:
            groups.setdefault(sample.get(column), []).append(sample)
        return {value: Samples(groups[value]) for value in sorted(groups)}

    def by_case(self) -> dict[Case, "Samples"]:
        groups: dict[Case, list[Sample]] = {}
        for sample in self:
            groups.setdefault(sample.case, []).append(sample)
        return {case: Samples(group) for case, group in groups.items()}

    def column(self, column: str = "seconds") -> list[float]:
        """Every value in a numeric column. Raises `Missing` if there is none."""
        values = [value for sample in self if (value := sample.get(column)) is not None]
        if not values:
            raise Missing(f"no samples have {column}")
        return values

    def median(self, column: str = "seconds") -> Estimate:
        return statistics.median(self.column(column))

    def mean(self, column: str = "seconds") -> Estimate:
        return statistics.mean(self.column(column))

    def medians(self, by: str, column: str = "seconds") -> dict[Any, Estimate]:
        """The points of a curve: the median of `column` for each value of `by`."""
        return {value: group.median(column) for value, group in self.by(by).items()}

    @property
    def case(self) -> Case:
        """The first sample's, for the columns that they all share."""
        return self._samples[0].case

    @property
    def size(self) -> int:
        """The message's bytes, for samples that all have one size."""
        return int(self.column("size_bytes")[0])

    def rate(self) -> Estimate:
        """Bytes a second at the median time, for samples that all have one size."""
        return self.median().map(lambda seconds: self.size / seconds)

    def growth(self) -> Estimate:
        """The power of the size that fits the median times best: 1, if work is linear."""
        sizes = self.by("size_bytes")
        if len(sizes) < 2:
            raise Missing("only one size was timed")
        logs = np.log(list(sizes))
        return estimate(lambda *times: np.polyfit(logs, np.log(times), 1)[0], *sizes.values())

    @property
    def basis(self) -> tuple[Basis, ...]:
        """The label for a figure made of these. Add `(Basis.MODELLED,)` if it shows a model too."""
        present = {sample.timing.basis for sample in self}
        return tuple(basis for basis in Basis if basis in present)


def estimate(formula: Callable[..., Any], *groups: Samples) -> Estimate:
    """A formula of the groups' median times, with its interval. It must work on arrays too."""
    return statistics.of_medians(formula, *(group.column() for group in groups))


def speedup(baseline: Samples, other: Samples) -> Estimate:
    """How many times as fast as `baseline` the `other` is, by their median times."""
    return statistics.ratio(baseline.column(), other.column())
