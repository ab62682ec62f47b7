"""Copying between files, inside the kernel or the file server where that can be done."""

import errno
import os
import sys

from .filesystem import read_at, write_at
from .syncing import if_supported


def copy_some(source: int, start: int, size: int, target: int, offset: int) -> int:
    """Copy up to `size` bytes, and return how many that was: none, at the source's end."""
    if sys.platform == "linux" and hasattr(os, "copy_file_range"):
        with if_supported(errno.EXDEV, errno.EPERM):  # A sandbox may forbid the call.
            if count := os.copy_file_range(source, target, size, start, offset):
                return count
    return write_at(target, read_at(source, size, start), offset)
