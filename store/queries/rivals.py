"""What other sessions did to a project's files."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.base.wording import one_line
from ckpt_tui.store.evidence.neighbours import Neighbours
from ckpt_tui.store.evidence.placing import Placing
from ckpt_tui.store.evidence.transcripts.source import SessionSource, Surroundings
from ckpt_tui.store.queries.project import Project

if TYPE_CHECKING:
    from ckpt_tui.store.index.activity import Activity
    from ckpt_tui.store.index.catalog import SessionRow

_MOST_EARLIER = 3
# SQLite limits the terms of one query.
_MOST_FOLDERS = 100


class Rivals:
    """`known` is as `Commands` takes it."""

    def __init__(
        self, project: Project, placing: Placing, since: float, known: Callable[[], Mapping[str, float]]
    ) -> None:
        self._places, self._session, self._since = project.places, project.session, since
        self._placing, self._around = placing, Surroundings(placing.place, known)
        self._neighbours = Neighbours(project.places, project.session, since)
        self._sources: dict[tuple[str, ...], tuple[SessionSource, ...]] = {}

    @cached_property
    def _activity(self) -> Activity:
        # Most plans never ask, and SQLite is slow to import.
        from ckpt_tui.store.index.activity import Activity
        from ckpt_tui.store.index.catalog import Catalog

        return Activity(Catalog(self._places), self._session.root)

    @cached_property
    def _earlier(self) -> list[SessionRow]:
        return [row for row in self._activity.sessions if row.born < self._since and row.id != self._session.id]

    def edited_earlier(self) -> set[str]:
        activity, earlier = self._activity, set(self._earlier)
        return {self._placing.here(path) for path in activity.edited_files() if activity.editors_of([path]) & earlier}

    def edited_meanwhile(self, path: str) -> bool:
        """Whether a session edited it that was at work between this one's start and the moment."""
        editors = self._activity.editors_of([self._placing.recorded(path)])
        return any(row.last_activity >= self._session.turns[0].time and row in self._earlier for row in editors)

    def written_earlier(self, folders: Collection[str]) -> set[str]:
        """The files in them that only commands wrote, which the index does not list."""
        if not (folders and self._earlier):
            return set()
        from ckpt_tui.store.evidence.naming import writers_among

        names = sorted({os.path.basename(folder) for folder in folders})[:_MOST_FOLDERS]
        sources = self._sources_of(self._latest_of(writers_among(self._activity.commands_with(names))))
        written = (path for source in sources if source.commands for path in source.commands.written())
        return {path for path in written if any(inside(path, folder) for folder in folders)}

    def _latest_of(self, rows: Collection[SessionRow]) -> tuple[str, ...]:
        return tuple(row.id for row in self._earlier if row in rows)[-_MOST_EARLIER:]

    def at_work_on(self, paths: Iterable[str], *, earlier_too: bool = False) -> tuple[SessionSource, ...]:
        recorded = [self._placing.recorded(path) for path in paths]
        ids = self._neighbours.at_work_on(recorded)
        if earlier_too and self._earlier:
            from ckpt_tui.store.evidence.naming import sessions_naming

            naming = {row for path in recorded for row in sessions_naming(self._activity, path)}
            ids = tuple(dict.fromkeys([*self._latest_of(naming), *ids]))
        return self._sources_of(ids)

    def _sources_of(self, ids: tuple[str, ...]) -> tuple[SessionSource, ...]:
        if ids not in self._sources:
            # Forks share their early turns, and each turn counts once.
            told = {turn.id for turn in self._session.turns}
            sources = []
            for session in filter(None, map(self._neighbours.load, ids)):
                sources.append(SessionSource(session, self._around, told))
                told.update(turn.id for turn in session.turns)
            self._sources[ids] = tuple(sources)
        return self._sources[ids]

    def title_of(self, session_id: str) -> str:
        return one_line(self._neighbours.title_of(session_id), 40)
