"""Finds a mistake in a command's files before anyone types a passphrase for them."""

from typing import Any

from ...common.errors import trying_to
from ...common.storage.base import Storage
from ...common.storage.files import File
from ..hooks import open_output


def try_files(
    source: Storage, output: Storage | None = None, *, ciphertext: bool = False, **others: Any
) -> None:
    """Raise what the job would on opening these, but take no input and leave nothing.

    Pipes are passed over: to open and close a named one would end the program at its other end.
    """
    if others.get("recursive"):
        from .folders import folders_of

        folders_of(source, output, **others)
        return
    if not isinstance(source, File):
        source.open_input().close()
    elif not source.is_pipe:
        with trying_to(f"read {source.label}"):
            open(source.location, "rb", closefd=isinstance(source.location, str)).close()
    if output is not None:
        output.refuse_to_replace(source, "input")
        if not output.is_pipe:
            open_output(output, ciphertext).close()
