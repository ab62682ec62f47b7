"""A signal ends whatever system call its thread is in."""

import signal
import sys
from collections.abc import Callable

assert sys.platform != "win32"

STOP_REQUESTS = signal.SIGINT, signal.SIGTERM
SIGNALS = *STOP_REQUESTS, signal.SIGHUP
RESUMPTIONS = (signal.SIGCONT,)


def start_listening(unheard: Callable[[], bool]) -> None:
    """Have a signal end waits for standard input and output while it is `unheard`, as here."""


def stop_listening() -> None:
    leave_to_main_thread()


def send(main_thread: int, number: int) -> None:
    signal.pthread_kill(main_thread, number)


def leave_to_main_thread() -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
