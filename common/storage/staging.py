"""A file that is written privately, and takes its name only when it is whole."""

import errno
import os
import stat
from contextlib import AbstractContextManager, ExitStack, suppress

STAGING_PREFIX = ".counterchain-partial-"
"""How an unfinished output's name begins. A worker writes to no other file."""


class Staging:
    """Unless it must be `named` for workers, it has no name on Linux: kill -9 leaves nothing."""

    def __init__(self, path: str, *, named: bool = False) -> None:
        if not os.path.basename(path):
            raise OSError(errno.EISDIR, "that is not a file's name")
        self._path = os.path.realpath(path)
        self._folder = os.path.dirname(self._path)
        self._replaced: os.stat_result | None = None
        with suppress(FileNotFoundError):
            self._replaced = os.stat(self._path)
            if not os.access(self._path, os.W_OK):
                raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        self._cleaners = ExitStack()
        self._create(named)

    def close(self) -> None:
        """Remove it, unless it has been given its name."""
        _discard(self.fd, self._temporary)
        self._cleaners.close()

    def move_to_new_inode(self) -> None:
        """Copy the contents, so that whoever holds the old file open writes to nothing."""
        import shutil

        fd, temporary = self.fd, self._temporary
        self._create(named=True)
        try:
            shutil.copyfile(temporary, self._temporary)
        finally:
            _discard(fd, temporary)

    def commit(self, size: int, instead: str | None = None) -> None:
        """Give the file its name or, `instead`, another in the same folder."""
        os.ftruncate(self.fd, size)
        mode = _take_over(self.fd, self._replaced) if self._replaced else _new_mode()
        with suppress(PermissionError):  # FAT has no permissions.
            os.fchmod(self.fd, mode)
        if self._replaced:
            os.fsync(self.fd)  # A power cut must not cost both the old file and the new.
        else:
            os.close(os.dup(self.fd))  # NFS reports a full disk only on a close.
        if self._anonymous:
            # A descriptor argument makes Python call linkat, which alone follows this link.
            os.link(f"/proc/self/fd/{self.fd}", self._temporary, src_dir_fd=self.fd)
        os.replace(self._temporary, instead or self._path)

    def _create(self, named: bool) -> None:
        name = STAGING_PREFIX + os.urandom(12).hex()
        temporary = os.path.join(self._folder, name)
        fd = None if named else _open_anonymous(self._folder)
        self._anonymous = fd is not None
        if fd is None:
            if named:
                self._cleaners.enter_context(_cleaner(temporary))
            # Were it readable, NFS would write back whole pages, over the workers' bytes in them.
            fd = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        self.fd, self.name, self._temporary = fd, name, temporary


def _open_anonymous(folder: str) -> int | None:
    with suppress(OSError, AttributeError):
        if os.path.isdir("/proc/self/fd"):
            return os.open(folder, os.O_RDWR | os.O_TMPFILE, 0o600)
    return None


def _cleaner(path: str) -> AbstractContextManager[object]:
    """A process that removes `path` when its pipe from this one closes, as it does on kill -9."""
    import subprocess

    command = ["/bin/sh", "-c", 'read -r _; rm -f -- "$0"', path]
    return subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)


def _discard(fd: int, path: str) -> None:
    with suppress(OSError):
        os.close(fd)
    with suppress(FileNotFoundError):
        os.unlink(path)


def _take_over(fd: int, replaced: os.stat_result) -> int:
    """Give a file the owners of the one that it replaces, and return the mode that it may have."""
    mode = replaced.st_mode & 0o777
    try:
        os.fchown(fd, -1, replaced.st_gid)
    except OSError:  # Another group must not gain the old one's rights.
        mode &= ~stat.S_IRWXG
    with suppress(OSError):  # Only root can give a file away.
        os.fchown(fd, replaced.st_uid, -1)
    return mode


def _new_mode() -> int:
    umask = os.umask(0o077)
    os.umask(umask)
    return 0o666 & ~umask
