"""How both programs end: an error, a hint and a status, never a traceback."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import click

from ..errors import CounterchainError, failed_to


def printable(text: str) -> str:
    """Escape control characters, so that a file's name or a worker's words stay text."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def say(kind: str, text: str) -> None:
    colour = {"error": "red", "warning": "yellow"}.get(kind)
    click.echo(f"{click.style(kind + ':', fg=colour, bold=True)} {printable(text)}", err=True)


@contextmanager
def errors_for_people() -> Iterator[None]:
    stopped_by = signal.SIGINT

    def stop(number: int, _: object) -> NoReturn:
        nonlocal stopped_by
        stopped_by = signal.Signals(number)
        raise KeyboardInterrupt

    for number in signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(number) == signal.SIG_DFL:  # Respect nohup.
            signal.signal(number, stop)
    try:
        yield
    except CounterchainError as error:
        _leave(error.message, error.hint, 1)
    except OSError as error:
        if isinstance(error, BrokenPipeError):
            raise  # As after `| head`: click leaves without a word.
        failure = failed_to("go on", error)
        _leave(failure.message, failure.hint, 1)
    except MemoryError:
        _leave("out of memory", "give a file rather than a pipe, or free some memory", 1)
    except (KeyboardInterrupt, click.Abort):
        _leave("interrupted", "no unfinished file was kept; run it again", 128 + stopped_by)


def _leave(message: str, hint: str, status: int) -> NoReturn:
    say("error", message)
    if hint:
        say("hint", hint)
    sys.exit(status)
