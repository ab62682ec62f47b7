"""Makes a worker look like a slower machine of its own, while the kernel really runs."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

LEAD_IN = 0.15
"""The part of a hold spent idle first, so that computing does not delay the neighbours' tasks."""


@contextmanager
def holding(seconds: float, arrived: float) -> Iterator[float]:
    """Stretch the block to `seconds`, from the start that it yields, or longer if the host lags.

    A machine of its own would not wait for a core while its neighbours receive their tasks, so a
    wait that fits in the lead-in counts as part of it.
    """
    now, lead_in = time.perf_counter(), LEAD_IN * seconds
    started = arrived if now - arrived < lead_in else now
    _sleep_until(started + lead_in)
    yield started
    _sleep_until(started + seconds)


def _sleep_until(moment: float) -> None:
    if (left := moment - time.perf_counter()) > 0:
        time.sleep(left)
