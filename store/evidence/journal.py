"""Our own restores. Each saw what it replaced, and is a change that authors nothing."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.content.state import State
from ckpt_tui.store.facts.effects import Replace
from ckpt_tui.store.facts.events import INSTANT, Actor, Author, Change, Fact, Observation
from ckpt_tui.store.facts.version import Evidence, Version
from ckpt_tui.store.restore.entries import Heading, Written
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.restore.plan import Purpose


def journal_facts(journal: Journal, path: str) -> Iterator[Fact]:
    for entry, written in journal.writes_to(path):
        yield Observation(entry.time - INSTANT, partial(_before, written), is_whole=True)
        # An undo brings back whatever was there, which may be anyone's.
        if entry.purpose == Purpose.UNDO:
            actor = Actor(Author.OUTSIDE, entry.time, entry.time)
        else:
            actor = Actor(Author.UNKNOWN, entry.time, entry.time, entry.session_id or None)
        yield Change(entry.time, actor, partial(_after, written.after), restore=True)


def _before(written: Written) -> Version:
    state = written.before
    return Version.of_state(state, Evidence.JOURNAL, state.modified or None)._replace(born=written.born)


def _after(state: State) -> Replace:
    return Replace(Version.of_state(state, Evidence.RESTORED)._replace(rebuilt=True))


def restored_since(journal: Journal, session_id: str, since: float) -> set[str]:
    """By restores to this session's prompts."""
    entries = [entry for entry in journal.headings if entry.session_id == session_id and entry.time >= since]
    return {written.path for entry in entries for written in journal.changes(entry) if not written.of_session}


def restored_under(journal: Journal, folder: str, since: float) -> set[str]:
    entries = [entry for entry in journal.headings if entry.time >= since and is_about(entry, folder)]
    return {written.path for entry in entries for written in journal.changes(entry) if inside(written.path, folder)}


def is_about(entry: Heading, folder: str) -> bool:
    return inside(entry.root, folder) or inside(folder, entry.root)
