"""Dropping old snapshots and journal entries, and then the bytes that nothing needs any more."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ckpt_tui.store.base.errors import Problem, TooNew
from ckpt_tui.store.base.files import names_in, private_opener, remove
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.settings import Settings, load_settings
from ckpt_tui.store.base.wording import some
from ckpt_tui.store.content.blobs import Blobs, sizes_in
from ckpt_tui.store.notes import outbox
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.restore.recovery import settle_unfinished
from ckpt_tui.store.retention.health import over_quota, record_quota
from ckpt_tui.store.retention.kept_sessions import KeptSessions
from ckpt_tui.store.retention.ledger import Holder, Kept, Ledger, as_stored, file_of, holders
from ckpt_tui.store.retention.packing import pack
from ckpt_tui.store.retention.pins import refresh_pins
from ckpt_tui.store.retention.quota import fit_quota, is_point, latest_ones
from ckpt_tui.store.retention.schedule import collection_lock
from ckpt_tui.store.retention.scratch_folders import remove_abandoned
from ckpt_tui.store.snapshots.shelf import Shelf, may_be_a_point, snapshots_lock, thinned_mark, time_of
from ckpt_tui.store.snapshots.switch import log_failure
from ckpt_tui.store.snapshots.trees import Manifest, all_manifest_paths, read_manifest, readable_manifests

# A staged file that is younger may be a new session which is waiting for the journal's lock.
_ABANDONED_SECONDS = 600


@dataclass(frozen=True, slots=True)
class Collected:
    """`thinned` counts the snapshots that stay, less the copies that only they held. `freed` and `kept` are bytes.

    While any of our files is `damaged`, no saved copy is removed.
    """

    snapshots: int
    entries: int
    thinned: int
    freed: int
    kept: int
    over_quota: str | None
    damaged: list[str]

    @property
    def damage_notice(self) -> str:
        return (
            f"No saved copy was removed, since what is damaged may need any of them: {some(self.damaged, 3)}. "
            "`ckpt-tui check` names the snapshots that this affects; mend or delete those to free the space."
        )


def _damaged_manifests(places: Places, oldest: float) -> list[str]:
    """A hook's expires as it would have. One that may be a restore point stays until the user decides."""
    damaged = []
    for path in all_manifest_paths(places.data):
        try:
            read_manifest(path)
        except TooNew:
            raise
        except FileNotFoundError:
            continue
        except (Problem, OSError):
            if may_be_a_point(path) or time_of(path) >= oldest:
                damaged.append(path)
            else:
                remove(path)
    return damaged


def _damage(places: Places, ledger: Ledger, oldest: float) -> list[str]:
    blobs = Blobs(places.data)
    parts = [blobs.packs.path(one) if one in ledger.packed else blobs.path(one) for one in ledger.unreadable_parts()]
    return _damaged_manifests(places, oldest) + parts


def _drop(places: Places, journal: Journal, holder: Holder) -> None:
    if isinstance(holder, Manifest):
        remove(holder.path)
        remove(thinned_mark(holder.path))
    else:
        remove(places.unfinished / holder.name)  # or an interrupted one would be recorded anew
        remove(os.path.join(journal.folder, holder.name))


def _sweep(places: Places, ledger: Ledger, just_packed: set[str], is_needed: Callable[[str], bool]) -> int:
    """A list of chunks goes before its chunks, so that a kill leaves nothing that looks damaged."""
    blobs = Blobs(places.data)
    plain = [digest for digest in ledger.plain if digest in just_packed or not is_needed(digest)]
    packed = [digest for digest in ledger.packed if not is_needed(digest)]
    for digest in plain:
        remove(blobs.path(digest))
    for digest in sorted(packed, key=lambda digest: not ledger.chunks_of(digest)):
        remove(blobs.packs.path(digest))
    for digest in blobs.known_damage():
        if digest in just_packed or not is_needed(digest):
            blobs.forget_damage(digest)
    return sum(map(ledger.plain.__getitem__, plain)) + sum(map(ledger.packed.__getitem__, packed))


def _clear_staging(places: Places, older_than: float) -> None:
    staging = Blobs(places.data).staging
    for path in (os.path.join(staging, name) for name in names_in(staging)):
        with suppress(FileNotFoundError):
            if os.path.getmtime(path) < older_than:
                remove(path)


@contextmanager
def _settled_journal(places: Places) -> Iterator[Journal]:
    journal = Journal(places)
    with journal.lock():
        settle_unfinished(journal)
        yield Journal(places)


def collect(places: Places, settings: Settings, purged: frozenset[str] | None = None) -> Collected:
    """`purged` has the `file_of` each holder to drop whatever its age. A purge also empties the staging.

    Packing and the copying of sessions hold up neither hooks nor restores.
    """
    remove_abandoned(places.data)
    outbox.drop_old(places.data)
    with collection_lock(places.data):
        blobs = Blobs(places.data)
        packed_before = sum(sizes_in(blobs.packs.folder).values())
        just_packed = pack(blobs) if purged is None else set()
        sessions = KeptSessions(places, {one.session for one in readable_manifests(all_manifest_paths(places.data))})
        collected, ledger = _collect(places, settings, purged, just_packed, sessions.sizes)
        if not collected.damaged:
            sessions.drop_all_but(ledger.needs_session)
        if purged is None:
            for session_id in filter(ledger.needs_session, sessions.sizes):
                sessions.copy(session_id)
    added = sum(ledger.packed.values()) - packed_before
    return replace(collected, freed=max(collected.freed - added, 0))


def _collect(
    places: Places, settings: Settings, purged: frozenset[str] | None, just_packed: set[str], sessions: dict[str, int]
) -> tuple[Collected, Ledger]:
    """The slow counting is done while hooks may still run.

    Only the last step holds them up, and it first counts whatever they added meanwhile.
    """
    oldest, quota = time.time() - settings.retention_days * 86400, settings.retention_quota_mb * 1e6
    with _settled_journal(places) as journal:
        ledger, known = Ledger(places, journal, just_packed, sessions), holders(places, journal)
        latest = latest_ones(places.data, known)
        unexpired = [one for one in known if one.time >= oldest or is_point(one) or file_of(one) in latest]
        current = [one for one in unexpired if file_of(one) not in (purged or ())]
        for holder in current:
            ledger.keep(holder)
        if not _damage(places, ledger, oldest):  # otherwise nothing would be gained
            fit_quota(ledger, current, latest_ones(places.data, current) if purged else latest, quota)
        dropped = [holder for holder in known if ledger.kept(holder) is Kept.NOTHING]
        snapshots = [holder for holder in known if isinstance(holder, Manifest)]
        thinned = [one for one in snapshots if Kept.NOTHING < ledger.kept(one) < as_stored(one)]
        with snapshots_lock(places.data, shared=False, wait=60):
            if journal.unreadable:
                raise Problem(journal.unreadable[0].message, "Nothing is collected while it is there.")
            counted = set(map(file_of, known))
            for holder in holders(places, journal):
                if file_of(holder) not in counted:
                    ledger.keep(holder)
            damaged = _damage(places, ledger, oldest)
            for holder in dropped:
                _drop(places, journal, holder)
            for shelf in (Shelf(places.data, root) for root in {one.root for one in snapshots}):
                if not shelf.manifests():
                    for cache in shelf.caches:
                        remove(cache)
            for snapshot in thinned:
                os.close(private_opener(thinned_mark(snapshot.path), os.O_CREAT | os.O_WRONLY))
            freed = _sweep(places, ledger, just_packed, (lambda digest: True) if damaged else ledger.needs)
            _clear_staging(places, time.time() - _ABANDONED_SECONDS if purged is None else float("inf"))
        record_quota(places.data, ledger.needed, quota)
    entries = sum(not isinstance(holder, Manifest) for holder in dropped)
    excess = over_quota(ledger.needed, quota) if ledger.needed > quota else None
    return Collected(len(dropped) - entries, entries, len(thinned), freed, ledger.needed, excess, damaged), ledger


if __name__ == "__main__":
    client, data, config = map(Path, sys.argv[1:])
    where = Places(client, data, data, config.parent)
    try:
        refresh_pins(where)
        done = collect(where, load_settings(config))
        if done.damaged:
            log_failure(str(data), done.damage_notice)
    except (Problem, OSError) as error:
        log_failure(str(data), f"collection failed: {error}")
