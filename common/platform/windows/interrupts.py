"""Windows reports Ctrl-C on a new thread, and leaves the main one in whatever call it is in."""

import ctypes
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPVOID

assert sys.platform == "win32"

from .api import bind, handle_of

SIGNALS = STOP_REQUESTS = signal.SIGINT, signal.SIGTERM, signal.SIGBREAK
RESUMPTIONS: tuple[int, ...] = ()

_CTRL_C, _CTRL_BREAK = 0, 1
_RETRY_SECONDS, _CLOSING_SECONDS = 0.05, 5

_cancel_io = bind("kernel32.CancelIoEx", BOOL, HANDLE, LPVOID)
_set_handler = bind("kernel32.SetConsoleCtrlHandler", BOOL, LPVOID, BOOL)
_unheard: Callable[[], bool] | None = None


def _on_console_event(event: int) -> bool:
    signal.raise_signal(signal.SIGINT if event == _CTRL_C else signal.SIGBREAK)
    while (unheard := _unheard) and unheard():  # The main thread may be just about to wait.
        _end_waits()
        time.sleep(_RETRY_SECONDS)
    if event not in (_CTRL_C, _CTRL_BREAK):  # The window is closing, and to return is to be killed.
        time.sleep(_CLOSING_SECONDS)
    return True


_handler = ctypes.WINFUNCTYPE(BOOL, DWORD)(_on_console_event)


def start_listening(unheard: Callable[[], bool]) -> None:
    global _unheard
    _unheard = unheard
    _set_handler(_handler, True)


def stop_listening() -> None:
    """No new thread may call Python while it exits."""
    global _unheard
    _unheard = None
    _set_handler(_handler, False)


def send(main_thread: int, number: int) -> None:
    signal.raise_signal(number)
    if _unheard:
        _end_waits()


def _end_waits() -> None:
    for stream in 0, 1:
        with suppress(OSError):  # Nothing waits for it.
            _cancel_io(handle_of(stream), None)


def leave_to_main_thread() -> None:
    """No other is ever interrupted here."""
