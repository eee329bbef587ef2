"""Following files through the snapshots, across renames, to where each first appeared."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.content.state import State
from ckpt_tui.store.plans.doings import Period
from ckpt_tui.store.snapshots.copies import FolderCopy
from ckpt_tui.store.snapshots.scan import FILE, HARD_LINKED
from ckpt_tui.store.snapshots.shelf import Shelf
from ckpt_tui.store.snapshots.trees import Tree, readable_manifests

_LARGEST_COMPARED = 1_000_000
_MOST_COMPARED = 200


class Arrival(NamedTuple):
    """A file under its first name, as first seen. It appeared during `period`, or was there from the start."""

    path: str
    state: State
    period: Period | None


class Likeness:
    """Tells which of some files another may be an edit of: one that has at least half of its words."""

    def __init__(self, files: Mapping[str, State]) -> None:
        self._files, self._others = files, sorted(files)[:_MOST_COMPARED]
        self._by_stem: dict[str, list[str]] = {}
        for path in files:
            self._by_stem.setdefault(_stem(path), []).append(path)
        self._words: dict[str, set[bytes]] = {}

    def original_of(self, path: str, state: State) -> str | None:
        ours = _words_of(state) if self._files else set()
        if not ours:
            return None
        for other in [*self._by_stem.get(_stem(path), ()), *self._others][:_MOST_COMPARED]:
            if other not in self._words:
                self._words[other] = _words_of(self._files[other])
            theirs = self._words[other]
            if 2 * len(ours & theirs) >= max(len(ours), len(theirs)):
                return other
        return None


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def _words_of(state: State) -> set[bytes]:
    try:
        return set(state.read().split()) if state.size <= _LARGEST_COMPARED else set()
    except (OSError, Problem):
        return set()


def arrivals_since(copy: FolderCopy) -> dict[str, Arrival]:
    """By each file's latest name."""
    data, start = copy.places.data, copy.manifest
    later = [m for m in readable_manifests(Shelf(data, start.root).manifests(steps=False)) if m.time > start.time]
    trees = [(start.time, copy.then), *((m.time, Tree(data, m)) for m in later), (float("inf"), copy.now)]
    arrivals: dict[str, Arrival] = {}
    for (began, before), (ended, after) in pairwise(trees):
        try:
            _follow(arrivals, copy, before, after, Period(began, ended))
        except Problem:
            continue  # a damaged snapshot costs only its own evidence
    return arrivals


def _follow(arrivals: dict[str, Arrival], copy: FolderCopy, before: Tree, after: Tree, period: Period) -> None:
    gone: dict[str, State] = {}
    new: dict[str, State] = {}
    for relative in before.differences(after):
        old, current = before.state(relative), after.state(relative)
        if isinstance(old, str) or isinstance(current, str):
            continue
        # Only files and links have a digest.
        if old.digest and not current.digest:
            gone[copy.absolute(relative)] = old
        elif current.digest and not old.digest:
            new[copy.absolute(relative)] = current
    first = {path: arrivals.get(path) or Arrival(path, state, None) for path, state in gone.items()}
    by_digest = {state.digest: path for path, state in gone.items()}
    kept = {state.digest for state in new.values()}
    # Comparing takes reads, so it is done only for what must not be lost from sight.
    older = {path: state for path, state in gone.items() if state.digest not in kept and _came_old(first[path])}
    likeness = Likeness(older)
    for path, state in new.items():
        source = by_digest.get(state.digest) or likeness.original_of(path, state)
        arrivals[path] = first[source] if source else Arrival(path, state, period)


def _came_old(arrival: Arrival) -> bool:
    return arrival.period is not None and is_older(arrival.state.modified, arrival.period.start)


def is_older(time: float, moment: float) -> bool:
    """A file's clock runs a tick behind ours, and some disks keep times to the nearest two seconds."""
    return time < moment - (2 if time.is_integer() else 0.02)


def files_now(copy: FolderCopy) -> Iterator[tuple[str, str]]:
    """Each file's path and digest."""
    for folder in copy.now.folders:
        for name, (kind, *_, digest) in copy.now.listing(folder).items():
            if kind in (FILE, HARD_LINKED):
                yield copy.absolute(folder + name), digest
