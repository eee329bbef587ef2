"""After a crash: tidy up, and turn what the restore had done into an entry that can be undone."""

from __future__ import annotations

import os
from dataclasses import replace

from ckpt_tui.store.base.files import names_in, remove
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.system import Busy
from ckpt_tui.store.content.disk import Disk
from ckpt_tui.store.content.state import Shape
from ckpt_tui.store.restore.entries import Entry, Written
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.restore.writer import discard, remove_empty


def interrupted_restore(places: Places) -> Entry | None:
    """The restore that was cut short, if the user has not yet rolled it back or chosen to keep it."""
    if not names_in(places.unfinished):
        return None
    journal = Journal(places)
    try:
        with journal.lock(wait=0):
            return next(reversed(settle_unfinished(journal)), None)
    except Busy:
        return None


def keep_as_it_is(places: Places, entry: Entry) -> None:
    """Stops the offer to roll back. The entry stays in the history, where it can still be undone."""
    Journal(places).close(entry)


def settle_unfinished(journal: Journal) -> list[Entry]:
    """Needs the journal's lock, which proves that nothing in `unfinished/` is still being written."""
    for name in names_in(journal.unfinished):
        if name.endswith(".tmp"):
            remove(os.path.join(journal.unfinished, name))
    interrupted = []
    for begun in journal.unfinished_entries():
        recorded = os.path.exists(os.path.join(journal.folder, begun.name))
        entry = journal.recorded(begun) if recorded else _account_for(begun)
        if entry and entry.interrupted and entry.files:
            if not recorded:
                journal.record(entry)
            interrupted.append(entry)
        else:
            journal.close(begun)
    return interrupted


def _account_for(begun: Entry) -> Entry:
    for place in range(len(begun.files)):
        discard(begun.temporary(place))
    remove_empty(begun.made_folders)
    disk = Disk()
    touched = [_as_far_as_it_got(change, disk) for change in begun.files if _was_touched(change, disk)]
    return replace(begun, files=touched, interrupted=True)


def _as_far_as_it_got(change: Written, disk: Disk) -> Written:
    """Only a change to or from a folder takes several steps: one thing goes, the other comes, and gets its mode."""
    if change.after.shape is Shape.FILE and not disk.keeps_modes(change.path):
        change = change._replace(after=disk.as_kept(change.path, change.after, disk.current(change.path)))
    if Shape.FOLDER in (change.before.shape, change.after.shape):
        now = disk.current(change.path)
        if not now.exists or now.shape is change.after.shape is Shape.FOLDER:
            return change._replace(after=now)
    return change


def _was_touched(change: Written, disk: Disk) -> bool:
    if change.found_as and disk.spelling(change.path) != change.found_as:
        return True
    now = disk.current(change.path, fresh=True)
    was_to_make_way = now.shape is Shape.FOLDER and not change.before.exists and change.after.shape is not Shape.FOLDER
    return now != change.before and not was_to_make_way
