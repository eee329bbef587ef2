"""macOS."""

from __future__ import annotations

import os
import stat
import sys
from functools import cache

assert sys.platform == "darwin"

from ckpt_tui.store.base.system.base import one_on_each_disk
from ckpt_tui.store.base.system.posix import Posix, libc

_CURRENT_FOLDER, _AS_OUR_OWN = -2, 2
_DATALESS = 0x40000000
# All that a clone may inherit. The second says that the system follows the document through renames.
_HARMLESS_FLAGS = stat.UF_COMPRESSED | 0x40
_COPY_ACCESS_LIST, _COPY_ATTRIBUTES = 1 << 0, 1 << 2
_NAMES_SIZE = 65_536


class MacOS(Posix):
    longest_path = 1024
    managed_settings = "/Library/Application Support/ClaudeCode"
    has_cloud_files = True

    def is_in_the_cloud(self, status: os.stat_result) -> bool:
        return bool(status.st_flags & _DATALESS)

    def clone(self, source: int, destination: str) -> bool:
        """A clone has its original's flags, times and attributes. A locked one could never be moved or removed."""
        if os.fstat(source).st_flags & ~_HARMLESS_FLAGS:
            return False
        if libc().fclonefileat(source, _CURRENT_FOLDER, os.fsencode(destination), _AS_OUR_OWN):
            return False
        os.chmod(destination, 0o600)
        os.utime(destination)
        _remove_attributes(os.fsencode(destination))
        return True

    def copy_extended_attributes(self, model: str, path: str) -> None:
        """Tags, comments and access lists. Python has no call for them here."""
        libc().copyfile(os.fsencode(model), os.fsencode(path), None, _COPY_ACCESS_LIST | _COPY_ATTRIBUTES)
        if os.lstat(model).st_flags & stat.UF_HIDDEN:
            os.chflags(path, os.lstat(path).st_flags | stat.UF_HIDDEN)

    def sync_descriptor(self, descriptor: int) -> None:
        os.fsync(descriptor)
        _empty_the_drives_cache(descriptor)

    def sync_folders(self, folders: set[str]) -> None:
        super().sync_folders(folders)
        for folder in one_on_each_disk(folders):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                _empty_the_drives_cache(descriptor)
            finally:
                os.close(descriptor)

    def is_stand_in(self, program: str) -> bool:
        return os.path.realpath(program) == "/usr/bin/git" and not _has_developer_tools()


def _empty_the_drives_cache(descriptor: int) -> None:
    """`fsync` only hands the bytes to the drive. This is slow, and covers all that was handed over before it."""
    import errno
    import fcntl

    try:
        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    except OSError as error:
        if error.errno not in (errno.ENOTSUP, errno.EINVAL, errno.ENOTTY):  # as on a share
            raise


def _remove_attributes(path: bytes) -> None:
    """Files with the same bytes share one saved copy, and must not get each other's attributes from it."""
    import ctypes

    names = ctypes.create_string_buffer(_NAMES_SIZE)
    length = libc().listxattr(path, names, ctypes.c_size_t(_NAMES_SIZE), 0)
    for name in filter(None, names.raw[: max(length, 0)].split(b"\0")):
        libc().removexattr(path, name, 0)


@cache
def _has_developer_tools() -> bool:
    """Asking this way opens no dialog."""
    import subprocess

    try:
        answer = subprocess.run(["/usr/bin/xcode-select", "--print-path"], capture_output=True, input=b"")
    except OSError:
        return False
    return answer.returncode == 0 and os.path.exists(os.path.join(answer.stdout.strip(), b"usr/bin/git"))
