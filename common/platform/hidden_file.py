"""A file that is written where nobody else can see it, and then takes a name in one step."""

import errno
import functools
import os
import sys
from contextlib import ExitStack, suppress

from . import filesystem
from .cleaner import Cleaner
from .syncing import if_supported, release

STAGING_PREFIX = ".counterchain-partial-"
"""How an unfinished output's name begins. A worker writes to no other file."""
TREE_PREFIX = STAGING_PREFIX + "tree-"
"""The same in a tree, whose files are too many for a cleaner each. Its next job removes them."""


class HiddenFile:
    """Unless it must be `named`, it has no name on Linux, and even a power cut leaves nothing."""

    def __init__(
        self, folder: str | int, mode: int = 0o600, *, named: bool = False, secret: bool = False
    ) -> None:
        """A tree's folder comes as a descriptor, and each path is then a name in that.

        A `secret` stays private once it has its name.
        """
        self._folder = folder if isinstance(folder, str) else os.curdir
        self._at = folder if isinstance(folder, int) else None
        self.path = ""
        """Its hidden name, while it has one."""
        with ExitStack() as self._closing:
            if (fd := None if named else _open_nameless(self._folder, mode, self._at)) is None:
                path = self._new_path()
                fd = filesystem.create(path, mode, self._at, secret)
                self.path = path
            self.fd = fd
            self._closing = self._closing.pop_all()

    def close(self) -> None:
        """Remove it, unless it has been given its name."""
        with self._closing:
            fd, self.fd = self.fd, -1
            release(fd)
            self.withdraw()

    def withdraw(self) -> None:
        """Remove its hidden name, which is safe while another thread still writes it."""
        if self.path:
            with suppress(OSError):
                filesystem.remove(self.path, self._at)

    def open_to_read(self) -> int:
        """Another descriptor, for one that is named."""
        return filesystem.open_file(self.path, self._at, follow=False)

    def hide_as(self, path: str) -> None:
        if self.path:
            filesystem.rename(self.fd, self.path, path, self._at)
        else:
            self._link(path)
        self.path = path

    def create(self, path: str) -> None:
        """Take a name that is free, or raise `FileExistsError`."""
        with if_supported(errno.EPERM):
            self._link(path)
            return
        # FAT has no hard links.
        release(filesystem.create(path, 0o600, self._at))
        try:
            self.replace(path)
        except OSError:
            filesystem.remove(path, self._at)
            raise

    def replace(self, path: str) -> None:
        """Take a name, whether or not it is free."""
        if not self.path:
            with suppress(FileExistsError):
                self._link(path)
                return
            self.hide_as(self._new_path())
        filesystem.rename(self.fd, self.path, path, self._at)
        self.path = ""

    def _link(self, path: str) -> None:
        if self.path:
            filesystem.rename_if_free(self.fd, self.path, path, self._at)
        else:  # A descriptor argument makes Python call linkat, which alone follows this link.
            os.link(f"/proc/self/fd/{self.fd}", path, src_dir_fd=self.fd, dst_dir_fd=self._at)

    def _new_path(self) -> str:
        if self._at is not None:
            return hidden_name(TREE_PREFIX)
        path = os.path.join(self._folder, hidden_name(STAGING_PREFIX))
        self._closing.callback(Cleaner(path).close)
        return path


def hidden_name(prefix: str) -> str:
    return prefix + os.urandom(12).hex()


@functools.cache
def _can_name_descriptors() -> bool:
    return os.path.isdir("/proc/self/fd")


def _open_nameless(folder: str, mode: int, at: int | None) -> int | None:
    with suppress(OSError):
        if sys.platform == "linux" and _can_name_descriptors():
            return os.open(folder, os.O_RDWR | os.O_TMPFILE, mode, dir_fd=at)
    return None
