"""Deleting a file that was moved here is right only if it can also go back to where it came from."""

from __future__ import annotations

import os
from dataclasses import replace

from ckpt_tui.store.paths import shown
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.restore.plan import Item


def spare_only_copies(items: list[Item], moment: float, root: str, journal: Journal) -> list[Item]:
    """A move keeps a file's time, and mostly its name. Either gives it away, whatever program made it."""
    missing = [item.path for item in items if not item.now.exists and (item.blocked or item.doubt)]
    by_name = {os.path.basename(path): path for path in missing}
    coming_back = {item.target.digest for item in items if item.target and not item.reason}

    def checked(item: Item) -> Item:
        if item.action != "delete" or item.conflict or item.now.digest in coming_back:
            return item
        source = by_name.get(os.path.basename(item.path))
        if not source and journal.origin(item.path, item.now)[0].modified >= moment:
            return item
        origin = shown(source or missing[0], root) + " or another file" * (not source and len(missing) > 1)
        return replace(item, conflict=f"it may have been moved here from {origin}, which can't be brought back")

    return list(map(checked, items)) if missing else items
