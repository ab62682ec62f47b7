"""Access control lists."""

import ctypes
import functools
import sys
from ctypes import POINTER, byref
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPDWORD, LPVOID, LPWSTR

assert sys.platform == "win32"

from .api import bind, close_handle, handle_of

_THIS_PROCESS, _TOKEN_QUERY, _TOKEN_USER = HANDLE(-1), 8, 1
_ACL = 4  # DACL_SECURITY_INFORMATION
_LONGEST = 1 << 17

_open_token = bind("advapi32.OpenProcessToken", BOOL, HANDLE, DWORD, POINTER(HANDLE))
_token_info = bind("advapi32.GetTokenInformation", BOOL, HANDLE, DWORD, LPVOID, DWORD, LPDWORD)
_id_as_text = bind("advapi32.ConvertSidToStringSidW", BOOL, LPVOID, POINTER(LPWSTR))
_from_text = bind(
    "advapi32.ConvertStringSecurityDescriptorToSecurityDescriptorW",
    *(BOOL, LPCWSTR, DWORD, POINTER(LPVOID), LPDWORD),
)
_get_by_name = bind("advapi32.GetFileSecurityW", BOOL, LPCWSTR, DWORD, LPVOID, DWORD, LPDWORD)
_set = bind("advapi32.SetKernelObjectSecurity", BOOL, HANDLE, DWORD, LPVOID)


class _Attributes(ctypes.Structure):
    _fields_ = (("size", DWORD), ("descriptor", LPVOID), ("inherit", BOOL))


@functools.cache
def only_this_user() -> _Attributes:
    """For a new file, which then inherits nothing from its folder."""
    _open_token(_THIS_PROCESS, _TOKEN_QUERY, byref(token := HANDLE()))
    try:
        user = (LPVOID * 32)()  # A pointer to the user's id, with room behind it for that.
        _token_info(token, _TOKEN_USER, user, ctypes.sizeof(user), DWORD())
    finally:
        close_handle(token)
    _id_as_text(user[0], byref(name := LPWSTR()))
    _from_text(f"D:P(A;;FA;;;{name.value})", 1, byref(descriptor := LPVOID()), None)
    return _Attributes(ctypes.sizeof(_Attributes), descriptor, False)


def copy_acl(path: str, fd: int) -> None:
    descriptor = ctypes.create_string_buffer(_LONGEST)
    _get_by_name(path, _ACL, descriptor, _LONGEST, DWORD())
    _set(handle_of(fd), _ACL, descriptor)
