"""Listing a resolved line's transitions."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import takewhile

from ckpt_tui.store.facts.clock import is_after
from ckpt_tui.store.facts.doubts import STAND_INS, Doubt
from ckpt_tui.store.facts.effects import Replace, Transfer, Unrecorded
from ckpt_tui.store.facts.events import BEGINNING, Actor, Change
from ckpt_tui.store.facts.version import Version
from ckpt_tui.store.history.infer.agreement import agree, confirmed, same_text
from ckpt_tui.store.history.infer.authors import attribute, attribute_noticed
from ckpt_tui.store.history.infer.moves import is_like, may_be_moved_in, mover_of
from ckpt_tui.store.history.infer.resolver import Link, Resolution
from ckpt_tui.store.history.infer.unexplained import UnexplainedChange
from ckpt_tui.store.history.transition import Transition


@dataclass(slots=True)
class _Stretch:
    """What has happened to a file since it was last seen or written whole."""

    version: Version | None = None
    start: float = BEGINNING
    recorded: list[Actor] = field(default_factory=list)
    unrecorded: list[Actor] = field(default_factory=list)
    shown: frozenset[str] = frozenset()
    # Whether the path had no file at its start.
    was_free: bool = field(init=False)

    def __post_init__(self) -> None:
        self.was_free = self.version is not None and not self.version.exists


def transitions_of(resolution: Resolution) -> list[Transition]:
    """In order of time. Each file's steps form a chain: one's `after` is the next one's `before`."""
    stretches: dict[str, _Stretch] = defaultdict(_Stretch)
    transitions: list[Transition] = []
    leaving = _Stretch()
    for link in resolution.links:
        stretch = stretches[link.path]
        if link.seen:
            found = link.forward_after
            if found and (link.firm or found is not link.forward_before):
                transitions += _unrecorded(resolution, link, stretch, found)
                stretches[link.path] = _Stretch(found, link.time)
        elif link.change and not link.never_happened:
            transitions += _around_a_change(resolution, link, stretch)
            actor, effect = link.change.actor, link.effect
            if link.arrives:
                recorded, unrecorded = [*leaving.recorded, actor], list(leaving.unrecorded)
                stretches[link.path] = _Stretch(stretch.version, leaving.start, recorded, unrecorded)
            elif isinstance(effect, Transfer) and not effect.moves:
                leaving = stretch
            elif isinstance(effect, Replace) or link.keeps_nothing:
                leaving, stretches[link.path] = stretch, _Stretch(stretch.version, link.time, [actor])
    return transitions


def _unrecorded(resolution: Resolution, link: Link, stretch: _Stretch, found: Version) -> list[Transition]:
    expected = stretch.version
    if expected is None and not _may_have_changed(link, stretch, found):
        return []
    if expected and same_text(expected, found) and (expected.mode == found.mode or None in (expected.mode, found.mode)):
        return []
    if found.exists and found.born is None:
        # The same bytes may have been seen later, with their times.
        resolution.go_back()
        if (later := link.backward_before) and later.has_the_bytes_of(found):
            found = found._replace(written=found.written or later.written, born=later.born, placed=later.placed)
    calls = stretch.recorded, stretch.unrecorded, stretch.shown, stretch.was_free
    return [_inferred(UnexplainedChange(link.path, stretch.start, link.time, expected, found, *calls), link)]


def _inferred(change: UnexplainedChange, link: Link) -> Transition:
    actor, writer, suspects, is_explained = attribute(change, link.gaps)
    earliest, latest, written = change.start, link.time, change.found.written
    if actor.session_id:
        earliest = min(one.started for one in (actor, *(suspects if is_explained else ())))
        latest = min(actor.ended, latest)
    elif written and written >= change.start:
        latest = min(latest, max(written, actor.started))
    transition = Transition(link.path, earliest, latest, actor, change.expected, change.found)
    transition.window = change.start, change.end
    transition.writer, transition.suspects, transition.is_explained = writer, suspects, is_explained
    transition.may_be_moved_in = not is_explained and may_be_moved_in(change, link.gaps)
    return transition


def _recorded(link: Link, change: Change, before: Version | None, after: Version | None) -> Transition:
    call = change.actor
    transition = Transition(link.path, link.time, link.time, call, before, after, change, link.effect)
    if not (change.noticed and after):
        return transition
    noticed = UnexplainedChange(link.path, call.started, call.ended, before, after)
    actor, writer, suspects, _ = attribute_noticed(noticed, call, link.gaps)
    # The client's diff has no file times, so only the command's text can show that it moves files.
    is_moved = noticed.makes_the_file and link.gaps.details_of(call).may_move
    transition.window = call.started, call.ended
    transition.replaces_the_text = bool(before and before.exists and after.exists and not is_like(before, after))
    return replace(transition, actor=actor, writer=writer, suspects=suspects, may_be_moved_in=is_moved)


def removal_since(links: list[Link], seen_at: float) -> Transition | None:
    """What took away a file that was there at `seen_at`, although the line may know nothing of it."""
    gone = takewhile(lambda link: link.forward_after and not link.forward_after.exists, reversed(links))
    telling = [link for link in gone if link.time > seen_at and (link.seen or _takes_any_file(link))]
    if not (telling and (absent := telling[-1].forward_after)):
        return None
    link = telling[-1]
    if link.change:
        return _recorded(link, link.change, None, absent)
    return _inferred(UnexplainedChange(link.path, seen_at, link.time, None, absent), link)


def _takes_any_file(link: Link) -> bool:
    """Other changes leave no file only because the line expected none."""
    return isinstance(link.effect, Replace) or link.leaves


def _may_have_changed(link: Link, stretch: _Stretch, found: Version) -> bool:
    """The last change left a text that is not known, so only time can tell whether another came after it."""
    writers = [*stretch.recorded, *stretch.unrecorded]
    if not writers:
        return found.written is not None and bool(link.gaps.at_work(found.written) or mover_of(found, link.gaps))
    last = max(actor.ended for actor in writers)
    if found.written is not None:
        return is_after(found.written, last)
    return link.gaps.paused(last, link.time)


def _around_a_change(resolution: Resolution, link: Link, stretch: _Stretch) -> list[Transition]:
    """The change's step, after any unrecorded one that it reveals. Brings `stretch` up to date."""
    assert link.change
    actor, effect = link.change.actor, link.effect
    transitions = _revealed_by_a_transfer(resolution, link, stretch) if isinstance(effect, Transfer) else []
    if isinstance(effect, Transfer) and not (effect.moves or link.arrives):
        return transitions
    before, after = stretch.version, link.forward_after
    if not link.played or (after and Doubt.UNRECORDED in after.doubts):
        resolution.go_back()
        undone = link.backward_before
        if undone and Doubt.UNRECORDED not in undone.doubts and link.backward_after and not link.keeps_nothing:
            transitions = _unrecorded(resolution, link, stretch, undone) if before else []
            before, after = undone, link.backward_after
            stretch.start = link.time if transitions else stretch.start
        elif before and not link.keeps_nothing:
            # What it did shows at the next sighting, together with whatever else happened until then.
            stretch.unrecorded += [] if link.change.noticed else [actor]
            stretch.shown = stretch.shown.union(effect.shown if isinstance(effect, Unrecorded) else ())
            return []
        elif not (after and isinstance(effect, Transfer) and effect.moves):
            # A moved file takes its unrecorded changes along, and they too show at the next sighting.
            after = _if_sure(link.backward_after)
    elif (link.misfits and not transitions) or link.discards_unseen_changes:
        before = None
    if _met_a_persons_file(resolution, link):
        before = None
    stretch.version = after
    stretch.recorded.append(actor)
    if before and after and not isinstance(effect, Transfer) and _is_no_change(before, after):
        return transitions
    moved = after if link.arrives else before
    if isinstance(effect, Transfer) and not effect.found_a_file and moved and not (moved.exists or moved.doubts):
        return transitions  # a folder was moved, and it is certain that this file was not in it yet
    return [*transitions, _recorded(link, link.change, before, after)]


def _revealed_by_a_transfer(resolution: Resolution, link: Link, stretch: _Stretch) -> list[Transition]:
    """A file was moved or copied from where none was expected, so someone made it. A copy has times of its own."""
    if not link.misfits:
        return []
    resolution.go_back()
    if not (found := link.backward_before):
        return []
    dated = (
        found if link.leaves and Doubt.WRITTEN_LATER not in found.doubts else found._replace(written=None, born=None)
    )
    calls = stretch.recorded, stretch.unrecorded
    transition = _inferred(UnexplainedChange(link.path, stretch.start, link.time, stretch.version, dated, *calls), link)
    stretch.version, stretch.start = found, link.time
    return [transition]


def _met_a_persons_file(resolution: Resolution, link: Link) -> bool:
    """No file was expected, but a patch found one after a pause."""
    expected = link.forward_before
    if expected is None or expected.exists or Doubt.PAUSE not in expected.doubts:
        return False
    if link.change and link.change.actor.command:
        return False
    resolution.go_back()
    return link.wrote_over_a_file


def _if_sure(later: Version | None) -> Version | None:
    return later if later and not later.has_any(Doubt.PAUSE, Doubt.EDITS_STAY, *STAND_INS) else None


def _is_no_change(before: Version, after: Version) -> bool:
    if before.has_any(Doubt.MAY_NOT_HAVE_RUN, Doubt.UNRECORDED):
        return False
    # Git knows only whether a file may be run.
    has_its_mode = before.may_be_run == after.may_be_run if after.mode is None else before.mode == after.mode
    return before.has_the_bytes_of(after) and has_its_mode


def sides_of(resolution: Resolution, transition: Transition) -> tuple[Version | None, Version | None]:
    """Its two versions, each with whatever later evidence adds to it."""
    link = resolution.link_of(transition.path, transition.change) if transition.change else None
    if link is None:
        return _backed(transition.before, None), _backed(transition.after, None)
    resolution.go_back()
    before, carried = transition.before, link.forward_before
    if before is None and link.discards_unseen_changes:
        return None, _backed(transition.after, link.backward_after)
    if before and carried and before.exists and link.backward_before is None and agree(before, carried):
        before = carried  # it was replaced unseen, so the gaps before that stay open
    return _backed(before, link.backward_before), _backed(transition.after, link.backward_after)


def _backed(version: Version | None, later: Version | None) -> Version | None:
    if version and later:
        return confirmed(version, later) if agree(version, later) else version
    if later and not later.is_uncertain:
        version = later
    return None if version and version.is_only_a_digest() else version
