"""Arguments with which a resumed agent gets its waiting notes, although no hook is installed."""

from __future__ import annotations

import json
import os

from ckpt_tui.store.agents.kinds import Agent
from ckpt_tui.store.agents.session import Session
from ckpt_tui.store.base.files import replace_whole
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.hooks.entries import ONLY_NOTES, PROMPT_EVENT, entry_for, hook_line
from ckpt_tui.store.hooks.status import wiring_of
from ckpt_tui.store.notes import outbox


def arguments_for_notes(places: Places, session: Session) -> list[str]:
    """Claude Code gets a hook for this one run. Codex would have to trust one first, so it gets them as a prompt."""

    def is_its(note: outbox.Note) -> bool:
        return bool(note.session == session.id)

    if not outbox.waiting(places.data, is_its):
        return []
    if session.agent is Agent.CODEX:
        return [] if wiring_of(places, session.cwd).tells_the_model else [outbox.take(places.data, is_its)]
    path = os.path.join(places.cache, "notes-settings.json")
    entry = entry_for(PROMPT_EVENT, hook_line(places, "", ONLY_NOTES))
    replace_whole(path, json.dumps({"hooks": {PROMPT_EVENT: [entry]}}).encode(), durable=False)
    return ["--settings", path]
