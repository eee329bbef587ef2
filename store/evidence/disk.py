"""The disk as it is now."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

from ckpt_tui.store.base.files import names_in
from ckpt_tui.store.base.paths import inside, lineage
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.settings import load_settings
from ckpt_tui.store.base.system import birth_time, change_time, is_a_link, is_link
from ckpt_tui.store.content.disk import Disk, status_of
from ckpt_tui.store.content.state import ABSENT, Shape, State
from ckpt_tui.store.facts.clock import is_after, is_before
from ckpt_tui.store.facts.events import BEGINNING, NOW, Actor, Observation
from ckpt_tui.store.facts.version import Evidence, Version
from ckpt_tui.store.snapshots.rules import Rules

_LONGEST_COMMAND = 1


class _FolderTimes(NamedTuple):
    """Renaming a folder changes no time of its files. It shows in its own, until it gets or loses an entry."""

    changed: float
    renamed: float

    def with_those_of(self, folder: str, status: os.stat_result) -> _FolderTimes:
        changed = change_time(folder, status)
        renamed = changed if is_after(changed, status.st_mtime) else BEGINNING
        return _FolderTimes(max(self.changed, changed), max(self.renamed, renamed))


class DiskSource:
    """Each file is read once, so that what is judged is what a restore then expects to replace."""

    def __init__(self, places: Places, root: str) -> None:
        self.disk, self._places, self._root = Disk(), places, root
        self._states: dict[str, State] = {}
        self._folder_times: dict[str, _FolderTimes | None] = {}

    def state(self, path: str) -> State:
        if path not in self._states:
            self._states[path] = self.disk.current(path)
        return self._states[path]

    def observation(self, path: str) -> Observation:
        return Observation(NOW, partial(self.version, path), is_whole=True)

    def version(self, path: str) -> Version | None:
        """None for what can't be read. A folder that holds anything counts as no file, as it does in a snapshot."""
        state, disk = self.state(path), self.disk
        if state.shape is Shape.OTHER:
            return None
        if not state.exists or disk.spelling(path) != path or (state.shape is Shape.FOLDER and disk.names_in(path)):
            return Version.of_state(ABSENT, Evidence.DISK)
        version = Version.of_state(state, Evidence.DISK, state.modified or None)
        if state.shape is Shape.FILE and not disk.keeps_modes(path):
            version = version._replace(mode=None)
        version = version._replace(born=birth_time(path), placed=_change_time(path), rebuilt=True)
        folders = self._folders_at(os.path.dirname(path))
        if folders is None or version.placed is None:
            return version
        return version._replace(placed=max(version.placed, folders.renamed), folders_changed=folders.changed)

    def _folders_at(self, folder: str) -> _FolderTimes | None:
        """The latest among the folder and those above it, inside the project."""
        if folder == self._root or not inside(folder, self._root):
            return _FolderTimes(BEGINNING, BEGINNING) if folder == self._root else None
        if folder not in self._folder_times:
            status, above = status_of(folder), self._folders_at(os.path.dirname(folder))
            self._folder_times[folder] = above and status and above.with_those_of(folder, status)
        return self._folder_times[folder]

    def may_differ_since(self, paths: Iterable[str], since: float) -> set[str]:
        """Those that were touched, or that a folder above them may have brought here."""

        def is_in_a_touched_folder(path: str) -> bool:
            folders = self._folders_at(os.path.dirname(path))
            return folders is not None and not is_before(folders.changed, since)

        return {
            path for path in paths if is_in_a_touched_folder(path) or _is_touched_since(path, status_of(path), since)
        }

    @cached_property
    def files(self) -> list[tuple[str, os.stat_result]]:
        """Every one that a snapshot would look at."""
        entries = ((entry.path, status_of(entry.path)) for entry, is_folder in self._entries if not is_folder)
        return [(path, status) for path, status in entries if status]

    @cached_property
    def folders(self) -> list[tuple[str, float]]:
        """Each with the time at which it last got or lost an entry."""
        paths = [self._root, *(entry.path for entry, is_folder in self._entries if is_folder)]
        return [(path, status.st_mtime) for path in paths if (status := status_of(path))]

    def got_an_entry(self, folder: str, actor: Actor) -> bool:
        """Whether something in it is as new as that call."""
        return bool(touched_since((os.path.join(folder, name) for name in names_in(folder)), actor.started))

    @cached_property
    def _entries(self) -> list[tuple[os.DirEntry[str], bool]]:
        places = self._places
        never = (os.path.realpath(places.data), os.path.realpath(places.client))
        return list(walk(self._root, Rules(self._root, load_settings(places.settings), never)))

    def touched_since(self, since: float) -> set[str]:
        """Of all the project's files. Without git there are too many to suspect every one in a folder that changed."""

        def was_carried(path: str) -> bool:
            folders = self._folders_at(os.path.dirname(path))
            return folders is not None and not is_before(folders.renamed, since)

        return {path for path, status in self.files if _is_touched_since(path, status, since) or was_carried(path)}


def touched_since(paths: Iterable[str], since: float) -> set[str]:
    """Those that are gone, or whose times are no older."""
    return {path for path in paths if _is_touched_since(path, status_of(path), since)}


def _is_touched_since(path: str, status: os.stat_result | None, since: float) -> bool:
    return status is None or not (is_before(status.st_mtime, since) and is_before(change_time(path, status), since))


def last_change_above(path: str) -> float:
    """Of the nearest folder that is still there. Its time moves when a name goes from it."""
    folder = next(filter(os.path.isdir, lineage(path)[1:]), None)
    return os.path.getmtime(folder) if folder else BEGINNING


def _change_time(path: str) -> float | None:
    try:
        return change_time(path, os.lstat(path))
    except OSError:
        return None


def walk(root: str, rules: Rules) -> Iterator[tuple[os.DirEntry[str], bool]]:
    """Each entry with whether it is a folder."""
    waiting = [("", root)]
    while waiting:
        relative, folder = waiting.pop()
        try:
            with os.scandir(folder) as listing:
                entries = [entry for entry in listing if entry.name != ".git"]
        except OSError:
            continue
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False) or is_a_link(entry.path):
                yield entry, False
            elif not rules.against_folder(f"{relative}{entry.name}/", entry.name, ignored=False):
                yield entry, True
                waiting.append((f"{relative}{entry.name}/", entry.path))


def there_since(path: str) -> float:
    """As early as the file's own times allow. One that is gone may always have been there."""
    try:
        status = os.lstat(path)
    except OSError:
        return BEGINNING
    modified = status.st_mtime
    if is_link(status):
        return modified + _LONGEST_COMMAND  # what the same command did before `ln` was done to something else
    # An edit by rename gives a new birth time, but within the command that a pattern is matched for.
    return min(modified, birth_time(path) or modified) - _LONGEST_COMMAND
