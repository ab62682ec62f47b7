"""ACLs, and the read-only attribute, which stands for the mode. The POSIX twin describes each."""

import errno
import os
import stat
import struct
import sys

assert sys.platform == "win32"

from ..syncing import if_supported
from . import security
from .filesystem import path_of, set_info

_BASIC_INFO = 0
_TICKS_BEFORE_1970 = 116_444_736_000_000_000


def set_as_new(fd: int, folder: str) -> None:
    """It has had its folder's ACL from the start."""


def take_over(fd: int, path: str | int, replaced: os.stat_result) -> None:
    with if_supported(errno.EACCES):
        security.copy_acl(path if isinstance(path, str) else path_of(path), fd)
    set_mode(fd, replaced.st_mode)


def set_mode(fd: int, mode: int) -> None:
    """On a folder the attribute means something else."""
    if not mode & stat.S_IWUSR and stat.S_ISREG((info := os.fstat(fd)).st_mode):
        _set_basics(fd, attributes=info.st_file_attributes | stat.FILE_ATTRIBUTE_READONLY)


def set_times(fd: int, like: os.stat_result) -> None:
    times = like.st_atime_ns, like.st_mtime_ns
    if stat.S_ISDIR(os.fstat(fd).st_mode):  # It is open only for reading.
        with if_supported(errno.EACCES):
            os.utime(path_of(fd), ns=times)
    else:
        _set_basics(fd, *(time // 100 + _TICKS_BEFORE_1970 for time in times))


def is_own(info: os.stat_result) -> bool:
    """Its ACL has the last word, when it is replaced."""
    return True


def _set_basics(fd: int, read: int = 0, written: int = 0, attributes: int = 0) -> None:
    """Zero leaves a field as it is."""
    with if_supported(errno.EACCES):
        set_info(fd, _BASIC_INFO, struct.pack("4qI4x", 0, read, written, 0, attributes))
