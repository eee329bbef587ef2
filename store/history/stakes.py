"""Whose work would go if a file were written. The policy decides by this, and by how sure the target is."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.content.state import State
from ckpt_tui.store.evidence.disk import touched_since
from ckpt_tui.store.facts.events import BEGINNING
from ckpt_tui.store.facts.version import Evidence, Version
from ckpt_tui.store.history.infer.moves import Departures, is_like, is_older_than
from ckpt_tui.store.history.policy import Stake
from ckpt_tui.store.history.project import History
from ckpt_tui.store.history.since import Since, Work, costs_no_line, lines_of
from ckpt_tui.store.history.transition import Transition


class Cost(NamedTuple):
    """`cause` is the change that put someone else's work at stake."""

    stake: Stake
    cause: Transition | None = None


def cost_of_going_back(
    history: History, since: Since, path: str, target: State, moment: float, *, is_ours: bool
) -> Cost:
    """`is_ours` says that the session has changed the file since the moment, or may have."""
    now, theirs = history.now(path), since.by_others(path)
    if is_ours:
        theirs = [one for one in theirs if not costs_no_line(one, target)]
    if not theirs:
        return Cost(Stake.OWN_WORK if now.exists else Stake.NOTHING)
    if is_ours or path in history.named(BEGINNING, moment):
        if not now.exists:
            return Cost(Stake.NOTHING)
        if history.had_these_bytes(path, moment):
            return Cost(Stake.OLDER_VERSION)
    return _cost_of(theirs, since.session_id)


def _cost_of(theirs: Sequence[Transition], session_id: str) -> Cost:
    """A change of unknown author is surely someone else's if none of the session's calls is suspected."""
    known = [one for one in theirs if not one.may_be_by(session_id)]
    return Cost(Stake.OTHERS_WORK, known[-1]) if known else Cost(Stake.MAYBE_OTHERS_WORK, theirs[-1])


def holds_the_last_of_another(history: History, transition: Transition, moment: float) -> bool:
    """Whether its command took lines from a file that has them neither today nor after the restore."""
    writer, path, root = transition.writer, transition.path, history.project.root
    if writer is None or transition.is_explained:
        return False
    inputs = (one for one in history.gaps_of(path).details_of(writer).inputs if one != path and inside(one, root))
    for source in touched_since(inputs, writer.ended):
        added = (lines_of(transition.after) or set()) - (lines_of(transition.before) or set())
        kept = [history.today.version(source)]
        if source in history.named(moment):
            kept.append(history.file(source).at(source, moment).version)
        if not any(added <= (lines_of(version) or set()) for version in kept):
            return True
    return False


def is_from_before(now: State, born: float | None, moment: float) -> bool:
    """Whether a file that was not at its path at that moment must have been somewhere else."""
    return is_older_than(Version(now, Evidence.DISK, written=now.modified, born=born), moment)


def outlives_its_original(history: History, copy: Transition) -> bool:
    """Whether a copy is as good as a move by now, since the file that it was made of is gone or is another."""
    assert copy.transfer
    today = history.today.version(copy.transfer.source)
    if today is None or not today.exists:
        return True
    return copy.after is not None and not is_like(copy.after, today)


class Origin(NamedTuple):
    """The paths that a file's bytes came from, and what deleting it would cost besides its own changes.

    `untraced` are its arrivals that seem to be new files.
    """

    sources: list[str]
    costs: list[Cost]
    untraced: list[Transition]


class UnrecordedMoves:
    """Among the timelines of one plan."""

    def __init__(self) -> None:
        self._arrivals: dict[str, tuple[Since, list[Transition]]] = {}
        self._took_along: dict[Transition, Work] = {}
        self._twins: list[tuple[Transition, Mapping[str, State]]] = []

    def add(self, since: Since, twins: Mapping[str, State]) -> None:
        """`twins` went in the same way, each with the bytes that it held."""
        self._arrivals |= {path: (since, found) for path in list(since.by_path) if (found := since.arrivals(path))}
        self._took_along |= since.departures
        self._twins += [(departure, twins) for departure in since.departures if twins]

    @cached_property
    def _departures(self) -> Departures:
        of_twins = (
            replace(departure, path=path, before=Version(state, Evidence.SNAPSHOT))
            for departure, twins in self._twins
            for path, state in twins.items()
        )
        return Departures([*self._took_along, *of_twins])

    def departed_by_digest(self) -> dict[str, str]:
        return {one.before.state.digest: one.path for one in self._took_along if one.before and one.before.state.size}

    def origins(self) -> Iterator[tuple[str, Origin]]:
        for path, (since, arrivals) in self._arrivals.items():
            origin, followed = Origin([], [], []), set(arrivals)
            while arrivals:
                earlier = [one for one in self._trace(arrivals.pop(), since, origin) if one not in followed]
                followed.update(earlier)
                arrivals += earlier
            yield path, origin

    def _trace(self, arrival: Transition, since: Since, origin: Origin) -> list[Transition]:
        """Adds one step to the origin, and returns the arrivals that lie behind it."""
        assert arrival.after
        departures = self._departures.sources_of(arrival.path, arrival.after, *arrival.window)
        if not departures and arrival.may_be_moved_in:
            origin.costs.append(Cost(Stake.ONLY_COPY, arrival))
        elif not (departures or arrival.is_explained):
            origin.untraced.append(arrival)
        work = [one for departure in departures for one in self._took_along.get(departure, ())]
        if theirs := since.others_among(work):
            origin.costs.append(_cost_of(theirs, since.session_id))
        for departure in departures if len(departures) == 1 else ():
            origin.sources.append(departure.path)
        for departure in departures[:1]:
            is_the_same = departure.before is not None and departure.before.has_the_bytes_of(arrival.after)
            # It may have been changed under its old name, where that no longer shows.
            if not is_the_same and not departure.is_by(since.session_id):
                origin.costs.append(Cost(Stake.MAYBE_OTHERS_WORK, departure))
        return [one for one in work if one.is_arrival]
