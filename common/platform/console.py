"""How both programs end: an error, a hint and a status, never a traceback."""

import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, NoReturn, TextIO

import click

from ..errors import CounterchainError, failed_to, trying_to
from . import filesystem, signals

if TYPE_CHECKING:
    from typing_extensions import Buffer

_BROKEN_PIPE = 141
"""The status of a program that SIGPIPE has ended."""


def printable(text: str) -> str:
    """Escape control characters, so that a file's name or a worker's words stay text."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def say(kind: str, text: str) -> None:
    colour = {"error": "red", "warning": "yellow"}.get(kind)
    click.echo(f"{click.style(kind + ':', fg=colour, bold=True)} {printable(text)}", err=True)


class Program(click.Command):
    """A command that is the whole process. Click's own has other endings for signals and pipes."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Given arguments, it is part of another program, which keeps its signals and streams."""
        if not args and not kwargs:
            _run(self, str(self.name))
        return self.main(*args, **kwargs)


def _run(command: click.Command, name: str) -> NoReturn:
    if os.environ.get(f"_{name}_COMPLETE".upper().replace("-", "_")):
        command.main(prog_name=name)
    try:
        _replace_streams()
        with signals.program(), command.make_context(name, sys.argv[1:]) as context:
            command.invoke(context)
    except click.exceptions.Exit as ending:
        sys.exit(ending.exit_code)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except (Exception, KeyboardInterrupt) as error:
        _leave_if_expected(error)
        raise
    sys.exit(0)


@contextmanager
def errors_for_people() -> Iterator[None]:
    try:
        with signals.command():
            yield
    except (Exception, KeyboardInterrupt) as error:
        _leave_if_expected(error)
        raise


def _leave_if_expected(error: BaseException) -> None:
    if isinstance(error, BrokenPipeError) or isinstance(error.__cause__, BrokenPipeError):
        sys.exit(_BROKEN_PIPE)  # As `cat` does before `| head`.
    if isinstance(error, CounterchainError):
        _leave(error)
    for cause in signals.causes(error):  # An import may wrap an interrupt in another error.
        if isinstance(cause, KeyboardInterrupt):
            damage = getattr(cause, "__notes__", ["no unfinished file was kept"])
            stopped = CounterchainError("interrupted", "; ".join([*damage, "run it again"]))
            _leave(stopped, 128 + (cause.args[0] if cause.args else signal.SIGINT))
    if isinstance(error, OSError):
        _leave(failed_to("go on", error))
    if isinstance(error, MemoryError):
        hint = "give a file rather than a pipe, or free some memory"
        _leave(CounterchainError("out of memory", hint))


def _leave(error: CounterchainError, status: int = 1) -> NoReturn:
    say("error", error.message)
    if error.hint:
        say("hint", error.hint)
    sys.exit(status)


class _Stream(io.FileIO):
    """Unbuffered, so that nothing is left to fail as Python exits."""

    def write(self, data: "Buffer", /) -> int:
        rest = whole = memoryview(data)
        while rest:
            rest = rest[filesystem.write_some(self.fileno(), rest) :]
        return len(whole)

    def isatty(self) -> bool:
        return filesystem.is_terminal(self.fileno())


class _Results(_Stream):
    def write(self, data: "Buffer", /) -> int:
        with trying_to("write standard output"):
            return super().write(data)


class _Messages(_Stream):
    """A message that cannot be shown changes neither the job nor its status."""

    def write(self, data: "Buffer", /) -> int:
        with suppress(OSError):
            super().write(data)
        return len(memoryview(data))


def _replace_streams() -> None:
    def text(raw: _Stream, like: TextIO) -> TextIO:
        encoding = like.encoding
        if sys.platform == "win32":  # Its old code pages lack many of our characters.
            from .windows.terminals import allow_escape_codes

            encoding = "utf-8"
            allow_escape_codes(raw.fileno())
        return io.TextIOWrapper(raw, encoding, like.errors, "\n", write_through=True)

    if sys.__stdout__ and sys.stdout is sys.__stdout__:
        sys.stdout = text(_Results(1, "w", closefd=False), sys.__stdout__)
    if not sys.__stderr__:  # Click would fall back on standard output, among the data.
        sys.stderr = sys.stderr or io.StringIO()
    elif sys.stderr is sys.__stderr__:
        sys.stderr = text(_Messages(2, "w", closefd=False), sys.__stderr__)
