"""The console, which the commands of a pipeline take in turns."""

import ctypes
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

assert sys.platform == "win32"

from .locks import claiming_name
from .terminals import mode_of, set_mode

_CTRL_C, _LINES, _ECHO = 1, 2, 4


@contextmanager
def unseen_typing() -> Iterator[tuple[TextIO, TextIO]]:
    """The keyboard and the screen, without echo. With no console it raises `OSError`."""
    with (
        open("CONIN$", encoding="utf-8") as keyboard,
        open("CONOUT$", "w", encoding="utf-8") as screen,
        _turn(),
    ):
        usual = mode_of(keyboard.fileno())
        try:
            set_mode(keyboard.fileno(), (usual | _CTRL_C | _LINES) & ~_ECHO)
            yield keyboard, screen
        finally:
            set_mode(keyboard.fileno(), usual)


@contextmanager
def _turn() -> Iterator[None]:
    """It polls, since Ctrl-C ends no wait for a lock."""
    console = ctypes.windll.kernel32.GetConsoleWindow()
    while True:
        with claiming_name(f"console-{console}") as is_free:
            if is_free:
                yield
                return
        time.sleep(0.05)
