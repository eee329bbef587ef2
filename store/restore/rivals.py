"""What other sessions did to a file. The index only finds them, and never decides what a restore writes."""

from __future__ import annotations

import os
from functools import cached_property
from typing import TYPE_CHECKING

from ckpt_tui.store.client.loader import load_session
from ckpt_tui.store.client.session import Session
from ckpt_tui.store.evidence.events import SessionEvents
from ckpt_tui.store.evidence.history import FileHistory, backup_state
from ckpt_tui.store.places import Places
from ckpt_tui.store.wording import one_line

if TYPE_CHECKING:
    from ckpt_tui.store.index.catalog import Catalog

_MOST_SESSIONS_READ = 5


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

    def last_texts(self, path: str) -> dict[str, tuple[str, bytes]]:
        """For each file at or under the path: the last other session to edit it, and what that left there."""
        edited: dict[str, list[str]] = {}
        for editor, file in self._catalog.edits_under(path):
            if editor != self._session.id:
                edited.setdefault(editor, []).append(file)
        found: dict[str, tuple[str, bytes]] = {}
        for editor in list(edited)[:_MOST_SESSIONS_READ]:
            # Rows of other projects were not refreshed, and their transcripts may be gone.
            for row in (row for row in self._catalog.sessions([editor]) if os.path.exists(row.transcript)):
                events = SessionEvents(load_session(row.transcript))
                for file in edited[editor]:
                    history = FileHistory(file, events, [], lambda backup: backup_state(backup, [backup.folder]))
                    version = history.played_up_to(len(history.events))
                    if version and version.data is not None:
                        found.setdefault(file, (one_line(row.title, 40), version.data))
        return found

    def title_of(self, session_id: str) -> str:
        if not session_id:
            return ""
        titles = [row.title for row in self._catalog.sessions([session_id])]
        return one_line(titles[0], 40) if titles else session_id[:8]
