"""Who may have written a file during some stretch of time. Gaps are shared by all files, and found by bisection."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import accumulate

from ckpt_tui.store.base.paths import inside, lineage
from ckpt_tui.store.facts.clock import span_of
from ckpt_tui.store.facts.doubts import Doubt
from ckpt_tui.store.facts.events import Actor, CommandDetails, Gap, Reach, Scope

# Programs that are expected to write, as opposed to those that only the disk can give away.
WRITERS = (Reach.EXISTING_FILES, Reach.ANY_FILE, Reach.TRACKED_FILES)
PROGRAMS = (*WRITERS, Reach.NOTHING_LIKELY, Reach.USERS_HOOK)
CALLS = (*PROGRAMS, Reach.NAMED_FILES, Reach.UNLISTED_FILES)
_DOUBT_RAISED = {
    Reach.EXISTING_FILES: Doubt.PROGRAM_RAN,
    Reach.ANY_FILE: Doubt.PROGRAM_RAN,
    Reach.TRACKED_FILES: Doubt.GIT_RAN,
    Reach.UNKNOWN_EDITS: Doubt.LOST_RECORDS,
    Reach.PAUSE: Doubt.PAUSE,
}


class _Lane:
    """Gaps of one reach and scope."""

    def __init__(self, gaps: list[Gap]) -> None:
        self.reach, self.scope = gaps[0].reach, gaps[0].scope
        self._gaps = sorted(gaps, key=lambda gap: gap.actor.started)
        self._starts = [gap.actor.started for gap in self._gaps]
        self._latest_ends = list(accumulate((gap.actor.ended for gap in self._gaps), max))

    def first(self, start: float, end: float) -> Gap | None:
        place = bisect_right(self._latest_ends, start)
        return self._gaps[place] if place < len(self._gaps) and self._starts[place] < end else None

    def overlapping(self, start: float, end: float) -> Iterator[Gap]:
        """Latest first."""
        places = reversed(range(bisect_right(self._latest_ends, start), bisect_left(self._starts, end)))
        return (gap for place in places if (gap := self._gaps[place]).actor.ended > start)


class Gaps:
    """Those of a whole project. `details_of` fetches more about the command behind one.

    `has_a_wait` says whether a stretch within a turn, between two times, was long enough for a person to save.
    """

    def __init__(
        self,
        gaps: Iterable[Gap],
        has_a_wait: Callable[[float, float], bool],
        details_of: Callable[[Actor], CommandDetails] = lambda actor: CommandDetails(),
    ) -> None:
        self._has_a_wait, self._details_of = has_a_wait, details_of
        sorted_out: dict[tuple[Reach, Scope | None], list[Gap]] = defaultdict(list)
        for gap in gaps:
            sorted_out[gap.reach, gap.scope].append(gap)
        self._by_folder: dict[str | None, list[_Lane]] = defaultdict(list)
        for (_, scope), alike in sorted_out.items():
            self._by_folder[scope.folder if scope else None].append(_Lane(alike))
        self._by_lanes: dict[tuple[_Lane, ...], FileGaps] = {}

    def of(self, path: str) -> FileGaps:
        """The same object for all files that the same gaps bear on."""
        near = (lane for folder in (None, *lineage(path)) for lane in self._by_folder.get(folder, ()))
        lanes = tuple([lane for lane in near if lane.scope is None or covers(lane.scope, path)])
        if lanes not in self._by_lanes:
            self._by_lanes[lanes] = FileGaps(lanes, self._has_a_wait, self._details_of)
        return self._by_lanes[lanes]


def covers(scope: Scope, path: str) -> bool:
    if scope.only_below and path == scope.folder:
        return False
    return (not scope.endings or path.endswith(scope.endings)) and inside(path, scope.folder)


class FileGaps:
    def __init__(
        self,
        lanes: tuple[_Lane, ...],
        has_a_wait: Callable[[float, float], bool],
        details_of: Callable[[Actor], CommandDetails],
    ) -> None:
        self._lanes, self._has_a_wait, self.details_of = lanes, has_a_wait, details_of
        self._doubtful = [lane for lane in lanes if lane.reach in _DOUBT_RAISED]

    def doubts(self, start: float, end: float) -> dict[Doubt, str]:
        found: dict[Doubt, str] = {}
        for lane in self._doubtful if start < end else ():
            if gap := lane.first(start, end):
                found[_DOUBT_RAISED[lane.reach]] = gap.actor.label if gap.actor.command else ""
        return found

    def first(self, reaches: Collection[Reach], start: float, end: float) -> Actor | None:
        lanes = [lane for lane in self._lanes if lane.reach in reaches and start < end]
        actors = [gap.actor for lane in lanes if (gap := lane.first(start, end))]
        return min(actors, key=lambda actor: actor.started, default=None)

    def between(self, reaches: Collection[Reach], start: float, end: float) -> Iterator[Gap]:
        """Of each kind and scope, the latest come first."""
        lanes = [lane for lane in self._lanes if lane.reach in reaches and start < end]
        return (gap for lane in lanes for gap in lane.overlapping(start, end))

    def paused(self, start: float, end: float) -> bool:
        return self.first((Reach.PAUSE,), start, end) is not None

    def let_a_person_save(self, start: float, end: float) -> bool:
        return start < end and (self.paused(start, end) or self._has_a_wait(start, end))

    def at_work(self, file_time: float) -> list[Gap]:
        """The calls that were running, nearest first."""
        gaps = self.between(CALLS, *span_of(file_time))
        return sorted(gaps, key=lambda gap: max(gap.actor.started - file_time, file_time - gap.actor.ended, 0))
