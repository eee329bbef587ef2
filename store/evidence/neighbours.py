"""The other sessions that worked in a project. The index only finds them, and never decides what a restore writes."""

from __future__ import annotations

import os
from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING

from ckpt_tui.store.agents.claude.layout import project_name
from ckpt_tui.store.agents.kinds import marked
from ckpt_tui.store.agents.loading import load_session
from ckpt_tui.store.agents.session import Session
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.wording import short_id
from ckpt_tui.store.evidence.snapshots.brackets import fit_calls

if TYPE_CHECKING:
    from ckpt_tui.store.index.catalog import Catalog, SessionRow

_MOST_SESSIONS = 5
_MOST_BYTES = 100_000_000


class Neighbours:
    """Paths are as transcripts have them."""

    def __init__(self, places: Places, session: Session, since: float) -> None:
        self._places, self._session, self._since = places, session, since
        self._loaded: dict[str, Session | None] = {}

    @cached_property
    def _catalog(self) -> Catalog:
        # Most plans never ask, and SQLite is slow to import.
        from ckpt_tui.store.index.catalog import Catalog
        from ckpt_tui.store.index.scope import NAME_KEPT

        catalog = Catalog(self._places)
        filed_under = os.path.basename(os.path.dirname(self._session.transcript))
        catalog.refresh(only=[filed_under, project_name(self._session.root)[:NAME_KEPT]])
        return catalog

    @cached_property
    def _editors(self) -> dict[str, list[str]]:
        editors = defaultdict(list)
        for session_id, path in self._catalog.edits_under(self._session.root, self._since):
            editors[path].append(session_id)
        return editors

    @cached_property
    def _active(self) -> dict[str, SessionRow]:
        """Since that time; the first to end comes first."""
        rows = reversed(self._catalog.sessions_near([self._session.root]))
        return {row.id: row for row in rows if row.last_activity >= self._since and row.id != self._session.id}

    def at_work_on(self, paths: list[str]) -> tuple[str, ...]:
        """Ids: the sessions that edited the files since, then those whose commands are likeliest to have."""
        editors = [editor for path in paths for editor in self._editors.get(path, ()) if editor in self._active]
        chosen: list[str] = []
        size = 0
        for session_id in list(dict.fromkeys([*editors, *self._active]))[:_MOST_SESSIONS]:
            size += self._active[session_id].size
            if size <= _MOST_BYTES or not chosen:
                chosen.append(session_id)
        return tuple(session_id for session_id in self._active if session_id in chosen)

    def load(self, session_id: str) -> Session | None:
        if session_id not in self._loaded:
            try:
                rows = self._catalog.sessions([session_id])
                self._loaded[session_id] = load_session(rows[0].transcript, cache=self._places.cache) if rows else None
            except (OSError, Problem):
                self._loaded[session_id] = None  # rows of other projects were not refreshed
            fit_calls(self._places, filter(None, [self._loaded[session_id]]))
        return self._loaded[session_id]

    def title_of(self, session_id: str) -> str:
        rows = [self._active[session_id]] if session_id in self._active else self._catalog.sessions([session_id])
        return marked(rows[0].title, rows[0].transcript) if rows else short_id(session_id)
