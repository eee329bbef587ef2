"""A folder's whole log. What came before the sessions that are still going is kept in the index, file by file."""

from __future__ import annotations

import os
from collections.abc import Iterator
from hashlib import sha256
from typing import Any, NamedTuple

from ckpt_tui.store.agents.claude import layout
from ckpt_tui.store.agents.claude.packing import next_pieces, pieces
from ckpt_tui.store.base.cached import UNUSABLE
from ckpt_tui.store.base.files import names_in, signature_of
from ckpt_tui.store.base.paths import lineage
from ckpt_tui.store.evidence.journal import is_about
from ckpt_tui.store.facts.events import BEGINNING, Actor, Author
from ckpt_tui.store.index.activity import Activity
from ckpt_tui.store.index.entries import IndexEntry
from ckpt_tui.store.queries.recent import FileChanges, Histories
from ckpt_tui.store.queries.touches import Touch
from ckpt_tui.store.snapshots import shelf


class _Past(NamedTuple):
    """The changes before the prompt at `until`, with the signatures of the scripts that had a part in them."""

    until: float
    files: dict[str, FileChanges]
    scripts: dict[str, object]


def all_changes(histories: Histories, folder: str) -> dict[str, FileChanges]:
    entry = IndexEntry(histories.chronicle.places, folder, "log")
    past = _load(entry, histories) or _Past(BEGINNING, {}, {})
    paths = histories.paths_in(folder, past.until)
    files = histories.changes_since(past.until, paths)
    scripts_differ = any(signature_of(path) != known for path, known in past.scripts.items())
    stale = {
        path
        for path, known in past.files.items()
        if not known.is_told_by_records and (scripts_differ or _may_read_otherwise(path, known, past.until))
    }
    if stale:
        files |= histories.changes_since(BEGINNING, stale)
    for path, known in past.files.items():
        files[path] = _joined(known, files.get(path), past.until)

    until = _start_of_the_latest_sessions(histories.chronicle.activity)
    if until > past.until or (stale and until == past.until):
        read = {path: signature_of(path) for history in histories.opened for path in history.scripts_read}
        entry.save(_values(_Past(until, files, past.scripts | read), _basis(histories, until)))
    return files


def _may_read_otherwise(path: str, known: FileChanges, until: float) -> bool:
    """Who made a change that nothing recorded, and when, is worked out from what came after it."""
    return any(end >= until for _, end in known.unexplained) or signature_of(path) != known.signature


def _joined(known: FileChanges, recent: FileChanges | None, until: float) -> FileChanges:
    if recent is None or recent.since == BEGINNING:
        return recent or known
    return FileChanges(
        BEGINNING,
        [*known.touches, *(touch for touch in recent.touches if touch.when >= until)],
        recent.signature,
        known.is_told_by_records and recent.is_told_by_records,
        [*known.unexplained, *recent.unexplained],
    )


def _start_of_the_latest_sessions(activity: Activity) -> float:
    """The last first prompt before which every earlier session had ended."""
    start = ended = BEGINNING
    for prompt in activity.prompts:
        if prompt.time > ended > BEGINNING:
            start = prompt.time
        ended = max(ended, prompt.session.last_activity)
    return start


def _basis(histories: Histories, until: float) -> bytes:
    """A digest of all that the time before then is known from, besides each file itself."""
    history, activity, places = histories.from_prompt(until), histories.chronicle.activity, histories.chronicle.places
    earlier = {prompt.session.file for prompt in activity.prompts if prompt.time < until}
    sessions = [
        (row.file, row.size, row.modified, [signature_of(folder) for folder in _folders_beside(row.transcript)])
        for row in activity.sessions
        if row.file in earlier
    ]
    restores = [one.id for one in history.journal.headings if one.time < until and is_about(one, activity.root)]
    stored = (name for root in lineage(activity.root) for name in names_in(shelf.Shelf(places.data, root).folder))
    snapshots = [name for name in stored if 0 < shelf.time_of(name) < until]
    parts = sessions, restores, snapshots, history.git.basis(until), signature_of(str(places.settings))
    return sha256(ascii(parts).encode()).digest()


def _folders_beside(transcript: str) -> list[str]:
    return [layout.backup_folder(transcript), os.path.join(layout.side_folder(transcript), "subagents")]


def _values(past: _Past, basis: bytes) -> Iterator[object]:
    yield past.until, basis, past.scripts
    for piece in pieces(list(past.files.items())):
        yield piece and [(path, _packed(changes, past.until)) for path, changes in piece]


def _packed(changes: FileChanges, until: float) -> tuple[object, ...]:
    earlier = (touch for touch in changes.touches if touch.when < until)
    touches = [(one.action, one.actor.author.value, one.actor[1:], one[3:]) for one in earlier]
    unexplained = [window for window in changes.unexplained if window[0] < until]
    return touches, changes.signature, changes.is_told_by_records, unexplained


def _unpacked(path: str, packed: Any) -> FileChanges:
    rows, *rest = packed
    touches = [Touch(path, action, Actor(Author(author), *actor), *others) for action, author, actor, others in rows]
    return FileChanges(BEGINNING, touches, *rest)


def _load(entry: IndexEntry, histories: Histories) -> _Past | None:
    try:
        with entry.values() as values:
            until, basis, scripts = next(values)
            files = {path: _unpacked(path, packed) for piece in next_pieces(values) for path, packed in piece}
    except UNUSABLE:
        return None
    return _Past(until, files, scripts) if basis == _basis(histories, until) else None
