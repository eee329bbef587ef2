"""Who may have written a file during some stretch of time. Gaps are shared by all files, and found by bisection."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import accumulate

from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.base.wording import quoted
from ckpt_tui.store.facts.doubts import Doubt
from ckpt_tui.store.facts.events import Actor, Gap, Reach, Scope

# A file's time comes from a coarse clock, so it can be earlier than the write by this much. It is never later,
# but a transcript's times are cut to the millisecond.
_TICK, _WHOLE_SECONDS_TICK, LATENESS = 0.012, 2.0, 0.002
# Programs that are expected to write, as opposed to those that only the disk can give away.
SUSPECTS = (Reach.EXISTING_FILES, Reach.ANY_FILE, Reach.TRACKED_FILES)
PROGRAMS = (*SUSPECTS, Reach.NOTHING_LIKELY)
_DOUBT_RAISED = {
    Reach.EXISTING_FILES: Doubt.PROGRAM_RAN,
    Reach.ANY_FILE: Doubt.PROGRAM_RAN,
    Reach.TRACKED_FILES: Doubt.GIT_RAN,
    Reach.UNKNOWN_EDITS: Doubt.LOST_RECORDS,
    Reach.PERSON: Doubt.PAUSE,
}


def earliness(file_time: float) -> float:
    """How much later than its time a file may have been written."""
    return _WHOLE_SECONDS_TICK if file_time.is_integer() else _TICK


def during(actor: Actor, file_time: float) -> bool:
    return actor.started - earliness(file_time) <= file_time <= actor.ended + LATENESS


class _Lane:
    """Gaps of one reach and scope."""

    def __init__(self, gaps: list[Gap], *, ours: bool) -> None:
        self.reach, self.scope, self.ours = gaps[0].reach, gaps[0].scope, ours
        self._gaps = sorted(gaps, key=lambda gap: gap.actor.started)
        self._starts = [gap.actor.started for gap in self._gaps]
        self._latest_ends = list(accumulate((gap.actor.ended for gap in self._gaps), max))

    def first(self, start: float, end: float) -> Gap | None:
        place = bisect_right(self._latest_ends, start)
        return self._gaps[place] if place < len(self._gaps) and self._starts[place] < end else None

    def overlapping(self, start: float, end: float, most: int | None = None) -> list[Gap]:
        first, last = bisect_right(self._latest_ends, start), bisect_left(self._starts, end)
        candidates = self._gaps[max(first, last - most) if most else first : last]
        return [gap for gap in candidates if gap.actor.ended > start]


class Gaps:
    """Those of the session that is being asked about raise doubts. Other sessions' only help to name an author.

    With no `session_id`, the question is about all of them.
    """

    def __init__(self, gaps: Iterable[Gap], session_id: str | None) -> None:
        self.session_id = session_id
        sorted_out: dict[tuple[Reach, Scope | None, bool], list[Gap]] = defaultdict(list)
        for gap in gaps:
            is_ours = session_id is None or gap.actor.session_id in (session_id, None)
            sorted_out[gap.reach, gap.scope, is_ours].append(gap)
        self._lanes = [_Lane(alike, ours=ours) for (_, _, ours), alike in sorted_out.items()]
        self._by_lanes: dict[tuple[_Lane, ...], FileGaps] = {}

    def of(self, path: str) -> FileGaps:
        lanes = tuple([lane for lane in self._lanes if lane.scope is None or covers(lane.scope, path)])
        if lanes not in self._by_lanes:
            self._by_lanes[lanes] = FileGaps(lanes, self.session_id)
        return self._by_lanes[lanes]


def covers(scope: Scope, path: str) -> bool:
    return (not scope.endings or path.endswith(scope.endings)) and inside(path, scope.folder)


class FileGaps:
    def __init__(self, lanes: tuple[_Lane, ...], session_id: str | None) -> None:
        self._lanes, self.session_id = lanes, session_id
        self._doubtful = [lane for lane in lanes if lane.ours and lane.reach in _DOUBT_RAISED]

    def is_ours(self, actor: Actor) -> bool:
        return actor.session_id is not None and self.session_id in (actor.session_id, None)

    def doubts(self, start: float, end: float) -> dict[Doubt, str]:
        found: dict[Doubt, str] = {}
        for lane in self._doubtful if start < end else ():
            if gap := lane.first(start, end):
                found[_DOUBT_RAISED[lane.reach]] = quoted(gap.actor.command) if gap.actor.command else ""
        return found

    def first(self, reaches: Collection[Reach], start: float, end: float, *, ours: bool = True) -> Actor | None:
        lanes = [lane for lane in self._lanes if lane.ours is ours and lane.reach in reaches and start < end]
        actors = [gap.actor for lane in lanes if (gap := lane.first(start, end))]
        return min(actors, key=lambda actor: actor.started, default=None)

    def latest(self, reaches: Collection[Reach], start: float, end: float, most: int) -> list[Actor]:
        """The session's own, and up to `most` of each kind."""
        lanes = [lane for lane in self._lanes if lane.ours and lane.reach in reaches]
        return [gap.actor for lane in lanes for gap in lane.overlapping(start, end, most)]

    def paused(self, start: float, end: float) -> bool:
        return self.first((Reach.PERSON,), start, end) is not None

    def at_work(self, time: float) -> list[Gap]:
        """The calls that were running, nearest first."""
        lanes = [lane for lane in self._lanes if lane.reach not in (Reach.PERSON, Reach.UNKNOWN_EDITS)]
        gaps = [gap for lane in lanes for gap in lane.overlapping(time - LATENESS, time + earliness(time))]
        return sorted(gaps, key=lambda gap: max(gap.actor.started - time, time - gap.actor.ended, 0))
