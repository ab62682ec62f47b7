"""How far the coordinator lets a job on shared storage scale. These rows are modelled."""

from collections.abc import Iterator

from ..profiles import load_profile
from ..simulation.costs import measure_costs
from ..simulation.prediction import Job, predict
from .pairing import MIN_PAIRS, Pair
from .rows import Comparison, Row
from .workspace import Workspace

_SIZE, _FEW, _MANY = 10**12, 2, 256


def simulate(_: Workspace) -> Iterator[Row]:
    """Modelled: 1 TB on shared storage, against 128 times the speed of two workers"""
    pairs = [_pair() for _ in range(MIN_PAIRS)]
    yield Comparison(f"{_MANY} workers", _SIZE, "linear", pairs, (0.8,), None)


def _pair() -> Pair:
    """With the coordinator's costs measured anew."""
    costs, profile = measure_costs(), load_profile("today")
    few, many = (
        predict(Job(size_bytes=_SIZE, workers=workers, shared=True), profile, costs=costs).seconds
        for workers in (_FEW, _MANY)
    )
    return Pair(ours=many, peer=few * _FEW / _MANY)
