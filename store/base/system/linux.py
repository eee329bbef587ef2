"""Linux."""

from __future__ import annotations

import os
import sys

assert sys.platform == "linux"

from ckpt_tui.store.base.system.base import LOCKED
from ckpt_tui.store.base.system.posix import Posix, libc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_FICLONE = 0x40049409
# The numbers of statx(2).
_CURRENT_FOLDER, _NO_FOLLOW, _WANTS_BIRTH = -100, 0x100, 0x800
_ATTRIBUTES_OFFSET, _BIRTH_OFFSET = 8, 80
_IMMUTABLE_OR_APPEND_ONLY = 0x10 | 0x20


class Linux(Posix):
    has_gnu_programs = True
    syncs_file_systems = True
    lock_type_offset = 0

    def sync_file_system(self, folder: str) -> None:
        import ctypes

        descriptor = os.open(folder, os.O_RDONLY)
        try:
            if libc().syncfs(descriptor):
                raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), folder)
        finally:
            os.close(descriptor)

    def birth_time(self, path: str) -> float | None:
        import struct

        answer = _statx(path)
        (given,) = struct.unpack_from("I", answer)
        seconds, nanoseconds = struct.unpack_from("qI", answer, _BIRTH_OFFSET)
        return seconds + nanoseconds / 1e9 if given & _WANTS_BIRTH and seconds else None

    def why_held(self, path: str) -> str:
        return LOCKED if _statx(path)[_ATTRIBUTES_OFFSET] & _IMMUTABLE_OR_APPEND_ONLY else ""

    def usable_cores(self) -> int:
        return len(os.sched_getaffinity(0))

    def mounts(self) -> dict[str, str]:
        """By hand, which spares every plan the import of psutil."""
        try:
            with open("/proc/self/mounts", "rb") as table:
                rows = [line.split(b" ") for line in table]
        except OSError:
            return {}
        return {os.fsdecode(row[1]).replace("\\040", " "): os.fsdecode(row[2]) for row in rows}

    def with_private_mounts(self, line: str, mounts: Mapping[str, str]) -> list[str]:
        import json

        script = os.path.join(os.path.dirname(__file__), "private_mounts.py")
        return [sys.executable, "-I", "-S", script, json.dumps(mounts), "/bin/sh", "-c", line]

    def clone(self, source: int, destination: str) -> bool:
        import fcntl

        target = os.open(destination, self.create_flags, 0o600)
        try:
            fcntl.ioctl(target, _FICLONE, source)
        except OSError:
            os.unlink(destination)
            return False
        finally:
            os.close(target)
        return True

    def copy_extended_attributes(self, model: str, path: str) -> None:
        for name in os.listxattr(model):
            try:
                os.setxattr(path, name, os.getxattr(model, name))
            except OSError:
                continue  # one that only root may set is no reason to drop the rest


def _statx(path: str) -> bytes:
    """What Python's own stat leaves out. All zeros if the system does not say."""
    import ctypes

    statx, answer = getattr(libc(), "statx", None), ctypes.create_string_buffer(256)
    if statx is not None:
        statx(_CURRENT_FOLDER, os.fsencode(path), _NO_FOLLOW, _WANTS_BIRTH, answer)
    return answer.raw
