"""How long a job's tasks take, and so how slow each worker is beside the others."""

_WEIGHT = 0.2
_OUTLIER = 4.0
"""One reply counts as at most this many times slower than expected: it may be a hiccup."""
_FEW = 8
_FAR_FASTER = 1.5


class Speed:
    """A worker's speed. It outlasts a job, so the next need not find the slow workers again."""

    __slots__ = ("retries", "retry_after", "slowdown")

    def __init__(self) -> None:
        self.slowdown = 0.0
        """Its time for a task over the usual time. 0 until it is tried."""
        self.retry_after = 0
        """The attempt after which a slow worker counts as untried: it may have recovered."""
        self.retries = 0

    def record(self, slowdown: float) -> None:
        before = self.slowdown
        self.slowdown = (before * min(slowdown, _OUTLIER * before)) ** 0.5 if before else slowdown


class Turnaround:
    """The seconds from sending to reply, for each byte of one kind of task in one job.

    `rounds` is 1 for a task that found its worker idle, and 2 if it found every core busy.
    """

    __slots__ = ("_first", "alone", "largest", "latest", "queued")

    def __init__(self) -> None:
        self.largest = 0
        self.alone = 0.0
        """The recent mean on an idle worker. 0 until there is a reply."""
        self.queued = 0.0
        """The same, with the queues that the tasks really met."""
        self.latest = 0.0
        self._first: list[Speed] = []

    def record(self, speed: Speed, seconds: float, size: int, rounds: float, used: bool) -> None:
        """A reply that was not `used` says how slow its worker is, but not what is usual."""
        if 2 * size < self.largest and self.alone:  # A short task's time is mostly overhead.
            return
        queued = max(seconds, 1e-9) / size
        alone = queued / rounds
        if used:
            self.latest = queued
            if len(self._first) < _FEW:
                self._begin(speed, alone, queued)
        if self.alone:
            speed.record(alone / self.alone)
        if used:
            self.alone += _WEIGHT * (min(alone, _OUTLIER * self.alone) - self.alone)
            self.queued += _WEIGHT * (min(queued, _OUTLIER * self.queued) - self.queued)

    def _begin(self, speed: Speed, alone: float, queued: float) -> None:
        """The first replies may all have come from slow workers, as in a serial chain."""
        if not self.alone:
            self.alone, self.queued = alone, queued
        elif not speed.slowdown and _FAR_FASTER * queued < self.queued and alone < self.alone:
            for earlier in set(self._first):
                earlier.slowdown *= self.alone / alone
            self.alone, self.queued = alone, queued
        self._first.append(speed)
