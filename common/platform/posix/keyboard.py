"""/dev/tty, which the commands of a pipeline take in turns."""

import fcntl
import io
import os
import signal
import sys
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

assert sys.platform != "win32"

_LOCAL_MODES = 3


@contextmanager
def unseen_typing() -> Iterator[tuple[TextIO, TextIO]]:
    """The keyboard and the screen, without echo. With no terminal it raises `OSError`."""
    with io.TextIOWrapper(open("/dev/tty", "r+b", 0)) as terminal:
        _wait_for_turn(terminal)
        try:
            with _no_echo(terminal):
                yield terminal, terminal
        except termios.error as error:
            raise OSError(*error.args) from None


def _wait_for_turn(terminal: TextIO) -> None:
    """All terminals share /dev/tty's locks, so a pipeline locks the byte of its process group."""
    with suppress(OSError):  # Not every system can lock a device.
        fcntl.lockf(terminal, fcntl.LOCK_EX, 1, os.getpgrp())


@contextmanager
def _no_echo(terminal: TextIO) -> Iterator[None]:
    def hide(*_: object) -> None:
        termios.tcsetattr(terminal, termios.TCSAFLUSH, hidden)

    usual = termios.tcgetattr(terminal)
    hidden = list(usual)
    hidden[_LOCAL_MODES] &= ~termios.ECHO
    previous = signal.signal(signal.SIGCONT, hide)  # After Ctrl-Z, the shell turns echo on.
    try:
        hide()
        yield
    finally:
        signal.signal(signal.SIGCONT, previous)
        termios.tcsetattr(terminal, termios.TCSAFLUSH, usual)
