"""Progress on a terminal, and the sizes and times that it shows."""

import os
import sys
import time

import click

_NEVER = float("inf")


def in_bytes(size: float) -> str:
    for unit in "B", "kB", "MB", "GB":
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.3g} TB"


def in_time(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes} min {seconds:02} s" if minutes else f"{seconds} s"


class StatusLine:
    """One line that redraws in place. It shows only on a terminal, and not for quick work."""

    def __init__(self) -> None:
        self._next = time.monotonic() + 0.5 if sys.stderr and sys.stderr.isatty() else _NEVER
        self._shown = False

    def due(self) -> bool:
        return time.monotonic() >= self._next

    def show(self, text: str) -> None:
        if self.due():
            try:
                width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            except OSError:  # The terminal was closed, and a disowned job goes on without it.
                self._next, self._shown = _NEVER, False
                return
            click.echo(f"\r{text[: width - 1]}\x1b[K", nl=False, err=True)
            self._next, self._shown = time.monotonic() + 0.1, True

    def clear(self) -> None:
        if self._shown:
            click.echo("\r\x1b[K", nl=False, err=True)
            self._shown = False
