"""A project through all of its sessions. It opens only those that a question needs."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress

from ckpt_tui.store.agents.session import Session
from ckpt_tui.store.base.errors import Problem, explain
from ckpt_tui.store.base.paths import inside, shown
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.wording import some
from ckpt_tui.store.evidence.naming import sessions_naming, writers_among
from ckpt_tui.store.facts.events import BEGINNING
from ckpt_tui.store.git.program import NoGit
from ckpt_tui.store.git.repository import Repository
from ckpt_tui.store.history.timeline import FileTimeline
from ckpt_tui.store.index.activity import Activity, project_around
from ckpt_tui.store.index.catalog import Catalog, SessionRow
from ckpt_tui.store.queries.history import History, touched_since
from ckpt_tui.store.queries.opening import open_session
from ckpt_tui.store.queries.project import Project
from ckpt_tui.store.restore.journal import Journal

Loaded = dict[tuple[str, int], Session]


class Chronicle:
    """Of the project that `path` is in, or was in. `loaded` may carry sessions over from an earlier one."""

    def __init__(self, places: Places, path: str, loaded: Loaded | None = None) -> None:
        self.places, self.root = places, project_around(places, path)
        self.activity = Activity(Catalog(places), self.root)
        self.problems: list[str] = []
        # Told how many of the sessions are open, out of how many. It returns False to stop opening them.
        self.progress: Callable[[int, int], bool] = lambda done, total: True
        self._loaded = {} if loaded is None else loaded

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

    def whole(self) -> History:
        return self._history(self.activity.sessions, [BEGINNING])

    def since(self, moments: Sequence[float]) -> tuple[History, set[str]]:
        """With every path that may have changed since the first moment."""
        if not os.path.isdir(self.root):
            history = self._history(self.activity.sessions, moments)
            return history, history.changed_by_anyone(BEGINNING)
        sessions = self.activity.sessions
        rows = {row for row in sessions if row.last_activity >= moments[0]}
        rows.update([row for row in sessions if row.born <= moments[0]][-1:])
        edited = touched_since(self.activity.edited_files(), moments[0])
        rows.update(self.activity.editors_of(edited))
        history = self._history(rows, moments)
        return history, history.changed_by_anyone(moments[0]) | edited

    def of_file(self, path: str, *, with_the_first: bool = False) -> History:
        """From the sessions that name it, and those that may have made a change which these leave unexplained."""
        rows = set(self.activity.sessions[:1] if with_the_first else ())
        asked, paths = set[str](), {path}
        while True:
            for other in paths - asked:
                rows.update(sessions_naming(self.activity, other))
            asked |= paths
            history = self._history(rows, [BEGINNING])
            line = history.line(path)
            paths, suspects = set(line.paths), set(self._suspects(line))
            naming = (row for other in paths - asked for row in sessions_naming(self.activity, other))
            if suspects <= rows and rows.issuperset(naming):
                return history
            history.close()
            rows |= suspects

    def of_editors(self, paths: Iterable[str]) -> History:
        """Enough to tell what the files held, and not always who changed them."""
        return self._history([*self.activity.sessions[:1], *self.activity.editors_of(paths)], [BEGINNING])

    def _suspects(self, line: FileTimeline) -> Iterator[SessionRow]:
        for link in line.resolution.links:
            for time in (link.seen.written, link.seen.born) if link.seen else ():
                yield from self._at_work(time) if time else ()
        spans = [(step.earliest, step.time) for step in line.steps if step.link is None]
        if spans:
            commands = self.activity.commands_between(min(spans)[0], max(end for _, end in spans))
            yield from writers_among(one for one in commands if any(start <= one.time <= end for start, end in spans))

    def _at_work(self, time: float) -> list[SessionRow]:
        return [row for row in self.activity.sessions if row.born <= time + 1 and time <= row.last_activity + 1]

    def _history(self, rows: Iterable[SessionRow], moments: Sequence[float]) -> History:
        chosen = set(rows)
        in_order = [row for row in self.activity.sessions if row in chosen]
        cast: list[Session] = []
        for done, row in enumerate(in_order):
            if not self.progress(done, len(in_order)):
                break
            if session := self.load(row):
                cast.append(session)
        return History(Project(self.places, Session("", "", root=self.root, cwd=self.root)), moments, cast)

    def load(self, row: SessionRow) -> Session | None:
        key = row.transcript, row.size
        if key not in self._loaded:
            try:
                self._loaded[key] = open_session(self.places, row.transcript)
            except (OSError, Problem) as error:
                problem = f'The session "{row.title}" was left out. {explain(error)}'
                if problem not in self.problems:
                    self.problems.append(problem)
                return None
        return self._loaded[key]


def _written(path: str) -> float:
    return os.path.getmtime(path) if os.path.exists(path) else 0
