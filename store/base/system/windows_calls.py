"""The calls to Windows that Python's own library lacks."""

from __future__ import annotations

import errno
import sys

assert sys.platform == "win32"

import _winapi
import ctypes
import msvcrt
from ctypes import c_int64, c_uint32, c_void_p, c_wchar

READ, DELETE = 0x80000000, 0x10000
SHARE_NOTHING, SHARE_ALL = 0, 0x7
_READ_ATTRIBUTES, _OPEN_EXISTING = 0x80, 3
# A folder can be opened too; a link is not followed, and nothing is fetched from the cloud.
_AS_IT_IS = 0x02000000 | 0x00200000 | 0x00100000
_SHARING_VIOLATION, _LOCK_VIOLATION = 32, 33
_FAIL_AT_ONCE, _EXCLUSIVE = 1, 2
_ACCESS_LIST = 4
_NO_HANDLE = c_void_p(-1).value
_SECONDS_BEFORE_1970, _TICKS_A_SECOND = 11_644_473_600, 10_000_000

_kernel, _native = ctypes.WinDLL("kernel32", use_last_error=True), ctypes.WinDLL("ntdll")
_kernel.CreateFileW.restype = _kernel.FindFirstStreamW.restype = c_void_p
IS_WINE = hasattr(_native, "wine_get_version")


class _Stream(ctypes.Structure):
    """WIN32_FIND_STREAM_DATA"""

    _fields_ = [("size", c_int64), ("name", c_wchar * 296)]


def _open(path: str, access: int, sharing: int) -> int | None:
    """`_winapi.CreateFile` garbles names that are not ASCII in some of Python's releases."""
    handle: int = _kernel.CreateFileW(path, c_uint32(access), sharing, None, _OPEN_EXISTING, _AS_IT_IS, None)
    return None if handle == _NO_HANDLE else handle


def is_denied_by_sharing(path: str, access: int, sharing: int) -> bool:
    handle = _open(path, access, sharing)
    if handle is None:
        return ctypes.get_last_error() == _SHARING_VIOLATION
    _winapi.CloseHandle(handle)
    return False


def change_time(path: str) -> float | None:
    """None on a disk that keeps none, such as FAT."""
    handle = _open(path, _READ_ATTRIBUTES, SHARE_ALL)
    if handle is None:
        return None
    # FILE_BASIC_INFO: the times of birth, reading, writing and change, then the attributes.
    basic = (c_int64 * 5)()
    _kernel.GetFileInformationByHandleEx(c_void_p(handle), 0, basic, ctypes.sizeof(basic))
    _winapi.CloseHandle(handle)
    ticks: int = basic[3]
    return (ticks - _SECONDS_BEFORE_1970 * _TICKS_A_SECOND) / _TICKS_A_SECOND if ticks else None


def lock(descriptor: int, *, shared: bool) -> None:
    """The C library's own lock can't be shared."""
    handle, from_the_start = c_void_p(msvcrt.get_osfhandle(descriptor)), ctypes.create_string_buffer(32)
    if _kernel.LockFileEx(handle, _FAIL_AT_ONCE if shared else _FAIL_AT_ONCE | _EXCLUSIVE, 0, 1, 0, from_the_start):
        return
    if ctypes.get_last_error() == _LOCK_VIOLATION:
        raise BlockingIOError(errno.EAGAIN, "another process has the lock")
    raise ctypes.WinError(ctypes.get_last_error())


def has_long_paths() -> bool:
    ask = getattr(_native, "RtlAreLongPathsEnabled", None)
    return ask is None or bool(ask() & 0xFF)


def long_path(path: str) -> str:
    answer = ctypes.create_unicode_buffer(32_768)
    return answer.value if _kernel.GetLongPathNameW(path, answer, len(answer)) else path


def named_streams(path: str) -> list[str]:
    """Each as it is put after the path, such as ":Zone.Identifier:$DATA"."""
    found = _Stream()
    search = _kernel.FindFirstStreamW(path, 0, ctypes.byref(found), 0)
    if search == _NO_HANDLE:
        return []
    names = [found.name]
    while _kernel.FindNextStreamW(c_void_p(search), ctypes.byref(found)):
        names.append(found.name)
    _kernel.FindClose(c_void_p(search))
    return [name for name in names if name != "::$DATA"]


def set_attributes(path: str, attributes: int) -> None:
    _kernel.SetFileAttributesW(path, attributes)


def copy_access_list(model: str, path: str) -> None:
    security, size = ctypes.windll.advapi32, c_uint32()
    security.GetFileSecurityW(model, _ACCESS_LIST, None, 0, ctypes.byref(size))
    descriptor = ctypes.create_string_buffer(size.value)
    if size.value and security.GetFileSecurityW(model, _ACCESS_LIST, descriptor, size, ctypes.byref(size)):
        security.SetFileSecurityW(path, _ACCESS_LIST, descriptor)
