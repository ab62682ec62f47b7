"""Storage that the system names: a path or a descriptor, which may turn out to be a pipe."""

import os
import stat
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from ..arguments import Path
from ..errors import CounterchainError, failed_to, trying_to
from ..ranges import Range, SharedName, Store
from .base import Input, Output, RangeInput, Storage
from .pipes import PipeInput, PipeOutput
from .staging import Staging

Commit = Callable[[Staging, int], None]
"""What makes a whole output of some size visible: `Staging.commit`, or more."""

_STANDARD_STREAMS = {0: "standard input", 1: "standard output"}


class File(Storage):
    """A plain file as output appears, or is replaced, only when it is whole."""

    def __init__(
        self, location: Path | int, shared_path: str = "", commit: Commit = Staging.commit
    ) -> None:
        """A descriptor stays open. Workers find the file under `shared_path`, if it has one."""
        self.location = location if isinstance(location, int) else os.fspath(location)
        self._shared_path, self._commit = shared_path, commit
        if isinstance(self.location, int):
            self.label = _STANDARD_STREAMS.get(self.location, f"file descriptor {location}")
        else:
            self.label = self.location

    @property
    def is_stream(self) -> bool:
        """Whether it must be written where it is, rather than replaced."""
        path = self.location
        if isinstance(path, int) or path in ("/dev/stdout", "/dev/stderr"):
            return True
        if path.startswith(("/dev/fd/", "/proc/self/fd/")):
            return True
        return os.path.exists(path) and not os.path.isfile(path)

    def shared_as(self, shared_path: str) -> Self:
        return type(self)(self.location, shared_path, self._commit)

    def committed_by(self, commit: Commit) -> Self:
        return type(self)(self.location, self._shared_path, commit)

    def stat(self) -> os.stat_result | None:
        with suppress(OSError):
            return os.stat(self.location)
        return None

    def open_input(self) -> Input:
        location, label = self.location, self.label
        with (
            trying_to(f"read {label}"),
            open(location, "rb", 0, closefd=isinstance(location, str)) as file,
        ):
            fd = file.fileno()
            identity, start, end = identity_of(fd), 0, 0
            if self._shared_path or _has_true_size(os.fstat(fd)):
                start, end = os.lseek(fd, 0, os.SEEK_CUR), os.lseek(fd, 0, os.SEEK_END)
            fd = os.dup(fd)
        if not self._shared_path and end <= start:
            return PipeInput(fd, label)
        store = OpenFile(fd, label, identity)
        if self._shared_path:
            store.shared = SharedName(self._shared_path, identity)
        return _Input(store, start, end)

    def open_output(self) -> Output:
        with trying_to(f"write {self.label}"):
            if self.is_stream:
                return PipeOutput(_open_stream(self.location), self.label)
            staging = Staging(self.label, named=bool(self._shared_path))
        output = _Output(staging, self.label, self._commit)
        if self._shared_path:
            folder = os.path.dirname(self._shared_path)
            output.shared = SharedName(os.path.join(folder, staging.name))
        return output


def identity_of(fd: int) -> str:
    """Identify a file and its last change. A copy has another identity, however it was made."""
    info = os.fstat(fd)
    return f"{info.st_ino}:{info.st_size}:{info.st_mtime_ns}:{info.st_ctime_ns}"


class OpenFile(Store):
    def __init__(self, fd: int, label: str, identity: str = "") -> None:
        self.fd, self.label = fd, label
        self._identity = identity
        """What an input looked like when the job began."""

    def read_into(self, offset: int, buffer: memoryview) -> None:
        done = 0
        while done < len(buffer):
            try:
                count = os.preadv(self.fd, [buffer[done:]], offset + done)
            except OSError as error:
                raise failed_to(f"read {self.label}", error) from error
            if not count:
                raise self._changed()
            done += count

    def write(self, offset: int, data: bytes | memoryview) -> None:
        done = 0
        while done < len(data):
            try:
                done += os.pwrite(self.fd, data[done:], offset + done)
            except OSError as error:
                raise failed_to(f"write {self.label}", error) from error

    def check_unchanged(self) -> None:
        if identity_of(self.fd) != self._identity:
            raise self._changed()

    def _changed(self) -> CounterchainError:
        return CounterchainError(
            f"{self.label} changed while it was being read",
            "wait until nothing writes to it, then try again",
        )


class _Input(RangeInput):
    def __init__(self, file: OpenFile, start: int, end: int) -> None:
        super().__init__(Range(file, start, end - start))
        self._file, self.label, self.shared = file, file.label, bool(file.shared)

    def check_unchanged(self) -> None:
        self._file.check_unchanged()

    def close(self) -> None:
        os.close(self._file.fd)


class _Output(Output):
    def __init__(self, staging: Staging, label: str, commit: Commit) -> None:
        self._staging, self._commit = staging, commit
        self._file = OpenFile(staging.fd, label)
        self._end = 0

    def reserve(self, size: int) -> None:
        # An NFS client pads a write past the end of a file, and would zero its neighbour's bytes.
        if self.shared:
            with trying_to(f"write {self._file.label}"):
                os.ftruncate(self._file.fd, size)

    def at(self, offset: int, size: int) -> Range:
        if size:
            self._end = max(self._end, offset + size)
        return Range(self, offset, size)

    def write(self, offset: int, data: bytes | memoryview) -> None:
        self.at(offset, len(data))
        self._file.write(offset, data)

    def fence_writers(self) -> None:
        with trying_to(f"write {self._file.label}"):
            self._staging.move_to_new_inode()

    def commit(self) -> None:
        with trying_to(f"write {self._file.label}"):
            self._commit(self._staging, self._end)

    def close(self) -> None:
        self._staging.close()


def _has_true_size(info: os.stat_result) -> bool:
    """Files in /proc and /sys claim to be empty or one page long, and occupy no blocks."""
    if stat.S_ISREG(info.st_mode):
        return info.st_blocks > 0 or info.st_size > 1 << 16
    return stat.S_ISBLK(info.st_mode)


def _open_stream(location: str | int) -> int:
    if isinstance(location, int):
        return os.dup(location)
    # /dev/stdout may be a file that the shell opened with >>.
    return os.open(location, os.O_WRONLY | (os.O_APPEND if os.path.isfile(location) else 0))
