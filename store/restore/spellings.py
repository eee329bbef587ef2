"""On a disk that ignores letter case or Unicode form, two paths can be one file. Its old spelling is a rename."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace

from ckpt_tui.store.content.disk import Disk, folded
from ckpt_tui.store.restore.groups import tie
from ckpt_tui.store.restore.plan import Item


def one_for_each_file(items: Iterable[Item], disk: Disk, spelled_exactly: Collection[str]) -> list[Item]:
    """Takes items whose bytes are already right too, and drops those that need no rename either.

    `spelled_exactly` are the paths that come from a folder's listing. A transcript has them as they were typed.
    """
    items = list(items)
    by_file = _by_file(items, disk)
    grouped = [twins for twins in by_file.values() if len(twins) > 1 and any(item.together for item in twins)]
    if grouped:
        by_file = _by_file(tie(items, [[item.path for item in twins] for twins in grouped]), disk)
    merged = (_merged(on_disk, twins, spelled_exactly) for on_disk, twins in by_file.items())
    return [item for item in merged if item and (item.found_as or item.target != item.now)]


def other_spellings(paths: Collection[str], known: Iterable[str], disk: Disk) -> dict[str, str]:
    """Those of `known` that lead to the same file as one of `paths`, each with that path."""
    alike = set(map(folded, paths))
    found = {other: disk.spelling(other) for other in known if other not in paths and folded(other) in alike}
    return {other: path for other, path in found.items() if path in paths}


def _by_file(items: list[Item], disk: Disk) -> dict[str, list[Item]]:
    found: dict[str, list[Item]] = {}
    for item in items:
        found.setdefault(disk.spelling(item.path), []).append(item)
    return found


def _merged(on_disk: str, twins: list[Item], spelled_exactly: Collection[str]) -> Item | None:
    if len(twins) == 1 and twins[0].path == on_disk:
        return twins[0]
    staying = [item for item in twins if item.action != "delete"]
    going = next((item for item in twins if item.action == "delete" and item.path == on_disk), None)
    if not staying:
        # A listing that lacks one spelling says nothing against the file that is there under another.
        typed = [replace(item, path=on_disk) for item in twins if item.path not in spelled_exactly]
        return going or next(iter(typed), None)
    kept = next((item for item in staying if item.target), staying[0])
    if going:
        kept = replace(kept, holds=kept.holds + going.holds)
    if kept.path != on_disk and (going or kept.path in spelled_exactly):
        return replace(kept, found_as=on_disk)
    return replace(kept, path=on_disk)
