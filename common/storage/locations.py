"""The storage that an argument names. Only what is needed is imported, to keep start-up short."""

import os
from typing import IO, cast

from ..arguments import Path, checked_path
from .base import Storage
from .files import File

Location = Path | IO[bytes] | Storage


def locate(location: Location, name: str, shared_folder: str | None) -> Storage:
    """For the argument `name`: a path, a binary file object, or a storage as it is."""
    if isinstance(location, Storage):
        storage = location
    elif isinstance(location, os.PathLike) or not _is_file_object(location):
        storage = File(checked_path(location, name))
    else:
        from .file_objects import FileObject

        storage = FileObject(cast(IO[bytes], location))
    if shared_folder is None:
        return storage
    from . import shared

    return shared.locate(shared_folder, storage)


def locate_file(location: Path | File, name: str, shared_folder: str | None) -> File:
    """The same, where only a file will do."""
    file = location if isinstance(location, File) else File(checked_path(location, name))
    return cast(File, locate(file, name, shared_folder))


def _is_file_object(value: object) -> bool:
    return hasattr(value, "read") or hasattr(value, "write")
