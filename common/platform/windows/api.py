"""Functions of Windows's own libraries, and the handles that they take."""

import ctypes
import sys
from collections.abc import Callable
from ctypes.wintypes import BOOL, HANDLE
from typing import Any

assert sys.platform == "win32"

from msvcrt import get_osfhandle as handle_of

__all__ = ["Overlapped", "bind", "close_handle", "handle_of"]

_INVALID_HANDLE = HANDLE(-1).value


def bind(name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    """Such as "kernel32.ReadFile". It raises `OSError` for zero, and for an invalid handle."""

    def checked(value: Any, *_: object) -> Any:
        if not value or value == _INVALID_HANDLE:
            raise ctypes.WinError(ctypes.get_last_error())
        return value

    library, _, function = name.partition(".")
    call = ctypes.WinDLL(library, use_last_error=True)[function]
    call.restype, call.argtypes, call.errcheck = result, arguments, checked
    return call


class Overlapped(ctypes.Structure):
    """How a call is given an offset in a file."""

    _fields_ = (
        ("internal", ctypes.c_size_t * 2),
        ("offset", ctypes.c_uint64),
        ("event", HANDLE),
    )


close_handle = bind("kernel32.CloseHandle", BOOL, HANDLE)
