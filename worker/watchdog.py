"""The last bound on a worker's memory.

libzmq limits a frame's size and a queue's whole messages, but buffers a message of endless frames
where nothing can see it or drop it. A worker has nothing to lose by starting afresh.
"""

import os
import sys
import threading
import time

from ..common.console import say

_CHECK_EVERY = 0.1
_STATISTICS = "/proc/self/statm"


def memory_limit(cores: int) -> int:
    """More bytes than full queues of the largest tasks and the most connections can take."""
    return (576 + 96 * cores) << 20


def guard_memory(limit: int) -> None:
    """Restart this program, as the same process, whenever it takes more than `limit` bytes."""
    if os.path.exists(_STATISTICS):  # Only Linux has it.
        statistics = os.open(_STATISTICS, os.O_RDONLY)
        threading.Thread(target=_watch, args=[statistics, limit], daemon=True).start()


def _watch(statistics: int, limit: int) -> None:
    page = os.sysconf("SC_PAGE_SIZE")
    while int(os.pread(statistics, 256, 0).split()[1]) * page <= limit:
        time.sleep(_CHECK_EVERY)
    try:
        say("warning", f"a client has made this worker take over {limit >> 20:,} MiB; restarting")
    finally:
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
