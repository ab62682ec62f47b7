"""Where a job's output goes: memory, a pipe, or a file that appears only when it is whole."""

import io
import os
import select
import stat
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..errors import CounterchainError, failed_to, trying_to
from ..ranges import FileRange, OpenFile, Payload
from .sources import Location, label_of, shared_name, widen_pipe
from .staging import Commit, Staging


class Sink(ABC):
    def reserve(self, size: int) -> None:  # noqa: B027
        """Expect `size` bytes."""

    @abstractmethod
    def write(self, offset: int, data: bytes | memoryview) -> None: ...

    def fence_writers(self) -> None:  # noqa: B027
        """Put the output beyond the reach of any worker that still has it open."""


class Staged(Sink):
    """Output that tasks fill in any order, and that is withdrawn if the job fails."""

    @abstractmethod
    def at(self, offset: int, size: int) -> Payload: ...


class Memory(Staged):
    """The caller's buffer, or else one that becomes the result without a copy."""

    def __init__(self, out: memoryview | None, size: int) -> None:
        self._out, self._size = out, size
        self._view: memoryview | None = None

    def reserve(self, size: int) -> None:
        self._size = size

    def at(self, offset: int, size: int) -> memoryview:
        return (self._view or self._allocate())[offset : offset + size]

    def write(self, offset: int, data: bytes | memoryview) -> None:
        self.at(offset, len(data))[:] = data

    def whole(self, size: int) -> memoryview:
        self._size = size
        return self._allocate()

    def result(self) -> bytes | memoryview:
        view = self._view or self._allocate()
        if self._out is not None:
            return view
        view.release()
        return self._own.getvalue()

    def withdraw(self) -> None:
        if self._view:
            self._view[:] = bytes(len(self._view))

    def _allocate(self) -> memoryview:
        if self._out is None:
            self._own = io.BytesIO(bytes(self._size))
            self._view = self._own.getbuffer()
        elif len(self._out) < self._size:
            raise out_too_small(len(self._out), self._size)
        else:
            self._view = self._out[: self._size]
        return self._view


def out_too_small(size: int, needed: int) -> CounterchainError:
    return CounterchainError(
        f"`out` has {size:,} bytes, and the result needs {needed:,}", "pass a larger buffer"
    )


class Stream(Sink):
    def __init__(self, fd: int, label: str) -> None:
        self._fd, self._label = fd, label
        self._offset = 0
        widen_pipe(fd)

    def write(self, offset: int, data: bytes | memoryview) -> None:
        assert offset == self._offset or not data, "a stream must be written in order"
        self._offset += len(data)
        rest = memoryview(data)
        try:
            while rest:
                try:
                    rest = rest[os.write(self._fd, rest) :]
                except BlockingIOError:  # Another program made this stream non-blocking.
                    select.select([], [self._fd], [])
        except OSError as error:
            raise failed_to(f"write {self._label}", error) from error


class Nowhere(Sink):
    def write(self, offset: int, data: bytes | memoryview) -> None:
        pass


class File(Staged):
    def __init__(self, staging: Staging, label: str, shared_name: str) -> None:
        self._staging = staging
        self._file = OpenFile(staging.fd, label, shared_name=shared_name)
        self.end = 0

    def reserve(self, size: int) -> None:
        # An NFS client pads a write past the end of a file, and would zero its neighbour's bytes.
        if self._file.shared_name:
            with trying_to(f"write {self._file.label}"):
                os.ftruncate(self._file.fd, size)

    def at(self, offset: int, size: int) -> FileRange:
        if size:
            self.end = max(self.end, offset + size)
        return FileRange(self._file, offset, size)

    def write(self, offset: int, data: bytes | memoryview) -> None:
        self.at(offset, len(data)).write(memoryview(data))

    def fence_writers(self) -> None:
        with trying_to(f"write {self._file.label}"):
            self._staging.move_to_new_inode()


@contextmanager
def open_sink(
    location: Location | None,
    *,
    ciphertext: bool,
    shared: str | None = None,
    commit: Commit = Staging.commit,
) -> Iterator[Sink]:
    """Open an output. If the block ends without an error, a file takes its place whole."""
    if location is None:
        yield Nowhere()
        return
    label, name = label_of(location), shared_name(location, shared)
    if isinstance(location, int) or is_stream(label):
        with trying_to(f"write {label}"):
            fd = os.dup(location) if isinstance(location, int) else _open_stream(label)
        try:
            if ciphertext and os.isatty(fd):
                raise CounterchainError(
                    "ciphertext would garble the terminal", "name a file with -o, or use a pipe"
                )
            yield Stream(fd, label)
        finally:
            os.close(fd)
        return

    with trying_to(f"write {label}"):
        staging = Staging(label, named=bool(name))
    with staging:
        sink = File(staging, label, name and os.path.join(os.path.dirname(name), staging.name))
        yield sink
        with trying_to(f"write {label}"):
            commit(staging, sink.end)


def refuse_to_replace(output: Location | None, kept: Location | None, role: str) -> None:
    """Raise if writing `output` would destroy `kept`, under whatever name."""
    if output is None or kept is None:
        return
    with suppress(OSError):
        info = os.stat(kept)
        holds_data = stat.S_ISREG(info.st_mode) or stat.S_ISBLK(info.st_mode)
        if holds_data and os.path.samestat(info, os.stat(output)):
            raise CounterchainError(
                f"the {role} and the output ({label_of(output)}) are the same file",
                "write to another name, so that nothing is lost",
            )


def is_stream(path: str) -> bool:
    if path in ("/dev/stdout", "/dev/stderr") or path.startswith(("/dev/fd/", "/proc/self/fd/")):
        return True
    return os.path.exists(path) and not os.path.isfile(path)


def _open_stream(path: str) -> int:
    # /dev/stdout may be a file that the shell opened with >>.
    return os.open(path, os.O_WRONLY | (os.O_APPEND if os.path.isfile(path) else 0))
