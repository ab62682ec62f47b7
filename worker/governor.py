"""Makes a worker look like a slower machine of its own, while the kernel really runs."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

LEAD_IN = 0.15
"""The part of a hold spent idle first, so that computing does not delay the neighbours' tasks."""


@contextmanager
def holding(seconds: float) -> Iterator[None]:
    """Stretch the block to `seconds`. If the host cannot keep up, it simply takes longer."""
    end = time.perf_counter() + seconds
    if seconds:
        time.sleep(LEAD_IN * seconds)
    yield
    if (left := end - time.perf_counter()) > 0:
        time.sleep(left)
