"""Where a job's input comes from: memory, a file or a pipe."""

import fcntl
import os
import select
import stat
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from .. import _native
from ..errors import CounterchainError, trying_to
from ..ranges import FileRange, OpenFile, Payload, identity_of

Location = str | os.PathLike[str] | int
"""A path, or a file descriptor that stays open."""

PIPE_LIMIT = 2 << 30
"""The most that is buffered for a mode that must know its input's length."""

_STREAM_NAMES = {0: "standard input", 1: "standard output"}


class Source(ABC):
    size: int | None = None
    label = "the input"
    fd: int | None = None
    shared = False
    """Whether workers read it for themselves."""

    @abstractmethod
    def take(self, size: int) -> Payload:
        """The next `size` bytes, or fewer at the end."""

    @abstractmethod
    def whole(self) -> Payload:
        """All of the input."""

    def check_unchanged(self) -> None:  # noqa: B027
        """Raise if the input was written to while the job read it."""


class Sliced(Source):
    """Memory or a file, handed out as slices that nobody has read yet."""

    def __init__(self, data: Payload) -> None:
        self.size = len(data)
        self._data = data
        self._offset = 0
        if isinstance(data, FileRange):
            self.fd, self.label = data.file.fd, data.file.label
            self.shared = bool(data.file.shared_name)

    def take(self, size: int) -> Payload:
        part = self._data[self._offset : self._offset + size]
        self._offset += len(part)
        return part

    def whole(self) -> Payload:
        return self._data

    def check_unchanged(self) -> None:
        if isinstance(self._data, FileRange):
            self._data.file.check_unchanged()


class Pipe(Source):
    def __init__(self, fd: int, label: str) -> None:
        self.fd = self._fd = fd
        self.label = label
        self._ended = False
        widen_pipe(fd)

    def take(self, size: int) -> memoryview:
        buffer, filled = _native.scratch(size), 0
        with trying_to(f"read {self.label}"):
            while filled < size and not self._ended:
                try:
                    count = os.readv(self._fd, [buffer[filled:]])
                except BlockingIOError:  # Another program made this stream non-blocking.
                    select.select([self._fd], [], [])
                    continue
                self._ended = not count
                filled += count
        return buffer[:filled]

    def whole(self) -> memoryview:
        data = bytearray()
        while part := self.take(1 << 20):
            data += part
            if len(data) > PIPE_LIMIT:
                raise CounterchainError(
                    f"this mode must know its input's length, and buffers at most "
                    f"{PIPE_LIMIT >> 30} GiB of a pipe",
                    "give it a file, or use `counterchain encrypt`, which streams",
                )
        return memoryview(data)


def widen_pipe(fd: int) -> None:
    """Cut context switches to a sixteenth, if this is a pipe and the system allows it."""
    with suppress(OSError, AttributeError):
        fcntl.fcntl(fd, fcntl.F_SETPIPE_SZ, 1 << 20)


def label_of(location: Location) -> str:
    if isinstance(location, int):
        return _STREAM_NAMES.get(location, f"file descriptor {location}")
    return os.fspath(location)


def shared_name(location: Location, shared: str | None) -> str:
    """The name by which workers know a file, or nothing if they share no storage."""
    if shared is None:
        return ""
    if not isinstance(location, int):
        name = os.path.relpath(os.path.realpath(location), os.path.realpath(shared))
        if name.encode(errors="replace").decode() != name:
            raise CounterchainError(
                f"workers cannot be told the name {name!r}, which is not UTF-8",
                "rename it, or leave out --shared",
            )
        special = os.path.exists(location) and not os.path.isfile(location)
        if name.split(os.sep)[0] != os.pardir and not special:
            return name
    raise CounterchainError(
        f"{label_of(location)} is not a file under the shared folder {shared}",
        "name files under it for both input and output, or leave out --shared",
    )


@contextmanager
def open_source(location: Location, shared: str | None = None) -> Iterator[Source]:
    label, name = label_of(location), shared_name(location, shared)
    with ExitStack() as stack:
        with trying_to(f"read {label}"):
            mine = not isinstance(location, int)
            fd = stack.enter_context(open(location, "rb", 0, closefd=mine)).fileno()
            identity, start, end = identity_of(fd), 0, 0
            if name or _has_true_size(os.fstat(fd)):
                start, end = os.lseek(fd, 0, os.SEEK_CUR), os.lseek(fd, 0, os.SEEK_END)
        whole = FileRange(OpenFile(fd, label, identity, name), start, end - start)
        yield Sliced(whole) if name or end > start else Pipe(fd, label)


def _has_true_size(info: os.stat_result) -> bool:
    """Files in /proc and /sys claim to be empty or one page long, and occupy no blocks."""
    if stat.S_ISREG(info.st_mode):
        return info.st_blocks > 0 or info.st_size > 1 << 16
    return stat.S_ISBLK(info.st_mode)
