"""An image's plaintext as a file object, which reads and rewrites single sectors."""

import io
import operator
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from ...common import _native
from ...common.arguments import readable, writable
from ...common.errors import CounterchainError, trying_to
from ...common.modes.base import ceil_div
from ...common.modes.sector_cbc import state_at
from ...common.platform import locks
from ...common.platform.metadata import is_replaced
from ...common.platform.syncing import WriteBack
from ...common.ranges import Range, gather
from ...common.storage.open_files import OpenFile
from .volume import Volume

if TYPE_CHECKING:
    from typing_extensions import Buffer

CHUNK_BYTES = 1 << 20
"""How much is ciphered at once: whole sectors of any size, and little enough to stay in cache."""

_WRITABLE = {"rb": False, "r+b": True, "rb+": True}


class ImageFile(io.RawIOBase):
    """Unbuffered, and fixed in size. Reads and writes are never short, except at the end."""

    _unsynced = False
    _raw: io.FileIO | None = None

    def __init__(self, volume: Volume, mode: str) -> None:
        if mode not in _WRITABLE:
            raise CounterchainError(
                f"an image cannot be opened as {mode!r}", "use 'rb' to read, or 'r+b' to write too"
            )
        self.name, self.mode = volume.label, mode
        self._volume, self._position = volume, 0
        with trying_to(f"open {self.name}"):
            self._raw = io.FileIO(volume.image.location, mode)
            self._opened, found = os.fstat(self._raw.fileno()), self._raw.seek(0, os.SEEK_END)
        self._file = OpenFile(self._raw.fileno(), self.name)
        self._write_back = WriteBack(self._file.fd, volume.image.sync)
        volume.check_size(found)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def writable(self) -> bool:
        return _WRITABLE[self.mode]

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._check_open()
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._volume.size}
        if whence not in origins:
            raise ValueError(f"whence is {whence!r}, not 0, 1 or 2")
        if (position := origins[whence] + operator.index(offset)) < 0:
            raise ValueError(f"cannot seek to {position}, before the start")
        self._position = position
        return position

    def read(self, size: int | None = -1, /) -> bytes:
        buffer = _native.scratch(self._left if size is None or size < 0 else min(size, self._left))
        self.readinto(buffer)
        return bytes(buffer)

    def readall(self) -> bytes:
        return self.read()

    def readinto(self, buffer: "Buffer", /) -> int:
        self._check_open()
        out = writable(buffer)[: self._left]
        for part in self._chunks(out):
            sectors, inside = self._sectors_under(len(part))
            with self._locked(shared=True):
                part[:] = self._decrypted(sectors)[inside]
        return len(out)

    def write(self, buffer: "Buffer", /) -> int:
        """Write all of `buffer` or, if it would pass the end, none of it."""
        self._check_open()
        if not self.writable():
            raise io.UnsupportedOperation(f"{self.name} is open only for reading")
        if data := readable(buffer):
            self.check_fits(len(data))
            self._unsynced = True
        for part in self._chunks(data):
            sectors, inside = self._sectors_under(len(part))
            with self._locked(shared=False):
                plaintext = self._completed(part, sectors, inside)
                ciphertext = _native.scratch(len(sectors))
                self._volume.encrypt.run(self._state(sectors), plaintext, ciphertext)
                self._file.write(sectors.offset, ciphertext)
            with trying_to(f"write {self.name}"):
                self._write_back.wrote(len(sectors))
        return len(data)

    def sync(self) -> None:
        """Wait for what was written, so that a late error of the device is not lost."""
        if self._unsynced:
            self._unsynced = False
            with trying_to(f"write {self.name}"):
                self._write_back.finish()

    def close(self) -> None:
        raw, self._raw = self._raw, None
        super().close()
        if raw:
            try:
                self.sync()
            finally:
                with suppress(OSError):
                    raw.close()

    def check_still_named(self) -> None:
        if is_replaced(self._volume.image.location, self._opened):
            raise CounterchainError(
                f"{self.name} was replaced meanwhile, so the new one lacks what was written",
                "run it again",
            )

    def check_fits(self, size: int) -> None:
        if self._position + size > self._volume.size:
            raise CounterchainError(
                f"that would run past the end of {self.name}, which has {self._volume.size:,} "
                f"bytes: {self._left:,} from offset {self._position:,}",
                "nothing was changed; check the offset and the length, as an image never grows",
            )

    @property
    def _left(self) -> int:
        return max(0, self._volume.size - self._position)

    def _check_open(self) -> None:
        if self.closed:
            raise ValueError("I/O operation on closed file")

    def _chunks(self, data: memoryview) -> Iterator[memoryview]:
        """Cut at multiples of `CHUNK_BYTES` in the image, moving past each part once it is done."""
        while part := data[: CHUNK_BYTES - self._position % CHUNK_BYTES]:
            yield part
            data = data[len(part) :]
            self._position += len(part)

    def _sectors_under(self, size: int) -> tuple[Range, slice]:
        """The sectors that hold the next `size` bytes, and where in them those lie."""
        unit = self._volume.sector_size
        skip = self._position % unit
        image = Range(self._file, 0, self._volume.size)
        sectors = image[self._position - skip : ceil_div(self._position + size, unit) * unit]
        return sectors, slice(skip, skip + size)

    def _completed(self, part: memoryview, sectors: Range, inside: slice) -> memoryview:
        """`part`, between the bytes that its first and last sectors keep."""
        unit, empty = self._volume.sector_size, memoryview(b"")
        before = self._decrypted(sectors[:unit])[: inside.start] if inside.start else empty
        after = empty
        if kept := len(sectors) - inside.stop:
            after = self._decrypted(sectors[inside.stop // unit * unit :])[-kept:]
        return gather([piece for piece in (before, part, after) if piece])

    def _decrypted(self, sectors: Range) -> memoryview:
        plaintext = _native.scratch(len(sectors))
        self._volume.decrypt.run(self._state(sectors), gather([sectors]), plaintext)
        return plaintext

    def _state(self, sectors: Range) -> bytes:
        return state_at(sectors.offset // self._volume.sector_size, self._volume.sector_size)

    @contextmanager
    def _locked(self, shared: bool) -> Iterator[None]:
        """Or two writers to different bytes of one sector could undo each other's work."""
        with trying_to(f"lock {self.name}"):
            try:
                locks.lock(self._file.fd, shared)
                yield
            finally:
                locks.unlock(self._file.fd)
