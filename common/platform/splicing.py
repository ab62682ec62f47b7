"""Reading and writing a pipe without holding up the program at its other end.

Linux locks a pipe for as long as either end copies, and the other end spins. So the copy is made in
a private pipe, and only references to its pages pass through the shared one.
"""

import fcntl
import os
import stat
from contextlib import suppress

from .syncing import release

_PIPE_BYTES = 1 << 20
_WRITE_BYTES = 256 << 10
"""Few enough to be in the cache still when the reader takes them."""


def widen(fd: int) -> None:
    """Cut context switches to a sixteenth, if this is a pipe and the system allows it."""
    with suppress(OSError, AttributeError):
        fcntl.fcntl(fd, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


class Splicer:
    """Its calls are as `os.readv` and `os.write`. Bytes that were not written must come again."""

    def __init__(self, fd: int) -> None:
        self._fd, self._held = fd, 0
        self._reader, self._writer = os.pipe()
        widen(self._writer)

    @classmethod
    def of(cls, fd: int) -> "Splicer | None":
        """None unless `fd` is a pipe, and the system lets pipes be spliced."""
        splicer = None
        with suppress(OSError, AttributeError):
            if stat.S_ISFIFO(os.fstat(fd).st_mode):
                splicer = cls(fd)
                os.splice(splicer._reader, splicer._writer, 0)  # A sandbox may forbid the call.
                return splicer
        if splicer:
            splicer.close()
        return None

    def read(self, buffer: memoryview) -> int:
        self._held = self._held or os.splice(self._fd, self._writer, len(buffer))
        self._held -= (count := self._held and os.readv(self._reader, [buffer]))
        return count

    def write(self, data: memoryview) -> int:
        if not self._held:
            os.set_blocking(self._writer, False)  # It may have stayed narrow.
            self._held = os.write(self._writer, data[:_WRITE_BYTES])
        self._held -= (count := os.splice(self._reader, self._fd, self._held))
        return count

    def close(self) -> None:
        release(self._reader)
        release(self._writer)
