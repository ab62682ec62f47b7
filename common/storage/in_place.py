"""Files and block devices that must be written where they are, in order, as a stream is."""

import os
import stat
from contextlib import suppress

from ..errors import CounterchainError, trying_to
from ..platform import locks, metadata
from ..platform.syncing import WriteBack, sync_name
from ..platform.system import require_linux
from .outputs import Output, Relay, StreamOutput


def in_place(stream: StreamOutput, fd: int, label: str, sync: bool) -> Output:
    """A stream that writes to `fd`, with the care that a file or a device there needs."""
    if metadata.is_drive(fd):
        require_linux("writing to a device")
        return _Device(stream, fd, label, sync)
    return _OpenedFile(stream, fd, label, sync) if stat.S_ISREG(os.fstat(fd).st_mode) else stream


def _refuse_if_being_read(fd: int, label: str) -> None:
    """As in `decrypt DEVICE | encrypt -o DEVICE`, which would overtake its own input."""
    if locks.is_being_read(fd):
        raise CounterchainError(
            f"{label} is being read by another command, and would be overwritten under it",
            "nothing was written; write to a new file, and copy that afterwards",
        )


class _Synced(Relay):
    _begun = _committed = False

    def __init__(self, stream: StreamOutput, fd: int, label: str, sync: bool) -> None:
        super().__init__(stream)
        self._stream, self._fd, self._label, self._sync = stream, fd, label, sync
        self._write_back = WriteBack(fd, sync)

    def write_some(self, data: memoryview) -> int:
        with trying_to(f"write {self._label}"):
            self._ensure_begun()
            self._write_back.wrote(count := super().write_some(data))
        return count

    def commit(self) -> None:
        self._stream.flush()
        with trying_to(f"write {self._label}"):
            self._ensure_begun()
            self._finish()
        super().commit()
        self._committed = True

    def _ensure_begun(self) -> None:
        if not self._begun:
            self._begin()
            self._begun = True

    def _begin(self) -> None:
        """Before the first byte."""

    def _finish(self) -> None:
        self._write_back.finish()


class _OpenedFile(_Synced):
    """As after `> OUT`."""

    def _finish(self) -> None:
        super()._finish()
        if self._sync:
            sync_name(self._fd)


class _Device(_Synced):
    _size = 0

    @property
    def damage(self) -> str:
        return f"{self._label} may be partly overwritten" if self._begun else ""

    def reserve(self, size: int) -> None:
        self._size = size

    def _begin(self) -> None:
        _refuse_if_being_read(self._fd, self._label)
        start = os.lseek(self._fd, 0, os.SEEK_CUR)
        room = os.lseek(self._fd, 0, os.SEEK_END) - start
        os.lseek(self._fd, start, os.SEEK_SET)
        if self._size > room:
            raise CounterchainError(
                f"{self._label} has room for {room:,} bytes, and the output needs {self._size:,}",
                "nothing was written; use a larger device, or name a file",
            )


class MountedFile(_Synced):
    """No rename can replace it. So that half a result never passes for one, failure empties it."""

    @property
    def damage(self) -> str:
        return f"{self._label} has been emptied" if self._begun else ""

    def close(self) -> None:
        if self._begun and not self._committed:
            with suppress(OSError):
                os.ftruncate(self._fd, 0)
        super().close()

    def _begin(self) -> None:
        _refuse_if_being_read(self._fd, self._label)
        os.ftruncate(self._fd, 0)
