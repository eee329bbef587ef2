"""The rule that a restore opens nothing to more people than may read it today."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from ckpt_tui.store.content.state import Shape, State
from ckpt_tui.store.restore.holds import Reason
from ckpt_tui.store.restore.plan import Item

_OWNERS = 0o7700


def no_wider(mode: int, today: int) -> int:
    """For a file. Running it is no more than reading it, so whoever may read it today may get that back."""
    return mode & (_OWNERS | today | (today & 0o044) >> 2)


def with_mode(item: Item, mode: int, note: str) -> Item:
    assert item.target
    return replace(item, target=replace(item.target, mode=mode), note=f"{item.note} {note}".strip())


def moved_from(items: Iterable[Item]) -> dict[str, Item]:
    """By the path of each file that is moved back, the item that removes it from where it is today."""
    groups: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        if item.together and not item.database:
            groups[item.together].append(item)
    found: dict[str, Item] = {}
    for group in groups.values():
        leaving = [item for item in group if item.action == "delete" and item.now.shape is Shape.FILE]
        if len(leaving) == 1:
            found |= {item.path: leaving[0] for item in group if item.action == "create"}
    return found


def kept_private(item: Item, now: State) -> Item:
    """`now` is the file today, wherever that is."""
    target = item.target
    if target is None or target.shape is not now.shape:
        return item
    mode = target.mode & (_OWNERS | now.mode) if now.shape is Shape.FOLDER else no_wider(target.mode, now.mode)
    if mode == target.mode:
        return item
    why = f"{target.mode:o} would open it to more people than {now.mode:o} does today"
    if replace(target, mode=mode) == item.now and not item.found_as:
        return item.held(Reason.UNSAFE, f"only its mode differs, and {why}")
    return with_mode(item, mode, f"Its mode will be {mode:o}, since {why}.")
