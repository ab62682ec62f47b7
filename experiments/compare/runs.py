"""Finds what some folders of results have in common."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...common.errors import CounterchainError
from ...common.platform.console import printable
from ..lab import (
    Answer,
    Basis,
    Case,
    Data,
    Estimate,
    Experiment,
    Samples,
    Verdict,
    estimate,
    speedup,
)
from ..lab.answers import above, below
from ..lab.findings import HOST_KEPT_UP
from ..lab.migration import relabelled
from ..lab.store import RUN, Store
from ..registry import REPORTED
from ..report.page import saved_runs
from ..words import listed, size_text

FASTER, SLOWER, UNCLEAR = "faster", "slower", "inconclusive"


@dataclass(frozen=True)
class Side:
    """One folder's run of one experiment."""

    label: str
    data: Data

    @cached_property
    def cases(self) -> dict[Case, Samples]:
        return self.data.samples.by_case()

    @property
    def lagged(self) -> bool:
        return HOST_KEPT_UP.finding(self.data).verdict is Verdict.NOT_REPRODUCED

    def spoiled(self, case: Case) -> bool:
        """Whether its time rests on a check that failed."""
        return self.lagged and Basis.EMULATED in self.cases[case].basis

    def basis(self, samples: Samples) -> tuple[Basis, ...]:
        return relabelled(samples.basis, self.data.run)


class Ratio(NamedTuple):
    case: Case
    side: Side
    speedup: Estimate
    """The baseline's median time over this side's."""
    spoiled: bool

    @classmethod
    def of(cls, case: Case, baseline: Side, side: Side) -> "Ratio":
        spoiled = baseline.spoiled(case) or side.spoiled(case)
        return cls(case, side, speedup(baseline.cases[case], side.cases[case]), spoiled)

    @property
    def verdict(self) -> str:
        if self.spoiled:
            return UNCLEAR
        if above(self.speedup, 1) is Answer.YES:
            return FASTER
        return SLOWER if below(self.speedup, 1) is Answer.YES else UNCLEAR


@dataclass(frozen=True)
class Comparison:
    """Runs of one experiment. Each of the `others` shares a case with the `baseline`."""

    experiment: Experiment
    baseline: Side
    others: list[Side]

    @property
    def sides(self) -> list[Side]:
        return [self.baseline, *self.others]

    @cached_property
    def cases(self) -> list[Case]:
        shared = [it for it in self.baseline.cases if any(it in side.cases for side in self.others)]
        return sorted(shared, key=lambda case: list(asdict(case).values()))

    @cached_property
    def ratios(self) -> list[Ratio]:
        return [
            Ratio.of(case, self.baseline, side)
            for case in self.cases
            for side in self.others
            if case in side.cases
        ]

    @property
    def basis(self) -> tuple[Basis, ...]:
        used = (side.basis(side.cases[it]) for side in self.sides for it in self._shared(side))
        present = {basis for each in used for basis in each}
        return tuple(basis for basis in Basis if basis in present)

    def overall(self, side: Side) -> Estimate:
        """The geometric mean of a side's ratios."""
        groups = [it.cases[case] for case in self._shared(side) for it in (self.baseline, side)]
        return estimate(
            lambda *times: np.exp(np.mean(np.log(times[::2]) - np.log(times[1::2]), axis=0)),
            *groups,
        )

    def _shared(self, side: Side) -> list[Case]:
        return [case for case in self.cases if case in side.cases]


def cell(column: str, value: object) -> str:
    """A case's value in a column, as people read it."""
    return size_text(value) if column.endswith("_bytes") and isinstance(value, int) else str(value)


def compared(folders: Sequence[Path]) -> tuple[list[Comparison], list[str]]:
    """Each experiment against the first folder that has it, and why anything was left out."""
    sides: dict[str, list[Side]] = {}
    for label, folder in zip(_labels(folders), folders, strict=True):
        for store in _stores(folder):
            sides.setdefault(store.experiment.name, []).append(Side(label, store.data()))
    comparisons, left_out = [], []
    for experiment in (each for each in REPORTED if each.name in sides):
        baseline, *rest = sides[experiment.name]
        if not rest:
            left_out.append(f"only {baseline.label} has {experiment.name}")
        others = []
        for side in rest:
            if side.cases.keys() & baseline.cases.keys():
                others.append(side)
            else:
                left_out.append(f"in {experiment.name}, {_mismatch(baseline, side)}")
        if others:
            comparisons.append(Comparison(experiment, baseline, others))
    if not comparisons:
        raise CounterchainError(
            f"these runs have nothing in common: {'; '.join(left_out)}",
            "compare runs of one experiment, or sweeps that share a mode, cipher, size and "
            "number of processes",
        )
    return comparisons, left_out


def _labels(folders: Sequence[Path]) -> Iterator[str]:
    """Their own names if those tell them apart, and else as typed."""
    names = [folder.resolve().name for folder in folders]
    if len(set(names) - {each.name for each in REPORTED}) < len(names):
        names = list(map(str, folders))
    for index, name in enumerate(names):
        again = names[:index].count(name)
        yield printable(f"{name} ({again + 1})" if again else name)


def _stores(folder: Path) -> list[Store]:
    """Those in a folder of results, or the one whose own folder this is."""
    own = folder.resolve()
    stores = (Store(own.parent, each) for each in REPORTED if each.name == own.name)
    return [store for store in stores if store.has(RUN)] or saved_runs(folder, REPORTED)


def _mismatch(*pair: Side) -> str:
    if empty := [side.label for side in pair if not side.cases]:
        return f"{empty[0]} has no samples"
    for column in asdict(next(iter(pair[0].cases))):
        first, second = values = [side.data.samples.by(column) for side in pair]
        if not first.keys() & second.keys():
            return ", but ".join(
                f"{side.label} has {column.removesuffix('_bytes')} "
                + listed(cell(column, value) for value in own)
                for side, own in zip(pair, values, strict=True)
            )
    return f"{pair[0].label} and {pair[1].label} share no case"
