"""Estimates with 95% confidence intervals.

Timings are skewed, so intervals come from resampling (the percentile bootstrap) rather than from
a normal curve. A few samples cannot be resampled, as they would promise their own narrow range:
they get Student's t, on a log scale. All is seeded: the same samples always give the same report.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 2000
MIN_SAMPLES = 6
"""With fewer samples than this, not even their whole range holds the median 95% of the time."""
_MAX_LOG_ERROR = 20
"""Two samples give tails so long that they would overflow."""


@dataclass(frozen=True)
class Estimate:
    """Formats with its interval: `f"{e:.1f}"` is `2.0 (1.9–2.1)`."""

    value: float
    low: float
    high: float
    lone: bool = False
    """Some part of it was sampled only once, so its error is unknown."""

    def map(self, function: Callable[[float], float]) -> "Estimate":
        """The estimate of a quantity that only rises, or only falls, with this one."""
        low, high = sorted((function(self.low), function(self.high)))
        return Estimate(function(self.value), low, high, self.lone)

    def __mul__(self, factor: float) -> "Estimate":
        """The same in another unit."""
        return self.map(lambda value: value * factor)

    def __format__(self, spec: str) -> str:
        between = " to " if self.low < 0 else "–"
        interval = "one sample" if self.lone else f"{self.low:{spec}}{between}{self.high:{spec}}"
        return f"{self.value:{spec}} ({interval})"


def of_medians(formula: Callable[..., Any], *groups: Sequence[float]) -> Estimate:
    """A formula of the medians of independent sets of samples. It must work on arrays too."""
    return _estimate(np.median, formula, groups)


def median(values: Sequence[float]) -> Estimate:
    return of_medians(lambda only: only, values)


def mean(values: Sequence[float]) -> Estimate:
    return _estimate(np.mean, lambda only: only, [values])


def ratio(above: Sequence[float], below: Sequence[float]) -> Estimate:
    """The ratio of the medians of two independent sets of samples."""
    return of_medians(np.divide, above, below)


def outliers(values: Sequence[float]) -> int:
    """How many values lie over 5 robust standard deviations, and 10%, from the median."""
    centre = np.median(values)
    distances = np.abs(np.asarray(values) - centre)
    deviation = 1.4826 * np.median(distances)
    return int(np.sum(distances > max(5 * deviation, 0.1 * centre)))


def _estimate(
    centre: Callable[..., Any], formula: Callable[..., Any], groups: Sequence[Sequence[float]]
) -> Estimate:
    value = float(formula(*map(centre, groups)))
    if min(map(len, groups)) == 1:
        return Estimate(value, value, value, lone=True)
    random = np.random.default_rng(0)
    draws = formula(*(_plausible(centre, np.asarray(group, float), random) for group in groups))
    low, high = np.percentile(draws, (2.5, 97.5))
    return Estimate(value, min(float(low), value), max(float(high), value))


def _plausible(
    centre: Callable[..., Any], values: NDArray[np.float64], random: np.random.Generator
) -> Any:
    """Many values that the true centre could have, given these samples."""
    count = len(values)
    if count >= MIN_SAMPLES:
        return centre(random.choice(values, (RESAMPLES, count)), axis=1)
    errors = random.standard_t(count - 1, RESAMPLES) / np.sqrt(count)
    if values.min() <= 0:
        return centre(values) + errors * values.std(ddof=1)
    errors *= np.log(values).std(ddof=1)
    return centre(values) * np.exp(errors.clip(-_MAX_LOG_ERROR, _MAX_LOG_ERROR))
