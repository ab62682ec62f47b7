"""Keeps a stream for a mode that needs its length, or needs it twice."""

import os
import weakref
from collections.abc import Callable
from tempfile import TemporaryFile

from .. import _native
from ..errors import CounterchainError
from ..ranges import Store


def _failed(error: OSError) -> CounterchainError:
    return CounterchainError(
        f"this mode must keep a piped input in a temporary file, and cannot: {error.strerror}",
        "give it a file, or set TMPDIR to a folder with room",
    )


class Spool(Store):
    """A file with no name, under a key that dies with it, so no plaintext reaches the disk."""

    def __init__(self, failed: Callable[[OSError], CounterchainError] = _failed) -> None:
        self.size, self._failed = 0, failed
        self._key = os.urandom(32)
        try:
            self._file = TemporaryFile()  # noqa: SIM115
        except OSError as error:
            raise self._failed(error) from error
        weakref.finalize(self, self._file.raw.close)  # Its buffer may be what could not be written.

    def append(self, data: memoryview) -> None:
        try:
            self._file.write(self._crypt(self.size, data))
            self._file.flush()
        except OSError as error:
            raise self._failed(error) from error
        self.size += len(data)

    def read_into(self, offset: int, buffer: memoryview) -> None:
        stored = _native.scratch(len(buffer))
        try:
            os.preadv(self._file.fileno(), [stored], offset)
        except OSError as error:
            raise self._failed(error) from error
        buffer[:] = self._crypt(offset, stored)

    def _crypt(self, offset: int, data: memoryview) -> memoryview:
        skipped = offset % 16
        source, out = (_native.scratch(skipped + len(data)) for _ in range(2))
        source[skipped:] = data
        _native.run("ctr", "aes", None, self._key, (offset // 16).to_bytes(16), source, out, 0)
        return out[skipped:]
