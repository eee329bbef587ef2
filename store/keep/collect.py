"""Dropping old snapshots and journal entries, and then the bytes that nothing needs any more."""

from __future__ import annotations

import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ckpt_tui.store.blobs import Blobs
from ckpt_tui.store.errors import Problem, TooNew
from ckpt_tui.store.files import names_in, remove
from ckpt_tui.store.keep.pins import refresh_pins
from ckpt_tui.store.places import Places
from ckpt_tui.store.restore.journal import Entry, Journal
from ckpt_tui.store.restore.recovery import settle_unfinished
from ckpt_tui.store.settings import Settings, load_settings
from ckpt_tui.store.snapshots import scan
from ckpt_tui.store.snapshots.shelf import POINT, snapshots_lock
from ckpt_tui.store.snapshots.switch import log_failure
from ckpt_tui.store.snapshots.trees import Manifest, Tree, all_manifest_paths, read_manifest, readable_manifests

# A staged file that is younger may be a new session which is waiting for the journal's lock.
_ABANDONED_SECONDS = 600


@dataclass(frozen=True, slots=True)
class Collected:
    snapshots: int
    entries: int
    freed: int


class Ledger:
    """Counts who needs each blob. Listings are shared among snapshots, so each is opened only once."""

    def __init__(self, places: Places) -> None:
        self._data, self._blobs = places.data, Blobs(places.data)
        self.sizes = {
            prefix + name: os.path.getsize(os.path.join(self._blobs.folder, prefix, name))
            for prefix in names_in(self._blobs.folder)
            for name in names_in(os.path.join(self._blobs.folder, prefix))
        }
        self.users: Counter[str] = Counter()
        self._opened: Counter[str] = Counter()
        self.needed = 0

    def count(self, holder: Manifest | Entry, step: int) -> None:
        """`step` is 1 to add a snapshot or a journal entry, and -1 to take it away."""
        if isinstance(holder, Entry):
            for change in holder.files:
                self._count(change.before.digest, step)
            return
        tree = Tree(self._data, holder)
        self._count(holder.tree, step)
        # What a damaged snapshot's missing parts named can't be reached by anyone.
        with suppress(Problem):
            for folder, digest in tree.folders.items():
                self._count(digest, step)
                self._opened[digest] += step
                if self._opened[digest] == max(step, 0):
                    with suppress(Problem):
                        for kind, *_, value in tree.listing(folder).values():
                            if kind in (scan.FILE, scan.HARD_LINKED):
                                self._count(value, step)

    def _count(self, digest: str, step: int) -> None:
        self.users[digest] += step
        if self.users[digest] == max(step, 0):
            self.needed += step * self.sizes.get(digest, 0)

    def sweep(self) -> int:
        unneeded = [digest for digest in self.sizes if self.users[digest] <= 0]
        for digest in unneeded:
            remove(self._blobs.path(digest))
        for path in (os.path.join(self._blobs.staging, name) for name in names_in(self._blobs.staging)):
            with suppress(FileNotFoundError):
                if time.time() - os.path.getmtime(path) > _ABANDONED_SECONDS:
                    remove(path)
        return sum(self.sizes[digest] for digest in unneeded)


def holders(places: Places, journal: Journal) -> list[Manifest | Entry]:
    """Oldest first."""
    found: list[Manifest | Entry] = [*readable_manifests(all_manifest_paths(places.data)), *journal.entries]
    return sorted(found, key=lambda holder: holder.time)


def _require_all_known(places: Places, journal: Journal) -> None:
    """What a later release wrote may need any blob, and so may a journal entry that could still be mended."""
    for path in all_manifest_paths(places.data):
        try:
            read_manifest(path)
        except TooNew:
            raise
        except Problem:
            remove(path)  # a power cut can leave one torn, and nothing can be restored from it
    if journal.unreadable:
        raise Problem(journal.unreadable[0].message, "Nothing is collected while it is there.")


def drop(journal: Journal, holder: Manifest | Entry) -> None:
    remove(holder.path if isinstance(holder, Manifest) else os.path.join(journal.folder, holder.name))


@contextmanager
def _settled_journal(places: Places) -> Iterator[Journal]:
    journal = Journal(places)
    with journal.lock():
        settle_unfinished(journal)
        yield Journal(places)


def collect(places: Places, settings: Settings, doomed: frozenset[str] = frozenset()) -> Collected:
    """`doomed` has the ids of snapshots and entries to drop whatever their age.

    The slow counting is done while hooks may still run. Only the last step holds them up, and it first
    counts whatever they added meanwhile.
    """
    with _settled_journal(places) as journal:
        ledger, known = Ledger(places), holders(places, journal)
        for holder in known:
            ledger.count(holder, 1)
        # The quota never takes the latest restore, nor a folder's latest snapshot.
        latest = {holder.root if isinstance(holder, Manifest) else "": holder.id for holder in known}.values()
        oldest, quota = time.time() - settings.retention_days * 86400, settings.retention_quota_mb * 1e6
        dropped = []
        for holder in sorted(
            known, key=lambda holder: (holder.id not in doomed, holder.time >= oldest, isinstance(holder, Entry))
        ):
            named = isinstance(holder, Manifest) and holder.event == POINT
            expired = holder.time < oldest or (ledger.needed > quota and holder.id not in latest)
            if holder.id in doomed or (expired and not named):
                ledger.count(holder, -1)
                dropped.append(holder)
        with snapshots_lock(places.data, shared=False, wait=60):
            _require_all_known(places, journal)
            counted = {holder.id for holder in known}
            for holder in holders(places, journal):
                if holder.id not in counted:
                    ledger.count(holder, 1)
            for holder in dropped:
                drop(journal, holder)
            freed = ledger.sweep()
    snapshots = sum(isinstance(holder, Manifest) for holder in dropped)
    return Collected(snapshots, len(dropped) - snapshots, freed)


if __name__ == "__main__":
    client, data, config = map(Path, sys.argv[1:])
    where = Places(client, data, data, config.parent)
    try:
        refresh_pins(where)
        collect(where, load_settings(config))
    except (Problem, OSError) as error:
        log_failure(str(data), f"collection failed: {error}")
