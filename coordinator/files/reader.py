"""An encrypted file, open for reading."""

import errno
import io
import operator
from typing import TYPE_CHECKING

from ...common.formats.keyring import Keyring
from ...common.storage.base import Storage
from .plaintext import Plaintext

if TYPE_CHECKING:
    from typing_extensions import Buffer


class Reader(io.RawIOBase):
    """It has no descriptor and no name, or libraries would read the ciphertext through those."""

    mode = "rb"
    _source = None

    def __init__(self, storage: Storage, keyring: Keyring) -> None:
        self._source, self._position = storage.seeking().open_input(), 0
        try:
            self._plaintext = Plaintext(self._source, keyring, storage.is_device)
        except BaseException:
            self.close()
            raise

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._plaintext.seekable

    def readinto(self, buffer: "Buffer", /) -> int:
        with memoryview(buffer) as given, given.cast("B") as view:
            part = self._take(len(view))
            view[: len(part)] = part
        return len(part)

    def readall(self) -> bytes:
        whole = io.BytesIO()
        while part := self._take(None):
            whole.write(part)
        return whole.getvalue()

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        if not self.seekable():
            raise io.UnsupportedOperation(f"{self._plaintext.label} is a stream, and cannot seek")
        position = operator.index(offset)
        if whence != io.SEEK_SET:
            position += self._position if whence == io.SEEK_CUR else self._plaintext.size()
        if position < 0 or whence not in (io.SEEK_SET, io.SEEK_CUR, io.SEEK_END):
            raise OSError(errno.EINVAL, "cannot seek there")
        self._position = position
        return position

    def close(self) -> None:
        if self._source and not self.closed:
            self._source.close()
        super().close()

    def _take(self, most: int | None) -> memoryview:
        if self.closed:
            raise ValueError("read of closed file")
        part = self._plaintext.at(self._position)[:most]
        self._position += len(part)
        return part
