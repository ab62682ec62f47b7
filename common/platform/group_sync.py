"""Syncing many files for about the price of one."""

import ctypes
import errno
import functools
import os
import re
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress

from .syncing import check_written, if_supported, sync_file

_FEW = 8
"""So many are synced one by one, and need not wait for what other programs have written."""
_THREADS = 16
_LOCAL = 0xEF53, 0x58465342, 0x9123683E, 0xF2F52010, 0x01021994
"""ext4, XFS, Btrfs, F2FS and tmpfs. Elsewhere, as on FUSE, `syncfs` may do less than `fsync`."""


def sync_together(descriptors: Iterable[int]) -> dict[int, OSError]:
    """Sync files and folders, and return the errors of those that failed."""
    by_device = defaultdict(list)
    for fd in set(descriptors):
        by_device[os.fstat(fd).st_dev].append(fd)
    errors: dict[int, OSError] = {}
    for group in by_device.values():
        if sys.platform == "darwin":  # One full sync empties the drive's cache for all.
            errors |= _sync_each(group[1:], _send_to_drive)
            if failed := _sync_each(group[:1]):
                errors |= dict.fromkeys(group, failed[group[0]])
        elif len(group) <= _FEW or not _sync_file_system(group[0]):
            errors |= _sync_each(group)
        # Without a journal, ext4 has left its last blocks in the drive's cache.
        elif failed := _sync_each(group[:1]):
            errors |= dict.fromkeys(group, failed[group[0]])
        else:
            errors |= _earlier_failures(group)
    return errors


def _send_to_drive(fd: int) -> None:
    with if_supported():
        os.fsync(fd)


def _sync_file_system(fd: int) -> bool:
    """Whether that could be done, and went well. It cannot tell which file has failed."""
    if not (system := _linux()):
        return False
    facts = (ctypes.c_ulong * 32)()  # A `struct statfs`, which begins with the kind.
    return not system.fstatfs(fd, facts) and facts[0] in _LOCAL and not system.syncfs(fd)


def _earlier_failures(descriptors: list[int]) -> dict[int, OSError]:
    """`syncfs` does not repeat an error that an earlier one has met, but the file remembers it."""
    errors = {}
    for fd in descriptors:
        try:
            check_written(fd)
        except OSError as error:
            if error.errno in (errno.ENOSYS, errno.EPERM):  # A sandbox.
                return _sync_each(descriptors)
            errors[fd] = error
    return errors


@functools.cache
def _linux() -> ctypes.CDLL | None:
    """Its C library, unless the kernel is so old that `syncfs` reports no errors."""
    if sys.platform != "linux":
        return None
    version = [int(number) for number in re.findall(r"\d+", os.uname().release)[:2]]
    return ctypes.CDLL(None) if version >= [5, 8] else None


def _sync_each(
    descriptors: list[int], sync: Callable[[int], None] = sync_file
) -> dict[int, OSError]:
    """Side by side, since a file system can serve all who wait with one write to its journal."""
    errors: dict[int, OSError] = {}
    left = iter(descriptors)

    def work() -> None:
        for fd in left:
            try:
                sync(fd)
            except OSError as error:
                errors[fd] = error

    helpers = []
    with suppress(RuntimeError):  # The system may refuse a thread.
        for _ in range(min(_THREADS, len(descriptors) - 1)):
            (helper := threading.Thread(target=work, daemon=True)).start()
            helpers.append(helper)
    work()
    for helper in helpers:
        helper.join()
    return errors
