"""What a job reads: an input of known size, or a stream."""

import sys
from abc import ABC, abstractmethod
from typing import Self

from .. import _native
from ..errors import CounterchainError
from ..platform import signals
from ..ranges import Data, Range

STREAM_LIMIT = 2 << 30
"""The most that is buffered for a mode that must know its input's length."""

_SPOOL_FROM = 16 << 20


class Input(ABC):
    label = "the input"
    size: int | None = None
    shared = False
    """Whether workers read it for themselves."""
    remote = False
    """Whether each read is a request to a server."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:  # noqa: B027
        """Release what it holds."""

    @abstractmethod
    def read(self, size: int) -> Data:
        """The next `size` bytes, or fewer at the end."""

    @abstractmethod
    def whole(self) -> Data:
        """All of it, to slice at will."""

    def spooled(self, enough: int = sys.maxsize) -> Data:
        """The same, in little memory however long it is. A stream is left once it gave `enough`."""
        return self.whole()

    def read_ahead(self) -> None:  # noqa: B027
        """Expect whatever `read` returns from now on to be wanted."""

    def is_empty(self) -> bool:
        """Whether it had no bytes at all. A stream may have to wait for its first."""
        return self.size == 0

    def check_unchanged(self) -> None:  # noqa: B027
        """Raise if it was written to while the job read it."""


class RangeInput(Input):
    """An input of known size, handed out as slices that nobody has read yet."""

    def __init__(self, data: Data) -> None:
        self.size = len(data)
        self._data = data
        self._offset = 0

    def read(self, size: int) -> Data:
        part = self._data[self._offset : self._offset + size]
        self._offset += len(part)
        return part

    def whole(self) -> Data:
        return self._data


class StreamInput(Input):
    """An input that is read once, in order, by the job's own thread."""

    _begun = _ended = False
    _ahead = b""

    @abstractmethod
    def read_some(self, buffer: memoryview) -> int:
        """Wait for some bytes, and return how many came: none, at the end."""

    def read(self, size: int) -> memoryview:
        buffer, filled = _native.scratch(size), 0
        if size and self._ahead:
            buffer[:1], self._ahead, filled = self._ahead, b"", 1
        while filled < size and not self._ended:
            count = self.read_some(buffer[filled:])
            self._ended = not count
            filled += count
        if self._ended:
            signals.raise_if_stopped()  # Ctrl-C may be what cut the input short.
        self._begun |= filled > 0
        return buffer[:filled]

    def is_empty(self) -> bool:
        if not self._begun:
            self._ahead = bytes(self.read(1))
        return not self._begun

    def whole(self) -> memoryview:
        data = bytearray()
        while part := self.read(1 << 20):
            data += part
            if len(data) > STREAM_LIMIT:
                raise CounterchainError(
                    f"this mode must know its input's length, and buffers at most "
                    f"{STREAM_LIMIT >> 30} GiB of a pipe",
                    "give it a file, or use `counterchain encrypt`, which streams",
                )
        return memoryview(data)

    def spooled(self, enough: int = sys.maxsize) -> Data:
        if len(part := self.read(min(_SPOOL_FROM, enough))) < _SPOOL_FROM:
            return part
        from .spool import Spool

        spool = Spool()
        while part:
            spool.append(part)
            part = self.read(min(1 << 20, enough - spool.size))
        return Range(spool, 0, spool.size)
