"""The local history of VS Code and its relatives: a copy of a file for each time that it was saved. It is only read."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from ckpt_tui.store.base.cached import UNUSABLE
from ckpt_tui.store.base.files import names_in
from ckpt_tui.store.base.paths import has_drive, inside, normal
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.content.disk import status_of
from ckpt_tui.store.content.state import Shape, look
from ckpt_tui.store.facts.events import Observation
from ckpt_tui.store.facts.version import Evidence, Version
from ckpt_tui.store.index.entries import IndexEntry

_LIST = "entries.json"
_LOCAL, _REMOTE = "file://", "vscode-remote://"
# The editor gives a renamed file the saves that were made under its old name.
_RENAMINGS = ("moved.source", "renamed.source")
_DAMAGED = (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError)


class _Save(NamedTuple):
    time: float
    copy: str


class LocalHistory:
    """One editor's. It has a folder for each file, which is named by a hash of the file's URI."""

    def __init__(self, places: Places, folder: str, *, is_a_server: bool) -> None:
        self.folder, self._places, self._is_a_server = folder, places, is_a_server

    def resource_of(self, name: str) -> str:
        """The URI, or "" if the folder's list is damaged or has not been written yet."""
        with suppress(*_DAMAGED), open(os.path.join(self.folder, name, _LIST), "rb") as file:
            return str(json.load(file)["resource"])
        return ""

    def damaged(self) -> list[str]:
        lists = {name: os.path.join(self.folder, name, _LIST) for name in names_in(self.folder)}
        return [path for name, path in lists.items() if os.path.exists(path) and not self.resource_of(name)]

    @cached_property
    def _listed(self) -> dict[str, tuple[str, str]]:
        """By folder, the start of its URI and its file's path. Those never change, so the index keeps them."""
        entry, known = IndexEntry(self._places, self.folder, "files"), {}
        with suppress(*UNUSABLE), entry.values() as values:
            known = dict(next(values))
        found = {name: known.get(name) or self._parsed(self.resource_of(name)) for name in names_in(self.folder)}
        listed = {name: place for name, place in found.items() if place}
        if listed != known:
            entry.save([listed])
        return listed

    def _parsed(self, uri: str) -> tuple[str, str] | None:
        """On a desktop, a remote file is one of another machine."""
        with suppress(ValueError):
            parts = urlsplit(uri)
            start, path = f"{parts.scheme}://{parts.netloc}", unquote(parts.path)
            if start == _LOCAL or (self._is_a_server and start.startswith(_REMOTE)):
                folder, name = os.path.split(normal(path[1:] if has_drive(path[1:]) else path))
                return start, os.path.join(os.path.realpath(folder), name)
        return ("", "") if uri else None

    @cached_property
    def by_path(self) -> dict[str, set[str]]:
        folders = defaultdict(set)
        for name, (_, path) in self._listed.items():
            folders[path].add(os.path.join(self.folder, name))
        return dict(folders)

    @cached_property
    def _starts(self) -> set[str]:
        return {_LOCAL, *(start for start, _ in self._listed.values() if start)}

    def folders_of(self, path: str) -> set[str]:
        """The list is written only every few minutes, so the newest are found by their names."""
        spelled = f"/{path[0].lower()}{path[1:]}".replace("\\", "/") if has_drive(path) else path
        names = (_hashed(start + quote(os.fsencode(spelled))) for start in self._starts)
        unlisted = (os.path.join(self.folder, name) for name in names if name not in self._listed)
        return self.by_path.get(path, set()).union(filter(os.path.isdir, unlisted))


def local_histories(places: Places) -> list[LocalHistory]:
    """Those that are on this machine."""
    editors = {**dict.fromkeys(places.editors, False), **dict.fromkeys(places.editor_servers, True)}
    folders = {os.path.join(editor, "User", "History"): is_a_server for editor, is_a_server in editors.items()}
    readable = (folder for folder in folders if os.path.isdir(folder) and os.access(folder, os.R_OK))
    return [LocalHistory(places, folder, is_a_server=folders[folder]) for folder in readable]


class EditorSource:
    """The saves of the files under `root`."""

    def __init__(self, places: Places, root: str) -> None:
        self._histories, self._root = local_histories(places), root

    def facts(self, path: str, since: float) -> list[Observation]:
        """From the last save before that time on."""
        folders = {folder for one in self._histories if inside(path, self._root) for folder in one.folders_of(path)}
        saves = sorted(save for folder in folders for save in _saves_in(folder))
        saves = [save for save in saves if save.time < since][-1:] + [save for save in saves if save.time >= since]
        return [Observation(save.time, partial(_version, save), is_whole=True) for save in saves]

    @cached_property
    def last_saves(self) -> dict[str, float]:
        """By path."""
        found: dict[str, float] = {}
        for path, folders in (pair for one in self._histories for pair in one.by_path.items()):
            for status in filter(None, map(status_of, folders)) if inside(path, self._root) else ():
                found[path] = max(status.st_mtime, found.get(path, 0))
        return found


def _hashed(uri: str) -> str:
    number = 149417
    for letter in uri:
        number = (31 * number + ord(letter)) % 2**32
    return f"{number - 2**32 if number >= 2**31 else number:x}"


def _saves_in(folder: str) -> Iterator[_Save]:
    """A copy that the list lacks, or that is newer than the list, is dated by its own time."""
    times, renamed, listed_at = {}, 0.0, 0.0
    with suppress(*_DAMAGED), open(os.path.join(folder, _LIST), "rb") as file:
        listed_at = os.fstat(file.fileno()).st_mtime
        for entry in json.load(file)["entries"]:
            times[entry["id"]] = time = entry["timestamp"] / 1000
            renamed = max(renamed, time) if entry.get("source") in _RENAMINGS else renamed
    with suppress(OSError):
        for name in set(names_in(folder)) - {_LIST}:
            written = os.path.getmtime(copy := os.path.join(folder, name))
            time = times.get(name, written) if written <= listed_at else written
            if time >= renamed:
                yield _Save(time, copy)


def _version(save: _Save) -> Version | None:
    state = look(save.copy)
    return Version(state, Evidence.EDITOR, written=save.time) if state.shape is Shape.FILE else None
