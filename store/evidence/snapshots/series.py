"""One folder's snapshots as observations. A file's are needed only on either side of each change to it."""

from __future__ import annotations

import os
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.system import change_time
from ckpt_tui.store.content.state import ABSENT, State
from ckpt_tui.store.facts.events import INSTANT, NOW, Observation
from ckpt_tui.store.facts.version import Evidence, Version
from ckpt_tui.store.snapshots import shelf
from ckpt_tui.store.snapshots.copies import FolderCopy
from ckpt_tui.store.snapshots.trees import Manifest

_LONGEST_WALK = 5
_MOST_FOLDERS_LISTED = 500


class _Compared(NamedTuple):
    times: list[float]
    copies: list[FolderCopy]
    # By path, the places of the snapshots that differ from the one before.
    changes: dict[str, list[int]]


class Series:
    """In order of time, from the last snapshot that is no later than `since`."""

    def __init__(
        self, places: Places, root: str, timed: list[tuple[float, Manifest]], since: float, problems: list[Problem]
    ) -> None:
        self.root, self._problems = root, problems
        timed.sort(key=lambda one: one[0])
        first = max(bisect_right(timed, since, key=lambda one: one[0]) - 1, 0)
        self._timed = [(time, FolderCopy(places, manifest, root)) for time, manifest in timed[first:]]

    @cached_property
    def _compared(self) -> _Compared:
        """Leaves out the snapshots that are damaged."""
        timed = self._timed
        while True:
            copies = [copy for _, copy in timed]
            changes: dict[str, list[int]] = defaultdict(list)
            try:
                for place, paths in enumerate(_differences(copies), 1):
                    for path in paths:
                        changes[path].append(place)
                return _Compared([time for time, _ in timed], copies, changes)
            except Problem as problem:
                self._problems.append(problem)
                whole = [(time, copy) for time, copy in timed if copy.is_whole()]
                timed = whole if len(whole) < len(timed) else []

    @cached_property
    def times(self) -> list[float]:
        return self._compared.times

    @cached_property
    def copies(self) -> list[FolderCopy]:
        return self._compared.copies

    def _place_of(self, moment: float) -> int | None:
        place = bisect_right(self.times, moment) - 1
        return place if place >= 0 and moment - self.times[place] < 2 * INSTANT else None

    def at(self, moment: float) -> FolderCopy | None:
        place = self._place_of(moment)
        return None if place is None else self.copies[place]

    def changed(self, since: float, until: float) -> set[str]:
        if not self.copies:
            return set()
        first, last = bisect_right(self.times, since), bisect_left(self.times, until)
        changed = {
            path for path, places in self._compared.changes.items() if any(first <= place <= last for place in places)
        }
        if until == NOW:
            try:
                start = self.copies[max(first - 1, 0)]
                changed |= start.changed_paths()
                if start.manifest.shortfall:
                    changed |= self.copies[-1].changed_paths(start.now)
            except Problem as problem:
                self._problems.append(problem)
        return changed

    def first_seen(self) -> Iterator[tuple[str, float]]:
        if self.copies:
            yield from ((path, self.times[places[0]]) for path, places in self._compared.changes.items())
            yield from ((path, self.times[0]) for path in self._at_first())

    def _at_first(self) -> Iterator[str]:
        """In a large project, a folder in which nothing has happened stands for its files, and ends in a separator."""
        first = self.copies[0]
        if len(first.then.folders) <= _MOST_FOLDERS_LISTED:
            yield from first.files()
            return
        with_changes = {os.path.join(os.path.dirname(path), "") for path in self._compared.changes}
        for folder in first.then.folders:
            place = first.absolute(folder)
            is_quiet = place not in with_changes and _has_its_entries_since(place, first.manifest.time)
            yield from [place] if is_quiet else first.files([folder])

    def when_it_vanished(self, path: str) -> float | None:
        places = self._compared.changes.get(path)
        if not places:
            return NOW
        return self.times[places[0]] if len(places) == 1 and self.copies[places[0]].state(path) is ABSENT else None

    def last_left_out(self, path: str) -> float | None:
        places = {len(self.copies) - 1, *(place - 1 for place in self._compared.changes.get(path, ()))}
        return max((self.times[one] for one in places if one >= 0 and self.copies[one].saw_unsaved(path)), default=None)

    def facts(self, path: str, moments: Collection[float]) -> Iterator[Observation]:
        if not self.copies:
            return
        places = {self._nearest(path, 0, 1), self._nearest(path, len(self.copies) - 1, -1)}
        for place in self._compared.changes.get(path, ()):
            places.update((self._nearest(path, place - 1, -1), self._nearest(path, place, 1)))
        following = {bisect_right(self.times, moment) for moment in moments}
        places.update(place for after in following for place in (after - 1, after) if 0 <= place < len(self.times))
        for place in sorted(places):
            copy, time = self.copies[place], self.times[place]
            try:
                state = copy.state(path)
            except Problem as problem:
                self._problems.append(problem)
                continue
            if isinstance(state, State):
                # A walk takes time, and a file may be written before the walk comes to it.
                is_during = time < state.modified < time + _LONGEST_WALK and copy.manifest.event != shelf.PROMPT
                yield Observation(state.modified if is_during else time, partial(saved_version, state), is_whole=True)

    def _nearest(self, path: str, place: int, step: int) -> int:
        """From `place` on, the first snapshot that had time for the file."""
        while 0 <= place + step < len(self.copies) and self.copies[place].had_no_time_for(path):
            place += step
        return place


def _has_its_entries_since(folder: str, time: float) -> bool:
    try:
        return change_time(folder, os.stat(folder)) < time
    except OSError:
        return False


def _differences(copies: list[FolderCopy]) -> Iterator[set[str]]:
    """Between each and the next. A folder that a walk missed is compared with the last copy of it, once it is seen."""
    last_seen: dict[str, FolderCopy] = {}
    for before, after in pairwise(copies):
        paths = set(before.differences(after))
        for folder in [folder for folder in last_seen if not after.then.missed(folder)]:
            paths.update(last_seen.pop(folder).differences(after, [folder]))
        if after.manifest.shortfall:
            last_seen.update(dict.fromkeys(filter(after.then.missed, before.then.folders), before))
        yield paths


def saved_version(state: State) -> Version:
    return Version.of_state(state, Evidence.SNAPSHOT, state.modified or None)
