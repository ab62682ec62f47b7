"""The interface of every storage: an input to read, and an output to commit or withdraw."""

import os
import stat
from abc import ABC, abstractmethod
from typing import Self

from .. import _native
from ..errors import CounterchainError
from ..ranges import Data, Range, Store

STREAM_LIMIT = 2 << 30
"""The most that is buffered for a mode that must know its input's length."""


class _Open:
    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release what it holds."""


class Input(_Open, ABC):
    label = "the input"
    size: int | None = None
    shared = False
    """Whether workers read it for themselves."""

    @abstractmethod
    def read(self, size: int) -> Data:
        """The next `size` bytes, or fewer at the end."""

    @abstractmethod
    def whole(self) -> Data:
        """All of it, to slice at will."""

    def check_unchanged(self) -> None:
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

    _ended = False

    @abstractmethod
    def read_some(self, buffer: memoryview) -> int:
        """Wait for some bytes, and return how many came: none, at the end."""

    def read(self, size: int) -> memoryview:
        buffer, filled = _native.scratch(size), 0
        while filled < size and not self._ended:
            count = self.read_some(buffer[filled:])
            self._ended = not count
            filled += count
        return buffer[:filled]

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


class Output(_Open, Store):
    """Closing it withdraws whatever was not committed."""

    staged = True
    """Whether it takes writes in any order, and shows none before `commit`."""
    in_memory = False
    """Whether `at` gives views that a kernel can fill."""
    is_terminal = False

    def reserve(self, size: int) -> None:
        """Expect `size` bytes. This comes before the first write, and the last call counts."""

    def at(self, offset: int, size: int) -> Data:
        """The place for a task's output."""
        return Range(self, offset, size)

    def fence_writers(self) -> None:
        """Put it beyond the reach of any worker that still has it open."""

    def commit(self) -> None:
        """Make it visible, now that it is whole."""


class StreamOutput(Output, ABC):
    """An output that is written in order by the job's own thread, and can take nothing back."""

    staged = False
    _offset = 0

    @abstractmethod
    def write_some(self, data: memoryview) -> int:
        """Write what can be, and return how many bytes that was."""

    def write(self, offset: int, data: bytes | memoryview) -> None:
        assert offset == self._offset or not data, "a stream must be written in order"
        self._offset += len(data)
        rest = memoryview(data)
        while rest:
            rest = rest[self.write_some(rest) :]


class Storage(ABC):
    """A place where bytes lie. Nothing is touched until a job opens it."""

    label = "the storage"
    """What a sentence calls it."""

    @abstractmethod
    def open_input(self) -> Input: ...

    @abstractmethod
    def open_output(self) -> Output: ...

    def stat(self) -> os.stat_result | None:
        """What the system knows of it, if it is something that exists there."""
        return None

    def holds_same_data(self, other: "Storage") -> bool:
        """Whether the two are one file or device, under whatever names."""
        if not ((ours := self.stat()) and (theirs := other.stat())):
            return False
        holds_data = stat.S_ISREG(ours.st_mode) or stat.S_ISBLK(ours.st_mode)
        return holds_data and os.path.samestat(ours, theirs)

    def refuse_to_replace(self, kept: "Storage", role: str) -> None:
        """Raise if writing here would destroy `kept`."""
        if self.holds_same_data(kept):
            raise CounterchainError(
                f"the {role} and the output ({self.label}) are the same file",
                "write to another name, so that nothing is lost",
            )
