"""A project through all of its sessions, for the commands that name none."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import closing, suppress

from ckpt_tui.store.agents.session import Session
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import inside, shown
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.wording import some
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.evidence.sessions import Loaded, ProjectSessions
from ckpt_tui.store.facts.events import BEGINNING
from ckpt_tui.store.git.program import NoGit
from ckpt_tui.store.git.repository import Repository
from ckpt_tui.store.history.changed_paths import changed_by_anyone
from ckpt_tui.store.history.project import History
from ckpt_tui.store.index.activity import project_around
from ckpt_tui.store.restore.journal import Journal


class Chronicle(ProjectSessions):
    """Of the project that `path` is in, or was in."""

    def __init__(self, places: Places, path: str, loaded: Loaded | None = None) -> None:
        super().__init__(places, project_around(places, places.moves.today(path)), loaded)

    @property
    def stamp(self) -> object:
        """Differs once a session has gone on, or a restore has been made."""
        latest = Journal(self.places).latest()
        return [(row.transcript, row.size) for row in self.activity.sessions], latest and latest.id

    def path_meant_by(self, typed: str, folder: str) -> str:
        """From `folder` or from the project's; or else as the end of a path that a session edited."""
        typed = os.path.expanduser(typed)
        from_folder, from_root = (os.path.normpath(os.path.join(start, typed)) for start in (folder, self.root))
        edited = self.activity.edited_files()
        for path in (from_folder, from_root):
            if os.path.lexists(path) or os.path.isabs(typed) or any(inside(one, path) for one in edited):
                return path
        endings = sorted(one for one in edited if one.endswith(os.sep + os.path.normpath(typed)))
        if len(endings) > 1:
            names = [shown(one, self.root) for one in endings]
            raise Problem(f"{typed} could be {some(names)}.", "Give more of its path.")
        if endings:
            return endings[0]
        return from_folder if inside(folder, self.root) else from_root

    def file_names(self) -> list[str]:
        """Those that sessions edited, the last written first; the others that git tracks; and those that are gone."""
        edited = sorted(self.activity.edited_files(), key=lambda path: (-_written(path), path))
        tracked: list[str] = []
        with suppress(NoGit), closing(Repository(self.root)) as repository:
            tracked = [repository.absolute(name) for name in repository.fields("ls-files", "-z")]
        return [shown(path, self.root) for path in dict.fromkeys([*filter(os.path.lexists, edited), *tracked, *edited])]

    def history(self, moments: Sequence[float] = (BEGINNING,)) -> History:
        no_session = Session("", "", root=self.root, cwd=self.root)
        return History(Project(self.places, no_session), moments, self)

    def since(self, moments: Sequence[float]) -> tuple[History, set[str]]:
        """With every path that may have changed since the first moment."""
        is_there = os.path.isdir(self.root)
        history = self.history(moments if is_there else [BEGINNING, *moments])
        return history, changed_by_anyone(history, history.since)


def _written(path: str) -> float:
    return os.path.getmtime(path) if os.path.exists(path) else 0
