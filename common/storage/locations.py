"""The storage that an argument names. Only what is needed is imported, to keep start-up short."""

import os
from typing import IO, cast

from ..arguments import Path, checked_path
from .base import Storage
from .files import File

Location = Path | IO[bytes] | Storage


def locate(location: Location, name: str, shared_folder: str | None) -> Storage:
    """For the argument `name`: a path, a binary file object, or a storage as it is."""
    if not isinstance(location, Storage | os.PathLike) and (
        hasattr(location, "read") or hasattr(location, "write")
    ):
        from .file_objects import FileObject

        location = FileObject(cast(IO[bytes], location))
    if isinstance(location, Storage) and shared_folder is None:
        return location
    return locate_file(location, name, shared_folder)


def locate_file(location: Location, name: str, shared_folder: str | None) -> File:
    """The same, where only a file will do."""
    file = location if isinstance(location, Storage) else File(checked_path(location, name))
    if shared_folder is None:
        return file if isinstance(file, File) else File(checked_path(file, name))
    from . import shared

    return shared.locate(shared_folder, file)
