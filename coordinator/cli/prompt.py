"""Asks for a passphrase on the terminal, which the commands of a pipeline take in turns."""

import fcntl
import io
import os
import signal
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from ...common.errors import CounterchainError
from ...common.formats import keys
from ...common.platform.console import printable

_LOCAL_MODES = 3


def ask_passphrase(purpose: str, confirm: bool, question: str = "Passphrase") -> str:
    def ask(question: str) -> str:
        terminal.write(f"[{printable(purpose)}] {printable(question)}: ")
        terminal.flush()
        try:
            if not (line := terminal.readline()):
                raise EOFError
        finally:
            terminal.write("\n")
            terminal.flush()
        return line.removesuffix("\n")

    try:
        with io.TextIOWrapper(open("/dev/tty", "r+b", 0)) as terminal:
            _wait_for_turn(terminal)
            with _no_echo(terminal):
                passphrase = ask(question)
                keys.passphrase_bytes(passphrase)
                if confirm and ask("The same again") != passphrase:
                    raise CounterchainError("the two passphrases differ", "try again")
    except (OSError, EOFError, UnicodeError, termios.error):
        raise CounterchainError(
            "cannot read a passphrase from the terminal", "use --passphrase-file FILE"
        ) from None
    return passphrase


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
