"""The right to time a kernel, which one worker of a host has at a time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from ..common.errors import trying_to
from ..common.platform.host_lock import DEFAULT_PLACE, open_lockable
from ..common.platform.locks import try_lock

VARIABLE = "COUNTERCHAIN_TOKEN"
"""Names a file or folder to lock, for workers that share a host but not its /tmp."""


@contextmanager
def token() -> Iterator[bool]:
    """Hold it for the block if it is free, and say whether it was."""
    path = os.environ.get(VARIABLE) or DEFAULT_PLACE
    with trying_to(f"open {path}, which slowed workers lock"):
        descriptor = open_lockable(path)
    try:
        yield try_lock(descriptor)
    finally:
        os.close(descriptor)
