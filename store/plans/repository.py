"""Planning to bring back a `.git` that is gone. It comes back whole, and only where there is none."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.wording import ago, timestamp
from ckpt_tui.store.content.disk import Disk
from ckpt_tui.store.content.state import ABSENT, State
from ckpt_tui.store.facts.events import INSTANT
from ckpt_tui.store.facts.version import Evidence
from ckpt_tui.store.restore.guards import guarded
from ckpt_tui.store.restore.plan import Item, Plan
from ckpt_tui.store.snapshots.copies import if_stored
from ckpt_tui.store.snapshots.extra_trees import NamedTree, trees_with

GIT = ".git"


class _Copy(NamedTuple):
    path: str
    time: float
    tree: NamedTree

    def states(self) -> Iterator[tuple[str, State | str]]:
        for path in self.tree.paths():
            if path.startswith(self.path + os.sep) and (state := self.tree.saved(path)) is not None:
                yield path, if_stored(state)

    def is_whole(self) -> bool:
        try:
            return all(isinstance(state, State) for _, state in self.states())
        except Problem:
            return False

    def made(self) -> float | None:
        """Tells one repository from another: only `git init` writes this file."""
        state = self.tree.saved(os.path.join(self.path, "description"))
        return state.modified if isinstance(state, State) else None


def _copies(places: Places, path: str) -> list[_Copy]:
    """Newest first."""
    head = os.path.join(path, "HEAD")
    return [_Copy(path, manifest.time, tree) for manifest, tree in trees_with(places.data, head, git=True)]


def plan_repository(places: Places, path: str, plan: Plan, at: float | None = None) -> Plan:
    if os.path.lexists(path):
        raise Problem(f"{path} is there, and is never written.", "To bring back an earlier one, move it away first.")
    copies = _copies(places, path)
    if not copies:
        raise Problem(f"No copy of {path} was made.", "With `ckpt-tui hooks install`, one is made before each command.")
    if at is not None:
        # One is made before each command, so the next shows what the last command had left.
        later = [copy for copy in copies if copy.time > at - 2 * INSTANT]
        copies = copies[max(len(later) - 1, 0) :]
    return _with_copy(places, plan, copies)


def with_repository(places: Places, path: str, plan: Plan) -> Plan:
    """For a folder that comes back. The plan stays as it is if the folder had no `.git`."""
    copies = [] if os.path.lexists(path) else _copies(places, path)
    # A command that named it has put it among the files.
    others = tuple(item for item in plan.items if item.path != path)
    if copies:
        return _with_copy(places, replace(plan, items=others), copies)
    if len(others) == len(plan.items):
        return plan
    lost = Item.not_known(path, ABSENT, "no copy of the repository was kept")
    return replace(plan, items=(*others, lost))


def _with_copy(places: Places, plan: Plan, copies: list[_Copy]) -> Plan:
    copy = next((copy for copy in copies if copy.is_whole()), copies[0])
    disk, items = Disk(), []
    for path, state in copy.states():
        if isinstance(state, str):
            items.append(Item.not_known(path, ABSENT, f"it was not saved: {state}"))
        else:
            # As one group, so that a repository which is made after the preview is not written.
            items.append(Item(path, disk.current(path), state, Evidence.SNAPSHOT.value, together=copy.path))
    return replace(
        plan,
        items=(*plan.items, *guarded(items, places, plan.root, absent_git=copy.path)),
        warnings=(*plan.warnings, *_warnings(copy, copies)),
        folder_modes=(*plan.folder_modes, *copy.tree.folder_modes()),
    )


def _warnings(copy: _Copy, copies: list[_Copy]) -> Iterator[str]:
    yield f"{copy.path} comes back as it was {ago(copy.time)}. `undo` leaves it there, as it does every .git."
    if not copy.is_whole():
        yield "Only part of it was saved, so git may miss objects until it fetches them again."
    elif copy is not copies[0]:
        yield "Later copies of it are incomplete, so its latest commits may be missing."
    other = next((one for one in copies if one.time < copy.time and one.made() != copy.made()), None)
    if other:
        yield f"Another repository was there before it; `--at {timestamp(other.time - 0.001)}` brings back that one."
