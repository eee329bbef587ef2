"""Reasons never to write a path. The planner shows them, and the writer asks again just before it writes."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from dataclasses import replace

from ckpt_tui.store.agents.codex.layout import ARCHIVE, LIVE
from ckpt_tui.store.base.paths import folders_above, inside, is_here
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.settings import Settings, SettingsMistake, understood_settings
from ckpt_tui.store.base.system import is_a_link, name_trouble
from ckpt_tui.store.content.disk import Disk, folded
from ckpt_tui.store.content.state import ABSENT, Shape, State
from ckpt_tui.store.git.worktrees import project_of
from ckpt_tui.store.restore.databases import Earlier, keep_together
from ckpt_tui.store.restore.holds import Reason
from ckpt_tui.store.restore.modes import kept_private, moved_from
from ckpt_tui.store.restore.plan import Item
from ckpt_tui.store.snapshots.patterns import Exclusions
from ckpt_tui.store.snapshots.rules import MAX_DEPTH

_EXCLUDED = "config.toml excludes it from our copies, and an undo would need one"
NOT_EMPTY = "it is a folder, and no longer empty"


class _Protected:
    """Places that no restore writes, under any spelling."""

    def __init__(self, places: Places, absent_git: str | None) -> None:
        self._absent_git = absent_git if absent_git and not os.path.lexists(absent_git) else ""
        client = os.path.realpath(places.client)
        self._transcripts = folded(os.path.join(client, "projects", ""))
        self._backups = folded(os.path.join(client, "file-history", ""))
        codex = os.path.realpath(places.codex)
        self._rollouts = tuple(folded(os.path.join(codex, folder, "")) for folder in (LIVE, ARCHIVE))
        self._codex = folded(codex)
        self._ours = folded(os.path.join(os.path.realpath(places.data), ""))

    def why(self, path: str) -> str:
        if not is_here(path):
            return "it is a path on another system, outside the project"
        if "\0" in path:
            return "its name is not a valid path"
        if trouble := name_trouble(path):
            return trouble
        name = folded(path) + os.sep
        by_short_name = f"{os.sep}git~1{os.sep}" in name  # as Windows' disks also call it
        if by_short_name or (f"{os.sep}.git{os.sep}" in name and not inside(path, self._absent_git)):
            return "it is inside .git"
        is_transcript = name.startswith(self._transcripts) and name.endswith(f".jsonl{os.sep}")
        if is_transcript or name.startswith(self._backups):
            return "it is one of Claude Code's transcripts or backups"
        if name.startswith(self._rollouts) or self._is_codex_state(folded(path)):
            return "it is one of Codex's rollouts or databases"
        return "it is part of ckpt-tui's own data" if name.startswith(self._ours) else ""

    def _is_codex_state(self, path: str) -> bool:
        folder, _, name = path.rpartition(os.sep)
        return folder == self._codex and (".sqlite" in name or name == "session_index.jsonl")


def _file_trouble(now: State, *, may_replace_links: bool, may_be_read_only: bool) -> str:
    if now.obstacle:
        return now.obstacle
    if now.shape is Shape.LINK and not may_replace_links:
        return "it is a symbolic link"
    if now.hard_linked and not may_replace_links:
        return "it is hard-linked to another file"
    if now.shape is Shape.FILE and not now.mode & 0o200 and not may_be_read_only:
        return "it is read-only"
    return ""


def guarded(
    items: list[Item],
    places: Places,
    root: str,
    *,
    since: float = 0,
    earlier: Earlier | None = None,
    replaceable: Collection[str] = (),
    ours: Collection[str] = (),
    absent_git: str | None = None,
    may_widen: Callable[[str], bool] = lambda path: False,
) -> tuple[Item, ...]:
    """Sorted, with the reasons that block each, and without those that differ only in what their disk can't keep.

    `since` is the moment that the plan goes back to, and `earlier` its snapshot.
    `replaceable` paths may be links; `ours` may be read-only. `absent_git` may be written if it is not there.
    `may_widen` says of a path that its earlier mode may come back even if that lets more people in.
    """
    disk, protected = Disk(), _Protected(places, absent_git)
    deletions = {item.path for item in items if item.makes_way and not item.blocked}
    going = deletions.intersection(replaceable)
    losing_files = folders_above(deletions)
    exclusions = _exclusions(places, root)
    checked, origins = [], moved_from(items)
    for item in sorted(items, key=lambda item: item.path):
        if item.target and (kept := disk.as_kept(item.path, item.target, item.now)) is not item.target:
            if kept == item.now and not item.found_as:
                continue
            item = replace(item, target=kept)
        private = kept_private(item, origins.get(item.path, item).now)
        if private is not item and disk.keeps_modes(item.path) and not may_widen(item.path):
            item = private
        may_replace = item.path in replaceable
        if item.now.shape is Shape.FOLDER and (may_replace or item.path in losing_files):
            item, trouble = _past_the_folder(item, deletions)
        else:
            trouble = _file_trouble(item.now, may_replace_links=may_replace, may_be_read_only=item.path in ours)
        trouble = protected.why(item.path) or disk.folder_trouble(item.path, going) or trouble
        if item.now.digest and item.target and exclusions.has(item.path):
            item = item.held(Reason.EXCLUDED, _EXCLUDED)
        checked.append(item.held(Reason.UNSAFE, trouble) if trouble else item)
    return tuple(keep_together(checked, since, earlier))


def _exclusions(places: Places, root: str) -> Exclusions:
    """A config that can't be read stops the hooks, and is reported there. It must not stop a restore."""
    try:
        return Exclusions(understood_settings(places.settings), project_of(root))
    except SettingsMistake:
        return Exclusions(Settings(), root)


def _past_the_folder(item: Item, deletions: Collection[str]) -> tuple[Item, str]:
    """A folder may stay, or go once it is empty."""
    if item.target and item.target.shape is Shape.FOLDER:
        return item, ""
    emptied = emptied_by(item.path, deletions)
    if item.action == "delete":
        return item, "" if emptied else NOT_EMPTY
    return (replace(item, now=ABSENT), "") if emptied else (item, item.now.obstacle)


def emptied_by(folder: str, deletions: Collection[str]) -> bool:
    for parent, folders, files in os.walk(folder):
        if parent.count(os.sep) - folder.count(os.sep) > MAX_DEPTH:
            return False
        paths = [os.path.join(parent, name) for name in folders + files]
        if any(path not in deletions and (is_a_link(path) or not os.path.isdir(path)) for path in paths):
            return False
    return True
