"""Python's binary file objects, as streams from where they stand. Their owner closes them."""

import errno
import io
import os
import stat
import threading
from typing import IO

from ..errors import CounterchainError, trying_to
from ..platform import filesystem
from ..ranges import Range, Store
from .base import Storage
from .changes import ChangeWatch, changed
from .in_place import in_place
from .inputs import Input, RangeInput, StreamInput
from .outputs import Output, StreamOutput


class FileObject(Storage):
    _seeks = False

    def __init__(self, file: IO[bytes], *, sync: bool = True, force: bool = False) -> None:
        self._file, self.sync, self.force = file, sync, force
        name = getattr(file, "name", None)
        self.label = name if isinstance(name, str) and name else "the file object"

    def open_input(self) -> Input:
        self._check("read")
        if self._seeks and getattr(self._file, "seekable", bool)():
            return _ranges_of(self._file, self.label)
        fd = self._descriptor()
        if fd is not None and stat.S_ISREG(os.fstat(fd).st_mode):
            with trying_to(f"read {self.label}"):
                self._file.flush()  # Or its own last write would pass for a change.
                return _Input(self._file, self.label, ChangeWatch(fd))
        return _Input(self._file, self.label)

    def seeking(self) -> Storage:
        seeking = FileObject(self._file)
        seeking._seeks = True
        return seeking

    def open_output(self) -> Output:
        self._check("write")
        output = _Output(self._file, self.label)
        if (fd := self._descriptor()) is None:
            return output
        output.is_terminal = filesystem.is_terminal(fd)
        with trying_to(f"write {self.label}"):
            return in_place(output, fd, self.label, self.sync)

    def stat(self) -> os.stat_result | None:
        return None if (fd := self._descriptor()) is None else os.fstat(fd)

    def holds_same_data(self, other: Storage) -> bool:
        if isinstance(other, FileObject) and other._file is self._file:
            return getattr(self._file, "seekable", lambda: True)()  # A socket goes both ways.
        return super().holds_same_data(other)

    def _descriptor(self) -> int | None:
        # To ask just any object for its descriptor would send a spooled file to the disk.
        raw = getattr(self._file, "raw", self._file)
        return raw.fileno() if isinstance(raw, io.FileIO) and not raw.closed else None

    def _check(self, method: str) -> None:
        """A transfer of no bytes meets whatever a real one would: text, closed, or one-way."""
        try:
            if method == "read":
                memoryview(self._file.read(0))
            else:
                self._file.write(b"")
        except (AttributeError, TypeError, ValueError):
            raise CounterchainError(
                f"{self.label} is not open to {method} bytes", f"open it with '{method[0]}b'"
            ) from None


def _would_block() -> BlockingIOError:
    return BlockingIOError(errno.EAGAIN, "it is non-blocking, and not ready")


class _Input(StreamInput):
    def __init__(self, file: IO[bytes], label: str, watch: ChangeWatch | None = None) -> None:
        self._file, self.label, self._watch = file, label, watch

    def check_unchanged(self) -> None:
        if self._watch:
            self._watch.check(self.label)

    def read_some(self, buffer: memoryview) -> int:
        with trying_to(f"read {self.label}"):
            data: bytes | None = self._file.read(len(buffer))
            if data is None:  # Taking this for the end would cut the input short.
                raise _would_block()
        buffer[: len(data)] = data
        return len(data)


def _ranges_of(file: IO[bytes], label: str) -> Input:
    with trying_to(f"read {label}"):
        start = file.tell()
        file.seek(0, os.SEEK_END)
        source = RangeInput(Range(_Seekable(file, label), start, max(0, file.tell() - start)))
    source.label = label
    return source


class _Seekable(Store):
    def __init__(self, file: IO[bytes], label: str) -> None:
        self._file, self._stream, self._lock = file, _Input(file, label), threading.Lock()

    def read_into(self, offset: int, buffer: memoryview) -> None:
        with self._lock, trying_to(f"read {self._stream.label}"):
            self._file.seek(offset)
            while buffer:
                if not (count := self._stream.read_some(buffer)):
                    raise changed(self._stream.label)
                buffer = buffer[count:]


class _Output(StreamOutput):
    def __init__(self, file: IO[bytes], label: str) -> None:
        self._file, self._label = file, label

    def write_some(self, data: memoryview) -> int:
        with trying_to(f"write {self._label}"):
            count: int | None = self._file.write(data)
            if count is None and isinstance(self._file, io.RawIOBase):
                raise _would_block()
        return len(data) if count is None else count  # Many simple writers return nothing.

    def flush(self) -> None:
        if hasattr(self._file, "flush"):
            with trying_to(f"write {self._label}"):
                self._file.flush()
