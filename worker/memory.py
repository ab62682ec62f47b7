"""Giving memory back when idle, and the last bound on it when not."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from ..common import _native
from ..common.platform import memory

_CHECK_EVERY = 0.1


def give_back_memory() -> None:
    _native.release_scratch()
    memory.trim_heap()


def memory_limit(cores: int) -> int:
    """More bytes than full queues of the largest tasks and the most connections can take."""
    return (576 + 96 * cores) << 20


def guard_memory(limit: int) -> None:
    """Restart this program, or else end it, whenever it takes more than `limit` bytes.

    libzmq limits a frame's size and a queue's whole messages, but buffers a message of endless
    frames where nothing can see it or drop it. A worker has nothing to lose by starting afresh.
    """
    threading.Thread(target=_watch, args=[memory.memory_gauge(), limit], daemon=True).start()


def _watch(in_use: Callable[[], int], limit: int) -> None:
    while in_use() <= limit:
        time.sleep(_CHECK_EVERY)
    cause = f"a client made this worker take {limit >> 20} MiB"
    if memory.CAN_RESTART:
        _say(f"warning: {cause}; restarting")
        memory.restart()
    _say(f"error: {cause}\nhint: start it again")
    os._exit(1)


def _say(text: str) -> None:
    with suppress(OSError):
        os.write(2, f"{text}\n".encode())
