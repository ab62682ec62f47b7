"""Descriptors that go one way: pipes, terminals, sockets and devices. Each owns its descriptor."""

import os
import select

from ..errors import failed_to
from ..platform.splicing import Splicer, widen
from ..platform.syncing import release
from .base import StreamInput, StreamOutput

_SPLICE_FROM = 1 << 20
"""A stream that has carried so many bytes is worth a splicer."""


class _Descriptor:
    def __init__(self, fd: int, label: str) -> None:
        self._fd, self.label = fd, label
        self._carried = 0
        self._splicer: Splicer | None = None
        widen(fd)

    def close(self) -> None:
        release(self._fd)
        if self._splicer:
            self._splicer.close()

    def _counted(self, size: int) -> int:
        if self._carried < _SPLICE_FROM <= self._carried + size:
            self._splicer = Splicer.of(self._fd)
        self._carried += size
        return size


class PipeInput(_Descriptor, StreamInput):
    def read_some(self, buffer: memoryview) -> int:
        while True:
            try:
                if self._splicer:
                    return self._splicer.read(buffer)
                return self._counted(os.readv(self._fd, [buffer]))
            except BlockingIOError:  # Another program made this stream non-blocking.
                select.select([self._fd], [], [])
            except OSError as error:
                raise failed_to(f"read {self.label}", error) from error


class PipeOutput(_Descriptor, StreamOutput):
    def __init__(self, fd: int, label: str) -> None:
        super().__init__(fd, label)
        self.is_terminal = os.isatty(fd)

    def write_some(self, data: memoryview) -> int:
        try:
            if self._splicer:
                return self._splicer.write(data)
            return self._counted(os.write(self._fd, data))
        except BlockingIOError:
            select.select([], [self._fd], [])
            return 0
        except OSError as error:
            raise failed_to(f"write {self.label}", error) from error
