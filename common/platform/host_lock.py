"""Something that every process of a host can lock."""

import os
import sys

if sys.platform == "win32":
    import tempfile

    DEFAULT_PLACE = tempfile.gettempdir()

    def open_lockable(path: str) -> int:
        """A folder cannot be locked here, so a file in it stands in."""
        if os.path.isdir(path):
            return os.open(os.path.join(path, "counterchain.lock"), os.O_RDONLY | os.O_CREAT)
        return os.open(path, os.O_RDONLY)

else:
    DEFAULT_PLACE = "/tmp"

    def open_lockable(path: str) -> int:
        return os.open(path, os.O_RDONLY)
