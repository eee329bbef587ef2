"""Moves that nothing recorded: by a script, by a pattern that matched unknown files, or by a person.

A file that was moved in holds bytes that the mover did not write. It may go only if they come back elsewhere.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable

from ckpt_tui.store.base.paths import name_of
from ckpt_tui.store.facts.clock import during, is_after, is_before
from ckpt_tui.store.facts.events import NOW, Actor, Reach
from ckpt_tui.store.facts.gaps import CALLS, FileGaps
from ckpt_tui.store.facts.version import Version
from ckpt_tui.store.history.infer.unexplained import UnexplainedChange
from ckpt_tui.store.history.transition import Transition

_MOVERS = (Reach.ANY_FILE, Reach.UNLISTED_FILES)
# As for git.
_LEAST_LIKENESS = 0.5
_LARGEST_COMPARED = 1_000_000
_MOST_COMPARED = 200


def mover_of(version: Version, gaps: FileGaps) -> Actor | None:
    """A move keeps the time of the last write. The program that was running when it was renewed may have made one."""
    if version.written is None or version.placed is None or not is_after(version.placed, version.written):
        return None
    movers = (gap.actor for gap in gaps.at_work(version.placed) if gap.reach in _MOVERS)
    return next((actor for actor in movers if not during(actor, version.written)), None)


def is_older_than(version: Version, moment: float) -> bool:
    """Whether the file's own times show that it was there by then, under whichever name."""
    return any(time is not None and is_before(time, moment) for time in (version.written, version.born))


def may_be_moved_in(change: UnexplainedChange, gaps: FileGaps) -> bool:
    """Whether the bytes that were found may have been another file's."""
    found = change.found
    if not (found.exists and found.state.size and change.expected) or change.expected.has_the_bytes_of(found):
        return False
    movers = [gap.actor for gap in gaps.between(_MOVERS, change.start, change.end)]
    is_new = change.was_free or change.makes_the_file
    # The birth time of any other may be that of the file that was there.
    if is_older_than(found if is_new else found._replace(born=None), change.start) or mover_of(found, gaps):
        return not _were_copies(movers, change.start, gaps)
    if not (is_new and movers):
        return False
    if found.written is None:
        return True
    # New times show that a program made the file, unless an edit has renewed them since it came.
    edits = [actor for actor in (*change.recorded, *change.unrecorded) if actor.started > change.start]
    edits += [gap.actor for gap in gaps.at_work(found.written) if gaps.details_of(gap.actor).edits]
    return bool(edits) and any(mover not in edits or gaps.details_of(mover).may_move for mover in movers)


def _were_copies(movers: list[Actor], start: float, gaps: FileGaps) -> bool:
    """Whether a command such as `tar` accounts for the old times, and nothing has taken the originals away."""
    if not any(gaps.details_of(mover).copies for mover in movers):
        return False
    return not any(gaps.details_of(gap.actor).may_remove for gap in gaps.between(CALLS, start, NOW))


class Departures:
    """Files that went with no record, as the sources of those that came."""

    def __init__(self, departures: Iterable[Transition]) -> None:
        self._all = list(departures)
        self._by_digest: dict[str, list[Transition]] = defaultdict(list)
        for departure in self._all:
            if departure.before and departure.before.state.size:
                self._by_digest[departure.before.state.digest].append(departure)

    def sources_of(self, path: str, version: Version, earliest: float, latest: float) -> list[Transition]:
        """The likeliest: those with its bytes, or with half of its text, or else an unknown one with its name."""

        def meanwhile(departures: list[Transition]) -> list[Transition]:
            return [
                one for one in departures if one.window[0] < latest and earliest < one.window[1] and one.path != path
            ]

        def namesakes(departures: list[Transition]) -> list[Transition]:
            return [one for one in departures if name_of(one.path) == name_of(path)]

        if same := meanwhile(self._by_digest.get(version.state.digest, [])):
            return namesakes(same) or same
        candidates = meanwhile(self._all)
        shares = {one: _likeness(version, one.before) for one in [*namesakes(candidates), *candidates][:_MOST_COMPARED]}
        best = max(shares.values(), default=0)
        if best >= _LEAST_LIKENESS:
            return [one for one, share in shares.items() if share == best]
        return [one for one in namesakes(candidates) if one.before is None or one.before.is_uncertain]


def is_like(one: Version, other: Version) -> bool:
    return one.has_the_bytes_of(other) or _likeness(one, other) >= _LEAST_LIKENESS


def _likeness(one: Version, other: Version | None) -> float:
    """The share of the longer one's characters that is in lines which both have."""
    if other is None or max(one.state.size, other.state.size) > _LARGEST_COMPARED:
        return 0
    ours, theirs = (Counter((version.text() or "").split("\n")) for version in (one, other))
    return _characters(ours & theirs) / max(_characters(ours), _characters(theirs), 1)


def _characters(lines: Counter[str]) -> int:
    return sum(len(line) * times for line, times in lines.items())
