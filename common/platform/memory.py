"""How much memory this process takes, and how it gives some back."""

import ctypes
import os
import sys
from collections.abc import Callable

_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None
_GLIBC = _LIBC if hasattr(_LIBC, "malloc_trim") else None
_M_ARENA_MAX = -8


def keep_one_heap() -> None:
    """Call before any thread starts. glibc gives each its own heap, whose top it will not trim."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def trim_heap() -> None:
    """Free the pages that glibc would keep, with old messages still in them."""
    if _GLIBC:
        _GLIBC.malloc_trim(ctypes.c_size_t(0))


def memory_gauge() -> Callable[[], int]:
    """What reads the bytes in use, even once no file can be opened. macOS gives their peak."""
    if sys.platform == "win32":
        from .windows.usage import committed_bytes

        return committed_bytes
    try:
        statistics, page = os.open("/proc/self/statm", os.O_RDONLY), os.sysconf("SC_PAGE_SIZE")
    except OSError:
        import resource

        unit = 1 if sys.platform == "darwin" else 1024
        return lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    return lambda: int(os.pread(statistics, 256, 0).split()[1]) * page


CAN_RESTART = os.path.exists("/proc/self/statm")
"""Windows has no `exec`, and a peak could outlast one."""


def restart() -> None:
    """Run this program afresh, as the same process."""
    os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
