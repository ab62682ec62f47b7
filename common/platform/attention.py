"""A clock for timeouts, which stands still while this process is suspended or looks elsewhere."""

import time

_LONGEST_LOOK = 1.0


class Attention:
    def __init__(self, shortest_pause: float = _LONGEST_LOOK) -> None:
        self._shortest_pause = shortest_pause
        self.now = 0.0
        """The seconds spent looking."""
        self.paused_at, self.paused_for = -1.0, 0.0
        """When the last pause was, on this clock, and its real length."""
        self._last_look = time.time()  # Unlike the monotonic clock, this counts a laptop's sleep.

    def look(self) -> float:
        """Call this several times a second: a longer gap is a pause. It returns `now`."""
        before, self._last_look = self._last_look, time.time()
        gap = max(0.0, self._last_look - before)
        self.now += min(gap, _LONGEST_LOOK)
        if gap > self._shortest_pause:
            self.paused_at, self.paused_for = self.now, gap
        return self.now
