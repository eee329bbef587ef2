"""Items that are written all or not at all."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ckpt_tui.store.restore.plan import Item, goes_with


def tie(items: Sequence[Item], groups: Iterable[Sequence[str]]) -> list[Item]:
    """Ties each group of paths together. Groups that share a path become one, those tied earlier included."""
    earlier: dict[str, list[str]] = defaultdict(list)
    for item in items:
        if item.together:
            earlier[item.together].append(item.path)
    members: dict[str, list[str]] = {}
    for group in [*earlier.values(), *groups]:
        joined = members.setdefault(group[0], [group[0]])
        for path in group:
            other = members.setdefault(path, [path])
            if other is not joined:
                other, joined = sorted((other, joined), key=len)
                joined += other
                members.update(dict.fromkeys(other, joined))
    return [replace(item, together=members[item.path][0]) if item.path in members else item for item in items]


def share_reasons(items: list[Item]) -> list[Item]:
    """Whatever holds back one of a group holds back the others, and they say so."""
    held: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        if item.together and item.holds:
            held[item.together].append(item)

    def shared(item: Item) -> Item:
        for other in held.get(item.together or "", ()):
            lifts = {hold.reason.lift for hold in item.holds}
            for reason, words in other.holds:
                if reason.lift not in lifts:
                    item = item.held(reason, goes_with(item.path, other.path, words))
        return item

    return list(map(shared, items)) if held else items
