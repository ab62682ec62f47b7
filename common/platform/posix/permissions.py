"""Modes, owners and, on Linux, ACLs."""

import errno
import os
import stat
import struct
import sys
from contextlib import closing, suppress

from ..hidden_file import HiddenFile
from ..syncing import if_supported

assert sys.platform != "win32"

_ACL, _NFS4_ACL = "system.posix_acl_access", "system.nfs4_acl"
_ACL_HEADER_BYTES, _ACL_ENTRY, _OWNING_GROUP = 4, struct.Struct("<HHI"), 4
_REFUSED = errno.EPERM, errno.EACCES


def set_as_new(fd: int, folder: str) -> None:
    """The file has its folder's default ACL already. Another new file shows the mode to go with it.

    To read the umask one must set it, under other threads' feet, and a default ACL overrides it.
    """
    with closing(HiddenFile(folder, 0o666)) as sample:
        set_mode(fd, os.fstat(sample.fd).st_mode & 0o777)


def take_over(fd: int, path: str | int, replaced: os.stat_result) -> None:
    """Copy the owners, the mode and the ACL of the file at `path`, and grant nobody more."""
    mode, acl = replaced.st_mode & 0o777, _attribute(path, _ACL)
    if not _set_group(fd, replaced.st_gid):  # Another group must not gain the old one's rights.
        mode, acl = mode & ~stat.S_IRWXG, acl and _without_owning_group(acl)
    if acl:  # This sets the mode too. If it is refused, the file stays private.
        _set_attribute(fd, _ACL, acl)
    else:
        if sys.platform == "linux" and _attribute(fd, _ACL):  # It came from the folder.
            os.removexattr(fd, _ACL)
        set_mode(fd, mode)
        if nfs4_acl := _attribute(path, _NFS4_ACL):
            _set_attribute(fd, _NFS4_ACL, nfs4_acl)
    with suppress(OSError):  # Only root can give a file away.
        os.fchown(fd, replaced.st_uid, -1)


def set_mode(fd: int, mode: int) -> None:
    with if_supported(*_REFUSED):  # FAT, phones and many shares have no permissions.
        os.fchmod(fd, mode)


def set_times(fd: int, like: os.stat_result) -> None:
    with if_supported(*_REFUSED):
        os.utime(fd, ns=(like.st_atime_ns, like.st_mtime_ns))


def is_own(info: os.stat_result) -> bool:
    return info.st_uid == os.geteuid()


def _set_group(fd: int, group: int) -> bool:
    try:
        os.fchown(fd, -1, group)
    except PermissionError:
        return False
    except OSError:  # Storage that cannot change it may have given the same one.
        return os.fstat(fd).st_gid == group
    return True


def _attribute(file: str | int, name: str) -> bytes:
    if sys.platform == "linux":
        with if_supported(errno.ENODATA, *_REFUSED):
            return os.getxattr(file, name)
    return b""


def _set_attribute(fd: int, name: str, value: bytes) -> None:
    if sys.platform == "linux":
        with if_supported(*_REFUSED):
            os.setxattr(fd, name, value)


def _without_owning_group(acl: bytes) -> bytes:
    return acl[:_ACL_HEADER_BYTES] + b"".join(
        _ACL_ENTRY.pack(kind, 0 if kind == _OWNING_GROUP else rights, whose)
        for kind, rights, whose in _ACL_ENTRY.iter_unpack(acl[_ACL_HEADER_BYTES:])
    )
