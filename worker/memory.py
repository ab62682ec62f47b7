"""Giving memory back when idle, and the last bound on it when not."""

import ctypes
import os
import sys
import threading
import time
from contextlib import suppress

from ..common import _native

_CHECK_EVERY = 0.1
_STATISTICS = "/proc/self/statm"
_LIBC = ctypes.CDLL(None)
_GLIBC = hasattr(_LIBC, "malloc_trim")
_M_ARENA_MAX = -8


def keep_one_heap() -> None:
    """Call before any thread starts. glibc gives each its own heap, whose top it will not trim."""
    if _GLIBC:
        _LIBC.mallopt(_M_ARENA_MAX, 1)


def give_back_memory() -> None:
    """Free spare buffers, and the pages that glibc would keep with old messages still in them."""
    _native.release_scratch()
    if _GLIBC:
        _LIBC.malloc_trim(ctypes.c_size_t(0))


def memory_limit(cores: int) -> int:
    """More bytes than full queues of the largest tasks and the most connections can take."""
    return (576 + 96 * cores) << 20


def guard_memory(limit: int) -> None:
    """Restart this program, as the same process, whenever it takes more than `limit` bytes.

    libzmq limits a frame's size and a queue's whole messages, but buffers a message of endless
    frames where nothing can see it or drop it. A worker has nothing to lose by starting afresh.
    """
    if os.path.exists(_STATISTICS):  # Only Linux has it.
        statistics = os.open(_STATISTICS, os.O_RDONLY)
        threading.Thread(target=_watch, args=[statistics, limit], daemon=True).start()


def _watch(statistics: int, limit: int) -> None:
    page = os.sysconf("SC_PAGE_SIZE")
    while int(os.pread(statistics, 256, 0).split()[1]) * page <= limit:
        time.sleep(_CHECK_EVERY)
    with suppress(OSError):
        os.write(2, b"warning: a client made this worker take %d MiB; restarting\n" % (limit >> 20))
    os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
