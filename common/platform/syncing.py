"""Getting data and names onto the disk, so that they outlast a power cut and no error is missed."""

import errno
import functools
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ..arguments import Path
from . import filesystem

WRITE_BACK_BYTES = 8 << 20

_UNSUPPORTED = errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP
_WAIT, _WRITE = 1, 2  # SYNC_FILE_RANGE_WAIT_BEFORE, SYNC_FILE_RANGE_WRITE


@contextmanager
def if_supported(*also: int) -> Iterator[None]:
    """Go on where the file system cannot do a thing at all, but not where it tries and fails."""
    try:
        yield
    except OSError as error:
        if error.errno not in (*_UNSUPPORTED, *also):
            raise


def release(fd: int) -> None:
    """Close a descriptor that has nothing left to report."""
    with suppress(OSError):
        os.close(fd)


def sync_file(fd: int) -> None:
    with if_supported():
        filesystem.sync(fd)


def check_written(fd: int) -> None:
    """On Linux, raise if some of a file's pages have failed to reach the disk."""
    _sync_file_range()(fd, _WAIT)


def sync_folder(path: Path) -> None:
    with if_supported(errno.EACCES, errno.EPERM, errno.EBADF):  # A drop box cannot be opened.
        fd = filesystem.open_folder(os.fspath(path))
        try:
            filesystem.sync(fd)
        finally:
            release(fd)


def sync_name(fd: int) -> None:
    """Sync the folder of a file that someone else opened, and may have made."""
    if os.fstat(fd).st_nlink:
        with if_supported(errno.ENOENT):  # /proc may not be mounted.
            sync_folder(os.path.dirname(filesystem.path_of(fd)))


def make_folders(path: Path) -> None:
    """As `mkdir -p`, and sync the name of each folder that it makes."""
    parents, folder = [], os.path.realpath(path)
    while not os.path.exists(folder) and folder != os.path.dirname(folder):  # A missing drive.
        parents.append(folder := os.path.dirname(folder))
    os.makedirs(path, exist_ok=True)
    for parent in parents:
        sync_folder(parent)


class WriteBack:
    """Keeps the disk busy while a file is written, and so keeps the final sync short.

    Linux alone would hold back gigabytes, and no signal interrupts the wait for them.
    """

    def __init__(self, fd: int, sync: bool) -> None:
        self._fd, self._sync = fd, sync
        self._unwritten = 0

    def wrote(self, size: int) -> None:
        self._unwritten += size
        if self._unwritten >= WRITE_BACK_BYTES and self._sync:
            self._unwritten = 0
            with if_supported(errno.EPERM, errno.EINTR):  # A sandbox may forbid the call.
                _sync_file_range()(self._fd, _WAIT | _WRITE)

    def finish(self) -> None:
        if self._sync:
            sync_file(self._fd)
        else:
            os.close(os.dup(self._fd))  # NFS reports a full disk only on a close.


@functools.cache
def _sync_file_range() -> Callable[[int, int], None]:
    """A call that can wait for a file's pages on their way to the disk, and send off the rest."""
    if sys.platform != "linux":
        return lambda *_: None
    try:
        import ctypes

        call = ctypes.CDLL(None, use_errno=True).sync_file_range
    except (ImportError, AttributeError):
        return lambda *_: None
    call.argtypes = ctypes.c_int, ctypes.c_int64, ctypes.c_int64, ctypes.c_uint

    def step(fd: int, flags: int) -> None:
        if call(fd, 0, 0, flags):
            raise OSError(number := ctypes.get_errno(), os.strerror(number))

    return step
