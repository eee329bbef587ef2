"""What a snapshot adds to a plan about folders."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from ckpt_tui.store.base.paths import folders_above
from ckpt_tui.store.base.wording import some
from ckpt_tui.store.content.state import ABSENT
from ckpt_tui.store.restore.plan import Plan
from ckpt_tui.store.snapshots.copies import FolderCopy
from ckpt_tui.store.snapshots.rules import TOO_DEEP, TOO_LONG


def with_folders(plan: Plan, copy: FolderCopy) -> Plan:
    """New folders go once they are empty, and those that come back get the mode that they had."""
    above = folders_above(item.path for item in plan.items)
    modes = modes_in(copy, above)
    new = [folder for folder in above - modes.keys() if copy.holds(folder) and copy.state(folder) == ABSENT]
    warnings = (*plan.warnings, *_left_as_they_are(copy))
    return replace(plan, tidy=tuple(new), folder_modes=tuple(modes.items()), warnings=warnings)


def modes_in(copy: FolderCopy, folders: Iterable[str]) -> dict[str, int]:
    """The modes of those of the folders that the snapshot has."""
    modes = {folder: copy.folder_mode(folder) for folder in folders}
    return {folder: mode for folder, mode in modes.items() if mode is not None}


def with_folder_modes(plan: Plan, modes: Mapping[str, int]) -> Plan:
    """For folders that the snapshot does not have, such as those outside the project."""
    above = folders_above(item.path for item in plan.items) if modes else set()
    known = {folder: modes[folder] for folder in above & modes.keys()} | dict(plan.folder_modes)
    return replace(plan, folder_modes=tuple(known.items()))


def _left_as_they_are(copy: FolderCopy) -> list[str]:
    warnings = []
    unseen = [path for path in copy.unseen_folders(copy.now) if copy.then.state(path) == ABSENT]
    if unseen:
        warnings.append(f"New, and left as it is because snapshots leave it out: {some(unseen)}.")
    deep = [path for path, why in copy.now.left_out() if why in (TOO_DEEP, TOO_LONG) and path not in unseen]
    if deep:
        warnings.append(f"Nested too deep for snapshots, and left as it is: {some(deep)}.")
    return warnings
