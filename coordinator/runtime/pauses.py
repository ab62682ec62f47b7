"""Notices when the coordinator has been away, so that workers are not blamed for what that cost."""

from math import inf
from time import time

from .scheduling.events import Failure
from .scheduling.membership import SILENCE
from .scheduling.scheduler import PATIENCE

_AFTERMATH = 2 * (SILENCE + PATIENCE)


class Pauses:
    """It goes by the wall clock, the only one that runs while any laptop sleeps."""

    def __init__(self) -> None:
        self._listened = inf
        self._ended, self._seconds = -inf, 0.0

    def listening(self) -> None:
        """Call this often while a job runs."""
        now = time()
        if (gap := now - self._listened) > SILENCE:
            self._ended, self._seconds = now, gap
        self._listened = now

    def idle(self) -> None:
        """The time until the next job is no pause."""
        self._listened, self._ended = inf, -inf

    def explain(self, failure: Failure) -> Failure:
        """What to say of a worker that is out of reach."""
        self.listening()
        if time() - self._ended > _AFTERMATH:
            return failure
        return Failure(
            f"lost touch while this job was suspended or stalled for {self._seconds:,.0f} s",
            "check this machine's own network, and keep it awake during a job",
        )
