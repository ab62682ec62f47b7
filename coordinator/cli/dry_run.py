"""Finds a mistake in a command's files before anyone types a passphrase for them."""

import os
import stat
from contextlib import suppress

from ...common.errors import trying_to
from ...common.storage.sinks import open_sink, refuse_to_replace
from ...common.storage.sources import Location, label_of


def try_files(
    source: Location, output: Location | None = None, *, ciphertext: bool = False, **_: object
) -> None:
    """Raise what the job would on opening these, but read nothing and leave nothing."""
    if not is_pipe(source):
        with trying_to(f"read {label_of(source)}"):
            open(source, "rb", closefd=not isinstance(source, int)).close()
    refuse_to_replace(output, source, "input")
    if output is not None and not is_pipe(output):
        with open_sink(output, ciphertext=ciphertext, commit=lambda *_: None):
            pass


def is_pipe(location: Location) -> bool:
    """To open and close a named one would end the program at its other end."""
    with suppress(OSError):
        return stat.S_ISFIFO(os.stat(location).st_mode)
    return False
