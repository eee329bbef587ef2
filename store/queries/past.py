"""A folder's whole log. The index keeps it file by file, so that only what may have changed is worked out again."""

from __future__ import annotations

import os
from collections.abc import Iterator
from hashlib import sha256
from typing import Any, NamedTuple

from ckpt_tui.store.agents.claude import layout
from ckpt_tui.store.agents.packing import next_pieces, pieces
from ckpt_tui.store.base.cached import UNUSABLE
from ckpt_tui.store.base.files import names_in, signature_of
from ckpt_tui.store.base.paths import lineage
from ckpt_tui.store.evidence.disk import last_change_above
from ckpt_tui.store.evidence.journal import is_about
from ckpt_tui.store.facts.events import BEGINNING, NOW, Actor, Author
from ckpt_tui.store.index.activity import Activity
from ckpt_tui.store.index.entries import IndexEntry
from ckpt_tui.store.queries.recent import FileChanges, Histories
from ckpt_tui.store.queries.touches import Touch
from ckpt_tui.store.snapshots import shelf


class _Past(NamedTuple):
    """A whole log as it last was. `present` is a digest of all that it rests on, besides its files' `signatures`.

    What records tell of the time before the prompt at `until` outlasts those two.
    """

    until: float
    files: dict[str, FileChanges]
    present: bytes
    signatures: dict[str, object]


def all_changes(histories: Histories, folder: str) -> dict[str, FileChanges]:
    entry = IndexEntry(histories.chronicle.places, folder, "log")
    past = _load(entry, histories) or _Past(BEGINNING, {}, b"", {})
    present = _present(histories, past.until)
    if present == past.present and all(_signature(path) == known for path, known in past.signatures.items()):
        return past.files
    paths = histories.paths_in(folder, past.until)
    signatures = {path: _signature(path) for path in (*paths, *past.signatures)}
    files = histories.changes_since(past.until, paths)
    if past.until > BEGINNING:
        files = _with_the_past(histories, folder, files, past)
    until = _start_of_the_latest_sessions(histories.chronicle.activity)
    if until > BEGINNING and not histories.chronicle.problems:
        scripts = (path for history in histories.opened for path in history.scripts_read)
        signatures |= {path: _signature(path) for path in (*files, *scripts) if path not in signatures}
        entry.save(_values(_Past(until, files, present, signatures), _basis(histories, until)))
    return files


def _with_the_past(
    histories: Histories, folder: str, recent: dict[str, FileChanges], past: _Past
) -> dict[str, FileChanges]:
    """What records don't tell is guessed from all the sessions, so those files are worked out anew."""
    files = dict(recent)
    for path, known in past.files.items():
        later = recent.get(path, FileChanges(past.until, [], is_told_by_records=True))
        if later.since > BEGINNING:
            touches = [touch for touch in known.touches if touch.when < past.until]
            touches += (touch for touch in later.touches if touch.when >= past.until)
            files[path] = FileChanges(BEGINNING, touches, known.is_told_by_records and later.is_told_by_records)
    told = {path: changes for path, changes in files.items() if changes.is_told_by_records}
    if len(told) == len(files):
        return files
    return told | histories.changes_since(BEGINNING, histories.paths_in(folder) - told.keys())


def _signature(path: str) -> object:
    """A removal that nothing recorded is dated by its folder."""
    return signature_of(path) or last_change_above(path)


def _start_of_the_latest_sessions(activity: Activity) -> float:
    """The last first prompt before which every earlier session had ended."""
    start = ended = BEGINNING
    for prompt in activity.prompts:
        if prompt.time > ended > BEGINNING:
            start = prompt.time
        ended = max(ended, prompt.session.last_activity)
    return start


def _present(histories: Histories, since: float) -> bytes:
    history = histories.from_prompt(since)
    paths = history.git.changed(NOW) if history.git.is_there else (path for path, _ in history.files_today)
    signatures = [(path, signature_of(path)) for path in sorted(paths)]
    saves = sorted(history.sources.editor.last_saves.items())
    return sha256(_basis(histories, NOW) + ascii([signatures, saves]).encode()).digest()


def _basis(histories: Histories, until: float) -> bytes:
    """A digest of all that the time before `until` is known from, besides each file itself."""
    history, activity, places = histories.from_prompt(until), histories.chronicle.activity, histories.chronicle.places
    earlier = {prompt.session.file for prompt in activity.prompts if prompt.time < until}
    sessions = [
        (row.file, row.size, row.modified, [signature_of(folder) for folder in _folders_beside(row.transcript)])
        for row in activity.sessions
        if row.file in earlier
    ]
    restores = [one.id for one in history.journal.headings if one.time < until and is_about(one, activity.root)]
    roots = (one for above in lineage(activity.root) for one in places.moves.spellings(above))
    stored = (name for root in roots for name in names_in(shelf.Shelf(places.data, root).folder))
    snapshots = [name for name in stored if 0 < shelf.time_of(name) < until]
    parts = sessions, restores, snapshots, history.git.basis(until), signature_of(str(places.settings))
    return sha256(ascii(parts).encode()).digest()


def _folders_beside(transcript: str) -> list[str]:
    return [layout.backup_folder(transcript), os.path.join(layout.side_folder(transcript), "subagents")]


def _values(past: _Past, basis: bytes) -> Iterator[object]:
    yield past.until, basis, past.present, past.signatures
    for piece in pieces(list(past.files.items())):
        yield piece and [(path, list(map(_packed, one.touches)), one.is_told_by_records) for path, one in piece]


def _packed(touch: Touch) -> tuple[object, ...]:
    return touch.action, touch.actor.author.value, touch.actor[1:], touch[3:]


def _unpacked(path: str, rows: Any) -> list[Touch]:
    return [Touch(path, action, Actor(Author(author), *actor), *others) for action, author, actor, others in rows]


def _load(entry: IndexEntry, histories: Histories) -> _Past | None:
    try:
        with entry.values() as values:
            until, basis, present, signatures = next(values)
            rows = (row for piece in next_pieces(values) for row in piece)
            files = {path: FileChanges(BEGINNING, _unpacked(path, touches), told) for path, touches, told in rows}
    except UNUSABLE:
        return None
    return _Past(until, files, present, signatures) if basis == _basis(histories, until) else None
