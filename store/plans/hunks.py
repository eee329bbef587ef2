"""Writing only some hunks of a plan's files. A file's target becomes today's bytes with just those changed."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.wording import count
from ckpt_tui.store.content.comparison import Comparison, comparison_of
from ckpt_tui.store.content.diff import CONTEXT, Diff, Hunk, grouped_parts
from ckpt_tui.store.content.state import Shape
from ckpt_tui.store.restore.plan import Item, Plan

# An id is a hash of the path, a hash of the path and both states, and then the parts unless it is the whole file.
_PATH_DIGITS, _STATE_DIGITS = 4, 8
_ID = re.compile(rf"([0-9a-f]{{{_PATH_DIGITS + _STATE_DIGITS}}})(?::([0-9]{{1,6}})(?:-([0-9]{{1,6}}))?)?")
_HOW_TO_LIST = "Nothing was written. The same command with --dry-run --json, and no --hunk, lists the hunks."


@dataclass(frozen=True)
class Portion:
    """Some parts of one file's change, but not all. `context` says what was seen as one hunk."""

    whole: Item
    comparison: Comparison
    parts: frozenset[int]
    context: int = CONTEXT

    @cached_property
    def words(self) -> str:
        hunks = grouped_parts(self.comparison, self.context)
        if any(not self.parts.isdisjoint(hunk) and not self.parts.issuperset(hunk) for hunk in hunks):
            return f"{len(self.parts):,} of {count(len(self.comparison.parts), 'hunk')}"
        return f"{sum(hunk.start in self.parts for hunk in hunks):,} of {count(len(hunks), 'hunk')}"

    @cached_property
    def item(self) -> Item:
        return replace(self.whole, target=self.comparison.with_only(self.parts), portion=self.words)


def may_divide(item: Item) -> bool:
    """What goes together with another path, as a move's ends and a database's files do, is one hunk."""
    is_tied = item.together or item.database or item.found_as
    return item.target is not None and item.now.shape is item.target.shape is Shape.FILE and not is_tied


def with_portions(plan: Plan, portions: Mapping[str, Portion]) -> Plan:
    if not portions:
        return plan
    items = [portions[item.path].item if item.path in portions else item for item in plan.items]
    return replace(plan, items=tuple(items))


def file_id(item: Item) -> str:
    """It names the whole change, and no other: not after the file, or what it would become, has changed."""
    states = [f"{state.shape} {state.digest} {state.mode}" for state in (item.now, item.target) if state]
    return _hash(item.path)[:_PATH_DIGITS] + _hash("\0".join([item.path, *states]))[:_STATE_DIGITS]


def _hash(words: str) -> str:
    return sha256(os.fsencode(words)).hexdigest()


def hunk_ids(item: Item, comparison: Comparison, diff: Diff) -> dict[Hunk, str]:
    """In file order. The hunks of a change that can't be divided share one id."""
    whole = file_id(item)
    if not (may_divide(item) and comparison.is_divisible):
        return dict.fromkeys(diff.hunks, whole)
    return {hunk: f"{whole}:{_span(hunk.parts)}" for hunk in diff.hunks}


def _span(parts: range) -> str:
    return f"{parts[0]}-{parts[-1]}" if len(parts) > 1 else str(parts[0])


def only_hunks(plan: Plan, ids: Iterable[str], *, force: bool, uncertain: bool) -> tuple[Plan, set[str]]:
    """The plan narrowed to these hunks, and the paths to write.

    To name a hunk is to have seen it, which counts as --force for its file. It does not for files that go with it.
    """
    by_id = {file_id(item): item for item in plan.items if item.target}
    spans: dict[str, dict[str, range | None]] = {}
    for typed in ids:
        match = _ID.fullmatch(typed)
        if match is None or match[1] not in by_id:
            raise _refusal(typed, plan, by_id)
        span = range(int(match[2]), int(match[3] or match[2]) + 1) if match[2] else None
        spans.setdefault(match[1], {})[typed] = span
    named = {by_id[whole].path: _portion(by_id[whole], plan.root, wanted) for whole, wanted in spans.items()}
    groups = {by_id[whole].together for whole in spans} - {None}
    items = tuple(item for item in plan.items if item.path in named or item.together in groups)
    chosen = {item.path for item in items if item.is_allowed(force=force or item.path in named, uncertain=uncertain)}
    portions = {path: portion for path, portion in named.items() if portion}
    return with_portions(replace(plan, items=items), portions), chosen


def _portion(item: Item, root: str, spans: Mapping[str, range | None]) -> Portion | None:
    """None for the whole file."""
    assert item.target
    if all(span is None for span in spans.values()):
        return None
    comparison = comparison_of(item.now, item.target)
    if comparison.failed:
        raise Problem(f"{shown(item.path, root)}: {comparison.summary}.", "Nothing was written.")
    known: Collection[int] = comparison.parts if may_divide(item) and comparison.is_divisible else ()
    parts: set[int] = set()
    for typed, span in spans.items():
        if span is not None and not (span and span[0] in known and span[-1] in known):
            raise Problem(f"{shown(item.path, root)} has no hunk {typed}.", _HOW_TO_LIST)
        parts.update(span or known)
    return Portion(item, comparison, frozenset(parts)) if len(parts) < len(known) else None


def _refusal(typed: str, plan: Plan, by_id: Mapping[str, Item]) -> Problem:
    same_path = [item for whole, item in by_id.items() if whole[:_PATH_DIGITS] == typed[:_PATH_DIGITS]]
    if len(same_path) == 1 and _ID.fullmatch(typed):
        changed = f"{shown(same_path[0].path, plan.root)} has changed since hunk {typed} was listed"
        return Problem(f"{changed}, or that was for another restore.", _HOW_TO_LIST)
    return Problem(f"This restore has no hunk {typed}; its file may have changed since.", _HOW_TO_LIST)
