"""Who made a call, and the stretches of a session in which files may have changed with no record."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import accumulate, pairwise

from ckpt_tui.store.agents.session import Act, Call, Session, Turn
from ckpt_tui.store.facts.clock import leaves_time_to_save
from ckpt_tui.store.facts.events import BEGINNING, INSTANT, NOW, Actor, Author, Gap, Reach

# An edit takes a moment. The rest of a long call was spent waiting for permission.
_LONGEST_EDIT = 5.0


def actor_of(call: Call, session: Session, turn: Turn) -> Actor:
    subagent = call.source.agent or None
    if call.is_typed:
        return Actor(Author.OUTSIDE, call.started, call.ended, command=call.subject)
    if call.act is Act.EDIT:
        author = Author.SUBAGENT if subagent else Author.AGENT
        started = max(call.started, call.ended - _LONGEST_EDIT)
        return Actor(author, started, call.ended, session.id, turn.number, subagent=subagent)
    return Actor(Author.COMMAND, call.started, call.ended, session.id, turn.number, call.subject, subagent)


def running_until(call: Call, session: Session, turn: Turn) -> float | None:
    """For a command that outlasted its records: it went on in the background, or its client was killed."""
    if call.went_on:
        return call.finished or NOW
    if call.result_spot >= 0 or call.is_typed or call.act is Act.HOOK:
        return None
    return session.turns[turn.number].time if turn.number < len(session.turns) else NOW


def end_of(turn: Turn) -> float:
    """A command that a person typed after the turn is no part of it."""
    return max([turn.ended, *(call.ended for call in turn.calls if call.act is not Act.TOUCHED and not call.is_typed)])


def pauses(turns: Iterable[Turn], seen_ending: Callable[[Turn], float | None]) -> list[Gap]:
    """When none of the turns was under way. `seen_ending` gives the time of the snapshot at a turn's end."""
    found, idle_since = [], BEGINNING
    for turn in sorted(turns, key=lambda turn: turn.time):
        if idle_since < turn.time - INSTANT:
            found.append(Gap(Actor(Author.OUTSIDE, idle_since, turn.time - INSTANT), Reach.PAUSE))
        idle_since = max(idle_since, end_of(turn), seen_ending(turn) or 0)
    return [*found, Gap(Actor(Author.OUTSIDE, idle_since, NOW), Reach.PAUSE)]


class Waits:
    """The turns' long calls, and their long silences between two records. There are many, and few are asked about."""

    def __init__(self, turns: Iterable[Turn]) -> None:
        self._turns = sorted(turns, key=lambda turn: turn.time)

    @cached_property
    def _latest_ends(self) -> list[float]:
        return list(accumulate((max([turn.ended, *(call.ended for call in turn.calls)]) for turn in self._turns), max))

    @cached_property
    def _earliest_starts(self) -> list[float]:
        """A background agent's call may have begun in an earlier turn."""
        starts = (min([turn.time, *(call.started for call in turn.calls)]) for turn in reversed(self._turns))
        return list(accumulate(starts, min))[::-1]

    def any_between(self, start: float, end: float) -> bool:
        places = range(bisect_right(self._latest_ends, start), bisect_left(self._earliest_starts, end))
        spans = (span for place in places for span in _spans_in(self._turns[place]))
        return any(first < end and start < last and leaves_time_to_save(first, last) for first, last in spans)


def _spans_in(turn: Turn) -> list[tuple[float, float]]:
    calls = [(call.started, call.ended) for call in turn.calls]
    times = sorted({turn.time, end_of(turn), *(time for span in calls for time in span)})
    return [*calls, *pairwise(times)]


def lost_records(session: Session) -> Iterator[Gap]:
    """Each lasts until the next record that tells the time. A lost subagent may have worked all through its turn."""
    if not (session.unreadable_at or session.agents_lost_at):
        return
    times = sorted(time for turn in session.turns for time in (turn.time, turn.ended, *(c.ended for c in turn.calls)))
    following = dict(pairwise([*times, NOW]))
    for time in session.unreadable_at:
        place = bisect_right(times, time)
        end = following[times[place - 1]] if place else time + INSTANT
        yield Gap(Actor(Author.UNKNOWN, time, end - 4 * INSTANT), Reach.UNKNOWN_EDITS)
    for time in session.agents_lost_at:
        turn = session.turn_at(time)
        yield Gap(Actor(Author.UNKNOWN, turn.time if turn else BEGINNING, time), Reach.UNKNOWN_EDITS)
