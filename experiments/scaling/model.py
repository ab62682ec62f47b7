"""The cluster that was measured, as the simulator sees it. Nothing is fitted."""

from dataclasses import dataclass, replace
from statistics import median
from typing import Self

from ...common.errors import CounterchainError
from ..lab import Data, Missing, Observation, Samples
from ..profiles import Profile
from ..simulation import Job, Prediction, predict
from ..simulation.costs import Costs, local_costs
from ..simulation.probed import profile_of
from .stragglers import each_alone
from .timing import SIZES, STORED, STRONG, WEAK

COSTS = Observation("costs", Costs, lambda _: local_costs(), workers=1)


@dataclass(frozen=True)
class ClusterModel:
    """Each worker is one core, as fast as that whole worker was on its own."""

    profile: Profile
    costs: Costs
    job: Job
    tcp: bool

    @classmethod
    def of(cls, data: Data, shared: bool = False) -> Self:
        """On shared storage, the storage's time counts as the kernel's."""
        speeds, costs = [_speed(it.samples) for it in each_alone(data)], data.observed(COSTS)
        first = data.samples.where(series=STORED if shared else STRONG, hosts=1)
        profile = replace(
            profile_of(data.run, costs.hand_overs),
            cpu_share=tuple(speed / max(speeds) for speed in speeds),
            des_cpu_share=(),
            kernel_speed=max(speeds) * (_speed(first) / speeds[0] if shared else 1),
        )
        case = first.case
        job = Job(size_bytes=0, workers=0, mode=case.mode, cipher=case.cipher, shared=shared)
        return cls(profile, costs, job, tcp=not data.run.conditions.network.emulated)

    def predict(self, size: int, workers: int) -> Prediction:
        job = replace(self.job, size_bytes=size, workers=workers)
        try:
            return predict(job, self.profile, costs=self.costs, tcp=self.tcp)
        except CounterchainError as error:
            raise Missing(error.message) from None

    def as_file(self) -> Self:
        """One CC message has 16 chains at most, and a file has many messages."""
        return replace(self, job=replace(self.job, mode=None)) if self.job.mode == "cc" else self

    def error(self, data: Data) -> float:
        """The median, over the cases on several workers, as a share of their times."""
        series = (STORED,) if self.job.shared else (STRONG, WEAK, SIZES)
        timed = Samples(it for it in data.samples if it.case.series in series)
        errors = [
            abs(self.predict(size, hosts).seconds / samples.median().value - 1)
            for hosts, on_hosts in timed.by("hosts").items()
            for size, samples in on_hosts.by("size_bytes").items()
            if hosts > 1
        ]
        if not errors:
            raise Missing("the simulator is tried only on two workers or more")
        return median(errors)


def _speed(samples: Samples) -> float:
    return samples.size / samples.median("compute").value
