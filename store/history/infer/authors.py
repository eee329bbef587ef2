"""Who made a change that nothing recorded. A person's lines depend on the answer, so it may be "unknown"."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ckpt_tui.store.facts.events import Actor, Author, Reach
from ckpt_tui.store.facts.gaps import PROGRAMS, SUSPECTS, FileGaps, during
from ckpt_tui.store.facts.version import Version
from ckpt_tui.store.history.infer.agreement import only_layout_differs
from ckpt_tui.store.history.infer.resolver import mover_of, time_is_telling
from ckpt_tui.store.history.infer.ties import Difference

_CALLS = (*PROGRAMS, Reach.NAMED_FILES)
_LONG_RUN = 1.5
MOST_COMMANDS_READ = 50


class UnexplainedChange(NamedTuple):
    """The file was `expected` from `start` on, and `found` otherwise at `end`. None is an unknown text.

    In between, `recorded` made known changes, and `unrecorded` named it without saying what they did. `shown` are
    lines that the client saw in it straight after one of the session's calls.
    """

    start: float
    end: float
    expected: Version | None
    found: Version
    recorded: Sequence[Actor] = ()
    unrecorded: Sequence[Actor] = ()
    shown: frozenset[str] = frozenset()


def author_of(surprise: UnexplainedChange, gaps: FileGaps) -> Actor:
    actor = _by_time(surprise, gaps)
    if actor.author is Author.UNKNOWN and actor.command:
        return _spelling_it_out(surprise, gaps) or actor
    return actor


def _spelling_it_out(surprise: UnexplainedChange, gaps: FileGaps) -> Actor | None:
    """The one command whose text has all of the change. If it was tried again, the file's time tells which did it."""
    difference, written = Difference(surprise.expected, surprise.found), surprise.found.written
    suspects = {*surprise.unrecorded, *gaps.latest(SUSPECTS, surprise.start, surprise.end, MOST_COMMANDS_READ)}
    found = [actor for actor in suspects if actor.command and difference.is_spelled_out_by(actor.command)]
    if len(found) > 1 and written is not None:
        found = [actor for actor in found if during(actor, written)]
    return found[0] if len(found) == 1 else None


def _by_time(surprise: UnexplainedChange, gaps: FileGaps) -> Actor:
    written = surprise.found.written
    mover = mover_of(surprise.found, gaps)
    if mover and surprise.expected and not surprise.expected.exists:
        return _perhaps(mover) if gaps.paused(surprise.start, mover.started) else mover
    if written is None or not time_is_telling(surprise.found, surprise.expected):
        return _by_elimination(surprise, gaps, surprise.end)
    at_work = [gap.actor for gap in gaps.at_work(written)]
    naming = [actor for actor in surprise.unrecorded if during(actor, written)]
    if not (naming or at_work):
        return Actor(Author.OUTSIDE, written, written)
    last = (naming or at_work)[0]
    explains_the_time = any(during(actor, written) for actor in surprise.recorded)
    if explains_the_time and last.started <= surprise.start and last in surprise.recorded:
        return last  # it wrote the file whole, and otherwise than its record shows
    if explains_the_time and not naming and not gaps.first(PROGRAMS, last.started, last.ended):
        found = _by_elimination(surprise, gaps, last.started)
        was_reformatted = found.author is Author.OUTSIDE and only_layout_differs(surprise.expected, surprise.found)
        return last if was_reformatted else found
    if not any(map(gaps.is_ours, [last, *at_work])):
        return last
    if not naming and any(actor.session_id != last.session_id for actor in at_work):
        return _perhaps(last)
    if not naming and _left_time_to_type(last, surprise, gaps) and not _rules_out_a_person(surprise, gaps):
        return _perhaps(last)
    # The time shows only who wrote last. A person may have typed before that.
    if gaps.paused(surprise.start, last.started) and not _rules_out_a_person(surprise, gaps):
        return _perhaps(last)
    return last


def _by_elimination(surprise: UnexplainedChange, gaps: FileGaps, end: float) -> Actor:
    start = surprise.start
    suspect = next(iter(surprise.unrecorded), None) or gaps.first(SUSPECTS, start, end)
    rival = gaps.first(SUSPECTS, start, end, ours=False)
    if gaps.first((Reach.UNKNOWN_EDITS,), start, end) and not suspect:
        return Actor(Author.UNKNOWN, start, end)
    if gaps.paused(start, end) or rival:
        if suspect is None:
            return Actor(Author.OUTSIDE, start, end)
        return suspect if _rules_out_a_person(surprise, gaps) else _perhaps(suspect)
    # Typing leaves a new time, so a removal or an old time within one turn is the work of some call.
    typed = surprise.found.exists and (surprise.found.written is None or end < surprise.end)
    could_have = PROGRAMS if typed and not only_layout_differs(surprise.expected, surprise.found) else _CALLS
    return suspect or gaps.first(could_have, start, end) or Actor(Author.OUTSIDE, start, end)


def _left_time_to_type(actor: Actor, surprise: UnexplainedChange, gaps: FileGaps) -> bool:
    """People go on working while a command runs. Tests seldom change a file that was there, nor does `cp` another."""
    is_long = bool(actor.command) and actor.ended - actor.started > _LONG_RUN
    was_there = surprise.expected is None or surprise.expected.exists
    return is_long and was_there and not gaps.first(SUSPECTS, actor.started, actor.ended)


def _perhaps(suspect: Actor) -> Actor:
    return Actor(Author.UNKNOWN, suspect.started, suspect.ended, command=suspect.command)


def _rules_out_a_person(surprise: UnexplainedChange, gaps: FileGaps) -> bool:
    expected, found = surprise.expected, surprise.found
    if expected and not expected.exists and found.born is not None:
        makers = gaps.at_work(found.born)
        # A formatter that saves by renaming gives any file a new birth time.
        reaches = {gap.reach for gap in makers if gaps.is_ours(gap.actor)}
        return bool(reaches.intersection(PROGRAMS)) and Reach.EXISTING_FILES not in reaches
    return only_layout_differs(surprise.expected, surprise.found) or _was_shown(surprise)


def _was_shown(surprise: UnexplainedChange) -> bool:
    """Whether the client saw every new line before the turn ended."""
    old, new = surprise.expected.text() if surprise.expected else None, surprise.found.text()
    if not surprise.shown or old is None or new is None:
        return False
    return set(new.split("\n")) - set(old.split("\n")) <= surprise.shown
