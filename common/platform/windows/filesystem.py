"""Files on Windows, as descriptors of the C library. ../posix/filesystem.py describes each call.

`os.open` would let nobody rename or remove the file meanwhile, and cannot open a folder. Windows
has no calls that start at an open folder, so a name is joined to the path that the folder has now.
"""

import ctypes
import errno
import msvcrt
import os
import re
import stat
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPDWORD, LPVOID, LPWSTR

assert sys.platform == "win32"

from ..system import require_linux
from . import security
from .api import Overlapped, bind, close_handle, handle_of
from .terminals import is_terminal as is_terminal

COPIES_LINKS = False
"""Making one takes a right that few users have."""
REPLACES_OPEN_FILES = False

_MOST = 16 << 20
_READ, _WRITE, _DELETE, _SET_ACL = 0x80000000, 0x40000000, 0x10000, 0x40000
_SHARE_READ, _SHARE_DELETE, _SHARE_ALL = 1, 4, 7
_CREATE_NEW, _OPEN_EXISTING = 1, 3
_FOLDERS_TOO = 0x02000000  # FILE_FLAG_BACKUP_SEMANTICS
_RENAME_INFO, _DISPOSITION_INFO = 3, 4
_END_OF_FILE = 38
_NO_FLUSH = 1, 50, 87, 120  # Invalid function, not supported, invalid parameter, not implemented.
_AS_OPENED = 8
"""To normalise a path on a share takes access to every folder above it."""
_NAME_SURROGATE = 0x20000000
"""The bit in the reparse tags of links and junctions. A cloud drive's files have other tags."""
_DEVICE = r"(?i)(con|prn|aux|nul|(com|lpt)[1-9¹²³]|conin\$|conout\$) *"
_LONG = "\\\\?\\"
"""A path that begins so has no limit of 260 characters, and is taken letter for letter."""

_create_file = bind(
    "kernel32.CreateFileW", HANDLE, LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE
)
_read_file = bind("kernel32.ReadFile", BOOL, HANDLE, LPVOID, DWORD, LPDWORD, LPVOID)
_write_file = bind("kernel32.WriteFile", BOOL, HANDLE, LPVOID, DWORD, LPDWORD, LPVOID)
_flush = bind("kernel32.FlushFileBuffers", BOOL, HANDLE)
_final_path = bind("kernel32.GetFinalPathNameByHandleW", DWORD, HANDLE, LPWSTR, DWORD, DWORD)
_set_info = bind("kernel32.SetFileInformationByHandle", BOOL, HANDLE, DWORD, LPVOID, DWORD)


def set_info(fd: int, kind: int, info: bytes) -> None:
    _set_info(handle_of(fd), kind, info, len(info))


def open_path(path: str, flags: int) -> int:
    if os.path.isdir(path):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
    if re.match(r"(?i)[\\/]{2}[.?][\\/](physicaldrive\d+|[a-z]:)$", path):
        require_linux("a raw drive")
    if flags & os.O_WRONLY and re.match(_DEVICE + r"\.", name := os.path.basename(path)):
        check_name(name)  # Windows 10 takes nul.cc for NUL.
    if flags & os.O_WRONLY and path.upper() == "CON":  # So that its mode can be read.
        return _open("CONOUT$", _READ | _WRITE)
    return _open(path, _WRITE if flags & os.O_WRONLY else _READ)


def open_file(path: str, at: int | None = None, follow: bool = True) -> int:
    return _open(_reached(path, at, follow), _READ)


def open_folder(path: str, at: int | None = None, follow: bool = True) -> int:
    return _open(_reached(path, at, follow), _READ, flags=_FOLDERS_TOO)


def open_to_update(name: str, at: int) -> int:
    return _open(_reached(name, at, follow=False), _WRITE)


def create(path: str, mode: int, at: int | None, secret: bool = False) -> int:
    """It has its folder's ACL, so nobody may open it meanwhile. A `secret` has an ACL of its own.

    Until it is renamed, Windows removes it when this process ends, however that happens.
    """
    path = _whole(path, at)
    share, acl = _SHARE_DELETE, None
    if secret:
        share, acl = share | _SHARE_READ, ctypes.byref(security.only_this_user())
    try:
        fd = _open(path, _READ | _WRITE | _DELETE | _SET_ACL, share, _CREATE_NEW, 0, acl)
    except PermissionError:  # Many shares let their users change files, but not ACLs.
        fd = _open(path, _READ | _WRITE | _DELETE, share, _CREATE_NEW, 0, acl)
    with suppress(OSError):
        if not path_of(fd).startswith(_LONG + "UNC"):  # A server may refuse to write a doomed file.
            set_info(fd, _DISPOSITION_INFO, b"\1")
    return fd


def check_name(name: str) -> None:
    if re.match(_DEVICE + r"(\.|$)", name) or re.search(r'[\x00-\x1f<>:"|?*]|[. ]$', name):
        raise OSError(errno.EILSEQ, "Windows does not allow that name")


def rename(fd: int, old: str, new: str, at: int | None) -> None:
    new = _whole(new, at)
    if is_read_only := os.path.isfile(new) and not os.access(new, os.W_OK):
        os.chmod(new, stat.S_IWRITE)
    try:
        _rename(fd, new, replace=True)
    except OSError:
        if is_read_only:
            os.chmod(new, stat.S_IREAD)
        raise


def rename_if_free(fd: int, old: str, new: str, at: int | None) -> None:
    _rename(fd, _whole(new, at), replace=False)


def remove(path: str, at: int | None = None) -> None:
    if not os.access(path := _whole(path, at), os.W_OK):
        os.chmod(path, stat.S_IWRITE)
    os.unlink(path)


def make_folder(name: str, at: int) -> None:
    check_name(name)
    os.mkdir(_whole(name, at))


def remove_folder(name: str, at: int) -> None:
    os.rmdir(_whole(name, at))


def info_of(name: str, at: int) -> os.stat_result:
    info = os.lstat(_whole(name, at))
    return os.stat_result((stat.S_IFLNK, *info[1:])) if _is_link(info) else info


def may_write(name: str, at: int) -> bool:
    return os.access(_whole(name, at), os.W_OK)


def entries(fd: int) -> Iterator[tuple[str, int]]:
    with os.scandir(path_of(fd)) as listing:
        for entry in listing:
            info = entry.stat(follow_symlinks=False)
            yield entry.name, stat.S_IFLNK if _is_link(info) else stat.S_IFMT(info.st_mode)


def path_of(fd: int) -> str:
    path = ctypes.create_unicode_buffer(1 << 15)
    _final_path(handle_of(fd), path, len(path), _AS_OPENED)
    return path.value


def read_into(fd: int, buffer: memoryview, offset: int) -> int:
    """Unlike `pread`, it moves the file's position."""
    view, count = _for_c(buffer[:_MOST]), DWORD()
    try:
        _read_file(handle_of(fd), view, len(view), count, ctypes.byref(Overlapped(offset=offset)))
    except OSError as error:
        if error.winerror != _END_OF_FILE:
            raise
    return count.value


def read_at(fd: int, size: int, offset: int) -> bytes:
    buffer = memoryview(bytearray(size))
    return bytes(buffer[: read_into(fd, buffer, offset)])


def write_at(fd: int, data: bytes | memoryview, offset: int) -> int:
    part, count = memoryview(data)[:_MOST], DWORD()
    view = bytes(part) if part.readonly else _for_c(part)
    _write_file(handle_of(fd), view, len(view), count, ctypes.byref(Overlapped(offset=offset)))
    return count.value


def read_some(fd: int, buffer: memoryview) -> int:
    with open(fd, "rb", 0, closefd=False) as stream:  # It is binary, and UTF-8 on a console.
        return stream.readinto(buffer[:_MOST]) or 0


def write_some(fd: int, data: memoryview) -> int:
    try:
        with open(fd, "wb", 0, closefd=False) as stream:
            # A console may take nothing of a character that is cut short.
            return stream.write(data[:_MOST]) or os.write(fd, data[:_MOST])
    except OSError as error:
        if error.errno == errno.EINVAL and stat.S_ISFIFO(os.fstat(fd).st_mode):
            raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from None
        raise


def widen_pipe(fd: int) -> None:
    """Its maker has fixed its size."""


def sync(fd: int) -> None:
    """A folder cannot be synced. NTFS saves a new name with the file that has it."""
    try:
        if not stat.S_ISDIR(os.fstat(fd).st_mode):
            _flush(handle_of(fd))
    except OSError as error:
        # Python gives EINVAL to every error that it does not know, such as a lost share's.
        if error.errno == errno.EINVAL and error.winerror not in _NO_FLUSH:
            error.errno = errno.EIO
        raise


def has_true_size(info: os.stat_result) -> bool:
    return stat.S_ISREG(info.st_mode)


def is_mount_point(path: str) -> bool:
    return False


def _for_c(view: memoryview) -> "ctypes.Array[ctypes.c_char]":
    return (ctypes.c_char * view.nbytes).from_buffer(view)


def _whole(path: str, at: int | None) -> str:
    if at is not None:
        folder = path_of(at)
        return os.path.dirname(folder) if path == os.pardir else os.path.join(folder, path)
    if (path := os.path.abspath(path)).startswith((_LONG, "\\\\.\\")):
        return path
    return _LONG + ("UNC" + path[1:] if path.startswith("\\\\") else path)


def _is_link(info: os.stat_result) -> bool:
    return bool(info.st_reparse_tag & _NAME_SURROGATE)


def _open(
    path: str,
    access: int,
    share: int = _SHARE_ALL,
    how: int = _OPEN_EXISTING,
    flags: int = 0,
    acl: object = None,
) -> int:
    handle = _create_file(path, access, share, acl, how, flags, None)
    try:
        return msvcrt.open_osfhandle(handle, os.O_BINARY | os.O_NOINHERIT)
    except OSError:
        close_handle(handle)
        raise


def _reached(path: str, at: int | None, follow: bool) -> str:
    """The flag that follows no link would also open a cloud file's stub, rather than its data."""
    path = _whole(path, at)
    if not follow and _is_link(os.lstat(path)):
        raise OSError(errno.ELOOP, "it is a link")
    return path


def _rename(fd: int, path: str, replace: bool) -> None:
    check_name(os.path.basename(path))
    set_info(fd, _DISPOSITION_INFO, b"\0")
    name = path.encode("utf-16-le", "surrogatepass")
    set_info(fd, _RENAME_INFO, struct.pack("?PI", replace, 0, len(name)) + name + bytes(4))
