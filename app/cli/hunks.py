"""A file's hunks and their ids, as JSON and in a patch."""

from __future__ import annotations

from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.content.comparison import MODE_PART, comparison_of
from ckpt_tui.store.content.diff import CONTEXT, Diff, Hunk, compare, hunk_text, laid_out, unified
from ckpt_tui.store.plans.hunks import file_id, hunk_ids, may_divide
from ckpt_tui.store.restore.plan import Item


def hunk_fields(item: Item, context: int = CONTEXT) -> list[dict[str, object]]:
    """A file that is created or deleted is not read, because a plan may have many thousands."""
    if item.target is None or item.blocked:
        return []
    comparison = comparison_of(item.now, item.target) if may_divide(item) else None
    if comparison is None or not comparison.is_divisible:
        return [{"id": file_id(item), "kind": "file"}]
    diff = laid_out(comparison, context)
    return [{"id": name} | _contents(diff, hunk) for hunk, name in hunk_ids(item, comparison, diff).items()]


def _contents(diff: Diff, hunk: Hunk) -> dict[str, object]:
    if MODE_PART in hunk.parts:
        return {"kind": "mode"}
    signs = [diff.lines[place].sign for place in hunk.lines]
    return {"kind": "lines", "added": signs.count("+"), "removed": signs.count("-"), "diff": hunk_text(diff, hunk)}


def diff_fields(item: Item, root: str, context: int) -> dict[str, object]:
    fields: dict[str, object] = {"hunks": hunk_fields(item, context)}
    if item.target and not item.blocked:
        diff = compare(item.now, item.target, context=context)
        patch = unified(shown(item.path, root), item.now, item.target, diff)
        fields |= {"added": diff.added, "removed": diff.removed, "diff": patch}
    return fields


def patch_with_ids(item: Item, root: str, context: int, *, exact: bool) -> str:
    assert item.target
    comparison = comparison_of(item.now, item.target, utf_16=not exact)
    diff = laid_out(comparison, context, exact=exact)
    labels = {hunk: f"hunk {name}" for hunk, name in hunk_ids(item, comparison, diff).items()}
    return unified(shown(item.path, root), item.now, item.target, diff, labels)
