"""Planning to give today's files one side of a diff: some hunks of it, or all."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from ckpt_tui.store.base.places import Places
from ckpt_tui.store.content.comparison import MODE_PART, Comparison
from ckpt_tui.store.content.disk import Disk, current
from ckpt_tui.store.content.state import Shape, State, with_executable
from ckpt_tui.store.content.three_way import Fit, merge_texts
from ckpt_tui.store.facts.doubts import Certainty
from ckpt_tui.store.facts.events import Actor
from ckpt_tui.store.restore.guards import guarded
from ckpt_tui.store.restore.holds import Reason
from ckpt_tui.store.restore.plan import Item, Plan, Purpose
from ckpt_tui.store.restore.spellings import other_spellings

_CONFLICT = "those lines have changed again since"
_ADJACENT = "the lines next to it have changed since, so it may not fit"
_OTHER_SPELLING = "it is a committed file under another spelling"


class Side(NamedTuple):
    """The old side of these `parts` of a comparison, or with `is_new` the new one. `doubt` is about its bytes."""

    path: str
    comparison: Comparison
    parts: Collection[int]
    is_new: bool = False
    doubt: str = ""
    author: Actor | None = None
    portion: str = ""

    def change(self) -> tuple[State, State]:
        """From the other side, to that side with these parts exchanged."""
        comparison = self.comparison
        if not comparison.is_divisible:
            return (comparison.old, comparison.new) if self.is_new else (comparison.new, comparison.old)
        # Both are made of the lines that were shown, since a state may stand for a file that has changed since.
        if self.is_new:
            return comparison.with_only(()), comparison.with_only(self.parts)
        return comparison.with_only(comparison.parts), comparison.with_only(set(comparison.parts) - set(self.parts))


def plan_sides(places: Places, root: str, title: str, sides: Iterable[Side]) -> Plan:
    """What has changed in a file since stays. Each path may come only once."""
    items = [item for item in map(_item, sides) if item.target != item.now]
    links = {item.path for item in items if item.now.shape is Shape.LINK}
    checked = guarded(items, places, root, replaceable=links)
    return Plan(Purpose.REVERT, title, root, checked, if_empty="the file has that side already")


def _item(side: Side) -> Item:
    now, (start, end) = current(side.path), side.change()
    item = Item(side.path, now, end, "the diff", author=side.author, portion=side.portion)
    is_mergeable = side.comparison.is_divisible or now.digest in (start.digest, end.digest)
    if is_mergeable and now.shape is start.shape is end.shape is Shape.FILE:
        item = _merged(item, start, end, with_mode=MODE_PART in side.parts or not side.comparison.is_divisible)
    elif start.exists and end.exists and not now.exists:
        item = item.held(Reason.NO_MERGE, "it has been deleted since")
    elif now not in (start, end):
        item = item.held(Reason.OTHERS_WORK, "it has changed again since")
    if side.doubt and not item.blocked:
        return replace(item.held(Reason.UNCERTAIN, side.doubt), certainty=Certainty.UNCERTAIN)
    return item


def _merged(item: Item, start: State, end: State, *, with_mode: bool) -> Item:
    now = item.now
    mode = with_executable(now.mode, bool(end.mode & 0o100)) if with_mode and start.mode != end.mode else now.mode
    if now.digest in (start.digest, end.digest):
        return replace(item, target=State.of_bytes(end.read(), mode))
    data, fit = merge_texts(now.read(), start.read(), end.read()) or (b"", Fit.CONFLICT)
    if fit is Fit.CONFLICT:
        return replace(item, target=None).held(Reason.NO_MERGE, _CONFLICT)
    item = replace(item, target=State.of_bytes(data, mode))
    return item.held(Reason.MAYBE_OTHERS_WORK, _ADJACENT) if fit is Fit.ADJACENT else item


def minding_spellings(plan: Plan, committed: set[str]) -> Plan:
    """On a disk that ignores case, a file that looks added may be a committed one, which must not be deleted."""
    going = {item.path for item in plan.items if item.action == "delete"}
    twins = set(other_spellings(going, committed - going, Disk()).values())
    items = (item.held(Reason.UNSAFE, _OTHER_SPELLING) if item.path in twins else item for item in plan.items)
    return replace(plan, items=tuple(items))
