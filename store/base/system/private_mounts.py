"""Starts a command that sees some folders in place of others, while every other process sees no change.

It is run as a script, with only the standard library, since a process that has threads can't enter a namespace.
Its arguments are the mounts as JSON, and then the command.
"""

from __future__ import annotations

import sys

assert sys.platform == "linux"

import ctypes
import json
import os
import signal

# A test's status from 128 up ends a bisect, so a failure here is never taken for the test's.
_FAILED = 255
# From unshare(2), mount(2) and mount_setattr(2).
_NEW_MOUNTS, _NEW_USERS = 0x20000, 0x10000000
_BIND, _RECURSIVE, _PRIVATE = 0x1000, 0x4000, 0x40000
_MOUNT_SETATTR, _CURRENT_FOLDER, _WITH_SUBMOUNTS, _READ_ONLY = 442, -100, 0x8000, 1

_libc = ctypes.CDLL(None, use_errno=True)


def _require(status: int, subject: str) -> None:
    if status:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), subject)


def _enter_namespace() -> None:
    """Anyone but root needs a user namespace too, in which they stay who they are."""
    if _libc.unshare(_NEW_MOUNTS):
        user, group = os.geteuid(), os.getegid()
        _require(_libc.unshare(_NEW_MOUNTS | _NEW_USERS), "unshare")
        for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
    # Otherwise the mounts would show outside as well.
    _require(_libc.mount(None, b"/", None, ctypes.c_ulong(_RECURSIVE | _PRIVATE), None), "/")


def _mount(source: str, place: str) -> None:
    """A folder that is mounted on itself becomes read-only."""
    path = os.fsencode(place)
    _require(_libc.mount(os.fsencode(source), path, None, ctypes.c_ulong(_BIND | _RECURSIVE), None), place)
    if source == place:
        attributes = (ctypes.c_uint64 * 4)(_READ_ONLY)
        size = ctypes.c_size_t(ctypes.sizeof(attributes))
        _require(_libc.syscall(_MOUNT_SETATTR, _CURRENT_FOLDER, path, _WITH_SUBMOUNTS, attributes, size), place)


def main(mounts: dict[str, str], command: list[str]) -> None:
    try:
        _enter_namespace()
        for place in sorted(mounts):
            _mount(mounts[place], place)
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and the command would inherit that
            signal.signal(number, signal.SIG_DFL)
        os.execv(command[0], command)
    except OSError as error:
        print(f"The private mount failed: {error}", file=sys.stderr)
        sys.exit(_FAILED)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]), sys.argv[2:])
