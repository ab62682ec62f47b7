"""From which size one way of doing a job beats another, said in a sentence."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from ..words import listed, size_text

if TYPE_CHECKING:
    from ..lab.statistics import Estimate

    Curve = Mapping[int, float | Estimate]


@dataclass(frozen=True)
class Crossover:
    wins: Mapping[int, bool | None]
    """At each size, rising: whether the challenger is faster, or None if one cannot tell."""

    @classmethod
    def of(cls, challenger: "Curve", baseline: "Curve") -> Self:
        """From two curves of time against size. Where intervals overlap, one cannot tell."""
        sizes = sorted(challenger.keys() & baseline.keys())
        return cls({size: _below(challenger[size], baseline[size]) for size in sizes})

    @classmethod
    def of_speedups(cls, speedups: "Curve") -> Self:
        """From the baseline's time over the challenger's, whose interval is the sharper test."""
        return cls.of(dict.fromkeys(speedups, 1.0), speedups)

    @property
    def size(self) -> int | None:
        """The least size from which the challenger wins at every size tried, if there is one."""
        not_won = max((size for size, wins in self.wins.items() if not wins), default=-1)
        return min((size for size in self.wins if size > not_won), default=None)

    def sentence(self, challenger: str, baseline: str) -> str:
        """As in "cc on 8 workers beats cbc on 1 from 4 kB (not at 1 kB)", with no full stop."""
        won, lost, unclear = (
            [size for size, wins in self.wins.items() if wins is outcome]
            for outcome in (True, False, None)
        )
        beats = f"{challenger} beats {baseline}"
        if not self.wins:
            return f"cannot tell whether {beats}: they have no size in common"
        if not won and unclear:
            rest = f" (it does not {_at(lost)})" if lost else ""
            return f"cannot tell whether {beats} {_at(unclear)}{rest}"
        outcome = beats if won else f"{challenger} does not beat {baseline}"
        if len(self.wins) == 1:
            return f"{outcome} {_at(won + lost)}"
        if not (won and lost + unclear):
            tried = f"{size_text(min(self.wins))} to {size_text(max(self.wins))}"
            return f"{outcome} at {'every' if won else 'any'} size tried ({tried})"
        if won[0] == self.size:
            where, lost = f"from {size_text(won[0])}", lost[-1:]
        elif won[-1] < min(lost + unclear):
            where, lost = f"up to {size_text(won[-1])}", lost[:1]
        else:
            where = _at(won)
        others = ("cannot tell", unclear), ("not", lost)
        return f"{beats} {where} ({'; '.join(f'{say} {_at(at)}' for say, at in others if at)})"


def _below(time: "float | Estimate", other: "float | Estimate") -> bool | None:
    if any(getattr(it, "lone", False) for it in (time, other)):
        return None
    (low, high), (other_low, other_high) = _interval(time), _interval(other)
    return True if high < other_low else False if low >= other_high else None


def _interval(value: "float | Estimate") -> tuple[float, float]:
    return (value, value) if isinstance(value, int | float) else (value.low, value.high)


def _at(sizes: list[int]) -> str:
    return f"at {listed(map(size_text, sizes))}"
