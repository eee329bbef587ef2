"""The checker, which alone can call a version exact. It reads only facts, and knows nothing of how a guess was made.

It follows the file from the moment to the nearest whole copy on either side, through recorded moves, and plays the
recorded changes in between. A side *holds* if that lands on the copy, byte for byte. The world is closed: whatever
could reach the path and left no fact about it is a gap.

| A version is exact if it was | That is |
|---|---|
| Seen, or unchanged | One side holds, with no change on the way, no gap, and no time for a save |
| Played forward, taken back or moved | Both sides hold, and one of them crosses no pause and no program that writes |
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from ckpt_tui.store.facts.clock import leaves_time_to_save, span_of
from ckpt_tui.store.facts.effects import Replace, Rewrite, Transfer
from ckpt_tui.store.facts.events import Reach
from ckpt_tui.store.facts.gaps import PROGRAMS, WRITERS, FileGaps
from ckpt_tui.store.facts.loaded import LoadedFact
from ckpt_tui.store.facts.playing import forward
from ckpt_tui.store.facts.version import Evidence, Version

_OPEN = (*WRITERS, Reach.UNLISTED_FILES, Reach.UNKNOWN_EDITS, Reach.PAUSE)


class Proven(NamedTuple):
    version: Version


class _Risk(IntEnum):
    """That something wrote the file on one side of the moment, unrecorded."""

    NONE = 0
    # A test, a hook or a person could have. Then it would show, unless the other side had taken it back.
    SLIGHT = 1
    REAL = 2


def seen_today(version: Version | None) -> Proven | None:
    """What has just been read from the disk needs no more proof."""
    return Proven(version) if version and version.evidence is Evidence.DISK else None


class Checker:
    """`facts` has each path's, in order of time."""

    def __init__(self, facts: Mapping[str, Sequence[LoadedFact]]) -> None:
        self._facts = facts

    def check(self, path: str, moment: float, candidate: Version) -> Proven | None:
        before = self._played_forward(path, moment, candidate)
        if before is _Risk.NONE:
            return Proven(candidate)
        after = self._taken_back(path, moment, candidate)
        both_hold = before is not None and after is not None and min(before, after) < _Risk.REAL
        return Proven(candidate) if both_hold or after is _Risk.NONE else None

    def _played_forward(self, path: str, moment: float, candidate: Version) -> _Risk | None:
        """None unless the last copy before the moment leads to the candidate."""
        way: list[LoadedFact] = []
        for fact in self._walk(path, moment, -1):
            way.append(fact)
            if start := _whole_after(fact):
                played = _played(start, way[-2::-1])
                return _risk(way, moment, fact.time) if played and played.has_the_bytes_of(candidate) else None
        return None

    def _taken_back(self, path: str, moment: float, candidate: Version) -> _Risk | None:
        """None unless the candidate leads to the first copy after the moment."""
        way: list[LoadedFact] = []
        for fact in self._walk(path, moment, +1):
            way.append(fact)
            if isinstance(fact.effect, Replace) or fact.arrives:
                return None
            if fact.seen and _is_copy(fact) and not fact.is_repeated:
                played = _played(candidate, way[:-1])
                return _risk_until(fact.seen, way, moment) if played and played.has_the_bytes_of(fact.seen) else None
        return None

    def _walk(self, path: str, moment: float, direction: int) -> Iterator[LoadedFact]:
        """The facts that bear on the file that had this path, nearest first, under whichever name it had then."""
        facts = self._facts[path]
        place = bisect_right(facts, moment, key=lambda fact: fact.time) - (direction < 0)
        while 0 <= place < len(facts):
            fact, transfer = facts[place], facts[place].effect
            if isinstance(transfer, Transfer) and (fact.arrives if direction < 0 else fact.leaves):
                facts = self._facts.get(transfer.source if fact.arrives else transfer.destination, ())
                place = next((number for number, other in enumerate(facts) if other.change is fact.change), len(facts))
                if place == len(facts):
                    return
                # The file's bytes stay as they are, but the gaps up to here are those of this path.
                yield LoadedFact(fact.path, fact.time, fact.gaps, change=fact.change)
            elif fact.change or fact.firm:
                yield fact
            place += direction


def _is_copy(fact: LoadedFact) -> bool:
    return fact.seen is not None and not fact.seen.doubts


def _whole_after(fact: LoadedFact) -> Version | None:
    """What the path held after the fact, if that owes nothing to what came before."""
    if fact.leaves:
        return Version.absent(Evidence.COMMAND)
    if isinstance(fact.effect, Replace):
        return None if fact.effect.version.doubts else fact.effect.version
    return fact.seen if _is_copy(fact) else None


def _played(version: Version, facts: Sequence[LoadedFact]) -> Version | None:
    """None if a change can't be played, or if a sighting on the way shows something else."""
    for fact in facts:
        if fact.seen and (fact.seen.exists != version.exists or fact.seen.text() != version.text()):
            return None
        if fact.change and fact.effect and not isinstance(fact.effect, Transfer):
            played = forward(fact.effect, fact.change.actor, version)
            if played is None:
                return None
            version = played
    return version


def _risk_until(copy: Version, way: list[LoadedFact], moment: float) -> _Risk:
    """A file has been as it is since its change time. It has had its path since those of the folders above it."""
    if copy.placed is None or copy.folders_changed is None:
        return _risk(way, moment, way[-1].time)
    unchanged_since = span_of(copy.placed)[1]
    risk = _risk(way, moment, max(moment, unchanged_since))
    return risk if span_of(copy.folders_changed)[1] <= max(moment, unchanged_since) else max(risk, _Risk.SLIGHT)


def _risk(way: list[LoadedFact], moment: float, limit: float) -> _Risk:
    """Of the way from the moment to a copy, as far as the time `limit`."""
    risk, reached = _Risk.NONE, moment
    low, high = sorted((moment, limit))
    for fact in way:
        start, end = sorted((reached, fact.time))
        risk, reached = max(risk, _risk_of_gaps(fact.gaps, max(start, low), min(end, high))), fact.time
        if fact.seen:
            # A text shows the lines, and leaves only their ends to the copies.
            return risk if _is_copy(fact) and not fact.is_repeated else max(risk, _Risk.SLIGHT)
        # Many texts lead to the same one through `sed`, so landing shows little of what went in.
        loses_input = isinstance(fact.effect, Rewrite) and fact.time > moment
        risk = max(risk, _Risk.SLIGHT if fact.change and fact.change.certain and not loses_input else _Risk.REAL)
    return risk


def _risk_of_gaps(gaps: FileGaps, start: float, end: float) -> _Risk:
    if gaps.first(_OPEN, start, end):
        return _Risk.REAL
    return _Risk.SLIGHT if leaves_time_to_save(start, end) or gaps.first(PROGRAMS, start, end) else _Risk.NONE
