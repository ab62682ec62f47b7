"""Estimates with 95% confidence intervals.

Timings are skewed, so intervals come from resampling (the percentile bootstrap) rather than from
a normal curve. The resampling is seeded: the same samples always give the same report.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 2000
MIN_SAMPLES = 6
"""With fewer samples than this, not even their whole range holds the median 95% of the time."""


@dataclass(frozen=True)
class Estimate:
    """Formats with its interval: `f"{e:.1f}"` is `2.0 (1.9–2.1)`."""

    value: float
    low: float
    high: float

    def map(self, function: Callable[[float], float]) -> "Estimate":
        """The estimate of a quantity that only rises, or only falls, with this one."""
        low, high = sorted((function(self.low), function(self.high)))
        return Estimate(function(self.value), low, high)

    def __mul__(self, factor: float) -> "Estimate":
        """The same in another unit."""
        return self.map(lambda value: value * factor)

    def __format__(self, spec: str) -> str:
        between = " to " if self.low < 0 else "–"
        return f"{self.value:{spec}} ({self.low:{spec}}{between}{self.high:{spec}})"


def median(values: Sequence[float]) -> Estimate:
    return _estimate(np.median(values), np.median(_resampled(values), axis=1))


def mean(values: Sequence[float]) -> Estimate:
    return _estimate(np.mean(values), np.mean(_resampled(values), axis=1))


def ratio(above: Sequence[float], below: Sequence[float]) -> Estimate:
    """The ratio of the medians of two independent sets of samples."""
    draws = np.median(_resampled(above), axis=1) / np.median(_resampled(below, seed=1), axis=1)
    return _estimate(np.median(above) / np.median(below), draws)


def outliers(values: Sequence[float]) -> int:
    """How many values lie over 5 robust standard deviations, and 10%, from the median."""
    centre = np.median(values)
    distances = np.abs(np.asarray(values) - centre)
    deviation = 1.4826 * np.median(distances)
    return int(np.sum(distances > max(5 * deviation, 0.1 * centre)))


def _resampled(values: Sequence[float], seed: int = 0) -> NDArray[np.float64]:
    return np.random.default_rng(seed).choice(np.asarray(values, float), (RESAMPLES, len(values)))


def _estimate(value: np.floating[Any], draws: NDArray[np.float64]) -> Estimate:
    low, high = np.percentile(draws, (2.5, 97.5))
    return Estimate(float(value), float(min(low, value)), float(max(high, value)))
