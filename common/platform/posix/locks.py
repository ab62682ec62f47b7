"""`flock`, which belongs to an open file and its duplicates on both Linux and macOS."""

import errno
import fcntl
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

assert sys.platform != "win32"

_MARKED_BYTE = 1, 1 << 62  # A length and an offset. Other programs lock bytes that exist.


def lock(fd: int, shared: bool = False) -> None:
    fcntl.flock(fd, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)


def try_lock(fd: int, shared: bool = False) -> bool:
    try:
        fcntl.flock(fd, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def unlock(fd: int) -> None:
    fcntl.flock(fd, fcntl.LOCK_UN)


@contextmanager
def claiming_folder(fd: int) -> Iterator[bool]:
    """False if another has claimed it. Where its file system has no locks, nobody has."""
    is_free = True
    with suppress(OSError):
        is_free = try_lock(fd)
    try:
        yield is_free
    finally:
        with suppress(OSError):
            unlock(fd)


def mark_as_being_read(fd: int) -> None:
    """For `is_being_read` in other processes, as long as it is open."""
    with suppress(OSError):
        fcntl.lockf(fd, fcntl.LOCK_SH | fcntl.LOCK_NB, *_MARKED_BYTE)


def is_being_read(fd: int) -> bool:
    try:
        fcntl.lockf(fd, fcntl.LOCK_EX | fcntl.LOCK_NB, *_MARKED_BYTE)
        fcntl.lockf(fd, fcntl.LOCK_UN, *_MARKED_BYTE)
    except OSError as error:
        return error.errno in (errno.EAGAIN, errno.EACCES)
    return False
