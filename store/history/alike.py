"""Files that were removed together have one history, so that thousands of them need only one resolution."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from ckpt_tui.store.content.state import ABSENT, Shape, State
from ckpt_tui.store.history.project import History
from ckpt_tui.store.history.timeline import FileTimeline

# Fewer are resolved one by one.
_MANY = 50


class Alike(NamedTuple):
    """`twins` are more files, each with what it held at first, whose lines differ from this one only in that."""

    timeline: FileTimeline
    twins: dict[str, State]


def timelines_of(history: History, paths: Iterable[str]) -> Iterator[Alike]:
    """Each file is in one of them, although a line may be about several."""
    paths = sorted(paths)
    history.expect(paths)
    groups: dict[Hashable, dict[str, State]] = {}
    for path in paths if len(paths) >= _MANY else ():
        if found := _likeness(history, path):
            groups.setdefault(found[0], {})[path] = found[1]
    done: set[str] = set()
    for twins in (twins for twins in groups.values() if len(twins) > 1):
        first = next(iter(twins))
        timeline = history.file(first)
        if len(timeline.paths) == 1:
            done.update(twins)
            del twins[first]
            yield Alike(timeline, twins)
    for path in paths:
        if path not in done:
            timeline = history.file(path)
            if len(timeline.paths) > 1:
                done.update(timeline.paths)
            yield Alike(timeline, {})


def _likeness(history: History, path: str) -> tuple[Hashable, State] | None:
    """All that bears on a file which a snapshot holds and which is gone, if nothing but its absence was ever seen."""
    copy = history.snapshots.copy_at(history.since)
    if copy is None or history.git_ran or history.now(path).exists or history.sources.naming(path):
        return None
    then, vanished = copy.state(path), history.snapshots.when_it_vanished(path)
    if isinstance(then, str) or then.shape is not Shape.FILE or vanished is None:
        return None
    restores = history.journal.writes_to(path)
    if any({written.before, written.after} != {then, ABSENT} for _, written in restores):
        return None
    commands = history.sources.played
    changes = tuple(commands.changes(path)) if commands else ()
    by_us = tuple([(entry.id, written.after.exists) for entry, written in restores])
    return (vanished, changes, by_us, history.gaps_of(path)), then
