"""Choosing what gives way to the quota."""

from __future__ import annotations

import time
from pathlib import Path

from ckpt_tui.store.restore.entries import Heading
from ckpt_tui.store.retention.ledger import Holder, Kept, Ledger, file_of
from ckpt_tui.store.snapshots.shelf import POINT, Shelf
from ckpt_tui.store.snapshots.trees import Manifest

RECENT_UNDO_DAYS = 7
# Where the quota is out of reach anyway, history keeps this share of it, rather than go for next to no gain.
_SHARE_FOR_HISTORY = 0.1


def is_point(holder: Holder) -> bool:
    return isinstance(holder, Manifest) and holder.event == POINT


def latest_ones(data: Path, known: list[Holder]) -> set[str]:
    """The `file_of` each folder's latest restore, latest snapshot and latest complete snapshot.

    These never go, so no clock can take them. Their order is also told without one, since a clock may be set back.
    """
    snapshots = [holder for holder in known if isinstance(holder, Manifest)]
    latest = {one.root: one.path for one in snapshots}
    complete = {one.root: one.path for one in snapshots if not one.shortfall}
    entries = sorted((holder for holder in known if isinstance(holder, Heading)), key=lambda entry: entry.sequence)
    last_taken = (Shelf(data, root).last_taken() for root in latest)
    restores = {entry.root: file_of(entry) for entry in entries}
    return {*latest.values(), *complete.values(), *last_taken, *restores.values()}


def fit_quota(ledger: Ledger, known: list[Holder], latest: set[str], quota: float) -> None:
    """`known` is oldest first. All that may go is taken out, and then whatever fits is put back, newest first.

    So what shares its bytes with something kept always stays, and snapshots that share a large file go together.
    """
    if ledger.needed <= quota:
        return
    optional = [holder for holder in known if file_of(holder) not in latest and _is_optional(holder)]
    for holder in optional:
        ledger.keep(holder, Kept.NOTHING)
    limit = quota if ledger.needed <= quota else ledger.needed + quota * _SHARE_FOR_HISTORY

    def fits(holder: Holder, amount: Kept) -> bool:
        ledger.keep(holder, amount)
        if ledger.needed > limit:
            ledger.keep(holder, Kept.NOTHING)
        return ledger.kept(holder) is not Kept.NOTHING

    for entry in reversed(optional):
        if isinstance(entry, Heading):
            fits(entry, Kept.ALL)
    # A gap in a folder's snapshots would credit one turn with another's changes, so listings bridge it.
    snapshots = [holder for holder in optional if isinstance(holder, Manifest)]
    ended: set[str] = set()
    for snapshot in reversed(snapshots):
        if snapshot.root not in ended and not (fits(snapshot, Kept.ALL) or fits(snapshot, Kept.LISTINGS)):
            ended.add(snapshot.root)
    begun: set[str] = set()
    for snapshot in snapshots:
        if ledger.kept(snapshot) is Kept.ALL:
            begun.add(snapshot.root)
        elif snapshot.root not in begun:
            ledger.keep(snapshot, Kept.NOTHING)


def _is_optional(holder: Holder) -> bool:
    if isinstance(holder, Heading):
        return holder.time < time.time() - RECENT_UNDO_DAYS * 86400
    return not is_point(holder)
