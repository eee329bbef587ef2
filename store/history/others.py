"""Whose work, besides the session's, is in a file today and would go with a restore."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from ckpt_tui.store.content.comparison import differing_runs
from ckpt_tui.store.content.state import Shape
from ckpt_tui.store.facts.events import Author
from ckpt_tui.store.facts.version import Version
from ckpt_tui.store.history.infer.transitions import Transition, is_by


def others_work(steps: Iterable[Transition], session_id: str) -> dict[str, tuple[Transition, ...]]:
    """By path, for the steps since some moment. It follows a file through moves and copies.

    A file that returns to an earlier state, by a restore or otherwise, holds the same work as it did then.
    """
    live: dict[str, tuple[Transition, ...]] = defaultdict(tuple)
    held_by: dict[tuple[str, Shape, str], tuple[Transition, ...]] = {}
    everyones: list[Transition] = []
    moving: tuple[Transition, ...] = ()
    first: dict[str, Version | None] = {}
    for step in steps:
        path, transfer = step.path, step.transfer
        first.setdefault(path, step.before)
        if step.before:
            held_by.setdefault(_key(path, step.before), live[path])
        if transfer and path == transfer.source:
            moving, live[path] = live[path], ()
        elif transfer:
            live[path] = moving if transfer.moves else live[transfer.source]
        elif step.after and _key(path, step.after) in held_by:
            live[path] = held_by[_key(path, step.after)]
            continue
        elif step.starts_afresh:
            # A restore of some hunks may keep a line that someone repeated or moved, and drop their new ones.
            gained = _written(first[path], step.after) if step.is_restore and everyones else set()
            live[path] = tuple(other for other in everyones if _is_in(other, step.after) or _wrote(other, gained))
        if _is_by_others(step, session_id):
            live[path] += (step,)
            everyones.append(step)
    return live


def _is_by_others(step: Transition, session_id: str) -> bool:
    """A restore point or a put-back writes nobody's lines. An undo, or another session's rewind, may."""
    if step.is_restore and step.actor.author is Author.UNKNOWN:
        return step.actor.session_id not in (session_id, None)
    return not is_by(step, session_id)


def _key(path: str, version: Version) -> tuple[str, Shape, str]:
    return path, version.state.shape, version.state.digest


def _is_in(step: Transition, version: Version | None) -> bool:
    """Whether a line that the step wrote is in the version, or one that it only removed is missing."""
    if version and not version.exists:
        return False
    old, new, now = (_lines(side) for side in (step.before, step.after, version))
    if old is None or new is None or now is None:
        return True
    added, removed = new - old, old - new
    if added:
        return not added.isdisjoint(now)
    return not removed or not removed <= now


def _wrote(step: Transition, lines: set[str]) -> bool:
    return bool(lines) and not lines.isdisjoint(_written(step.before, step.after))


def _written(before: Version | None, after: Version | None) -> set[str]:
    """The lines that a diff of the two would add."""
    old_text, new_text = (version.text() if version else None for version in (before, after))
    if old_text is None or new_text is None:
        return set()
    new = new_text.split("\n")
    return {line for run in differing_runs(old_text.split("\n"), new) for line in new[run.new_start : run.new_end]}


def _lines(version: Version | None) -> set[str] | None:
    if version and not version.exists:
        return set()
    text = version.text() if version else None
    return None if text is None else set(text.split("\n"))
