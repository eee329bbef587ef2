"""A resolved line as a list of steps: who turned which version into which."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from ckpt_tui.store.facts.doubts import STAND_INS, Certainty, Doubt
from ckpt_tui.store.facts.effects import Replace, Transfer, Unrecorded
from ckpt_tui.store.facts.events import BEGINNING, Actor
from ckpt_tui.store.facts.gaps import LATENESS
from ckpt_tui.store.facts.version import Version
from ckpt_tui.store.history.infer.agreement import agree, confirmed, same_bytes, same_text
from ckpt_tui.store.history.infer.authors import UnexplainedChange, author_of
from ckpt_tui.store.history.infer.resolver import Link, Resolution


class Transition(NamedTuple):
    """It happened between `earliest` and `time`. A version is None if it is not known.

    A move or a copy has a step for each of its paths. `link` is None if nothing recorded the change.
    """

    path: str
    earliest: float
    time: float
    actor: Actor
    before: Version | None
    after: Version | None
    link: Link | None = None

    @property
    def transfer(self) -> Transfer | None:
        return self.link.effect if self.link and isinstance(self.link.effect, Transfer) else None

    @property
    def is_move(self) -> bool:
        return bool(self.transfer and self.transfer.moves)

    @property
    def leaves_no_file(self) -> bool:
        return self.after is not None and not self.after.exists

    @property
    def is_restore(self) -> bool:
        return bool(self.link and self.link.change and self.link.change.restore)

    @property
    def starts_afresh(self) -> bool:
        """Whether the new bytes owe nothing to the old."""
        return self.leaves_no_file or self.is_restore or bool(self.link and self.link.is_by_git)

    @property
    def may_hide_another(self) -> bool:
        """Whether an unrecorded change just before it would have left no trace of its own."""
        return self.link is None or self.before is None or (self.leaves_no_file and not self.is_restore)

    @property
    def changes_only_the_mode(self) -> bool:
        return bool(self.before and self.after and same_bytes(self.before, self.after) and not self.transfer)


@dataclass(slots=True)
class _Stretch:
    """What has happened to a file since it was last seen or written whole."""

    version: Version | None = None
    start: float = BEGINNING
    recorded: list[Actor] = field(default_factory=list)
    unrecorded: list[Actor] = field(default_factory=list)
    shown: frozenset[str] = frozenset()


def steps_of(resolution: Resolution) -> list[Transition]:
    """In order of time. Each file's steps form a chain: one's `after` is the next one's `before`."""
    stretches: dict[str, _Stretch] = defaultdict(_Stretch)
    steps: list[Transition] = []
    leaving = _Stretch()
    for link in resolution.links:
        stretch = stretches[link.path]
        if link.seen:
            found = link.forward_after
            if found and (link.firm or found is not link.forward_before):
                steps += _unrecorded_step(resolution, link, stretch, found)
                stretches[link.path] = _Stretch(found, link.time)
        elif link.change and not link.never_happened:
            steps += _recorded_steps(resolution, link, stretch)
            actor, effect = link.change.actor, link.effect
            if link.arrives:
                recorded, unrecorded = [*leaving.recorded, actor], list(leaving.unrecorded)
                stretches[link.path] = _Stretch(stretch.version, leaving.start, recorded, unrecorded)
            elif isinstance(effect, Transfer) and not effect.moves:
                leaving = stretch
            elif isinstance(effect, Replace) or link.keeps_nothing:
                leaving, stretches[link.path] = stretch, _Stretch(stretch.version, link.time, [actor])
    return steps


def _unrecorded_step(resolution: Resolution, link: Link, stretch: _Stretch, found: Version) -> list[Transition]:
    expected = stretch.version
    if expected is None and not _may_have_changed(link, stretch, found):
        return []
    if expected and same_text(expected, found) and (expected.mode == found.mode or None in (expected.mode, found.mode)):
        return []
    if found.exists and found.written is None:
        # The same bytes may have been seen later, with their time.
        resolution.go_back()
        if link.backward_before and same_bytes(link.backward_before, found):
            later = link.backward_before
            found = found._replace(written=later.written, born=later.born, placed=later.placed)
    surprise = UnexplainedChange(
        stretch.start, link.time, expected, found, stretch.recorded, stretch.unrecorded, stretch.shown
    )
    return [_step_of(surprise, link)]


def _step_of(surprise: UnexplainedChange, link: Link) -> Transition:
    actor, expected, found = author_of(surprise, link.gaps), surprise.expected, surprise.found
    if actor.session_id:
        return Transition(link.path, actor.started, min(actor.ended, link.time), actor, expected, found)
    latest = link.time
    if found.written and found.written >= surprise.start:
        latest = min(latest, max(found.written, actor.started))
    return Transition(link.path, surprise.start, latest, actor, expected, found)


def removal_since(links: list[Link], seen_at: float) -> Transition | None:
    """What took away a file that was there at `seen_at`, although the line may know nothing of it."""
    gone = takewhile(lambda link: link.forward_after and not link.forward_after.exists, reversed(links))
    telling = [link for link in gone if link.time > seen_at and (link.seen or _takes_any_file(link))]
    if not (telling and (absent := telling[-1].forward_after)):
        return None
    link = telling[-1]
    if link.change:
        return Transition(link.path, link.time, link.time, link.change.actor, None, absent, link)
    return _step_of(UnexplainedChange(seen_at, link.time, None, absent), link)


def _takes_any_file(link: Link) -> bool:
    """Other changes leave no file only because the line expected none."""
    return isinstance(link.effect, Replace) or (
        isinstance(link.effect, Transfer) and link.effect.moves and not link.arrives
    )


def _may_have_changed(link: Link, stretch: _Stretch, found: Version) -> bool:
    """The last change left a text that is not known, so only time can tell whether another came after it."""
    writers = [*stretch.recorded, *stretch.unrecorded]
    if not writers:
        return found.written is not None and bool(link.gaps.at_work(found.written))
    last = max(actor.ended for actor in writers)
    if found.written is not None:
        return found.written > last + LATENESS
    return link.gaps.paused(last, link.time)


def _recorded_steps(resolution: Resolution, link: Link, stretch: _Stretch) -> list[Transition]:
    """The change's step, after any unrecorded one that it reveals. Brings `stretch` up to date."""
    assert link.change
    actor, effect = link.change.actor, link.effect
    if isinstance(effect, Transfer) and not (effect.moves or link.arrives):
        return _revealed_by_a_copy(resolution, link, stretch)
    before, after, steps = stretch.version, link.forward_after, []
    if not link.played or (after and Doubt.UNRECORDED in after.doubts):
        resolution.go_back()
        undone = link.backward_before
        if undone and Doubt.UNRECORDED not in undone.doubts and link.backward_after and not link.keeps_nothing:
            steps = _unrecorded_step(resolution, link, stretch, undone) if before else []
            before, after = undone, link.backward_after
            stretch.start = link.time if steps else stretch.start
        elif before and not link.keeps_nothing:
            # What it did shows at the next sighting, together with whatever else happened until then.
            stretch.unrecorded.append(actor)
            stretch.shown = stretch.shown.union(effect.shown if isinstance(effect, Unrecorded) else ())
            return []
        elif not (after and isinstance(effect, Transfer) and effect.moves):
            # A moved file takes its unrecorded changes along, and they too show at the next sighting.
            after = _if_sure(link.backward_after)
    elif link.misfits or link.discards_unseen_changes:
        before = None
    if _met_a_persons_file(resolution, link):
        before = None
    stretch.version = after
    stretch.recorded.append(actor)
    if before and after and not isinstance(effect, Transfer) and _is_no_change(before, after):
        return steps
    return [*steps, Transition(link.path, link.time, link.time, actor, before, after, link)]


def _revealed_by_a_copy(resolution: Resolution, link: Link, stretch: _Stretch) -> list[Transition]:
    """A file was copied where none was expected, so someone made it. Any times that it has now are the copy's."""
    if not link.misfits:
        return []
    resolution.go_back()
    if not (found := link.backward_before):
        return []
    surprise = UnexplainedChange(stretch.start, link.time, stretch.version, found._replace(written=None, born=None))
    step = _step_of(surprise, link)
    stretch.version, stretch.start = found, link.time
    return [step]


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
    return same_bytes(before, after) and (before.mode, before.executable) == (after.mode, after.executable)


def sides_of(resolution: Resolution, step: Transition) -> tuple[Version | None, Version | None]:
    """Its two versions, each with whatever later evidence adds to it."""
    if step.link is None:
        return step.before, step.after
    resolution.go_back()
    before, carried = step.before, step.link.forward_before
    if before is None and step.link.discards_unseen_changes:
        return None, _backed(step.after, step.link.backward_after)
    if before and carried and before.exists and step.link.backward_before is None and agree(before, carried):
        before = carried  # it was replaced unseen, so the gaps before that stay open
    return _backed(before, step.link.backward_before), _backed(step.after, step.link.backward_after)


def _backed(version: Version | None, later: Version | None) -> Version | None:
    if version and later:
        return confirmed(version, later) if agree(version, later) else version
    if later and later.certainty is not Certainty.UNCERTAIN:
        version = later
    return None if version and version.is_only_a_digest() else version


def is_by(step: Transition, session_id: str) -> bool:
    return step.actor.session_id == session_id and not step.is_restore
