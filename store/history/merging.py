"""Taking some steps out of the files as they are now, and keeping all others."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from ckpt_tui.store.content.state import Shape
from ckpt_tui.store.content.three_way import Fit, merge_texts
from ckpt_tui.store.facts.doubts import OF_GAPS, Doubt
from ckpt_tui.store.facts.events import NOW
from ckpt_tui.store.facts.version import MAX_REBUILT, Evidence, Version
from ckpt_tui.store.history.infer.agreement import agree
from ckpt_tui.store.history.infer.resolver import Link, Resolution
from ckpt_tui.store.history.infer.transitions import sides_of
from ckpt_tui.store.history.transition import Transition


class Obstacle(Enum):
    UNKNOWN = auto()  # the step's two sides are not both known
    EXISTENCE = auto()  # the step, or a later one, made or removed the file
    NOT_TEXT = auto()
    DAMAGED = auto()
    SAME_LINES = auto()


class Outcome(NamedTuple):
    """With an `obstacle` the file can't be written. For SAME_LINES, `version` shows both sides between markers."""

    version: Version
    obstacle: Obstacle | None = None
    transition: Transition | None = None


def without(
    resolution: Resolution, transitions: Sequence[Transition], unwanted: Callable[[Transition], bool]
) -> dict[str, Outcome]:
    """By path, for each file that an unwanted step bears on. One that has been renamed since keeps its new name."""
    now = {path: _today(timeline) for path, timeline in resolution.lines.items()}
    outcomes: dict[str, Outcome] = {}
    # Where the file that had each path at the step's time is today. None if it was overwritten.
    places: dict[str, str | None] = {path: path for path in now}
    moved_back: list[tuple[str, str]] = []
    for transition in reversed(transitions):
        move = transition.transfer if transition.is_move else None
        place = places[transition.path]
        if move and transition.path == move.source:
            continue
        if move and not unwanted(transition):
            places[move.source], places[transition.path] = place, None
        elif unwanted(transition) and place:
            so_far = outcomes.get(place) or Outcome(now[place])
            before, after = sides_of(resolution, transition)
            if move:
                link = resolution.link_of(transition.path, transition.change) if transition.change else None
                is_lost = before is None and link is not None and link.wrote_over_a_file
                _move_back(outcomes, now, replace(transition, before=before), place, so_far, is_lost=is_lost)
                places[move.source] = move.source
                moved_back.append((place, move.source))
            elif so_far.obstacle is None:
                outcomes[place] = _reverted(so_far.version, before, after)._replace(transition=transition)
    # A file leaves its place only if it can be written where it goes back to.
    for place, source in reversed(moved_back):
        outcomes[place] = outcomes[place]._replace(obstacle=outcomes[place].obstacle or outcomes[source].obstacle)
    return outcomes


def _today(timeline: list[Link]) -> Version:
    """What can't be read counts as no file, and the guards then say what is in the way."""
    seen = timeline[-1].seen if timeline and timeline[-1].time == NOW else None
    return seen or Version.absent(Evidence.DISK)


def _move_back(
    outcomes: dict[str, Outcome],
    now: Mapping[str, Version],
    transition: Transition,
    place: str,
    moved: Outcome,
    *,
    is_lost: bool,
) -> None:
    """`is_lost` says that the move replaced a file of which no copy is known."""
    assert transition.transfer
    source = transition.transfer.source
    at_the_source = outcomes.get(source) or Outcome(now[source])
    if at_the_source.version.exists or not moved.version.exists:
        outcomes[source] = outcomes[place] = Outcome(moved.version, Obstacle.EXISTENCE, transition)
        return
    if is_lost:
        outcomes[source] = outcomes[place] = Outcome(moved.version, Obstacle.UNKNOWN, transition)
        return
    outcomes[source] = moved._replace(transition=transition)
    replaced = transition.before if place == transition.path and transition.before else Version.absent(Evidence.CREATED)
    outcomes[place] = Outcome(
        replaced if replaced.exists else replaced.cleared(list(Doubt)), moved.obstacle, transition
    )


def _reverted(now: Version, before: Version | None, after: Version | None) -> Outcome:
    if before is None or after is None:
        return Outcome(now, Obstacle.UNKNOWN)
    mode = before.mode if now.mode == after.mode or not now.exists else now.mode
    if agree(now, after):
        kept = {doubt: why for doubt, why in now.doubts.items() if doubt not in OF_GAPS}
        sure = before if before.exists else before.cleared(OF_GAPS)
        return Outcome(sure._replace(mode=mode, doubts={**sure.doubts, **kept}))
    if agree(now, before):
        return Outcome(now)
    if not (now.exists and before.exists and after.exists):
        return Outcome(now, Obstacle.EXISTENCE)
    states = (now.state, after.state, before.state)
    if any(state.shape is not Shape.FILE or state.size > MAX_REBUILT for state in states):
        return Outcome(now, Obstacle.NOT_TEXT)
    try:
        ours, base, theirs = (state.read() for state in states)
    except OSError:
        return Outcome(now, Obstacle.DAMAGED)
    if (result := merge_texts(ours, base, theirs)) is None:
        return Outcome(now, Obstacle.NOT_TEXT)
    merged, fit = result
    # A change that comes out cleanly was there, so only what is imprecise about its text still counts.
    doubts = {doubt: why for doubt, why in {**now.doubts, **before.doubts}.items() if doubt not in OF_GAPS}
    version = now.with_data(merged, Evidence.MERGE)._replace(mode=mode or now.mode, doubts=doubts)
    version = version.cleared([Doubt.COMMITTED, Doubt.FORM_BORROWED])
    if fit is Fit.CONFLICT:
        return Outcome(version, Obstacle.SAME_LINES)
    return Outcome(version.doubted(Doubt.ADJACENT) if fit is Fit.ADJACENT else version)
