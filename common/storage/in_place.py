"""Files and block devices that must be written where they are, in order, as a stream is."""

import errno
import fcntl
import os
import stat
from contextlib import suppress

from ..errors import CounterchainError, trying_to
from ..platform.syncing import WriteBack, release, sync_name
from .base import Output, Relay, StreamOutput

_LOCKED_BYTE = 1, 1 << 62  # A length and an offset. Other programs lock bytes that exist.


def in_place(stream: StreamOutput, fd: int, label: str, sync: bool) -> Output:
    """A stream that writes to `fd`, with the care that a file or a device there needs."""
    kind = os.fstat(fd).st_mode
    if stat.S_ISBLK(kind):
        return _Device(stream, fd, label, sync)
    return _OpenedFile(stream, fd, label, sync) if stat.S_ISREG(kind) else stream


def is_mount_point(path: str) -> bool:
    """Whether a file is mounted over its name. `os.path.ismount` misses most of those."""

    def mount_of(path: str) -> list[bytes]:
        fd = os.open(path, os.O_PATH)
        try:
            with open(f"/proc/self/fdinfo/{fd}", "rb") as facts:
                return [line for line in facts if line.startswith(b"mnt_id:")]
        finally:
            release(fd)

    with suppress(OSError, AttributeError):
        return mount_of(path) != mount_of(os.path.dirname(os.path.realpath(path)))
    return False


def mark_as_being_read(fd: int) -> None:
    """Keep other commands from writing this in place, for as long as it is open."""
    with suppress(OSError):
        fcntl.lockf(fd, fcntl.LOCK_SH | fcntl.LOCK_NB, *_LOCKED_BYTE)


def _refuse_if_being_read(fd: int, label: str) -> None:
    """As in `decrypt DEVICE | encrypt -o DEVICE`, which would overtake its own input."""
    try:
        fcntl.lockf(fd, fcntl.LOCK_EX | fcntl.LOCK_NB, *_LOCKED_BYTE)
        fcntl.lockf(fd, fcntl.LOCK_UN, *_LOCKED_BYTE)
    except OSError as error:
        if error.errno in (errno.EAGAIN, errno.EACCES):
            raise CounterchainError(
                f"{label} is being read by another command, and would be overwritten under it",
                "nothing was written; write to a new file, and copy that afterwards",
            ) from None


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
