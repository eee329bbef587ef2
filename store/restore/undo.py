"""Undo is a plan like any other, so it is previewed, journaled, and can itself be undone."""

from __future__ import annotations

import os
from collections.abc import Callable

from ckpt_tui.store.agents.claude.running import running_clients
from ckpt_tui.store.agents.running import running_warnings
from ckpt_tui.store.base.errors import FolderMoved
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.content.disk import Disk, current
from ckpt_tui.store.content.state import ABSENT, Shape
from ckpt_tui.store.restore.entries import Entry, Written
from ckpt_tui.store.restore.guards import guarded
from ckpt_tui.store.restore.holds import Reason
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.restore.plan import Item, Plan, Purpose, SessionFiles
from ckpt_tui.store.restore.recovery import interrupted_restore


def plan_undo(places: Places, reference: str | None = None) -> Plan:
    interrupted_restore(places)
    journal = Journal(places)
    entry = journal.find(reference)
    disk = Disk()
    items = [item for change in entry.code if (item := _inverse(change, entry, journal, disk))]
    if any(item.target != ABSENT for item in items):
        _require_folder(entry)
    as_left = {item.path for item in items if not item.holds and not item.now.hard_linked}
    checked = guarded(
        items,
        places,
        entry.root,
        since=entry.time,
        replaceable=as_left,
        ours=as_left,
        may_widen=_unclosed(entry, items),
    )
    is_redo = _took_back_a_restore(entry, journal)
    return Plan(
        Purpose.UNDO,
        _title(entry, is_redo=is_redo),
        entry.root,
        checked,
        entry.session_id,
        entry.checkpoint_id,
        warnings=running_warnings(places, entry.root) if items else (),
        session=_inverse_session(places, entry),
        undoes=entry.id,
        is_redo=is_redo,
        tidy=tuple(entry.made_folders),
        folder_modes=tuple(entry.folder_modes.items()),
    )


def _require_folder(entry: Entry) -> None:
    """Writing would make a moved project's old folder again. But the undo of a checkout takes its folder along."""
    only_took_away = entry.undoes and not any(change.after.exists for change in entry.code)
    if not (only_took_away or os.path.lexists(entry.root)):
        raise FolderMoved(f"{entry.root} is gone.", f"`ckpt-tui undo {entry.id} --root DIR` writes in another folder.")


def _unclosed(entry: Entry, items: list[Item]) -> Callable[[str], bool]:
    """Whether a file still has the mode that the restore gave it. One that is moved back goes by its partner."""
    left_with = {change.path: change.after.mode for change in entry.code}
    closed = {one.together or one.path for one in items if one.now.exists and one.now.mode != left_with.get(one.path)}
    return {item.path for item in items if (item.together or item.path) not in closed}.__contains__


def _took_back_a_restore(entry: Entry, journal: Journal) -> bool:
    """Along a chain of entries that undo each other, undos and redos alternate."""
    if not entry.undoes:
        return False
    links = {heading.id: heading.undoes for heading in journal.headings}
    length, undone = 0, entry.undoes
    while undone:
        length += 1
        undone = links.pop(undone, "")
    return length % 2 == 1


def _title(entry: Entry, *, is_redo: bool) -> str:
    restore = entry.title.partition(": ")[2] if entry.undoes else entry.title
    return f"Redo: {restore}" if is_redo else f"Undo: {restore}"


def _inverse(change: Written, entry: Entry, journal: Journal, disk: Disk) -> Item | None:
    now, on_disk = disk.current(change.path), disk.spelling(change.path)
    path = change.found_as or on_disk
    found_as = on_disk if on_disk != path else None
    if now == change.before and not found_as and not (change.after.exists and disk.folder_trouble(path)):
        return None
    as_left = ABSENT if now.shape is Shape.FOLDER and not change.after.exists else now
    note = "It was a hard link, and comes back as a file of its own." if change.before.hard_linked else ""
    item = Item(path, now, change.before, "journal", note=note, found_as=found_as, together=change.together)
    if as_left not in (change.before, change.after) and not journal.origin(change.path, now)[1]:
        return item.held(Reason.OTHERS_WORK, f"changed since restore {entry.id}")
    return item


def _inverse_session(places: Places, entry: Entry) -> SessionFiles | None:
    """The transcript is written last and removed first, so a session never lacks its backups."""
    changes = [change for change in reversed(entry.files) if change.of_session]
    items = [Item(change.path, current(change.path), change.before, "journal") for change in changes]
    if not any(item.now != item.target for item in items):
        return None
    running = any(client.session_id == entry.new_session_id for client in running_clients(places.client))
    used = any(item.now not in (change.before, change.after) for item, change in zip(items, changes, strict=True))
    if running or used:
        transcript = next((item for item in items if item.path.endswith(f"{entry.new_session_id}.jsonl")), items[0])
        items = [transcript.held(Reason.UNSAFE, "the new session has been used since, so it stays")]
    return SessionFiles(entry.new_session_id, tuple(item for item in items if item.now != item.target))
