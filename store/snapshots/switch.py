"""Which folders have snapshots switched on, and the hook's log of failures."""

from __future__ import annotations

import os
import time

from ckpt_tui.store.base.files import load_document, private_folder, private_opener, save_document
from ckpt_tui.store.base.moves import Moves
from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.base.wording import timestamp
from ckpt_tui.store.git.worktrees import all_worktrees, is_home_or_above, project_of, worktree_of

VERSION = 1
_MAX_LOG = 200_000
_LOG, _UNLOGGED = "hook-failures.log", "hook-failure-unlogged"


class Switch:
    """`created` lists what we added to the client's settings besides our entries, so that it can go with them."""

    def __init__(self, data: str | os.PathLike[str]) -> None:
        self._path = os.path.join(data, "hooks.json")
        self._log, self._unlogged = os.path.join(data, _LOG), os.path.join(data, _UNLOGGED)
        fields = load_document(self._path, VERSION) if os.path.exists(self._path) else {}
        self._data, self._moves = os.fspath(data), Moves(data)
        self.folders: list[str] = list(dict.fromkeys(map(self._moves.today, fields.get("folders", []))))
        self.everywhere: bool = fields.get("everywhere", False)
        self.created: list[str] = fields.get("created", [])

    def save(self) -> None:
        fields = {"folders": self.folders, "everywhere": self.everywhere, "created": self.created}
        save_document(self._path, VERSION, fields)

    @property
    def changed_at(self) -> float:
        return os.path.getmtime(self._path) if os.path.exists(self._path) else 0.0

    def covering(self, folder: str) -> list[str]:
        """Those of `folders` that switch it on: the nearest that holds it, or else its repository's worktrees."""
        holding = [root for root in self.folders if inside(folder, root)]
        if holding:
            return [max(holding, key=len)]
        worktree = worktree_of(folder) if self.folders else ""
        others = [other for other in all_worktrees(worktree) if other in self.folders] if worktree else []
        return others or self._moved_here(project_of(folder))

    def _moved_here(self, project: str) -> list[str]:
        """Snapshots follow a folder that was renamed."""
        for old in (old for old in self.folders if not (os.path.lexists(old) or is_home_or_above(project))):
            # The hook runs around every command, and this is seldom needed.
            from ckpt_tui.store.snapshots.moved import was_moved_to

            if was_moved_to(self._data, old, project):
                self._moves.record(old, project)
                self.folders[self.folders.index(old)] = project
                return [project]
        return []

    def root_for(self, folder: str) -> str:
        """The folder to snapshot for a session in `folder`; empty if snapshots are off there."""
        project, covering = project_of(folder), self.covering(folder)
        nearest = covering[0] if covering and inside(folder, covering[0]) else ""
        if nearest and f"{os.sep}.claude{os.sep}worktrees{os.sep}" not in project[len(nearest) :]:
            return nearest
        return project if (covering or self.everywhere) and not is_home_or_above(project) else ""

    def failures(self) -> list[str]:
        """Oldest first."""
        lines = []
        if os.path.exists(self._log):
            with open(self._log, encoding="utf-8", errors="replace") as file:
                lines = file.read().splitlines()
        if os.path.exists(self._unlogged):
            when = timestamp(os.path.getmtime(self._unlogged))
            lines.append(f"{when} a snapshot failed, and there was no room to log why; the disk was probably full")
        return sorted(lines, key=lambda line: line.partition(" ")[0])


def last_failure(data: str | os.PathLike[str]) -> float | None:
    paths = [os.path.join(data, name) for name in (_LOG, _UNLOGGED)]
    return max((os.path.getmtime(path) for path in paths if os.path.exists(path)), default=None)


def log_failure(data: str, message: str) -> None:
    path = os.path.join(private_folder(data), _LOG)
    too_long = os.path.exists(path) and os.path.getsize(path) > _MAX_LOG
    try:
        with open(path, "w" if too_long else "a", encoding="utf-8", errors="replace", opener=private_opener) as file:
            file.write(f"{timestamp(time.time())} {' '.join(message.split())}\n")
    except OSError:
        # A full disk usually still takes an empty file, whose time then tells of the gap.
        mark = os.path.join(data, _UNLOGGED)
        os.close(private_opener(mark, os.O_CREAT | os.O_WRONLY))
        os.utime(mark)
