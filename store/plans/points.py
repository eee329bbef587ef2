"""Planning to go back to a named restore point."""

from __future__ import annotations

import os
from collections.abc import Sequence

from ckpt_tui.store.agents.running import running_warnings
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.system import birth_time
from ckpt_tui.store.base.wording import one_line
from ckpt_tui.store.content.disk import Disk
from ckpt_tui.store.facts.version import Evidence
from ckpt_tui.store.history.policy import Stake
from ckpt_tui.store.history.stakes import is_from_before
from ckpt_tui.store.plans.folders import with_folders
from ckpt_tui.store.plans.items import FROM_ELSEWHERE, at_stake, minding_hard_links, replaceable
from ckpt_tui.store.restore.guards import guarded
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.restore.plan import Item, Plan, Purpose
from ckpt_tui.store.restore.spellings import one_for_each_file
from ckpt_tui.store.snapshots.copies import FolderCopy
from ckpt_tui.store.snapshots.trees import Manifest


def plan_point(places: Places, point: Manifest) -> Plan:
    """Everything that changed since. The user made the point to come back to, so nothing counts as a conflict."""
    if not os.path.isdir(point.root):
        raise Problem(f"{point.root} no longer exists.")
    copy, disk, items = FolderCopy(places, point), Disk(), []
    changed = copy.changed_paths()
    for path in sorted(changed):
        now, then = disk.current(path), copy.state(path)
        if isinstance(then, str):
            items.append(Item.not_known(path, now, f"the restore point left it out: {then}"))
        else:
            items.append(minding_hard_links(Item(path, now, then, Evidence.SNAPSHOT.value)))
    items = one_for_each_file(items, disk, changed)
    links = {item.path for item in items if replaceable(item)}
    checked = guarded(items, places, point.root, since=point.time, earlier=copy.state, replaceable=links)
    incomplete = (f"This restore point is incomplete: {point.shortfall}.",) if point.shortfall else ()
    plan = Plan(
        Purpose.POINT,
        f'Go back to the point "{one_line(point.name, 50)}"',
        point.root,
        _sparing_only_copies(checked, point.time, Journal(places)),
        warnings=(*running_warnings(places, point.root), *incomplete),
    )
    return with_folders(plan, copy)


def _sparing_only_copies(items: Sequence[Item], moment: float, journal: Journal) -> tuple[Item, ...]:
    """A file that is older than the point was moved here. It may go only if it comes back where it was."""
    returning = [item for item in items if item.target and item.target.exists and not item.holds]
    digests = {item.target.digest for item in returning if item.target}
    names = {os.path.basename(item.path) for item in returning if item.action == "create"}

    def minded(item: Item) -> Item:
        if not (item.target and item.now.size and item.now.digest not in digests):
            return item
        # An undo gives a file a new time, so the journal is asked for the one that it had.
        now = journal.origin(item.path, item.now)[0]
        was_edited_here = item.action == "delete" and os.path.basename(item.path) not in names
        is_moved_in = is_from_before(now, birth_time(item.path) if was_edited_here else None, moment)
        return at_stake(item, Stake.ONLY_COPY, FROM_ELSEWHERE) if is_moved_in else item

    return tuple(map(minded, items))
