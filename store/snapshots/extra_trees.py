"""Reading back what was saved beside a snapshot: the paths that a command named, or `.git`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import inside, lineage
from ckpt_tui.store.content.state import State
from ckpt_tui.store.snapshots import scan
from ckpt_tui.store.snapshots.extra_paths import IN_THE_SNAPSHOT, NOT_NAMED, tree_path
from ckpt_tui.store.snapshots.rules import A_CACHE
from ckpt_tui.store.snapshots.shelf import is_of_a_step, time_of
from ckpt_tui.store.snapshots.trees import Manifest, Tree, all_manifest_paths, readable_manifests

_NO_LOSS = (A_CACHE, IN_THE_SNAPSHOT, NOT_NAMED)


class NamedTree(Tree):
    """Paths are absolute, as they were when it was saved."""

    @cached_property
    def tops(self) -> set[str]:
        """The paths that were asked for."""
        starts = (folder for folder in self.folders if self.folder_mode(folder[:-1]) is None)
        return {os.path.normpath(folder + name) for folder in starts for name in self.listing(folder)}

    def saved(self, path: str) -> State | str | None:
        """The path's state, or why it was not saved. None if this tree has nothing to say of it."""
        top = next((place for place in lineage(path) if place in self.tops), None)
        if top is None:
            return None
        state = self.state(tree_path(path), tree_path(os.path.join(os.path.dirname(top), "")))
        return None if state in _NO_LOSS else state

    def is_saved_folder(self, path: str) -> bool:
        try:
            return tree_path(path) + "/" in self.folders
        except Problem:
            return False

    def has_any_of(self, path: str) -> bool:
        state = self.saved(path)
        if self.is_saved_folder(path) or any(inside(top, path) and top != path for top in self.tops):
            return True
        return isinstance(state, State) and state.exists

    def paths(self) -> Iterator[str]:
        """Files, links and bare folders, with what could not be saved, and what was asked for and not there."""
        for folder in self.folders:
            for name, (kind, *_, value) in self.listing(folder).items():
                if kind == scan.FOLDER and folder + name + "/" in self.folders and not self.has(folder + name):
                    continue
                if kind != scan.LEFT_OUT or value not in _NO_LOSS:
                    yield os.path.normpath(folder + name)

    def folder_modes(self) -> Iterator[tuple[str, int]]:
        for folder in self.folders:
            if (mode := self.folder_mode(folder[:-1])) is not None:
                yield os.path.normpath(folder), mode

    def _is_bare(self, folder: str) -> bool:
        entries = self.listing(folder).values()
        return folder in self.folders and all(entry[0] == scan.LEFT_OUT and entry[4] == A_CACHE for entry in entries)


def trees_with(data: str | os.PathLike[str], path: str, *, git: bool = False) -> Iterator[tuple[Manifest, NamedTree]]:
    """Newest first, of any project: those that saved the path, or something in it."""
    for manifest in readable_manifests(sorted(filter(is_of_a_step, all_manifest_paths(data)), key=time_of)[::-1]):
        has_it_in_git = git and manifest.git and inside(path, os.path.join(manifest.root, ".git"))
        tree = NamedTree(data, manifest.git if has_it_in_git else manifest.named)
        with suppress(Problem):
            if (has_it_in_git or manifest.named) and tree.has_any_of(path):
                yield manifest, tree
