"""Saving what a snapshot does not hold: the paths that a command is about to remove or overwrite, and `.git`.

Such a tree has absolute folders. The listing of a named path's own folder has only the names that were asked for.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping

from ckpt_tui.store.base.paths import inside, lineage
from ckpt_tui.store.base.settings import Settings
from ckpt_tui.store.content import companions
from ckpt_tui.store.snapshots.patterns import PathList
from ckpt_tui.store.snapshots.rules import A_CACHE, CACHES, EXCLUDED, INSTALLED, Rules, is_marked_as_generated

IN_THE_SNAPSHOT, NOT_NAMED = "it is in the snapshot", "the command did not name it"
# By absolute path. With endings, a folder stands only for the files in it whose names end so.
Targets = Mapping[str, tuple[str, ...]]


def tree_path(path: str) -> str:
    return path.replace(os.sep, "/")


class NamedRules(Rules):
    """Size and git's ignore rules count for nothing here, but `exclude` does. `is_held` takes a project's path."""

    keeps_git = True

    def __init__(
        self, root: str, settings: Settings, never: tuple[str, ...], targets: Targets, is_held: Callable[[str], bool]
    ) -> None:
        super().__init__(root, settings, never)
        self._targets = {tree_path(path): endings for path, endings in targets.items()}
        self._project, self._is_held = tree_path(os.path.join(root, "")), is_held
        # `logs` or `config` is not meant for git's own, whose loss would spoil the copy of the repository.
        self._in_git_excluded = PathList(tuple(one for one in settings.snapshots_exclude if ".git/" in one), root)
        self.max_total = settings.snapshots_max_named_mb * 1e6

    def ignored(self, path: str, ignore_folders: list[str]) -> bool:
        """Other repositories come last, since the files beside them may be nowhere else."""
        return path.endswith("/.git/")

    def against_folder(self, path: str, name: str, ignored: bool) -> str:
        if reason := self._off_limits(os.path.normpath(path), path):
            return reason
        if "/.git/" in path.removesuffix(".git/"):
            return EXCLUDED if self._in_git_excluded.has(os.path.normpath(path), is_folder=True) else ""
        if path == self._project + ".git/" and path.rstrip("/") not in self._targets:
            return IN_THE_SNAPSHOT
        if self._is_excluded(path):
            return EXCLUDED
        if name == ".git" and not self._is_named(path):
            return NOT_NAMED
        return A_CACHE if name in CACHES or name in INSTALLED or is_marked_as_generated(path) else ""

    def against_file(self, path: str, size: int, in_ignored_folder: bool, ignore_folders: list[str]) -> str:
        if "/.git/" in path:
            if self._in_git_excluded.has(os.path.normpath(path)):
                return EXCLUDED
            return A_CACHE if path.endswith((".lock", "/gc.pid", "/fsmonitor--daemon.ipc")) else ""
        if self._is_excluded(path):
            return EXCLUDED
        if not self._is_named(path):
            return NOT_NAMED
        is_held = path.startswith(self._project) and self._is_held(path.removeprefix(self._project))
        return IN_THE_SNAPSHOT if is_held else ""

    def _is_excluded(self, path: str) -> bool:
        return self._exclusions.has(os.path.normpath(path), is_folder=path.endswith("/"))

    def _is_named(self, path: str) -> bool:
        above = (self._targets.get(place) for place in lineage(path.rstrip("/")))
        return any(endings is not None and (not endings or path.endswith(endings)) for endings in above)


def room_on_disk(data: str) -> float:
    """A command may be removing things because the disk is full, so copies take at most half of what is left."""
    import shutil

    return shutil.disk_usage(data).free / 2


def with_companions(targets: Targets) -> Targets:
    """A database's log is part of it, whether or not the command names that."""
    found = dict(targets)
    for path in filter(os.path.isfile, targets):
        folder, name = os.path.split(path)
        if main := companions.main_file(name, os.path.getsize(path)):
            found.update({os.path.join(folder, one): () for one in companions.names_on_disk(folder, main)})
    return found


def by_folder(paths: Iterable[str], never: tuple[str, ...]) -> dict[str, list[str]]:
    """Where a scan starts. A path inside another is reached from there."""
    paths = {path for path in paths if os.path.basename(path) and not any(inside(path, one) for one in never)}
    starts: dict[str, list[str]] = {}
    for path in sorted(paths):
        if paths.isdisjoint(lineage(path)[1:]):
            folder, name = os.path.split(path)
            starts.setdefault(tree_path(os.path.join(folder, "")), []).append(name)
    return starts
