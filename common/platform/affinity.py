"""Keeping this thread, and every thread that it starts, to some of the cores."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

CAN_PIN = hasattr(os, "sched_setaffinity")
"""macOS and Windows cannot, and there `on_cores` changes nothing."""


def separate_cores() -> list[int]:
    """Values of `first` that name different cores, and not two hardware threads of one."""
    firsts: dict[object, int] = {}
    for first, cpu in enumerate(_allowed()):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        firsts.setdefault(siblings.read_text() if siblings.exists() else cpu, first)
    return list(firsts.values())


@contextmanager
def on_cores(count: int, first: int = 0) -> Iterator[None]:
    """Run the block on `count` of the cores that are allowed, counting round from `first`."""
    if sys.platform == "linux" and (allowed := _allowed()):
        os.sched_setaffinity(0, {allowed[(first + n) % len(allowed)] for n in range(count)})
        try:
            yield
        finally:
            os.sched_setaffinity(0, allowed)
    else:
        yield


def _allowed() -> list[int]:
    if sys.platform == "linux" and CAN_PIN:
        return sorted(os.sched_getaffinity(0))
    return []
