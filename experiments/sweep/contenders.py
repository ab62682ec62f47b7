"""The curves of a sweep, and how each stands against the baseline."""

from dataclasses import dataclass
from functools import cached_property

from ..lab import Data, Estimate, Missing, Samples, speedup
from ..report.crossover import Crossover, contender
from .timing import THREADS


@dataclass(frozen=True)
class Contender:
    """One mode in one number of processes, at every size."""

    mode: str
    processes: int
    name: str
    by_size: dict[int, Samples]

    @cached_property
    def times(self) -> dict[int, Estimate]:
        return {size: samples.median() for size, samples in self.by_size.items()}

    def speedups(self, baseline: "Contender") -> dict[int, Estimate]:
        if baseline is self:
            return dict.fromkeys(self.by_size, Estimate(1, 1, 1))
        shared = (size for size in self.by_size if size in baseline.by_size)
        return {size: speedup(baseline.by_size[size], self.by_size[size]) for size in shared}


@dataclass(frozen=True)
class Field:
    """All the contenders over one cipher."""

    cipher: str
    contenders: list[Contender]

    @property
    def baseline(self) -> Contender:
        """CBC, which the papers set out to beat; or else the first with the fewest processes."""
        return min(self.contenders, key=lambda it: (it.mode != "cbc", it.processes))

    @property
    def rivals(self) -> list[Contender]:
        return [it for it in self.contenders if it is not self.baseline]

    @property
    def widest_rival(self) -> Contender:
        return max(self.rivals, key=lambda it: it.processes)

    @property
    def sizes(self) -> list[int]:
        return sorted({size for it in self.contenders for size in it.by_size})

    def of_mode(self, mode: str) -> list[Contender]:
        return [it for it in self.contenders if it.mode == mode]

    def level_with(self, mode: str) -> list[tuple[Contender, Contender]]:
        """A mode in its most processes, beside each other mode in as many."""
        if not (widest := max(self.of_mode(mode), key=lambda it: it.processes, default=None)):
            return []
        peers = (it for it in self.contenders if it.processes == widest.processes)
        return [(widest, peer) for peer in peers if peer is not widest]

    def sentence(self, rival: Contender, against: Contender | None = None) -> str:
        against = against or self.baseline
        crossover = Crossover.of_speedups(rival.speedups(against))
        return f"Over {self.cipher.upper()}, {crossover.sentence(rival.name, against.name)}."


def fields(data: Data) -> list[Field]:
    """With modes in the order that the user gave."""
    if not data.samples:
        raise Missing("the sweep has no samples yet")
    order = {mode: at for at, mode in enumerate(data.run.conditions.options["mode"].split(","))}
    found = []
    for cipher, over in data.samples.by("cipher").items():
        contenders = [
            Contender(mode, count, _name(data, mode, count), samples.by("size_bytes"))
            for mode, in_mode in over.by("mode").items()
            for count, samples in in_mode.by("processes").items()
        ]
        found.append(Field(cipher, sorted(contenders, key=lambda it: order.get(it.mode, 0))))
    return found


def places(data: Data) -> int:
    """How many workers or threads there were."""
    conditions = data.run.conditions
    return conditions.workers or int(conditions.options.get(THREADS, 1))


def _name(data: Data, mode: str, processes: int) -> str:
    used = min(processes, places(data))
    job = mode if used == processes else f"{mode} in {processes} processes"
    return contender(job, used, "worker" if data.run.conditions.workers else "thread")
