"""Descriptors that go one way: pipes, terminals, sockets and devices. Each owns its descriptor."""

import fcntl
import os
import select
from contextlib import suppress

from ..errors import failed_to
from ..platform.syncing import release
from .base import StreamInput, StreamOutput


class PipeInput(StreamInput):
    def __init__(self, fd: int, label: str) -> None:
        self._fd, self.label = fd, label
        _widen(fd)

    def read_some(self, buffer: memoryview) -> int:
        while True:
            try:
                return os.readv(self._fd, [buffer])
            except BlockingIOError:  # Another program made this stream non-blocking.
                select.select([self._fd], [], [])
            except OSError as error:
                raise failed_to(f"read {self.label}", error) from error

    def close(self) -> None:
        release(self._fd)


class PipeOutput(StreamOutput):
    def __init__(self, fd: int, label: str) -> None:
        self._fd, self._label = fd, label
        self.is_terminal = os.isatty(fd)
        _widen(fd)

    def write_some(self, data: memoryview) -> int:
        try:
            return os.write(self._fd, data)
        except BlockingIOError:
            select.select([], [self._fd], [])
            return 0
        except OSError as error:
            raise failed_to(f"write {self._label}", error) from error

    def close(self) -> None:
        release(self._fd)


def _widen(fd: int) -> None:
    """Cut context switches to a sixteenth, if this is a pipe and the system allows it."""
    with suppress(OSError, AttributeError):
        fcntl.fcntl(fd, fcntl.F_SETPIPE_SZ, 1 << 20)
