"""Planning to lay the whole project out in a new folder, as it was at some moment."""

from __future__ import annotations

import os
from contextlib import closing
from dataclasses import replace

from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import folders_above, inside, lineage, moved
from ckpt_tui.store.base.system import is_in_own_group
from ckpt_tui.store.base.wording import count
from ckpt_tui.store.content.disk import status_of
from ckpt_tui.store.content.state import ABSENT, UMASK, Shape, State, look
from ckpt_tui.store.facts.doubts import Certainty
from ckpt_tui.store.facts.events import NOW
from ckpt_tui.store.history.answers import Answer
from ckpt_tui.store.history.project import History
from ckpt_tui.store.plans.folders import modes_in
from ckpt_tui.store.plans.items import item_of
from ckpt_tui.store.plans.modes import UnrecordedModes, narrowed_by_a_session
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.queries.moments import Moment
from ckpt_tui.store.queries.trees import files_of, history_for
from ckpt_tui.store.restore.guards import guarded
from ckpt_tui.store.restore.modes import kept_private
from ckpt_tui.store.restore.plan import Item, Plan, Purpose

_USUAL_FOLDER = 0o777 & ~UMASK


def plan_checkout(chronicle: Chronicle, at: Moment, folder: str, wanted: StillWanted = lambda: True) -> Plan:
    """It replaces nothing, so the best that is known of each file is written, and marked if it is not exact."""
    root, folder = chronicle.root, os.path.realpath(folder)
    _require_empty(folder, root)
    history, changed = history_for(chronicle, at)
    items, unrecorded_modes = [], UnrecordedModes(history, at.time)
    with closing(history):
        is_listed = history.snapshots.copy_before(at.time) is not None or history.git.is_there
        may_lack_files = at.time != NOW and not is_listed
        for path, answer in files_of(history, changed, at):
            if not wanted():
                break
            item = unrecorded_modes.of_file(_item(moved(path, root, folder), answer), path)
            private = kept_private(item, _as_others_meet_it(path, history.now(path)))
            items.append(item if private is item or narrowed_by_a_session(history, path, at.time) else private)
        originals = folders_above(moved(item.path, folder, root) for item in items)
        modes = _folder_modes(history, at.time, [one for one in originals if inside(one, root)], unrecorded_modes)
    if not items:
        raise Problem(f"No file of {root} is known {at.when}.")
    # What was a file at some other time may have been a folder then.
    folders = folders_above(item.path for item in items if item.target)
    items = [item for item in items if item.path not in folders]
    inexact = sum(item.target is not None and item.certainty is not Certainty.EXACT for item in items)
    warnings = [f"Not exact: {count(inexact, 'file')}."] if inexact else []
    if may_lack_files:
        warnings.append("Neither git nor a snapshot lists the files, so any that went unseen since then are missing.")
    title = f"Check out {os.path.basename(root)} as of {at.words}"
    checked = guarded(items, chronicle.places, folder)
    modes = {moved(original, root, folder): mode for original, mode in modes.items()}
    modes[folder] = modes.get(folder, _USUAL_FOLDER) & _admitted_above(root, folder)
    warnings += chronicle.problems
    return Plan(Purpose.CHECKOUT, title, folder, checked, warnings=tuple(warnings), folder_modes=tuple(modes.items()))


def _folder_modes(history: History, moment: float, folders: list[str], unrecorded: UnrecordedModes) -> dict[str, int]:
    """No wider than a snapshot shows each then, nor than it is today."""
    copy = history.snapshots.copy_before(moment)
    modes = modes_in(copy, folders) if copy else {}
    for folder in folders:
        now = _as_others_meet_it(folder, history.now(folder))
        if now.shape is Shape.FOLDER:
            modes[folder] = modes.get(folder, _USUAL_FOLDER) & (0o7700 | now.mode)
        elif folder not in modes and unrecorded.is_private_folder(folder):
            modes[folder] = 0o700
    return modes


def _as_others_meet_it(path: str, now: State) -> State:
    """A copy belongs to our own group. Unless the original does too, that group counts among the others."""
    status = status_of(path) if now.exists else None
    if status is None or is_in_own_group(status):
        return now
    return replace(now, mode=now.mode & (0o7707 | (now.mode & 0o007) << 3))


def _admitted_above(root: str, destination: str) -> int:
    """A mask. A folder above the project, such as a private home, may keep out people who can reach the copy."""
    mask = 0o7777
    for folder in set(lineage(root)[1:]).difference(lineage(destination)):
        now = _as_others_meet_it(folder, look(folder))
        if now.shape is Shape.FOLDER:
            mask &= 0o7700 | (0o070 if now.mode & 0o010 else 0) | (0o007 if now.mode & 0o001 else 0)
    return mask


def _item(path: str, answer: Answer) -> Item:
    item = item_of(path, ABSENT, answer, None)
    return replace(item, holds=(), note=f"Uncertain: {item.doubt}. {item.note}".strip()) if item.doubt else item


def _require_empty(folder: str, root: str) -> None:
    if inside(folder, root) and os.path.isdir(root):
        raise Problem(f"{folder} is inside the project, which a checkout leaves alone.", "Name a folder beside it.")
    if os.path.lexists(folder) and (not os.path.isdir(folder) or os.listdir(folder)):
        raise Problem(f"{folder} is not an empty folder.", "Name a new one.")
