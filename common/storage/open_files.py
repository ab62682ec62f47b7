"""A file or a device that is open, and is read and written at any offset."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..errors import failed_to
from ..platform import filesystem
from ..ranges import Range, Store
from .changes import ChangeWatch, changed
from .inputs import RangeInput


def identity_of(fd: int) -> str:
    """Identify a file and its last change. A copy has another identity, however it was made."""
    info = os.fstat(fd)
    return f"{info.st_ino}:{info.st_size}:{info.st_mtime_ns}:{info.st_ctime_ns}"


class OpenFile(Store):
    _unshared = False

    def __init__(self, fd: int, label: str, watch: ChangeWatch | None = None) -> None:
        """An input has a `watch`."""
        self.fd, self.label, self._watch = fd, label, watch

    def read_into(self, offset: int, buffer: memoryview) -> None:
        with self.descriptor() as fd:
            while buffer:
                if not (count := filesystem.read_into(fd, buffer, offset)):
                    raise EOFError
                buffer, offset = buffer[count:], offset + count

    @contextmanager
    def descriptor(self) -> Iterator[int]:
        try:
            if self._watch and self._watch.glance():
                raise changed(self.label)
            yield self.fd
        except EOFError:
            raise changed(self.label) from None
        except OSError as error:
            raise failed_to(f"read {self.label}", error) from error

    def write(self, offset: int, data: bytes | memoryview) -> None:
        done = 0
        while done < len(data):
            try:
                done += filesystem.write_at(self.fd, data[done:], offset + done)
            except OSError as error:
                raise failed_to(f"write {self.label}", error) from error

    def check_unchanged(self) -> None:
        if self._watch:
            self._watch.check(self.label)

    def unshare_if_touched(self) -> bool:
        if (shared := self.shared) and self._watch:
            with suppress(OSError):
                if identity_of(self.fd) != shared.identity and not self._watch.changed():
                    self.shared, self._unshared = None, True
        return self._unshared


class FileInput(RangeInput):
    """Part of a file that is its owner's to close."""

    def __init__(self, file: OpenFile, start: int, end: int) -> None:
        super().__init__(Range(file, start, end - start))
        self._file, self.label, self.shared = file, file.label, bool(file.shared)

    def check_unchanged(self) -> None:
        self._file.check_unchanged()
