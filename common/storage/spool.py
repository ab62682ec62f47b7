"""Keeps a stream for a job that needs its length, or needs it twice."""

import errno
import os
import weakref
from collections.abc import Callable
from tempfile import TemporaryFile

from .. import _native
from ..errors import CounterchainError
from ..platform import filesystem
from ..ranges import Store


def _failed(error: OSError) -> CounterchainError:
    return CounterchainError(
        f"a piped input must wait in a temporary file, and cannot: {error.strerror}",
        "give it a file, or set TMPDIR to a folder with room",
    )


class Spool(Store):
    """A file with no name, under a key that dies with it, so no plaintext reaches the disk."""

    def __init__(self, failed: Callable[[OSError], CounterchainError] = _failed) -> None:
        self.size, self._failed = 0, failed
        self._key = os.urandom(32)
        try:
            self._file = TemporaryFile(buffering=0)  # noqa: SIM115
        except OSError as error:
            raise self._failed(error) from error
        weakref.finalize(self, self._file.close)

    def append(self, data: memoryview) -> None:
        rest, end = self._crypt(self.size, data), self.size + len(data)
        try:
            while rest:
                rest = rest[filesystem.write_at(self._file.fileno(), rest, end - len(rest)) :]
        except OSError as error:
            raise self._failed(error) from error
        self.size = end

    def read_into(self, offset: int, buffer: memoryview) -> None:
        rest = stored = _native.scratch(len(buffer))
        end = offset + len(buffer)
        try:
            while rest:
                if not (count := filesystem.read_into(self._file.fileno(), rest, end - len(rest))):
                    raise OSError(errno.EIO, "it was cut short")
                rest = rest[count:]
        except OSError as error:
            raise self._failed(error) from error
        buffer[:] = self._crypt(offset, stored)

    def _crypt(self, offset: int, data: memoryview) -> memoryview:
        skipped = offset % 16
        source, out = (_native.scratch(skipped + len(data)) for _ in range(2))
        source[skipped:] = data
        _native.run("ctr", "aes", None, self._key, (offset // 16).to_bytes(16), source, out, 0)
        return out[skipped:]
