"""Who made a change that nothing recorded. A person's lines depend on the answer, so it may be "unknown".

People go on saving while an agent works. So a change is a call's only if something ties the two, and if nobody could
have changed the file before that call did.
"""

from __future__ import annotations

from itertools import islice
from typing import NamedTuple

from ckpt_tui.store.facts.clock import during, is_after
from ckpt_tui.store.facts.doubts import Doubt
from ckpt_tui.store.facts.events import Actor, Author, Gap, Reach
from ckpt_tui.store.facts.gaps import CALLS, PROGRAMS, WRITERS, FileGaps
from ckpt_tui.store.facts.version import Evidence
from ckpt_tui.store.history.infer.moves import mover_of
from ckpt_tui.store.history.infer.ties import FORMATTING, Difference, formatters_in, is_a_package_managers, is_tied
from ckpt_tui.store.history.infer.unexplained import UnexplainedChange

_MOST_SUSPECTS = 200


class Attribution(NamedTuple):
    """As in a `Transition`."""

    actor: Actor
    writer: Actor | None = None
    suspects: tuple[Actor, ...] = ()
    is_explained: bool = False


def attribute(change: UnexplainedChange, gaps: FileGaps) -> Attribution:
    return _Case(change, gaps).attribution()


def attribute_noticed(change: UnexplainedChange, call: Actor, gaps: FileGaps) -> Attribution:
    """For a change that the client saw happen while that call ran."""
    difference = Difference(change.expected, change.found)
    parts = [gap for gap in gaps.between(CALLS, call.started, call.ended) if gap.actor == call]
    tied = any(is_tied(gap, change, difference, gaps) for gap in parts or [Gap(call, Reach.NAMED_FILES)])
    return Attribution(call, call) if tied or difference.spellers([call], gaps) else _perhaps(call, None, (call,))


def _perhaps(suspect: Actor, writer: Actor | None, suspects: tuple[Actor, ...]) -> Attribution:
    actor = Actor(Author.UNKNOWN, suspect.started, suspect.ended, command=suspect.command)
    return Attribution(actor, writer, tuple(dict.fromkeys([suspect, *suspects])))


class _Case:
    def __init__(self, change: UnexplainedChange, gaps: FileGaps) -> None:
        self._change, self._gaps = change, gaps
        self._difference = Difference(change.expected, change.found)

    def attribution(self) -> Attribution:
        change, written = self._change, self._change.written
        mover = mover_of(change.found, self._gaps)
        if mover and change.start < mover.ended:
            # Whose bytes it brought is for `moves` to say. To a file that was there, it may only have given a mode.
            if change.makes_the_file:
                return Attribution(mover, mover)
            return self._if_alone(mover, self._suspects(mover.ended), until=mover.started)
        found = self._by_elimination(change.end) if written is None else self._by_time(written)
        is_open = found.actor.author is Author.UNKNOWN or (found.actor.session_id and found.suspects)
        return (is_open and self._by_content(found.suspects, found.writer)) or found

    def _calls(self, reaches: tuple[Reach, ...], end: float) -> list[Gap]:
        """In order of time."""
        gaps = islice(self._gaps.between(reaches, self._change.start, end), _MOST_SUSPECTS)
        return sorted(gaps, key=lambda gap: gap.actor.started)

    def _suspects(self, end: float) -> tuple[Actor, ...]:
        """The calls that named the file, and then those that are expected to write where it is."""
        change = self._change
        writers = self._calls(WRITERS, end)
        programs = [gap.actor for gap in writers if not (change.makes_the_file and gap.reach is Reach.EXISTING_FILES)]
        if (hooks := self._calls((Reach.USERS_HOOK,), end)) and self._difference.lays_out_a_line:
            programs += (gap.actor for gap in hooks)
        takers = [gap.actor for gap in self._calls((Reach.UNLISTED_FILES,), end) if gap.actor not in change.recorded]
        return tuple(dict.fromkeys([*change.unrecorded, *programs, *takers]))

    def _by_time(self, written: float) -> Attribution:
        """The file's time shows who wrote last."""
        change, at_work = self._change, self._gaps.at_work(written)
        suspects = self._suspects(min(written, change.end))
        if change.found.evidence is Evidence.EDITOR:
            return Attribution(Actor(Author.OUTSIDE, written, written), None, suspects)
        if named := [actor for actor in change.unrecorded if during(actor, written)]:
            return self._if_alone(named[0], suspects, until=named[0].started)
        if not at_work:
            return Attribution(Actor(Author.OUTSIDE, written, written), None, suspects)
        programs = [gap for gap in at_work if gap.reach is not Reach.NAMED_FILES]
        recorder = next((actor for actor in change.recorded if during(actor, written)), None)
        if recorder and not any(gap.reach in PROGRAMS for gap in programs):
            # One that wrote the file whole did so otherwise than its record shows. Any other hides the time.
            wrote_it_whole = recorder.started <= change.start
            return Attribution(recorder, recorder) if wrote_it_whole else self._by_elimination(recorder.started)
        tied = [gap.actor for gap in programs or at_work if is_tied(gap, change, self._difference, self._gaps)]
        # A person may have moved here what a call wrote under another name, and a move keeps the time.
        placed = change.found.placed
        was_moved = not programs and placed and is_after(placed, written) and self._gaps.paused(written, change.end)
        if not tied or was_moved or len({gap.actor.session_id for gap in programs}) > 1:
            return _perhaps(at_work[0].actor, None, (*(gap.actor for gap in at_work), *suspects))
        return self._if_alone(tied[0], suspects, until=tied[0].started)

    def _by_elimination(self, end: float) -> Attribution:
        change, gaps = self._change, self._gaps
        suspects = self._suspects(end)
        if formatters := self._formatters(end):
            return Attribution(formatters[0], formatters[0], tuple(formatters[1:]), is_explained=True)
        if not suspects and gaps.first((Reach.UNKNOWN_EDITS,), change.start, end):
            lost = Actor(Author.UNKNOWN, change.start, end)
            return Attribution(lost, None, (lost,))
        if not (suspects or gaps.paused(change.start, end)):
            # Typing leaves a new time, so a removal or an old time within one turn may be the work of any call.
            may_be_typed = change.found.exists and (change.found.written is None or end < change.end)
            suspects = tuple(gap.actor for gap in self._calls(PROGRAMS if may_be_typed else CALLS, end)[:1])
        if not suspects:
            return Attribution(Actor(Author.OUTSIDE, change.start, end))
        first = suspects[0]
        parts = (gap for gap in self._calls(CALLS, end) if gap.actor == first)
        if first in change.unrecorded or any(is_tied(gap, change, self._difference, gaps) for gap in parts):
            return self._if_alone(first, suspects, until=end, is_sure=first in change.unrecorded)
        return _perhaps(first, None, suspects)

    def _formatters(self, end: float) -> list[Actor]:
        """The calls that account for a change which has no line of anybody's in it."""
        change, difference = self._change, self._difference
        formatters = [gap.actor for gap in self._calls(FORMATTING, end)]
        if formatters and difference.adds_no_word:
            return formatters
        # An edit counts too, since a hook of the user's may have run after it.
        edits = [actor for actor in change.recorded if actor.session_id and not actor.command]
        calls = [*self._suspects(end), *edits[-1:]]
        if not self._gaps.paused(change.start, end):
            calls += [gap.actor for gap in self._calls(CALLS, end)[:1]]
        return calls[:1] if difference.is_only_layout else []

    def _if_alone(self, writer: Actor, suspects: tuple[Actor, ...], until: float, is_sure: bool = True) -> Attribution:
        """The writer is the author unless someone else could have changed the file too, by the time `until`."""
        change, gaps = self._change, self._gaps
        others = tuple(other for other in suspects if other != writer)
        could_save = gaps.let_a_person_save(change.start, writer.started) or gaps.let_a_person_save(writer.ended, until)
        may_have_differed = bool(change.expected and change.expected.has_any(Doubt.COMMITTED, Doubt.MAY_NOT_HAVE_RUN))
        is_shared = any(other.session_id != writer.session_id for other in others)
        if writer.session_id is None and not is_shared:
            return Attribution(writer, writer, others)  # the person typed that command too
        if (could_save or may_have_differed or is_shared) and not self._is_all_by(writer):
            return _perhaps(writer, writer if is_sure else None, others)
        return Attribution(writer, writer, others)

    def _is_all_by(self, writer: Actor) -> bool:
        """Whether the change itself leaves no room for anyone else."""
        change, difference = self._change, self._difference
        parts = [gap for gap in self._gaps.between(CALLS, writer.started, writer.ended) if gap.actor == writer]
        if any(is_a_package_managers(change.path, difference, gap) for gap in parts):
            return True
        reaches = {gap.reach for gap in parts}
        is_formatter = not reaches.isdisjoint(FORMATTING)
        if change.makes_the_file:
            # A formatter that saves by renaming gives any file a new birth time.
            born = change.found.born
            return born is not None and during(writer, born) and not reaches.isdisjoint(PROGRAMS) and not is_formatter
        return difference.is_only_layout or (is_formatter and difference.adds_no_word) or difference.is_in(change.shown)

    def _by_content(self, suspects: tuple[Actor, ...], writer: Actor | None) -> Attribution | None:
        """The commands whose texts have all of the change between them, if they are of one session."""
        hooks = (gap.actor for gap in self._calls((Reach.USERS_HOOK,), self._change.end))
        formatters = formatters_in(self._gaps, self._change.start, self._change.end)
        spellers = self._difference.spellers([*suspects, *filter(None, [writer]), *hooks], self._gaps, formatters)
        if len({actor.session_id for actor in spellers}) != 1:
            return None
        *earlier, last = sorted(set(spellers), key=lambda actor: actor.started)
        return Attribution(last, last, tuple(earlier), is_explained=True)
