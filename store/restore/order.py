"""The order of a restore's changes: which go as one, and which must wait until another has made way."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from ckpt_tui.store.base.paths import folder_of, lineage
from ckpt_tui.store.content.disk import folded
from ckpt_tui.store.content.state import Shape
from ckpt_tui.store.restore.entries import Written


class Unit(NamedTuple):
    """Places in an entry's files, written all or not at all. `rest` can't be staged until `clearing` is done."""

    clearing: list[int]
    rest: list[int]

    @property
    def places(self) -> list[int]:
        return self.clearing + self.rest


def rounds(changes: list[Written]) -> Iterator[list[Unit]]:
    """No unit waits for another of its round. A session's files are one unit too."""
    in_the_way = _in_the_way(changes)
    unit_of = _units(changes)
    sorter = _sorter(unit_of, in_the_way)
    members = defaultdict(list)
    for place, unit in enumerate(unit_of):
        members[unit].append(place)
    entangled = {unit_of[one] for place, others in in_the_way.items() for one in (place, *others)}
    free = members.keys() - entangled
    while free or sorter.is_active():
        ready = sorter.get_ready()
        yield [_arranged(members[unit], changes, in_the_way) for unit in sorted({*free, *ready})]
        sorter.done(*ready)
        free = set()


def _units(changes: list[Written]) -> list[int]:
    """For each change, the place of the first one that it goes together with."""
    firsts: dict[str | None, int] = {}
    units = []
    for place, change in enumerate(changes):
        if change.of_session:
            units.append(firsts.setdefault(None, place))
        else:
            units.append(firsts.setdefault(change.together, place) if change.together else place)
    return units


def _in_the_way(changes: list[Written]) -> dict[int, list[int]]:
    """What each write waits for: a file where it needs a folder, or the contents of a folder where it puts a file."""
    going = {place: folded(change.path) for place, change in enumerate(changes) if change.makes_way}
    if len(going) in (0, len(changes)):
        return {}
    folders = cache(lineage)
    going_at, going_below = defaultdict(list), defaultdict(list)
    for place, path in going.items():
        going_at[path].append(place)
        for folder in folders(folder_of(path)):
            going_below[folder].append(place)
    found = {}
    for place, change in enumerate(changes):
        if place not in going:
            path = folded(change.path)
            others = [other for folder in folders(folder_of(path)) for other in going_at.get(folder, ())]
            if change.after.shape is not Shape.FOLDER:
                others += going_below.get(path, ())
            if others:
                found[place] = others
    return found


def _sorter(unit_of: list[int], in_the_way: dict[int, list[int]]) -> TopologicalSorter[int]:
    """Units that wait for each other are made one, in `unit_of`."""
    while True:
        sorter: TopologicalSorter[int] = TopologicalSorter()
        for place, others in in_the_way.items():
            sorter.add(unit_of[place], *({unit_of[other] for other in others} - {unit_of[place]}))
        try:
            sorter.prepare()
            return sorter
        except CycleError as error:
            cycle = set(error.args[1])
            unit_of[:] = [min(cycle) if unit in cycle else unit for unit in unit_of]


def _arranged(places: list[int], changes: list[Written], in_the_way: dict[int, list[int]]) -> Unit:
    """Deletions go last, so that a moved file is never in neither place.

    A database's log goes first, because it would be played into the file that replaces its own.
    """
    if len(places) == 1:
        return Unit([], places)
    clearing = {other for place in places for other in in_the_way.get(place, ())}.intersection(places)
    rewritten = {changes[place].database for place in places if changes[place].after.exists} - {None}

    def turn(place: int) -> int:
        if changes[place].after.exists:
            return 1
        return 0 if changes[place].database in rewritten else 2

    return Unit(sorted(clearing), sorted((place for place in places if place not in clearing), key=turn))
