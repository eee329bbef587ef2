"""Naming the other session that changed a file. The index supplies only the name, never the decision."""

from __future__ import annotations

import os
from functools import cached_property
from typing import TYPE_CHECKING

from ckpt_tui.store.client.session import Session
from ckpt_tui.store.places import Places
from ckpt_tui.store.wording import one_line

if TYPE_CHECKING:
    from ckpt_tui.store.index.catalog import Catalog


class Rivals:
    def __init__(self, places: Places, session: Session) -> None:
        self._places, self._session = places, session

    @cached_property
    def _catalog(self) -> Catalog:
        from ckpt_tui.store.index.catalog import Catalog

        catalog = Catalog(self._places)
        catalog.refresh(only=[os.path.basename(os.path.dirname(self._session.transcript))])
        return catalog

    def last_to_edit(self, path: str, since: float) -> str:
        """Forks share their early edits, so an edit counts only if it is later than all of ours."""
        ours = [
            call.ended
            for turn in self._session.turns
            for call in turn.calls
            if call.subject == path and call.changes_file
        ]
        editors = self._catalog.editors_of(path, after=max([since, *ours]) + 0.001)
        return self.title_of(next((other for other in editors if other != self._session.id), ""))

    def title_of(self, session_id: str) -> str:
        if not session_id:
            return ""
        titles = [row.title for row in self._catalog.sessions([session_id])]
        return one_line(titles[0], 40) if titles else session_id[:8]
