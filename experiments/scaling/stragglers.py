"""Which workers are slow, by each one's own time, and what holds a job back."""

from typing import NamedTuple

from ..lab import Data, Estimate, Missing, Samples, speedup
from ..simulation import Bound
from .timing import alone_on

SLOWER = 1.5
"""A straggler takes over this many times as long as the middle worker."""

_PARTS = {"compute": Bound.KERNEL, "wire": Bound.LINK, "waiting": Bound.COORDINATOR}


class WorkerAlone(NamedTuple):
    """One worker, with the job that each of them ran alone."""

    name: str
    samples: Samples
    slowness: Estimate
    """Its time over the middle worker's."""
    cause: Bound
    """The kernel or the link: whichever loses it more time."""

    @property
    def straggles(self) -> bool:
        return not self.slowness.lone and self.slowness.low > SLOWER

    def __str__(self) -> str:
        return f"{self.name} takes {self.slowness:.1f} times as long, for its slow {self.cause}"


def each_alone(data: Data) -> list[WorkerAlone]:
    """In the cluster's order. Of two middle workers, the faster counts."""
    series, conditions = data.samples.by("series"), data.run.conditions
    if not conditions.workers or any(alone_on(n) not in series for n in range(conditions.workers)):
        raise Missing("not every worker was timed on its own")
    groups = [series[alone_on(index)] for index in range(conditions.workers)]
    middle = sorted(groups, key=lambda it: it.median().value)[(len(groups) - 1) // 2]

    def judged(index: int, samples: Samples) -> WorkerAlone:
        name = conditions.hosts[index] if conditions.hosts else f"worker {index + 1}"
        slowness = Estimate(1, 1, 1) if samples is middle else speedup(samples, middle)
        lost = {
            it: samples.median(it).value - middle.median(it).value for it in ("compute", "wire")
        }
        return WorkerAlone(name, samples, slowness, _PARTS[max(lost, key=lost.__getitem__)])

    return [judged(*each) for each in enumerate(groups)]


def parts(samples: Samples) -> dict[str, float]:
    """The share of the time that each part took, along the worker that finished last."""
    whole = sum(samples.column())
    return {part: sum(samples.column(part)) / whole for part in _PARTS}


def bound(samples: Samples, workers: list[WorkerAlone]) -> str:
    """What held back a job on these workers: its largest part, unless a straggler explains that.

    Results are used in order, so while a straggler has a task, the others are left waiting.
    """
    shares = parts(samples)
    largest = _PARTS[max(shares, key=shares.__getitem__)]
    slow = [it.name for it in workers if it.straggles and largest in (it.cause, Bound.COORDINATOR)]
    return f"{Bound.STRAGGLER}: {', '.join(slow)}" if slow and len(workers) > 1 else largest
