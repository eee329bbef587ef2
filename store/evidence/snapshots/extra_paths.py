"""What was saved because a command named it, as observations."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import lineage
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.system import birth_time, change_time, is_a_link, permissions
from ckpt_tui.store.content.disk import is_temporary
from ckpt_tui.store.content.state import ABSENT, Shape, State
from ckpt_tui.store.evidence.placing import Placing
from ckpt_tui.store.facts.events import INSTANT
from ckpt_tui.store.snapshots.copies import if_stored
from ckpt_tui.store.snapshots.extra_trees import NamedTree
from ckpt_tui.store.snapshots.trees import Manifest

_IN_GIT = f"{os.sep}.git{os.sep}"


class _Copy(NamedTuple):
    time: float
    tree: NamedTree


class NamedCopies:
    """Those from `since` on. Paths are today's."""

    def __init__(
        self, places: Places, manifests: Sequence[Manifest], placing: Placing, since: float, problems: list[Problem]
    ) -> None:
        self._places, self._placing, self._problems = places, placing, problems
        self.manifests = [one for one in manifests if one.named and one.time > since - 2 * INSTANT]

    @cached_property
    def _copies(self) -> list[_Copy]:
        copies = []
        for manifest in self.manifests:
            tree = NamedTree(self._places.data, manifest.named)
            try:
                tree.require_whole()
                copies.append(_Copy(manifest.time, tree))
            except Problem as problem:
                self._problems.append(problem)
        return copies

    @cached_property
    def _by_top(self) -> dict[str, list[_Copy]]:
        by_top = defaultdict(list)
        for copy in self._copies:
            for top in copy.tree.tops:
                by_top[top].append(copy)
        return by_top

    def states(self, path: str) -> list[tuple[float, State | str]]:
        """Oldest first: what it held before each command that named it, or why that was not saved."""
        if not self.manifests:
            return []
        spellings = self._placing.spellings(path)
        copies = [(copy, one) for one in spellings for place in lineage(one) for copy in self._by_top.get(place, ())]
        found = ((copy.time, copy.tree.saved(one)) for copy, one in sorted(copies, key=lambda pair: pair[0].time))
        return [(time, if_stored(state)) for time, state in found if state is not None]

    def _files(self, copy: _Copy) -> Iterator[tuple[str, State | str]]:
        """A repository is no part of any rewind."""
        for path in copy.tree.paths():
            if _IN_GIT not in path + os.sep and (state := copy.tree.saved(path)) is not None:
                yield self._placing.here(path), state

    def changed(self, since: float, until: float) -> Iterator[str]:
        """The paths that commands of that time named and that differ now, but for their temporary files."""
        for copy in self._copies:
            if not since - 2 * INSTANT < copy.time < until:
                continue
            for path, state in self._files(copy):
                is_older = isinstance(state, State) and state.exists and state.modified < since
                if not _is_untouched(path, state, copy.time) and (is_older or not is_temporary(path)):
                    yield path

    def new_folders(self, since: float, until: float) -> set[str]:
        """The paths that were not there when a command of that time named them, and are folders now."""
        copies = [copy for copy in self._copies if since - 2 * INSTANT < copy.time < until]
        absent = (top for copy in copies for top in copy.tree.tops if copy.tree.saved(top) == ABSENT)
        paths = map(self._placing.here, absent)
        return {path for path in paths if os.path.isdir(path) and not is_a_link(path) and not is_temporary(path)}

    def first_seen(self) -> Iterator[tuple[str, float]]:
        """With the folders that the named paths were in, which end in a separator."""
        for copy in self._copies:
            for path, state in self._files(copy):
                if isinstance(state, str) or state.shape in (Shape.FILE, Shape.LINK):
                    yield path, copy.time
            for folder in {self._placing.here(os.path.dirname(top)) for top in copy.tree.tops}:
                born = birth_time(folder) if os.path.isdir(folder) else None
                if born is not None and born < copy.time:
                    yield os.path.join(folder, ""), copy.time

    def folder_modes(self) -> dict[str, int]:
        """As each folder was first saved."""
        modes = (found for copy in reversed(self._copies) for found in copy.tree.folder_modes())
        return {self._placing.here(folder): mode for folder, mode in modes}

    def repository_copies(self) -> Iterator[tuple[str, NamedTree]]:
        """By the paths that they had."""
        for copy in self._copies:
            folders = (os.path.normpath(folder) for folder in copy.tree.folders if folder.endswith("/.git/"))
            yield from ((folder, copy.tree) for folder in folders)

    def repositories(self) -> set[str]:
        return {folder for folder in self.folder_modes() if os.path.basename(folder) == ".git"}


def _is_untouched(path: str, then: State | str, time: float) -> bool:
    try:
        status = os.lstat(path)
    except OSError:
        return isinstance(then, State) and not then.exists
    if isinstance(then, State) and then.shape is Shape.FOLDER:
        return os.path.isdir(path)
    if isinstance(then, State):
        is_as_saved = (then.size, then.modified) == (status.st_size, status.st_mtime_ns / 1e9)
        has_its_mode = then.shape is Shape.LINK or then.mode == permissions(status.st_mode)
        if not (is_as_saved and has_its_mode):
            return False
    return change_time(path, status) < time
