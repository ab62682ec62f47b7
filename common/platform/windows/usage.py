"""What this process and this machine are using."""

import ctypes
import math
import os
import sys
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPVOID

assert sys.platform == "win32"

from .api import bind

_THIS_PROCESS = -1
_MINUTE = 60 * 10**7  # In the units of the system's times.

_memory_info = bind("kernel32.K32GetProcessMemoryInfo", BOOL, HANDLE, LPVOID, DWORD)
_system_times = bind("kernel32.GetSystemTimes", BOOL, LPVOID, LPVOID, LPVOID)


def committed_bytes() -> int:
    counters = (ctypes.c_size_t * 9)()  # A PROCESS_MEMORY_COUNTERS.
    _memory_info(_THIS_PROCESS, counters, ctypes.sizeof(counters))
    return int(counters[7])


class _Load:
    """Fades as a Unix load average does, but counts no process that waits for a core."""

    def __init__(self) -> None:
        self._idle = self._total = 0
        self._average = 0.0

    def read(self) -> float:
        idle, kernel, user = times = [ctypes.c_uint64() for _ in range(3)]
        _system_times(*map(ctypes.byref, times))
        cores, total = os.cpu_count() or 1, kernel.value + user.value  # The kernel's includes idle.
        if (passed := total - self._total) > 0:
            busy = cores * max(0.0, 1 - (idle.value - self._idle) / passed)
            self._average = busy + (self._average - busy) * math.exp(-passed / cores / _MINUTE)
            self._idle, self._total = idle.value, total
        return self._average


busy_cores = _Load().read
