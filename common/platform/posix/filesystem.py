"""Files on Linux and macOS."""

import errno
import fcntl
import os
import select
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress

assert sys.platform != "win32"

COPIES_LINKS = True
REPLACES_OPEN_FILES = True

_MOST = 1 << 30
"""For one call. macOS refuses 2 GiB."""
_NO_FULL_SYNC = errno.ENOTSUP, errno.EINVAL, errno.ENOTTY
"""SMB, WebDAV and ZFS each refuse it in their own way."""


def open_path(path: str, flags: int) -> int:
    """What the user has named, which exists already and may be a pipe or a device."""
    return os.open(path, flags)


def open_file(path: str, at: int | None = None, follow: bool = True) -> int:
    """To read. This does not wait, should a pipe have taken the name."""
    flags = os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY
    return os.open(path, flags if follow else flags | os.O_NOFOLLOW, dir_fd=at)


def open_folder(path: str, at: int | None = None, follow: bool = True) -> int:
    flags = os.O_RDONLY | os.O_DIRECTORY
    return os.open(path, flags if follow else flags | os.O_NOFOLLOW, dir_fd=at)


def open_to_update(name: str, at: int) -> int:
    """As `open_file`, to write, and through no link."""
    return os.open(name, os.O_WRONLY | os.O_NONBLOCK | os.O_NOFOLLOW, dir_fd=at)


def create(path: str, mode: int, at: int | None, secret: bool = False) -> int:
    """A new file, to write. Here its `mode` is all that a `secret` needs."""
    # Were it readable, NFS would write back whole pages, over workers' bytes in them.
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=at)


def check_name(name: str) -> None:
    """Raise if the system allows no file of this name. Here only a file system can tell."""


def rename(fd: int, old: str, new: str, at: int | None) -> None:
    """Move a file from `create`, over whatever has the name."""
    os.replace(old, new, src_dir_fd=at, dst_dir_fd=at)


def rename_if_free(fd: int, old: str, new: str, at: int | None) -> None:
    """The same, or raise `FileExistsError`."""
    os.link(old, new, src_dir_fd=at, dst_dir_fd=at)
    with suppress(OSError):
        remove(old, at)


def remove(path: str, at: int | None = None) -> None:
    os.unlink(path, dir_fd=at)


def make_folder(name: str, at: int) -> None:
    os.mkdir(name, stat.S_IRWXU, dir_fd=at)


def remove_folder(name: str, at: int) -> None:
    os.rmdir(name, dir_fd=at)


def info_of(name: str, at: int) -> os.stat_result:
    """Of a link itself."""
    return os.stat(name, dir_fd=at, follow_symlinks=False)


def may_write(name: str, at: int) -> bool:
    return os.access(name, os.W_OK, dir_fd=at)


def entries(fd: int) -> Iterator[tuple[str, int]]:
    """A folder's names, each with `S_IFREG`, `S_IFDIR`, `S_IFLNK`, or 0 for any other kind."""
    with os.scandir(fd) as listing:
        for entry in listing:
            if entry.is_file(follow_symlinks=False):
                yield entry.name, stat.S_IFREG
            elif entry.is_dir(follow_symlinks=False):
                yield entry.name, stat.S_IFDIR
            else:
                yield entry.name, stat.S_IFLNK if entry.is_symlink() else 0


def path_of(fd: int) -> str:
    """The name that an open file has now."""
    if sys.platform == "darwin":
        return os.fsdecode(fcntl.fcntl(fd, fcntl.F_GETPATH, bytes(1024)).partition(b"\0")[0])
    return os.readlink(f"/proc/self/fd/{fd}")


def read_into(fd: int, buffer: memoryview, offset: int) -> int:
    return os.preadv(fd, [buffer[:_MOST]], offset)


def read_at(fd: int, size: int, offset: int) -> bytes:
    return os.pread(fd, size, offset)


def write_at(fd: int, data: bytes | memoryview, offset: int) -> int:
    return os.pwrite(fd, data[:_MOST], offset)


def read_some(fd: int, buffer: memoryview) -> int:
    """Wait for a stream's next bytes, and return how many came: none, at the end."""
    while True:
        try:
            return os.readv(fd, [buffer])
        except BlockingIOError:  # Another program made this stream non-blocking.
            select.select([fd], [], [])


def write_some(fd: int, data: memoryview) -> int:
    try:
        return os.write(fd, data)
    except BlockingIOError:
        select.select([], [fd], [])
        return 0


def widen_pipe(fd: int) -> None:
    """Cut context switches to a sixteenth, if this is a pipe and the system allows it."""
    if sys.platform == "linux":
        with suppress(OSError):
            fcntl.fcntl(fd, fcntl.F_SETPIPE_SZ, 1 << 20)


def is_terminal(fd: int) -> bool:
    return os.isatty(fd)


def sync(fd: int) -> None:
    """On macOS, `fsync` leaves the data in the drive's cache."""
    if sys.platform == "darwin":
        try:
            fcntl.fcntl(fd, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            if error.errno not in _NO_FULL_SYNC:
                raise
    os.fsync(fd)


def has_true_size(info: os.stat_result) -> bool:
    """Files in /proc and /sys claim to be empty or one page long, and occupy no blocks."""
    if stat.S_ISREG(info.st_mode):
        return info.st_blocks > 0 or info.st_size > 1 << 16
    return stat.S_ISBLK(info.st_mode)


def is_mount_point(path: str) -> bool:
    """Whether a file is mounted over its name. `os.path.ismount` misses most of those."""
    with suppress(OSError):
        return _mount_of(path) != _mount_of(os.path.dirname(os.path.realpath(path)))
    return False


def _mount_of(path: str) -> list[bytes]:
    if sys.platform != "linux":
        return []
    fd = os.open(path, os.O_PATH)
    try:
        with open(f"/proc/self/fdinfo/{fd}", "rb") as facts:
            return [line for line in facts if line.startswith(b"mnt_id:")]
    finally:
        os.close(fd)
