"""The modes of a console."""

import os
import sys
from contextlib import suppress
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPDWORD

assert sys.platform == "win32"

from .api import bind, handle_of

_ESCAPE_CODES = 4  # ENABLE_VIRTUAL_TERMINAL_PROCESSING

_get_mode = bind("kernel32.GetConsoleMode", BOOL, HANDLE, LPDWORD)
_set_mode = bind("kernel32.SetConsoleMode", BOOL, HANDLE, DWORD)


def mode_of(fd: int) -> int:
    _get_mode(handle_of(fd), mode := DWORD())
    return mode.value


def set_mode(fd: int, mode: int) -> None:
    _set_mode(handle_of(fd), mode)


def is_terminal(fd: int) -> bool:
    """`isatty` is true of NUL too."""
    try:
        mode_of(fd)
    except OSError as error:  # After `> CON`, its mode may not be read.
        return isinstance(error, PermissionError) and os.isatty(fd)
    return True


def allow_escape_codes(fd: int) -> None:
    with suppress(OSError):
        set_mode(fd, mode_of(fd) | _ESCAPE_CODES)
