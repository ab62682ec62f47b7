"""What a benchmark finds, and how it is judged."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ...common.errors import CounterchainError
from ..lab.statistics import Estimate, median
from .pairing import Pair

PEAK_GOAL = 200_000_000
GROWTH_ALLOWED = 1.2
"""How much more a larger input may cost, in peak memory or in time per byte, and count as flat."""


class Limit(NamedTuple):
    """A speed that the work cannot pass on this machine."""

    name: str
    bytes_per_second: float


@dataclass(frozen=True)
class Comparison:
    work: str
    size: int
    peer: str
    pairs: Sequence[Pair]
    goals: tuple[float, ...]
    """The ratios to reach: a minimum and a higher target, just one, or none."""
    limit: Limit | None

    @property
    def our_seconds(self) -> float:
        return statistics.median(pair.ours for pair in self.pairs)

    @property
    def peer_seconds(self) -> float:
        return statistics.median(pair.peer for pair in self.pairs)

    @cached_property
    def ratio(self) -> Estimate:
        """Our speed over the peer's, taken within each pair."""
        return median([pair.peer / pair.ours for pair in self.pairs])

    @property
    def share(self) -> float | None:
        """How much of the limit we reach."""
        return self.size / self.our_seconds / self.limit.bytes_per_second if self.limit else None

    def beyond_limit(self, goal: float) -> bool:
        wanted = goal * self.size / self.peer_seconds
        return self.limit is not None and wanted > self.limit.bytes_per_second

    @property
    def met(self) -> list[bool]:
        return [self.ratio.value >= goal for goal in self.goals]


class Usage(NamedTuple):
    """What one command took, with all the processes that it started."""

    seconds: float
    cpu_seconds: float
    peak_bytes: int
    """Resident, in the largest single process."""


@dataclass(frozen=True)
class Footprint:
    work: str
    size: int
    usage: Usage

    @property
    def met(self) -> list[bool]:
        return [self.usage.peak_bytes < PEAK_GOAL]


@dataclass(frozen=True)
class Growth:
    work: str
    costs: Mapping[int, Sequence[float]]
    """For a small size and then a large one, the cost in each round."""

    @cached_property
    def ratio(self) -> Estimate:
        """The large input's cost over the small one's, taken within each round."""
        return median([large / small for small, large in zip(*self.costs.values(), strict=True)])

    @property
    def verdict(self) -> str:
        """Only an interval that lies wholly on one side of the allowance decides."""
        if self.ratio.high <= GROWTH_ALLOWED:
            return "flat"
        return "grows" if self.ratio.low > GROWTH_ALLOWED else "unclear"

    @property
    def met(self) -> list[bool]:
        return [self.verdict == "flat"]


class Skipped(NamedTuple):
    work: str
    reason: str


Row = Comparison | Footprint | Growth | Skipped


def require_correct(correct: bool, work: str) -> None:
    """The speed of a wrong answer is of no interest."""
    if not correct:
        raise CounterchainError(
            f"the output of '{work}' is wrong", "run `make test`, and report this with the CPU"
        )
