"""Keeping this thread, and every thread that it starts, to some of the cores."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

CAN_PIN = hasattr(os, "sched_setaffinity")
"""macOS cannot, and there `on_cores` changes nothing."""


@contextmanager
def on_cores(count: int, first: int = 0) -> Iterator[None]:
    """Run the block on `count` of the cores that are allowed, counting round from `first`."""
    if not CAN_PIN:
        yield
        return
    allowed = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, {allowed[(first + n) % len(allowed)] for n in range(count)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)
