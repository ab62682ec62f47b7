"""The storage that an argument of the API names."""

import os
import re
from typing import IO, cast

from ..arguments import Path, checked_path
from ..errors import CounterchainError
from .base import Storage
from .files import File

Location = Path | IO[bytes] | Storage


def storage_at(location: Location, name: str, sync: bool = True, force: bool = False) -> Storage:
    """For the argument `name`: a path, a URL, a binary file object, or a storage as it is."""
    if isinstance(location, Storage):
        return location
    if isinstance(location, str) and is_url(location):
        from .remote.urls import storage_of

        storage = storage_of(location)
        storage.sync, storage.force = sync, force
        return storage
    is_file_object = hasattr(location, "read") or hasattr(location, "write")
    if isinstance(location, os.PathLike) or not is_file_object:
        return File(checked_path(location, name), sync=sync, force=force)
    from .file_objects import FileObject  # No command needs it.

    return FileObject(cast(IO[bytes], location), sync=sync, force=force)


def file_at(location: Path | File, name: str, sync: bool = True, force: bool = False) -> File:
    """The same, where only a file will do."""
    if isinstance(location, File):
        return location
    if isinstance(location, str) and is_url(location):
        raise CounterchainError(f"the {name} cannot be a URL", "name a local file")
    return File(checked_path(location, name), sync=sync, force=force)


def is_url(text: str) -> bool:
    """A path that only looks like one is on a drive, or in a folder that exists, as `s3:`."""
    if "://" not in text or not re.match(r"(?i)([a-z][\w+.-]*::)*[a-z][\w+.-]+://", text):
        return False
    return not os.path.isdir(os.path.dirname(text))
