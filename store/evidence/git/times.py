"""Dating the reflog's entries. It counts whole seconds, in which a session can make several commits."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ckpt_tui.store.evidence.calls import GitRun
from ckpt_tui.store.facts.events import INSTANT, Gap
from ckpt_tui.store.git.reflog import Move

# Git reads a coarser clock than the client's.
_CLOCK_SLACK = 0.01


class Stop(NamedTuple):
    """A commit that was reached at `time`, by `run` if by the session. `sure` says that no other run fits."""

    time: float
    commit: str
    run: GitRun | None = None
    sure: bool = False


def dated(
    moves: list[Move], runs: list[GitRun], action_of: Callable[[GitRun], str | None], pauses: list[Gap], after: float
) -> list[Stop]:
    """A match is sure if it comes out the same from the first entry onward and from the last one backward.

    `pauses` are in order of their ends.
    """
    fitting = _fitting_runs(moves, runs, action_of)
    forward = _match(fitting)
    backward = _match([-place for place in reversed(places)] for places in reversed(fitting))[::-1]
    stops = []
    for move, first, last, places in zip(moves, forward, backward, fitting, strict=True):
        if first is None:
            # A rebase or a pull writes several entries.
            time = runs[places[0]].time if places else _in_a_pause(move.second, pauses, after)
            stop = Stop(max(time, after), move.commit)
        else:
            # One that failed may have left no entry, and so have taken another's.
            is_sure = last == -first and (len(places) == 1 or all(runs[place].certain for place in places))
            stop = Stop(max(runs[first].time, after), move.commit, runs[first], sure=is_sure)
        stops.append(stop)
        after = stop.time
    return stops


def _fitting_runs(moves: list[Move], runs: list[GitRun], action_of: Callable[[GitRun], str | None]) -> list[list[int]]:
    """For each entry, the places of the runs of its kind that were at work in its second."""
    seconds = sorted({move.second for move in moves})
    at_work: dict[tuple[int, str | None], list[int]] = defaultdict(list)
    for place, run in enumerate(runs):
        first = bisect_left(seconds, int(run.actor.started - _CLOCK_SLACK))
        for second in seconds[first : bisect_left(seconds, run.actor.ended + INSTANT)]:
            at_work[second, action_of(run)].append(place)
    return [at_work[move.second, move.action] for move in moves]


def _match(fitting: Iterable[list[int]]) -> list[int | None]:
    """Each entry takes the first run that fits and comes after the last one taken."""
    taken: list[int | None] = []
    latest = float("-inf")
    for places in fitting:
        place = next((place for place in places if place > latest), None)
        taken.append(place)
        if place is not None:
            latest = place
    return taken


def _in_a_pause(second: int, pauses: list[Gap], after: float) -> float:
    """The middle of the part of that second that a pause covers, or else of the second."""
    start, end = max(second, after), second + 1.0
    place = bisect_left(pauses, start, key=lambda pause: pause.actor.ended)
    if place < len(pauses) and pauses[place].actor.started < end:
        pause = pauses[place].actor
        start, end = max(start, pause.started), min(end, pause.ended)
    return (start + end) / 2
