"""Finding the session that a user means. An id is found from file names alone, without the index."""

from __future__ import annotations

import os

from ckpt_tui.store.agents.claude import layout
from ckpt_tui.store.agents.codex.layout import threads_in
from ckpt_tui.store.agents.kinds import Agent
from ckpt_tui.store.agents.transcripts import session_id_of
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.wording import one_line, short_id

CURRENT = "."
_SURELY_AN_ID = 8


def transcripts_starting(places: Places, prefix: str) -> list[str]:
    """One for each session. The client's own copy outranks a pinned one."""
    found = layout.transcripts_in(places.pins, prefix) | layout.transcripts_in(places.client, prefix)
    found |= {thread: paths[-1] for thread, paths in threads_in(places.codex).items() if thread.startswith(prefix)}
    return [found[prefix]] if prefix in found else list(found.values())


def matching_transcripts(places: Places, reference: str, folder: str) -> list[str]:
    """By id, by name, or by the start of an id. A name in this worktree outranks the same name elsewhere."""
    by_id = transcripts_starting(places, reference) if reference else []
    if len(by_id) == 1 and len(reference) >= _SURELY_AN_ID:
        return by_id
    from ckpt_tui.store.index.catalog import Catalog
    from ckpt_tui.store.index.scope import Scope

    catalog = Catalog(places)
    catalog.refresh()
    rows = catalog.sessions()
    named = [row for row in rows if row.title == reference]
    named = named or [row for row in rows if row.title.casefold() == one_line(reference).casefold()]
    listed = {row.transcript for row in rows}
    here = {row.file for row in Scope(folder).sessions(catalog)}
    named = [row for row in named if row.file in here] or named
    # Scripts may pass the result to `claude`, so its session outranks one of Codex with the same name.
    named = [row for row in named if row.agent is Agent.CLAUDE] or named
    return [row.transcript for row in named] or [path for path in by_id if path in listed]


def _current_transcript(places: Places, folder: str) -> str:
    """That of the session which started us, or else the folder's latest."""
    running = os.environ.get("CLAUDE_CODE_SESSION_ID") or os.environ.get("CODEX_THREAD_ID")
    if running and running != CURRENT:
        return find_transcript(places, running, folder)
    from ckpt_tui.store.index.catalog import Catalog
    from ckpt_tui.store.index.scope import Scope

    catalog, scope = Catalog(places), Scope(folder)
    catalog.refresh(only=scope.likely_projects)
    rows = scope.sessions(catalog)
    if not rows and catalog.refresh():
        rows = scope.sessions(catalog)
    if not rows:
        raise Problem(f"No session has run in {scope.project}.", "`ckpt-tui sessions --all` lists those elsewhere.")
    return rows[0].transcript


def _nearest(places: Places, reference: str) -> str:
    from difflib import get_close_matches

    from ckpt_tui.store.index.catalog import Catalog

    rows = Catalog(places).sessions()[::-1]
    names = {
        name.casefold(): row for row in rows for name in (row.id[: len(reference)], row.title[: len(reference) + 8])
    }
    close = get_close_matches(reference[:200].casefold(), names, n=1, cutoff=0.7)
    return f'Did you mean {short_id(names[close[0]].id)}, "{one_line(names[close[0]].title, 40)}"?' if close else ""


def find_transcript(places: Places, reference: str, folder: str) -> str:
    if reference == CURRENT:
        return _current_transcript(places, folder)
    found = matching_transcripts(places, reference, folder)
    if not found:
        hint = f"{_nearest(places, reference)} `ckpt-tui sessions --all` lists them."
        raise Problem(f'No session in {places.client} matches "{reference}".', hint.strip())
    if len(found) > 1:
        ids = ", ".join(short_id(session_id_of(path)) for path in found[:8]) + (", …" if len(found) > 8 else "")
        raise Problem(f'"{reference}" matches {len(found)} sessions: {ids}.', "Give one of these ids.")
    return found[0]
