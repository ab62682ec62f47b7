"""Windows reports Ctrl-C on a new thread, and leaves the main one in whatever call it is in."""

import ctypes
import signal
import sys
import time
from contextlib import suppress
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPVOID

assert sys.platform == "win32"

from .api import bind, handle_of

SIGNALS = STOP_REQUESTS = signal.SIGINT, signal.SIGTERM, signal.SIGBREAK
RESUMPTIONS: tuple[int, ...] = ()

_CTRL_C, _CTRL_BREAK = 0, 1
_CLOSING_SECONDS = 5

_cancel_io = bind("kernel32.CancelIoEx", BOOL, HANDLE, LPVOID)
_set_handler = bind("kernel32.SetConsoleCtrlHandler", BOOL, LPVOID, BOOL)
_own_streams: list[int] = []


def _on_console_event(event: int) -> bool:
    send(0, signal.SIGINT if event == _CTRL_C else signal.SIGBREAK)
    if event not in (_CTRL_C, _CTRL_BREAK):  # The window is closing, and to return is to be killed.
        time.sleep(_CLOSING_SECONDS)
    return True


_handler = ctypes.WINFUNCTYPE(BOOL, DWORD)(_on_console_event)


def start_listening() -> None:
    _own_streams[:] = 0, 1
    _set_handler(_handler, True)


def stop_listening() -> None:
    """No new thread may call Python while it exits."""
    _own_streams.clear()
    _set_handler(_handler, False)


def send(main_thread: int, number: int) -> None:
    signal.raise_signal(number)
    for stream in tuple(_own_streams):
        with suppress(OSError):  # Nothing waits for it.
            _cancel_io(handle_of(stream), None)


def leave_to_main_thread() -> None:
    """No other is ever interrupted here."""
