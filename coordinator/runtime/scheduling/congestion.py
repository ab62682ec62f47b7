"""Keeps a wide cluster's tasks from crowding the coordinator's link.

A whole window that shares one link goes out and comes back together, and leaves each direction idle
for half the time. Fewer tasks cure that, but starve workers that are far away or on slow links. So
a job tries the limit once, and keeps it only if results then come faster.
"""

from math import inf
from statistics import fmean

LIMIT = 48
_EARLY_SAMPLES = 8
_MOSTLY_ON_LINKS = 0.25
"""The limit is tried if tasks spend less than this part of their turnaround on a core."""


class Congestion:
    def __init__(self) -> None:
        self.limit = inf
        """How many of a job's tasks may be in flight."""
        self._rates: list[float] = []
        self._on_a_core = self._rate_before = 0.0
        self._tried_from: float | None = None

    def record(self, sent: float, now: float, busy: float, in_flight: int) -> None:
        """By Little's law, results come at the number in flight over their turnaround."""
        turnaround = max(now - sent, 1e-9)
        if self._tried_from is None:
            if in_flight > LIMIT:
                self._on_a_core += min(1.0, busy / turnaround) / LIMIT
                self._rates.append(in_flight / turnaround)
                self._consider(now)
        elif sent > self._tried_from:
            self._rates.append(in_flight / turnaround)
            self._judge()

    def _consider(self, now: float) -> None:
        if len(self._rates) == LIMIT:
            if self._on_a_core < _MOSTLY_ON_LINKS:
                self.limit, self._tried_from, self._rate_before = LIMIT, now, fmean(self._rates)
            self._rates, self._on_a_core = [], 0.0

    def _judge(self) -> None:
        """Starvation shows at once. A gain shows in round two, once the queue has drained."""
        starves = len(self._rates) == _EARLY_SAMPLES and fmean(self._rates) < self._rate_before / 2
        if starves or len(self._rates) == 2 * LIMIT:
            self._tried_from = inf
            if starves or fmean(self._rates[LIMIT:]) < self._rate_before:
                self.limit = inf
