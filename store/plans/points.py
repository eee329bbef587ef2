"""Planning to go back to a named restore point."""

from __future__ import annotations

import os

from ckpt_tui.store.agents.running import running_warnings
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.wording import one_line
from ckpt_tui.store.content.disk import Disk
from ckpt_tui.store.facts.doubts import Certainty
from ckpt_tui.store.facts.version import Evidence
from ckpt_tui.store.plans.folders import with_folders
from ckpt_tui.store.plans.items import minding_hard_links, replaceable
from ckpt_tui.store.plans.moves import Past, spare_only_copies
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
            blocked = f"the restore point left it out: {then}"
            items.append(Item(path, now, None, blocked=blocked, certainty=Certainty.UNCERTAIN))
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
        spare_only_copies(checked, Past(point.time, point.root, Journal(places), copy)),
        warnings=(*running_warnings(places, point.root), *incomplete),
    )
    return with_folders(plan, copy)
