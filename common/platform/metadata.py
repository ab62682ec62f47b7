"""What can change about an open file, besides its contents."""

import os
from contextlib import suppress

from . import filesystem


def name_of(fd: int) -> str:
    """Empty if the system does not tell."""
    with suppress(OSError):
        return filesystem.path_of(fd)
    return ""


def attributes_of(fd: int) -> dict[str, bytes]:
    """Python reads extended attributes only on Linux."""
    if hasattr(os, "listxattr") and hasattr(os, "getxattr"):
        with suppress(OSError):
            return {key: os.getxattr(fd, key) for key in os.listxattr(fd)}
    return {}


def change_mark(fd: int, info: os.stat_result, name: str | None = None) -> object:
    """The change time, where each reason for its moves can be read. Elsewhere, the file's names."""
    if hasattr(os, "listxattr"):
        return info.st_ctime_ns
    return info.st_nlink, name_of(fd) if name is None else name
