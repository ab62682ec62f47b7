"""What the system knows of a file, besides its contents."""

import os
import stat
import sys
from contextlib import suppress

from . import filesystem


def name_of(fd: int) -> str:
    """Empty if the system does not tell."""
    with suppress(OSError):
        return filesystem.path_of(fd)
    return ""


def is_same_data(one: os.stat_result, other: os.stat_result) -> bool:
    """Whether the two are one plain file, or one block device under whatever names."""
    if sys.platform != "win32" and stat.S_ISBLK(one.st_mode) and stat.S_ISBLK(other.st_mode):
        return one.st_rdev == other.st_rdev
    return stat.S_ISREG(one.st_mode) and os.path.samestat(one, other)


def is_drive(fd: int) -> bool:
    """A block device, or the character device that macOS has beside each."""
    kind = os.fstat(fd).st_mode
    if sys.platform == "darwin" and stat.S_ISCHR(kind):
        return name_of(fd).startswith("/dev/rdisk")
    return stat.S_ISBLK(kind)


def attributes_of(fd: int) -> dict[str, bytes]:
    """Python reads extended attributes only on Linux."""
    if sys.platform == "linux":
        with suppress(OSError):
            return {key: os.getxattr(fd, key) for key in os.listxattr(fd)}
    return {}


def is_replaced(path: str | int, opened: os.stat_result) -> bool:
    """Whether another file has taken an open one's name, as when an editor saves."""
    with suppress(OSError):
        return not os.path.samestat(os.stat(path), opened)
    return False


def change_mark(name: str, info: os.stat_result) -> int:
    """The change time, where each reason for its moves can be read. Elsewhere, less must do."""
    return info.st_ctime_ns if sys.platform == "linux" else is_replaced(name, info)
