"""One snapshot beside the folder as it is now."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Iterator
from functools import cached_property

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.settings import load_settings
from ckpt_tui.store.base.system import is_a_link
from ckpt_tui.store.content.blobs import is_stored
from ckpt_tui.store.content.state import State
from ckpt_tui.store.snapshots import scan, shelf
from ckpt_tui.store.snapshots.rules import A_CACHE
from ckpt_tui.store.snapshots.trees import NOT_REACHED, Manifest, Tree


class FolderCopy:
    """Paths are absolute, and under the folder's present place."""

    def __init__(self, places: Places, manifest: Manifest, root: str = "") -> None:
        self.places, self.manifest, self.root = places, manifest, root or manifest.root
        self.then = Tree(places.data, manifest)
        self._prefix = os.path.join(self.root, "")

    @cached_property
    def now(self) -> Tree:
        folder = shelf.Shelf(self.places.data, self.manifest.root)
        settings = load_settings(self.places.settings)
        return Tree(self.places.data, folder.scan(settings, str(self.places.client), math.inf, at=self.root))

    def absolute(self, relative: str) -> str:
        return self._prefix + relative.replace("/", os.sep)

    def relative(self, path: str) -> str:
        return path.removeprefix(self._prefix).replace(os.sep, "/")

    def differences(self, later: FolderCopy, folders: Iterable[str] | None = None) -> Iterator[str]:
        if later.manifest.tree != self.manifest.tree:
            yield from map(self.absolute, self.then.differences(later.then, folders))

    def files(self, folders: Iterable[str] | None = None) -> Iterator[str]:
        for folder in self.then.folders if folders is None else folders:
            names = (name for name, entry in self.then.listing(folder).items() if entry[0] != scan.FOLDER)
            yield from (self.absolute(folder + name) for name in names if self.then.has(folder + name))

    def is_whole(self) -> bool:
        """Whether all of its listings can be read."""
        try:
            self.then.require_whole()
        except Problem:
            return False
        return True

    def had_no_time_for(self, path: str) -> bool:
        if not self.manifest.shortfall:
            return False
        try:
            return self.state(path) in (NOT_REACHED, scan.OUT_OF_BUDGET)
        except Problem:
            return False

    def saw_unsaved(self, path: str) -> bool:
        above, slash, name = self.relative(path).rpartition("/")
        try:
            return self.holds(path) and self.then.listing(above + slash).get(name, [None])[0] == scan.LEFT_OUT
        except Problem:
            return False

    def folder_mode(self, folder: str) -> int | None:
        if folder == self.root:
            return self.manifest.mode
        return self.then.folder_mode(self.relative(folder)) if self.holds(folder) else None

    def holds(self, path: str) -> bool:
        return path.startswith(self._prefix)

    def changed_paths(self, now: Tree | None = None) -> set[str]:
        """A folder that is there now is no change in itself; one that was left out, and is gone, is."""
        changed = self.then.differences(now or self.now)
        return {self.absolute(path) for path in changed if not self._is_only_a_folder(path)}

    def _is_only_a_folder(self, relative: str) -> bool:
        if self.then.has(relative):
            return False
        return os.path.isdir(self.absolute(relative)) and not is_a_link(self.absolute(relative))

    def unseen_folders(self, tree: Tree) -> list[str]:
        return [path for path, why in tree.left_out() if why != A_CACHE and os.path.isdir(self.absolute(path))]

    def state(self, path: str) -> State | str:
        """The path's state at the snapshot, or why that is not known."""
        return if_stored(self.then.state(self.relative(path))) if self.holds(path) else "it is outside the folder"


def if_stored(state: State | str) -> State | str:
    """The quota may have taken the bytes that a listing names."""
    gone = isinstance(state, State) and isinstance(state.source, str) and not is_stored(state.source)
    return "its saved copy is gone" if gone else state
