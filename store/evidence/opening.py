"""Opening the session that the user asked for. A large one takes long only the first time."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ckpt_tui.store.agents.codex import layout
from ckpt_tui.store.agents.loading import load_session
from ckpt_tui.store.agents.session import Act, Session
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.settings import load_settings
from ckpt_tui.store.evidence import memory
from ckpt_tui.store.index.entries import IndexEntry

if TYPE_CHECKING:
    from ckpt_tui.store.index.catalog import Catalog

_MANY_COMMANDS = 40
# Of the whole time, roughly, when both the transcript and its commands are new.
_READING_SHARE = 0.7


def open_session(
    places: Places,
    transcript: str,
    still_wanted: StillWanted = lambda: True,
    progress: Callable[[float], object] = lambda share: None,
    threads_in: Callable[[str], dict[str, list[str]]] = layout.threads_in,
) -> Session:
    """`progress` is given the share that is done. If `still_wanted` turns false, the session comes back cut short."""
    memory.take_back()
    cache = partial(IndexEntry, places)
    session = load_session(
        transcript,
        still_wanted,
        cache=cache,
        progress=lambda share: progress(share * _READING_SHARE),
        threads_in=threads_in,
    )
    memory.set_aside(session)
    shell = Act.SHELL
    commands = {call.subject for turn in session.turns for call in turn.calls if call.act is shell}
    if len(commands) >= _MANY_COMMANDS:
        # The parser is slow to import.
        from ckpt_tui.store.shell.remembered import study

        study(
            commands,
            load_settings(places.settings).commands_outside,
            cache(transcript, "commands"),
            still_wanted,
            lambda share: progress(_READING_SHARE + share * (1 - _READING_SHARE)),
        )
    return session


def take_title_from_index(catalog: Catalog, session: Session) -> None:
    """Only the index knows of a summary that stands in another transcript. It is not refreshed here."""
    if session.turns and not session.is_named:
        rows = [row for row in catalog.sessions([session.id]) if row.transcript == session.transcript]
        session.title = rows[0].title if rows else session.title
