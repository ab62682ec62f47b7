"""A clock for timeouts, which stands still while this process is suspended or busy elsewhere."""

import time

_LONGEST_STEP = 1.0


class RunningClock:
    def __init__(self, shortest_pause: float = _LONGEST_STEP) -> None:
        self._shortest_pause = shortest_pause
        self.now = 0.0
        """The seconds that had counted by the last reading."""
        self.pauses = 0
        self.paused_at, self.paused_for = -1.0, 0.0
        """When the last pause was, on this clock, and its real length."""
        self._last_read = time.time()  # Unlike the monotonic clock, this counts a laptop's sleep.

    def read(self) -> float:
        """Call this several times a second: a longer gap is a pause. It returns `now`."""
        before, self._last_read = self._last_read, time.time()
        gap = max(0.0, self._last_read - before)
        self.now += min(gap, _LONGEST_STEP)
        if gap > self._shortest_pause:
            self.pauses, self.paused_at, self.paused_for = self.pauses + 1, self.now, gap
        return self.now
