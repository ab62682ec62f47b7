"""The system's limits on threads, processes and open files. libzmq aborts when it meets one."""

import os
import sys
import threading
import time
from contextlib import suppress

from ..errors import CounterchainError, no_thread

if sys.platform != "win32":
    import fcntl
    import resource

HAS_UNIX_SOCKETS = sys.platform != "win32"
RETRANSMITS_FOR_MINUTES = sys.platform != "win32"
"""Windows gives up after five tries unasked, and Wine drops a connection that has a limit set."""
MOST_POLLED_SOCKETS = 512 if sys.platform == "win32" else sys.maxsize

_EXIT_SECONDS = 1.0
_MOST_ON_WINDOWS = 8192  # The C library's table. Sockets are not in it.
_MOST_ON_MACOS = 10240  # OPEN_MAX: it may refuse more, although its hard limit is "unlimited".


def short_of_threads(user: str) -> CounterchainError:
    return no_thread(user, "end other programs")


def spare_threads(wanted: int, needed: int, user: str) -> int:
    """How many of the `wanted` threads can start just now. With fewer than `needed`, it raises.

    Several limits apply, some shared with other programs, so the only way to know is to try.
    """
    threads, counted = [], threading.Event()
    try:
        with suppress(RuntimeError):
            for _ in range(wanted):
                (thread := threading.Thread(target=counted.wait, daemon=True)).start()
                threads.append(thread)
    finally:
        counted.set()
    if len(threads) < needed:
        raise short_of_threads(user)
    deadline = time.monotonic() + _EXIT_SECONDS
    for thread in threads:
        thread.join()
    for thread in threads:  # Linux goes on counting one for a moment after Python has seen it end.
        while os.path.exists(f"/proc/self/task/{thread.native_id}") and time.monotonic() < deadline:
            time.sleep(0.0001)
    return len(threads)


def make_room_for_descriptors(count: int) -> None:
    """Once a process has threads, Linux pauses for many milliseconds whenever their table grows."""
    if sys.platform == "linux":
        with suppress(OSError), open(os.devnull, "rb", 0) as file:
            os.close(fcntl.fcntl(file, fcntl.F_DUPFD_CLOEXEC, count))


def allow_open_files(wanted: int) -> int:
    """Raise the soft limit, often only 256 or 1,024, and return how many of `wanted` it allows."""
    if sys.platform == "win32":
        return min(wanted, _MOST_ON_WINDOWS)
    else:  # noqa: RET505 (or mypy would check this for Windows)
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if hard != resource.RLIM_INFINITY:
            wanted = min(wanted, hard)
        if soft == resource.RLIM_INFINITY or soft >= wanted:
            return wanted
        for limit in wanted, max(soft, min(wanted, _MOST_ON_MACOS)):
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
                return limit
        return soft
