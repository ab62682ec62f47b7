"""The right to time a kernel, which one worker of a host has at a time."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from ..common.errors import trying_to

VARIABLE = "COUNTERCHAIN_TOKEN"
"""Names a file or folder to lock, for workers that share a host but not its /tmp."""


@contextmanager
def token() -> Iterator[bool]:
    """Hold it for the block if it is free, and say whether it was."""
    path = os.environ.get(VARIABLE) or "/tmp"
    with trying_to(f"open {path}, which slowed workers lock"):
        descriptor = os.open(path, os.O_RDONLY)
    try:
        yield _lock(descriptor)
    finally:
        os.close(descriptor)


def _lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
