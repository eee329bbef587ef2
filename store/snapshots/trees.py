"""Reading snapshots back: what a path held, and where two of them differ."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.system import permissions
from ckpt_tui.store.content.blobs import Blobs
from ckpt_tui.store.content.state import ABSENT, Shape, State
from ckpt_tui.store.snapshots import scan
from ckpt_tui.store.snapshots.manifest_file import load_fields
from ckpt_tui.store.snapshots.rules import A_CACHE
from ckpt_tui.store.snapshots.shelf import id_of, manifests_in, shelves_written_since

NOT_REACHED = "its folder was not reached"


@dataclass(frozen=True, slots=True)
class Manifest:
    """`call` is the id of the tool call that it was taken around. `named` and `git` are trees like `tree`."""

    path: str
    root: str
    time: float
    tree: str
    event: str
    shortfall: str = ""
    session: str = ""
    prompt: str = ""
    name: str = ""
    call: str = ""
    named: str = ""
    named_shortfall: str = ""
    git: str = ""
    git_shortfall: str = ""
    # Of the root itself.
    mode: int | None = None

    @property
    def id(self) -> str:
        return id_of(self.path)

    @property
    def trees(self) -> list[str]:
        return [digest for digest in (self.tree, self.named, self.git) if digest]


@lru_cache(maxsize=20_000)
def read_manifest(path: str) -> Manifest:
    try:
        return Manifest(path, **load_fields(path))
    except TypeError as error:
        raise Problem(f"{path} is damaged ({error}).") from error


def readable_manifests(paths: list[str]) -> list[Manifest]:
    """One that a power cut left empty, or that was just collected, is passed over."""
    manifests = []
    for path in paths:
        try:
            manifests.append(read_manifest(path))
        except (Problem, OSError):
            continue
    return manifests


def all_manifest_paths(data: str | os.PathLike[str]) -> list[str]:
    return [path for shelf in shelves_written_since(data, float("-inf")) for path in manifests_in(shelf)]


def _read(data: str, digest: str) -> dict[str, Any]:
    """A listing that is gone or damaged must never read as an empty folder, so this raises."""
    try:
        return dict(json.loads(Blobs(data).read(digest)))
    except FileNotFoundError as error:
        raise Problem(f"Part of a snapshot is gone: {error.filename}.") from error


_document = lru_cache(maxsize=256)(_read)


@lru_cache(maxsize=256)
def _folders(data: str, digest: str) -> dict[str, str]:
    """A session has many trees, which differ in a few folders, so they share their texts."""
    return {sys.intern(folder): sys.intern(listing) for folder, listing in _read(data, digest).items()}


class Tree:
    """A snapshot, a tree's digest, or a scan of the folder as it is now. Paths are relative, with forward slashes."""

    def __init__(self, data: str | os.PathLike[str], source: Manifest | str | scan.Scan) -> None:
        self._data, self._source = os.fspath(data), source.tree if isinstance(source, Manifest) else source
        self._blobs = Blobs(data)
        self._time_ns = source.time * 1e9 if isinstance(source, Manifest) else 0
        self._unsaved = source.listings if isinstance(source, scan.Scan) else {}

    @cached_property
    def folders(self) -> Mapping[str, str]:
        return self._source.tree if isinstance(self._source, scan.Scan) else _folders(self._data, self._source)

    def listing(self, folder: str) -> Mapping[str, Any]:
        if (digest := self.folders.get(folder)) is None:
            return {}
        return self._unsaved[digest] if digest in self._unsaved else _document(self._data, digest)

    def file_digests(self, folder: str) -> dict[str, str]:
        """By name, for a stored tree. It is for walks that come to each listing once, so it fills no cache."""
        entries = _read(self._data, self.folders[folder]).items()
        return {name: entry[4] for name, entry in entries if entry[0] in (scan.FILE, scan.HARD_LINKED)}

    def state(self, path: str, top: str = "") -> State | str:
        """The path's state, or why the snapshot does not know it. A folder counts as no file, unless it is bare."""
        folder = top
        for name in path[len(top) :].split("/"):
            if folder not in self.folders:
                return NOT_REACHED
            entry = self.listing(folder).get(name)
            if entry is None or entry[0] == scan.NOTHING:
                return ABSENT
            kind, mode, size, modified, value = entry
            if kind == scan.LEFT_OUT:
                return str(value)
            if kind != scan.FOLDER and folder + name != path:
                return ABSENT
            folder += name + "/"
        if kind == scan.FOLDER:
            return State.of_folder(mode) if self._is_bare(folder) else ABSENT
        if kind == scan.LINK:
            return State.of_link(os.fsencode(value), modified / 1e9)
        source = self._blobs.path(value)
        return State(Shape.FILE, value, permissions(mode), size, source, modified / 1e9, kind == scan.HARD_LINKED)

    def has(self, path: str) -> bool:
        """Whether the path can come back from here."""
        above, slash, name = path.rpartition("/")
        kind = self.listing(above + slash).get(name, [scan.LEFT_OUT])[0]
        return self._is_bare(f"{path}/") if kind == scan.FOLDER else kind != scan.LEFT_OUT

    def _is_bare(self, folder: str) -> bool:
        """Whether it held nothing that would bring it back."""
        return folder in self.folders and all(entry[0] == scan.LEFT_OUT for entry in self.listing(folder).values())

    def require_whole(self) -> None:
        """Raises unless all of its listings can be read."""
        for folder in self.folders:
            self.listing(folder)

    def missed(self, folder: str) -> bool:
        """Whether the walk never came to the folder, so that nothing is known of it."""
        return folder not in self.folders and self.state(folder) == NOT_REACHED

    def differences(self, later: Tree, folders: Iterable[str] | None = None) -> Iterator[str]:
        """Paths whose entries differ in more than their time. Only this tree's bare folders count by themselves.

        What a walk had no time for is no difference, or a plan from it would list the whole project.
        """
        for folder in self.folders.keys() | later.folders.keys() if folders is None else folders:
            if self.folders.get(folder) == later.folders.get(folder):
                continue
            if later.missed(folder) and not isinstance(later._source, scan.Scan):
                continue
            ours, theirs = self.listing(folder), later.listing(folder)
            if self.missed(folder):
                yield from (folder + name for name, entry in theirs.items() if entry[3] >= self._time_ns)
                continue
            for name in ours.keys() | theirs.keys():
                mine, yours = ours.get(name), theirs.get(name)
                folder_differs = mine and mine[0] == scan.FOLDER and mine != yours
                if _differ(mine, yours) or (folder_differs and self._is_bare(f"{folder}{name}/")):
                    yield folder + name

    def folder_mode(self, path: str) -> int | None:
        """None if the path was not a folder that the snapshot went into."""
        above, slash, name = path.rpartition("/")
        kind, mode, *_ = self.listing(above + slash).get(name, (None, None))
        return int(mode) if kind == scan.FOLDER else None

    def left_out(self) -> list[tuple[str, str]]:
        found: list[tuple[str, str]] = []
        for folder, digest in self.folders.items():
            if digest in self._unsaved or _leaves_any_out(self._data, digest):
                entries = self.listing(folder).items()
                found += [(folder + name, entry[4]) for name, entry in entries if entry[0] == scan.LEFT_OUT]
        return sorted(one for one in found if one[0] != ".git")


@lru_cache(maxsize=50_000)
def _leaves_any_out(data: str, listing: str) -> bool:
    return any(entry[0] == scan.LEFT_OUT for entry in _document(data, listing).values())


def _differ(mine: list[Any] | None, yours: list[Any] | None) -> bool:
    if mine and yours and scan.OUT_OF_BUDGET in (mine[4], yours[4]):
        return mine[2:4] != yours[2:4]
    return _essence(mine) != _essence(yours)


def _essence(entry: list[Any] | None) -> tuple[object, ...] | None:
    if entry is None:
        return None
    kind, mode, size, modified, value = entry
    if kind == scan.LEFT_OUT:
        return None if value == A_CACHE else (size, modified)
    return None if kind == scan.FOLDER else (kind == scan.LINK, mode, value)
