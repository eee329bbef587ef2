"""Looking at many paths at once. Each folder is asked only once, so make a new `Disk` to see later changes."""

from __future__ import annotations

import os
import stat
import tempfile
import unicodedata
from collections.abc import Collection
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

from ckpt_tui.store.base.paths import folder_of, inside, is_here, lineage
from ckpt_tui.store.base.system import WINDOWS, is_link, long_name, mounts
from ckpt_tui.store.content.state import ABSENT, State, look

BEHIND_A_LINK = "its folder is now a link"
_WITHOUT_MODES = frozenset({"vfat", "msdos", "exfat"})
# These keep modes only if they were mounted so. Otherwise all that is on them is open to everyone.
_MAYBE_WITHOUT_MODES = frozenset({"fuseblk", "ntfs", "ntfs3", "9p", "drvfs", "cifs", "smbfs"})


class _Barrier(NamedTuple):
    """The outermost part of a path that is not a real folder. `trouble` is empty if it is simply missing."""

    folder: str
    trouble: str


def folded(name: str) -> str:
    """The same for all spellings that some disk takes for one name."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFD", name.upper().casefold())


def is_valid(path: str) -> bool:
    return is_here(path) and "\0" not in path


class Disk:
    def __init__(self) -> None:
        self._barriers: dict[str, _Barrier | None] = {}
        self._names: dict[str, frozenset[str]] = {}
        self._spelled_folders: dict[str, str] = {}
        self._keeps_modes: dict[str, bool] = {}

    def current(self, path: str, *, fresh: bool = False) -> State:
        """Behind a link there is only someone else's file, so that counts as no file."""
        if self._barrier(folder_of(path)) or not is_valid(path):
            return ABSENT
        return look(path, fresh=fresh)

    def folder_trouble(self, path: str, going: Collection[str] = ()) -> str:
        """Anything but a real folder above the path, unless it is among those `going`."""
        barrier = self._barrier(folder_of(path))
        return barrier.trouble if barrier and barrier.folder not in going else ""

    def spelling(self, path: str) -> str:
        """The path as the disk spells it. That differs only where the disk ignores letter case or Unicode form."""
        folder, name = folder_of(path), path.rpartition(os.sep)[2]
        if not (name and folder):
            return path
        if folder not in self._spelled_folders:
            # Outermost first, so that no call goes deeper than one folder.
            for above in reversed(lineage(folder)):
                if above not in self._spelled_folders:
                    self._spelled_folders[above] = self.spelling(above)
        spelled = self._spelled_folders[folder]
        if not self._barrier(folder) and name not in self.names_in(folder) and os.path.lexists(path):
            return os.path.join(spelled, self._other_name(folder, name))
        return path if spelled == folder else os.path.join(spelled, name)

    def _other_name(self, folder: str, name: str) -> str:
        wanted = folded(long_name(os.path.join(folder, name)))
        return next((other for other in self.names_in(folder) if folded(other) == wanted), name)

    def names_in(self, folder: str) -> frozenset[str]:
        if folder not in self._names:
            try:
                self._names[folder] = frozenset(os.listdir(folder))
            except OSError:
                self._names[folder] = frozenset()
        return self._names[folder]

    def keeps_modes(self, path: str) -> bool:
        """False where the system makes a file's mode up, so that it is no sign of a change."""
        if WINDOWS:
            return False
        folder = folder_of(path)
        if folder not in self._keeps_modes:
            mount = next((above for above in lineage(folder) if above in self._mounts), None)
            self._keeps_modes[folder] = mount is None or not _has_no_modes(mount, self._mounts[mount])
        return self._keeps_modes[folder]

    def as_kept(self, path: str, target: State, now: State) -> State:
        """The target, with the mode that this disk will show whatever it is told."""
        if target.mode == now.mode or target.shape is not now.shape or WINDOWS or self.keeps_modes(path):
            return target
        return replace(target, mode=now.mode)

    @cached_property
    def _mounts(self) -> dict[str, str]:
        return mounts()

    def _barrier(self, folder: str) -> _Barrier | None:
        if folder in self._barriers:
            return self._barriers[folder]
        unasked = []
        while folder not in self._barriers:
            unasked.append(folder)
            if os.path.dirname(folder) == folder:
                break
            folder = os.path.dirname(folder)
        barrier = self._barriers.get(folder)
        for below in reversed(unasked):
            barrier = self._barriers[below] = barrier or _barrier_at(below)
        return barrier


def _has_no_modes(mount: str, kind: str) -> bool:
    try:
        return kind in _WITHOUT_MODES or (kind in _MAYBE_WITHOUT_MODES and os.stat(mount).st_mode & 0o7777 == 0o777)
    except OSError:
        return False


def _barrier_at(folder: str) -> _Barrier | None:
    try:
        status = os.lstat(folder or os.curdir)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return _Barrier(folder, "")
    except OSError:
        return None  # looking at the file itself then gives the cause
    if is_link(status):
        return _Barrier(folder, BEHIND_A_LINK)
    if not stat.S_ISDIR(status.st_mode):
        return _Barrier(folder, f"a file is in the way of its folder, {os.path.basename(folder)}")
    return None


def status_of(path: str) -> os.stat_result | None:
    """None if it can't be had, for whatever reason. A link is not followed."""
    try:
        return os.lstat(path)
    except (OSError, ValueError):
        return None


def current(path: str, *, fresh: bool = False) -> State:
    return Disk().current(path, fresh=fresh)


def folder_trouble(path: str) -> str:
    return Disk().folder_trouble(path)


def is_temporary(path: str) -> bool:
    """Whether it is a device, or in a temporary folder that is not under the home folder."""
    is_there = any(inside(path, folder) for folder in _temporary_folders(tempfile.gettempdir()))
    return is_there and not inside(path, os.path.expanduser("~"))


@cache
def _temporary_folders(usual: str) -> tuple[str, ...]:
    """On macOS the usual one is behind a link."""
    return usual, os.path.realpath(usual), "/tmp", "/private/tmp", "/dev"
