"""A project's sessions. The index finds them, and each is read from its transcript when a question needs it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterable
from functools import cache, cached_property

from ckpt_tui.store.agents.codex.layout import threads_in
from ckpt_tui.store.agents.session import Session
from ckpt_tui.store.base.cancelling import Cancelled
from ckpt_tui.store.base.errors import Problem, explain
from ckpt_tui.store.base.paths import inside, shown
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.evidence.opening import open_session
from ckpt_tui.store.evidence.snapshots.brackets import fit_calls
from ckpt_tui.store.index.activity import Activity, Command
from ckpt_tui.store.index.catalog import Catalog, SessionRow
from ckpt_tui.store.index.entries import held_open

Loaded = dict[tuple[str, int], Session]
_TAKES_FOLDERS = re.compile(r"\b(?:mv|cp|rm)\b")
_PLAIN_NAME_BELOW = re.compile(r"(?:/[\w.-]*\w)+(?:[\s;&|]|$)")


class ProjectSessions:
    """Paths are as transcripts have them. `loaded` may carry sessions over from an earlier one."""

    def __init__(self, places: Places, root: str, loaded: Loaded | None = None) -> None:
        self.places, self.root = places, root
        self.problems: list[str] = []
        # Told how many of the sessions are open, out of how many. It returns False to cancel.
        self.progress: Callable[[int, int], bool] = lambda done, total: True
        self._commanding: dict[str, set[SessionRow]] = {}
        self._takers: dict[str, set[SessionRow]] = {}
        self._threads_in = cache(threads_in)
        self._loaded = {} if loaded is None else loaded

    @cached_property
    def activity(self) -> Activity:
        return Activity(Catalog(self.places), self.root)

    def over_before(self, moment: float) -> list[SessionRow]:
        """Those that were over when the last session before the moment began.

        That session's git status shows most files as they were, so the earlier ones seldom add anything.
        """
        rows = self.activity.sessions
        start = max((row.born for row in rows if row.born <= moment), default=moment)
        return [row for row in rows if row.last_activity < start]

    def open(self, rows: Iterable[SessionRow]) -> list[Session]:
        rows, sessions = list(rows), []
        with held_open(self.places):
            for done, row in enumerate(rows):
                if not self.progress(done, len(rows)):
                    raise Cancelled
                if session := self._load(row):
                    sessions.append(session)
        return sessions

    def with_id(self, session_id: str) -> Session | None:
        row = self.activity.by_id.get(session_id)
        session = self._load(row) if row else None
        fit_calls(self.places, [session] if session else [])
        return session

    def _load(self, row: SessionRow) -> Session | None:
        key = row.transcript, row.size
        if key not in self._loaded:
            try:
                self._loaded[key] = open_session(self.places, row.transcript, threads_in=self._threads_in)
            except (OSError, Problem) as error:
                problem = f'The session "{row.title}" was left out. {explain(error)}'
                if problem not in self.problems:
                    self.problems.append(problem)
                return None
        return self._loaded[key]

    def naming(self, path: str) -> set[SessionRow]:
        """In an edit, or in a command."""
        return self.activity.editors_of([path]) | self.commanding(path)

    def commanding(self, path: str) -> set[SessionRow]:
        """With a command that has its name, or that moves or removes a folder above it."""
        if path not in self._commanding:
            *folders, name = shown(today := self.places.moves.today(path), self.root).split(os.sep)
            taking = map(self._taking, folders if inside(today, self.root) else ())
            self._commanding[path] = _writers_among(self.activity.commands_with([name])).union(*taking)
        return self._commanding[path]

    def _taking(self, folder: str) -> set[SessionRow]:
        if folder not in self._takers:
            commands = (one for one in self.activity.commands_with([folder]) if _TAKES_FOLDERS.search(one.text))
            self._takers[folder] = _writers_among(one for one in commands if _has_as_a_folder(one.text, folder))
        return self._takers[folder]

    def writing_in(self, folders: Collection[str]) -> set[SessionRow]:
        """By an edit, or by a command that has a folder's name."""
        folders = list(map(self.places.moves.today, folders))
        edited = (path for path in self.activity.edited_files() if any(inside(path, folder) for folder in folders))
        names = {os.path.basename(folder) for folder in folders}
        return self.activity.editors_of(edited) | _writers_among(self.activity.commands_with(names))


def _has_as_a_folder(command: str, folder: str) -> bool:
    """Not only on the way to some other plain name, as in `rm src/other.py`. The whole path is looked for anyway."""
    ends = (command[found.end() :] for found in re.finditer(re.escape(folder), command))
    return any(not _PLAIN_NAME_BELOW.match(rest) for rest in ends)


def _writers_among(commands: Iterable[Command]) -> set[SessionRow]:
    found: set[SessionRow] = set()
    for command in commands:
        # The parser is slow to import, and many files are named by no command.
        from ckpt_tui.store.shell.model import may_write

        if command.session not in found and (command.is_cut_short or may_write(command.text)):
            found.add(command.session)
    return found
