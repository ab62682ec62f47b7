"""The storage that an argument of the API names."""

import os
from typing import IO, cast

from ..arguments import Path, checked_path
from .base import Storage
from .files import File

Location = Path | IO[bytes] | Storage


def storage_at(location: Location, name: str) -> Storage:
    """For the argument `name`: a path, a binary file object, or a storage as it is."""
    if isinstance(location, Storage):
        return location
    is_file_object = hasattr(location, "read") or hasattr(location, "write")
    if isinstance(location, os.PathLike) or not is_file_object:
        return File(checked_path(location, name))
    from .file_objects import FileObject  # No command needs it.

    return FileObject(cast(IO[bytes], location))


def file_at(location: Path | File, name: str) -> File:
    """The same, where only a file will do."""
    return location if isinstance(location, File) else File(checked_path(location, name))
