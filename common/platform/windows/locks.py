"""A lock on Windows keeps readers out too, so these lock a byte that no file reaches."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPVOID

assert sys.platform == "win32"

from .api import Overlapped, bind, close_handle, handle_of

_AT_ONCE, _EXCLUSIVE = 1, 2
_LOCK_VIOLATION, _ALREADY_EXISTS = 33, 183

_lock = bind("kernel32.LockFileEx", BOOL, HANDLE, DWORD, DWORD, DWORD, DWORD, LPVOID)
_unlock = bind("kernel32.UnlockFileEx", BOOL, HANDLE, DWORD, DWORD, DWORD, LPVOID)
_create_mutex = bind("kernel32.CreateMutexW", HANDLE, LPVOID, BOOL, LPCWSTR)


def lock(fd: int, shared: bool = False) -> None:
    _lock(handle_of(fd), 0 if shared else _EXCLUSIVE, 0, 1, 0, _far_byte())


def try_lock(fd: int, shared: bool = False) -> bool:
    try:
        _lock(handle_of(fd), _AT_ONCE | (0 if shared else _EXCLUSIVE), 0, 1, 0, _far_byte())
    except OSError as error:
        if error.winerror != _LOCK_VIOLATION:
            raise
        return False
    return True


def unlock(fd: int) -> None:
    _unlock(handle_of(fd), 0, 1, 0, _far_byte())


@contextmanager
def claiming_name(name: str) -> Iterator[bool]:
    """False if anything else on this machine has claimed it."""
    try:
        mutex = _create_mutex(None, False, f"Global\\counterchain-{name}")
    except PermissionError:  # Another user has.
        mutex = None
    try:
        yield mutex is not None and ctypes.get_last_error() != _ALREADY_EXISTS
    finally:
        if mutex:
            close_handle(mutex)


@contextmanager
def claiming_folder(fd: int) -> Iterator[bool]:
    """A folder has no bytes to lock."""
    info = os.fstat(fd)
    with claiming_name(f"folder-{info.st_dev}-{info.st_ino}") as is_free:
        yield is_free


def mark_as_being_read(fd: int) -> None:
    """Nothing is written in place here."""


def is_being_read(fd: int) -> bool:
    return False


def _far_byte() -> object:
    return ctypes.byref(Overlapped(offset=1 << 62))
