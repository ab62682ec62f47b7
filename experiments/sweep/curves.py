"""The curves of a sweep, and how each stands against the baseline."""

from dataclasses import dataclass
from functools import cached_property

from ..lab import Data, Estimate, Missing, Samples, speedup
from ..report.crossover import Crossover
from ..words import counted
from .timing import THREADS


@dataclass(frozen=True)
class Curve:
    """One mode in one number of processes, at every size."""

    mode: str
    processes: int
    name: str
    by_size: dict[int, Samples]

    @cached_property
    def times(self) -> dict[int, Estimate]:
        return {size: samples.median() for size, samples in self.by_size.items()}

    def speedups(self, baseline: "Curve") -> dict[int, Estimate]:
        if baseline is self:
            return dict.fromkeys(self.by_size, Estimate(1, 1, 1))
        shared = (size for size in self.by_size if size in baseline.by_size)
        return {size: speedup(baseline.by_size[size], self.by_size[size]) for size in shared}


@dataclass(frozen=True)
class CipherCurves:
    """All the curves over one cipher."""

    name: str
    """The cipher's, in capitals."""
    curves: list[Curve]

    @property
    def baseline(self) -> Curve:
        """CBC, which the papers set out to beat; or else the first with the fewest processes."""
        return min(self.curves, key=lambda it: (it.mode != "cbc", it.processes))

    @property
    def challengers(self) -> list[Curve]:
        return [it for it in self.curves if it is not self.baseline]

    @property
    def widest_challenger(self) -> Curve:
        return max(self.challengers, key=lambda it: it.processes)

    @property
    def sizes(self) -> list[int]:
        return sorted({size for it in self.curves for size in it.by_size})

    def of_mode(self, mode: str) -> list[Curve]:
        return [it for it in self.curves if it.mode == mode]

    def peers_of(self, mode: str) -> list[tuple[Curve, Curve]]:
        """A mode in its most processes, beside each other mode in as many."""
        if not (widest := max(self.of_mode(mode), key=lambda it: it.processes, default=None)):
            return []
        peers = (it for it in self.curves if it.processes == widest.processes)
        return [(widest, peer) for peer in peers if peer is not widest]

    def sentence(self, challenger: Curve, against: Curve | None = None) -> str:
        against = against or self.baseline
        crossover = Crossover.of_speedups(challenger.speedups(against))
        return f"Over {self.name}, {crossover.sentence(challenger.name, against.name)}."


def by_cipher(data: Data) -> list[CipherCurves]:
    """With modes in the order that the user gave."""
    if not data.samples:
        raise Missing("the sweep has no samples yet")
    order = {mode: at for at, mode in enumerate(data.run.conditions.options["mode"].split(","))}
    found = []
    for cipher, of_cipher in data.samples.by("cipher").items():
        curves = [
            Curve(mode, count, _name(data, mode, count), samples.by("size_bytes"))
            for mode, in_mode in of_cipher.by("mode").items()
            for count, samples in in_mode.by("processes").items()
        ]
        found.append(
            CipherCurves(cipher.upper(), sorted(curves, key=lambda it: order.get(it.mode, 0)))
        )
    return found


def capacity(data: Data) -> int:
    """How many workers or threads there were."""
    conditions = data.run.conditions
    return conditions.workers or int(conditions.options.get(THREADS, 1))


def _name(data: Data, mode: str, processes: int) -> str:
    used = min(processes, capacity(data))
    job = mode if used == processes else f"{mode} in {processes} processes"
    return f"{job} on {counted(used, 'worker' if data.run.conditions.workers else 'thread')}"
