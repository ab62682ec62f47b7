"""The interface of every storage: an input to read, and an output to commit or withdraw."""

import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Self

from .. import _native
from ..errors import CounterchainError
from ..platform import signals
from ..ranges import Data, Range, Store
from ..watcher import Watcher

STREAM_LIMIT = 2 << 30
"""The most that is buffered for a mode that must know its input's length."""

_SPOOL_FROM = 16 << 20
_PIPES = stat.S_IFIFO, stat.S_IFSOCK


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
    remote = False
    """Whether each read is a request to a server."""

    @abstractmethod
    def read(self, size: int) -> Data:
        """The next `size` bytes, or fewer at the end."""

    @abstractmethod
    def whole(self) -> Data:
        """All of it, to slice at will."""

    def spooled(self) -> Data:
        """The same, in little memory however long it is."""
        return self.whole()

    def read_ahead(self) -> None:
        """Expect whatever `read` returns from now on to be wanted."""

    def is_empty(self) -> bool:
        """Whether it had no bytes at all. A stream may have to wait for its first."""
        return self.size == 0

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

    def spooled(self) -> Data:
        if len(part := self.read(_SPOOL_FROM)) < _SPOOL_FROM:
            return part
        from .spool import Spool

        spool = Spool()
        while part:
            spool.append(part)
            part = self.read(1 << 20)
        return Range(spool, 0, spool.size)


class Output(_Open, Store):
    """Closing it withdraws whatever was not committed."""

    staged = True
    """Whether it takes writes in any order, and shows none before `commit`."""
    in_memory = False
    """Whether `at` gives views that a kernel can fill."""
    is_terminal = False
    remote = False
    """Whether it goes to a server, and holds buffers meanwhile."""

    @property
    def damage(self) -> str:
        """What has been lost if the job fails now, as part of a sentence."""
        return ""

    def __exit__(self, *ending: object) -> None:
        error = ending[1]
        if isinstance(error, CounterchainError) and self.damage:
            error.hint = f"{self.damage}; {error.hint}"
        elif isinstance(error, KeyboardInterrupt) and self.damage:
            error.add_note(self.damage)
        self.close()

    def reserve(self, size: int) -> None:
        """Expect `size` bytes. This comes before the first write, and the last call counts."""

    def at(self, offset: int, size: int) -> Data:
        """The place for a task's output."""
        return Range(self, offset, size)

    @property
    def least_span(self) -> int | None:
        """The fewest bytes that a worker may fill at once, but at the end. None if it may not."""
        return 0 if self.shared else None

    def span_at(self, offset: int, size: int) -> Data:
        """As `at`, for a task that spans many messages. Each is asked for in order."""
        return self.at(offset, size)

    def accept(self, receipt: str, remake: Callable[[], str]) -> None:
        """Take the next span's receipt. Should that span be lost, `remake` fills it from here."""

    def fence_writers(self, watcher: Watcher) -> None:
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

    def flush(self) -> None:
        """Hand on whatever it has buffered."""

    def commit(self) -> None:
        self.flush()
        with signals.committing():
            pass  # It is all out, and a signal that comes later is too late to stop it.


class Relay(StreamOutput):
    """Stands in front of another output, to see each byte on its way."""

    _relayed = 0

    def __init__(self, output: Output) -> None:
        self._output = output

    def reserve(self, size: int) -> None:
        self._output.reserve(size)

    def write_some(self, data: memoryview) -> int:
        self._output.write(self._relayed, data)
        self._relayed += len(data)
        return len(data)

    def commit(self) -> None:
        self._output.commit()

    def close(self) -> None:
        self._output.close()


class Storage(ABC):
    """A place where bytes lie. Nothing is touched until a job opens it."""

    label = "the storage"
    """What a sentence calls it."""
    sync = True
    """Whether a commit waits until the output is on the disk."""
    force = False
    """Whether to write it even where that looks like a mistake."""

    @abstractmethod
    def open_input(self) -> Input: ...

    @abstractmethod
    def open_output(self) -> Output: ...

    def seeking(self) -> "Storage":
        """The same, to be read at any offset if it can be, though it would serve as a stream."""
        return self

    def stat(self) -> os.stat_result | None:
        """What the system knows of it, if it is something that exists there."""
        return None

    @property
    def is_device(self) -> bool:
        """Whether it is a block device, whose size says nothing about what it holds."""
        return bool((info := self.stat()) and stat.S_ISBLK(info.st_mode))

    @property
    def is_pipe(self) -> bool:
        """Or a socket, with which some shells join commands."""
        return bool((info := self.stat()) and stat.S_IFMT(info.st_mode) in _PIPES)

    def old_contents(self, size: int) -> bytes:
        """Up to `size` of the first bytes that an output here would replace."""
        return b""

    def holds_same_data(self, other: "Storage") -> bool:
        """Whether the two are one file or device, under whatever names."""
        if not ((ours := self.stat()) and (theirs := other.stat())):
            return False
        if stat.S_ISBLK(ours.st_mode) and stat.S_ISBLK(theirs.st_mode):
            return ours.st_rdev == theirs.st_rdev
        return stat.S_ISREG(ours.st_mode) and os.path.samestat(ours, theirs)

    def refuse_to_replace(self, kept: "Storage", role: str) -> None:
        """Raise if writing here would destroy `kept`."""
        if self.holds_same_data(kept):
            raise CounterchainError(
                f"the {role} and the output ({self.label}) are the same file",
                "write to another name, so that nothing is lost",
            )
