"""A file that is written where nobody else can see it, and then takes a name in one step."""

import errno
import os
from contextlib import ExitStack, suppress

from .cleaner import Cleaner
from .syncing import if_supported, release

STAGING_PREFIX = ".counterchain-partial-"
"""How an unfinished output's name begins. A worker writes to no other file."""


class HiddenFile:
    """Unless it must be `named`, it has no name on Linux, and even a power cut leaves nothing."""

    def __init__(self, folder: str, mode: int = 0o600, *, named: bool = False) -> None:
        self._folder = folder
        self.path = ""
        """Its hidden name, while it has one."""
        with ExitStack() as self._closing:
            if (fd := None if named else _open_nameless(folder, mode)) is None:
                path = self._new_path()
                # Were it readable, NFS would write back whole pages, over workers' bytes in them.
                fd = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
                self.path = path
            self.fd = fd
            self._closing = self._closing.pop_all()

    def close(self) -> None:
        """Remove it, unless it has been given its name."""
        with self._closing:
            fd, self.fd = self.fd, -1
            release(fd)
            if self.path:
                with suppress(OSError):
                    os.unlink(self.path)

    def hide_as(self, path: str) -> None:
        if self.path:
            os.rename(self.path, path)
        else:
            self._link(path)
        self.path = path

    def create(self, path: str) -> None:
        """Take a name that is free, or raise `FileExistsError`."""
        with if_supported(errno.EPERM):
            self._link(path)
            return
        release(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))  # FAT has no hard links.
        try:
            self.replace(path)
        except OSError:
            os.unlink(path)
            raise

    def replace(self, path: str) -> None:
        """Take a name, whether or not it is free."""
        if not self.path:
            with suppress(FileExistsError):
                self._link(path)
                return
            self.hide_as(self._new_path())
        os.replace(self.path, path)
        self.path = ""

    def _link(self, path: str) -> None:
        if self.path:
            os.link(self.path, path)
            with suppress(OSError):
                os.unlink(self.path)
        else:  # A descriptor argument makes Python call linkat, which alone follows this link.
            os.link(f"/proc/self/fd/{self.fd}", path, src_dir_fd=self.fd)

    def _new_path(self) -> str:
        path = os.path.join(self._folder, STAGING_PREFIX + os.urandom(12).hex())
        self._closing.callback(Cleaner(path).close)
        return path


def _open_nameless(folder: str, mode: int) -> int | None:
    with suppress(OSError, AttributeError):
        if os.path.isdir("/proc/self/fd"):
            return os.open(folder, os.O_RDWR | os.O_TMPFILE, mode)
    return None
