"""What Linux, macOS and the BSDs share."""

from __future__ import annotations

import errno
import os
import stat
import sys
from functools import cache

from ckpt_tui.store.base.system.base import LOCKED, System, chosen_editor, sync_path

assert sys.platform != "win32"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from ctypes import CDLL
    from subprocess import Popen

_LOCKING_FLAGS = stat.UF_IMMUTABLE | stat.UF_APPEND | stat.SF_IMMUTABLE | stat.SF_APPEND


@cache
def libc() -> CDLL:
    import ctypes

    return ctypes.CDLL(None, use_errno=True)


class Posix(System):
    read_flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    folder_flags = os.O_RDONLY | os.O_DIRECTORY
    can_fork = True
    has_gnu_programs = False
    lock_type_offset = 20

    def lock(self, descriptor: int, *, shared: bool) -> None:
        import fcntl

        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)

    def is_locked(self, path: str) -> bool:
        import fcntl
        import struct

        # `struct flock`, for the whole file: every field is 0 but the lock's type, whose place differs.
        question = bytearray(64)
        struct.pack_into("h", question, self.lock_type_offset, fcntl.F_WRLCK)
        try:
            with open(os.open(path, self.read_flags), "rb", buffering=0) as file:
                answer = fcntl.fcntl(file, fcntl.F_GETLK, bytes(question))
        except OSError:
            return False
        return bool(struct.unpack_from("h", answer, self.lock_type_offset)[0] != fcntl.F_UNLCK)

    def sync_file(self, path: str) -> None:
        sync_path(path, self.read_flags)

    def sync_folders(self, folders: set[str]) -> None:
        for folder in folders:
            try:
                sync_path(folder, os.O_RDONLY)
            except OSError as error:
                if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some shares can't sync a folder
                    raise

    def is_in_own_group(self, status: os.stat_result) -> bool:
        return status.st_gid == os.getegid()

    def mounts(self) -> dict[str, str]:
        import psutil

        return {mount.mountpoint: mount.fstype for mount in psutil.disk_partitions(all=True)}

    def why_held(self, path: str) -> str:
        try:
            return LOCKED if getattr(os.lstat(path), "st_flags", 0) & _LOCKING_FLAGS else ""
        except OSError:
            return ""

    def copy_attributes(self, model: str, path: str) -> None:
        from contextlib import suppress

        with suppress(OSError):
            status = os.lstat(model)
            os.chown(path, status.st_uid, status.st_gid)
        with suppress(OSError):
            self.copy_extended_attributes(model, path)

    def copy_extended_attributes(self, model: str, path: str) -> None:
        """There is no common call for them."""

    def line_to_type(self, folder: str, words: Sequence[str], variables: Mapping[str, str] | None = None) -> str:
        from ckpt_tui.store.base.system.shells import for_posix

        return for_posix(folder, words, variables or {})

    def fork(self) -> int:
        return os.fork()

    def start_detached(self, command: list[str]) -> Popen[bytes]:
        import subprocess

        nowhere = subprocess.DEVNULL
        return subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True)

    def end_group(self, leader: int) -> None:
        import signal
        from contextlib import suppress

        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)

    def clipboard_commands(self) -> list[list[str]]:
        known = [["pbcopy"], ["clip.exe"]]  # the second under WSL
        if os.environ.get("WAYLAND_DISPLAY"):
            known.append(["wl-copy"])
        if os.environ.get("DISPLAY"):
            known += [["xclip", "-selection", "clipboard"], ["xsel", "-ib"]]
        return known

    def editor_command(self) -> list[str]:
        import shlex

        return shlex.split(chosen_editor() or "vi")
