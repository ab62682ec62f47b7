"""The storage that an argument of the API names."""

import os
from typing import IO, cast

from ..arguments import Path, checked_path
from .base import Storage
from .files import File

Location = Path | IO[bytes] | Storage


def storage_at(location: Location, name: str, sync: bool = True, force: bool = False) -> Storage:
    """For the argument `name`: a path, a binary file object, or a storage as it is."""
    if isinstance(location, Storage):
        return location
    is_file_object = hasattr(location, "read") or hasattr(location, "write")
    if isinstance(location, os.PathLike) or not is_file_object:
        return File(checked_path(location, name), sync=sync, force=force)
    from .file_objects import FileObject  # No command needs it.

    return FileObject(cast(IO[bytes], location), sync=sync, force=force)


def file_at(location: Path | File, name: str, sync: bool = True, force: bool = False) -> File:
    """The same, where only a file will do."""
    if isinstance(location, File):
        return location
    return File(checked_path(location, name), sync=sync, force=force)
