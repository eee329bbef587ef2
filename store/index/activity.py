"""What a project's sessions did and when, as far as the index shows it. That tells which of them are worth opening."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from typing import NamedTuple

from ckpt_tui.store.agents.claude.layout import project_name
from ckpt_tui.store.agents.codex.layout import has_threads
from ckpt_tui.store.agents.kinds import Agent
from ckpt_tui.store.base.files import names_in
from ckpt_tui.store.base.paths import inside, lineage
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.git.worktrees import is_home_or_above, worktree_of
from ckpt_tui.store.index.catalog import Catalog, SessionRow
from ckpt_tui.store.index.database import TEXT_BITS, storable
from ckpt_tui.store.index.moved import follow_moves, may_have_been
from ckpt_tui.store.index.scope import NAME_KEPT
from ckpt_tui.store.index.summary import KEPT_OF_A_COMMAND


class Prompt(NamedTuple):
    session: SessionRow
    id: str
    number: int
    time: float
    text: str


class Command(NamedTuple):
    """`text` may be cut short. Those that plainly only look are not kept."""

    session: SessionRow
    time: float
    text: str

    @property
    def is_cut_short(self) -> bool:
        return len(self.text) == KEPT_OF_A_COMMAND


def project_around(places: Places, path: str) -> str:
    """The project that a path is in, or was in: its worktree, or else the nearest folder in which a session began."""
    names = {name[:NAME_KEPT] for store in (places.client, places.pins) for name in names_in(store / "projects")}
    if not (os.path.exists(path) and worktree_of(path)):
        names |= _codex_projects(places)
    folders = [folder for folder in lineage(path) if not is_home_or_above(folder)]

    def has_sessions(folder: str) -> bool:
        return any(project_name(one)[:NAME_KEPT] in names for one in places.moves.spellings(folder))

    start = next(filter(has_sessions, folders), None)
    # A folder that is gone may have had a repository of its own.
    if start and not os.path.isdir(start):
        return start
    own_folder = os.path.dirname(path) if os.path.isfile(path) else path
    return worktree_of(path) or start or own_folder


def _codex_projects(places: Places) -> set[str]:
    if not has_threads(places.codex):
        return set()
    catalog = Catalog(places, [Agent.CODEX])
    catalog.refresh()
    return {project_name(row.root)[:NAME_KEPT] for row in catalog.sessions()}


class Activity:
    """The sessions that worked in `root`, or edited something in it from elsewhere."""

    def __init__(self, catalog: Catalog, root: str) -> None:
        self.root, self._catalog = root, catalog
        catalog.refresh_for(root, [project_name(root)[:NAME_KEPT]])
        follow_moves(catalog, root)
        self._today, roots = catalog.places.moves.today, catalog.places.moves.spellings(root)
        is_here = cache(self._is_here)
        rows = [row for row in catalog.sessions_near(roots) if any(map(is_here, (row.root, row.cwd, *row.added)))]
        own = {row.id for row in rows}
        edits = [edit for one in roots for edit in catalog.edits_under(one, besides=[row.file for row in rows])]
        rows += catalog.sessions({one for one, path in edits if one not in own and is_here(os.path.dirname(path))})
        self._take(rows)

    def other_places(self) -> list[str]:
        """The gone folders that this may have been, although nothing proves it."""
        return may_have_been(self._catalog, self.root)

    def include(self, session_ids: set[str]) -> None:
        """Sessions of other projects that are known to have changed something here."""
        if missing := session_ids - {row.id for row in self.sessions}:
            self._catalog.refresh()
            self._take([*self.sessions, *self._catalog.sessions(list(missing))])

    def _take(self, rows: list[SessionRow]) -> None:
        # A fork comes after its parent, which speaks for the prompts that they share.
        self.sessions = sorted(rows, key=lambda row: (row.born, row.last_activity))
        self._by_file = {row.file: row for row in self.sessions}
        self.by_id = {row.id: row for row in reversed(self.sessions)}
        self._files = ",".join(map(str, self._by_file))
        for outdated in ("prompts", "_editors", "_commands"):
            vars(self).pop(outdated, None)

    def _is_here(self, folder: str) -> bool:
        """A worktree or repository nested in ours is a project of its own."""
        folder = self._today(folder)
        return inside(folder, self.root) and not inside(worktree_of(folder), os.path.join(self.root, ""))

    @cached_property
    def prompts(self) -> list[Prompt]:
        """Oldest first, and each once."""
        query = f"SELECT file, uuid, number, time, text FROM marks WHERE number AND file IN ({self._files})"
        found = [Prompt(self._by_file[file], *rest) for file, *rest in self._catalog.ask(query)]
        place = {row.file: place for place, row in enumerate(self.sessions)}
        once = {prompt.id: prompt for prompt in sorted(found, key=lambda prompt: -place[prompt.session.file])}
        return sorted(once.values(), key=lambda prompt: prompt.time)

    @cached_property
    def _editors(self) -> dict[str, list[SessionRow]]:
        editors = defaultdict(list)
        for file, path in self._catalog.ask(f"SELECT file, path FROM edits WHERE file IN ({self._files})"):
            editors[self._today(path)].append(self._by_file[file])
        return editors

    def editors_of(self, paths: Iterable[str]) -> set[SessionRow]:
        return {row for path in paths for row in self._editors.get(self._today(path), ())}

    def edited_files(self) -> set[str]:
        return set(self._editors)

    def commands_with(self, words: Iterable[str]) -> list[Command]:
        return [command for word in map(storable, words) for command in self._commands if word in command.text]

    @cached_property
    def _commands(self) -> list[Command]:
        query = f"""SELECT files.id, time, commands.text FROM files CROSS JOIN commands
                    ON commands.id BETWEEN files.id << {TEXT_BITS} AND ((files.id + 1) << {TEXT_BITS}) - 1
                    WHERE files.id IN ({self._files})"""
        return [Command(self._by_file[file], time, text) for file, time, text in self._catalog.ask(query)]


def follow_if_gone(places: Places, folder: str, standing_in: str) -> None:
    """Looks whether the project that the user stands in is where a gone folder went."""
    if not os.path.isdir(places.moves.today(folder)):
        Activity(Catalog(places), project_around(places, standing_in))
