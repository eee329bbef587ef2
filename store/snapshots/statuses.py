"""The status of everything in one folder, as cheaply as the system allows: an unchanged project costs only this."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from operator import attrgetter

from ckpt_tui.store.base.system import FOLDER_FLAGS, is_link

# Mode, size, modified, changed, inode, links.
Status = tuple[int, int, int, int, int, int]
status_of = attrgetter("st_mode", "st_size", "st_mtime_ns", "st_ctime_ns", "st_ino", "st_nlink")
_HAS_DESCRIPTORS = os.stat in os.supports_dir_fd and os.listdir in os.supports_fd
_KIND, _FOLDER = 0o170000, stat.S_IFDIR


def statuses_in(folder: str) -> tuple[list[str], list[Status]]:
    """Names, and the status of each."""
    if not _HAS_DESCRIPTORS:
        return _as_listed(folder)
    # Beside an open folder, the system looks up one name and not the whole path.
    descriptor, lstat = os.open(folder, FOLDER_FLAGS), os.lstat
    try:
        names = os.listdir(descriptor)
        return names, _timeless_folders([status_of(lstat(name, dir_fd=descriptor)) for name in names])
    except FileNotFoundError:
        return _as_listed(folder)
    finally:
        os.close(descriptor)


def _as_listed(folder: str) -> tuple[list[str], list[Status]]:
    """Each is asked for itself: on Windows, a listing's sizes and times lag behind those of a file that is open."""
    return statuses_of(os.path.join(folder, ""), os.listdir(folder))


def statuses_of(folder: str, names: Iterable[str]) -> tuple[list[str], list[Status]]:
    """The same, for those of the `names` that are there."""
    found: dict[str, Status] = {}
    for name in names:
        with suppress(FileNotFoundError, NotADirectoryError):
            status = os.lstat(folder + name)
            mode, *rest = status_of(status)
            found[name] = (mode & ~_KIND | stat.S_IFLNK if is_link(status) else mode, *rest)
    return list(found), _timeless_folders(found.values())


def _timeless_folders(statuses: Iterable[Status]) -> list[Status]:
    """A folder's times change with its contents, which are listed apart."""
    return [(status[0], 0, 0, 0, 0, 0) if status[0] & _KIND == _FOLDER else status for status in statuses]
