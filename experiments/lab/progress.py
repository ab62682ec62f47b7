"""Tells the user how far a run has come: one line on a terminal, an occasional one in a log."""

import sys
import time
from collections.abc import Callable

import click

from ...common.platform.console import printable
from ...common.platform.status_line import StatusLine

_LOG_SECONDS = 10.0


class Progress:
    def __init__(self, name: str) -> None:
        self._name = name
        self._line = StatusLine()
        self._next_log = float("inf") if sys.stderr.isatty() else time.monotonic() + _LOG_SECONDS

    def say(self, message: str) -> None:
        self.clear()
        click.echo(printable(f"{self._name}: {message}"), err=True)

    def show(self, status: Callable[[], str]) -> None:
        """Show the status if it is time to. Only then is it worked out."""
        if self._line.due():
            self._line.show(f"{self._name}: {status()}")
        elif time.monotonic() >= self._next_log:
            self.say(status())
            self._next_log = time.monotonic() + _LOG_SECONDS

    def clear(self) -> None:
        self._line.clear()
