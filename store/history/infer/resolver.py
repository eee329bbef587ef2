"""Joining facts into a line of states, by one pass forward and one back.

Each pass carries a version from fact to fact, and gathers a doubt for every gap that it crosses. The two passes
rest on different evidence, so where they agree the gaps are closed. Files that were moved or copied onto each
other are resolved together.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ckpt_tui.store.agents.changes import Edit
from ckpt_tui.store.base.cancelling import StillWanted, while_wanted
from ckpt_tui.store.facts.clock import during, is_after
from ckpt_tui.store.facts.doubts import OF_GAPS, Doubt
from ckpt_tui.store.facts.effects import Effect, Patch, Replace, Rewrite, Transfer, Unrecorded
from ckpt_tui.store.facts.events import Change, Fact, Observation
from ckpt_tui.store.facts.gaps import FileGaps, Gaps
from ckpt_tui.store.facts.loaded import LoadedFact
from ckpt_tui.store.facts.playing import forward
from ckpt_tui.store.facts.version import Evidence, Version
from ckpt_tui.store.history.infer.agreement import agree, confirmed, in_the_form_of
from ckpt_tui.store.history.infer.moves import mover_of
from ckpt_tui.store.history.infer.undoing import backward
from ckpt_tui.store.history.infer.unexplained import time_is_telling


@dataclass(slots=True, eq=False)
class Link(LoadedFact):
    """One fact in one file's line, with what each pass makes of the file on either side of it."""

    previous: Link | None = field(default=None, repr=False)
    following: Link | None = field(default=None, repr=False)
    # The same move or copy in the other file's line.
    partner: Link | None = field(default=None, repr=False)
    forward_before: Version | None = None
    forward_after: Version | None = None
    backward_before: Version | None = None
    backward_after: Version | None = None
    played: bool = False
    never_happened: bool = False
    surely_happened: bool = False

    @property
    def is_certain(self) -> bool:
        return self.surely_happened or bool(self.change and self.change.certain)

    @property
    def is_by_git(self) -> bool:
        return isinstance(self.effect, Replace) and self.effect.by_git

    @property
    def keeps_nothing(self) -> bool:
        """Whether what the path held before tells nothing of what it holds after, if the change can't be played."""
        return isinstance(self.effect, Transfer) or (isinstance(self.effect, Unrecorded) and self.effect.whole)

    @property
    def misfits(self) -> bool:
        """Whether the change shows that the file was not what the forward pass expected."""
        before = self.forward_before
        if before is None or not (self.change and self.change.certain):
            return False
        if isinstance(self.effect, Replace | Transfer | Rewrite) and not before.exists:
            return self.effect.found_a_file and not self.arrives
        return isinstance(self.effect, Edit | Patch) and not self.played

    @property
    def discards_unseen_changes(self) -> bool:
        """Git writes only a file that differs, and the file's time shows that it wrote this one."""
        effect, before = self.effect, self.forward_before
        if not (self.change and isinstance(effect, Replace) and effect.by_git and before and before.doubts):
            return False
        written = self._next_known_time()
        return written is not None and during(self.change.actor, written) and agree(before, effect.version)

    def _next_known_time(self) -> float | None:
        """The file's time when next seen with one. A commit shows none, and git may have left the file alone again."""
        link = self.following
        while link and (link.is_by_git or (link.seen and link.seen.written is None)):
            link = link.following
        return link.seen.written if link and link.seen else None

    @property
    def wrote_over_a_file(self) -> bool:
        """Whether the file's birth time shows that a patch replaced it. Ask only after the backward pass."""
        return self.backward_before is not None and Doubt.OVERWRITTEN in self.backward_before.doubts

    @property
    def settled(self) -> float:
        """When it was over. A command's parts have no times of their own."""
        return max(self.time, self.change.actor.ended) if self.change else self.time


class Resolution:
    """`links` are in order of time. The backward pass is made only once something needs it."""

    def __init__(self, facts: Mapping[str, Sequence[Fact]], gaps: Gaps, still_wanted: StillWanted) -> None:
        self.links: list[Link] = []
        self._still_wanted = still_wanted
        self.lines = {
            path: _linked(path, while_wanted(theirs, still_wanted), gaps.of(path)) for path, theirs in facts.items()
        }
        self.links = [link for line in self.lines.values() for link in line]
        if len(self.lines) > 1:
            _pair_transfers(self.links)
            self.links.sort(key=lambda link: (link.time, link.arrives))
        self.went_back = self._contradicted = False
        self._go_forward()
        if self._contradicted and self._find_what_happened():
            self.went_back = False
            self._go_forward()

    def __del__(self) -> None:
        """Breaks the cycles, which would stop the app for half a second when the collector came to them."""
        for link in self.links:
            link.following = link.partner = None

    def link_of(self, path: str, change: Change) -> Link | None:
        links = self.lines[path]
        start = bisect_left(links, change.time, key=lambda link: link.time)
        return next((links[place] for place in range(start, len(links)) if links[place].change is change), None)

    def _go_forward(self) -> None:
        for link in while_wanted(self.links, self._still_wanted):
            previous = link.previous
            before = link.forward_before = carried_forward(previous, link.time) if previous else None
            if link.seen:
                link.forward_after = self._sighted(link, link.seen, before)
            else:
                link.forward_after = _after_change(link, before)
                self._contradicted |= bool(link.change and not link.change.certain)

    def _sighted(self, link: Link, seen: Version, expected: Version | None) -> Version:
        if expected is None:
            return seen
        if agree(expected, seen):
            return confirmed(seen, expected) if link.firm else expected
        if not link.firm and OF_GAPS.isdisjoint(expected.doubts) and Doubt.UNRECORDED not in expected.doubts:
            return expected  # git was given an earlier state of it
        self._contradicted = True
        if seen.exists and seen.mode is None and seen.executable is None:
            seen = seen._replace(executable=expected.executable)
        return in_the_form_of(seen, expected)

    def go_back(self) -> None:
        if self.went_back:
            return
        self.went_back = True
        for link in reversed(self.links):
            following = link.following
            after = link.backward_after = carried_back(following, link.settled, link.time) if following else None
            link.backward_before = _sighted_back(link, link.seen, after) if link.seen else _before_change(link, after)

    def _find_what_happened(self) -> bool:
        """A part of a command may have failed, or not have run. The file then comes out of it as it went in."""
        commands = [link for link in self.links if link.change and _may_fail_in_part(link.change, link.effect)]
        if commands:
            self.go_back()
        for link in commands:
            before, played, after = link.forward_before, link.forward_after, link.backward_after
            if link.partner and not link.is_certain and link.leaves and _shows_that_it_ran(link, after):
                arrived, found = link.partner.forward_after, link.partner.backward_after
                link.surely_happened = link.partner.surely_happened = bool(arrived and found and agree(arrived, found))
            if not (link.change and before and after and agree(before, after)) or (played and agree(played, after)):
                continue
            # Otherwise someone may have taken the change back later.
            if Doubt.WRITTEN_LATER not in after.doubts and not (link.change.certain and after.doubts):
                link.never_happened = True
                if link.partner:
                    link.partner.never_happened = True
        return any(link.never_happened or link.surely_happened for link in commands)


def _may_fail_in_part(change: Change, effect: Effect | None) -> bool:
    return bool(change.actor.command) or not (change.certain or isinstance(effect, Edit | Unrecorded))


def _linked(path: str, facts: Iterable[Fact], gaps: FileGaps) -> list[Link]:
    links: list[Link] = []
    for fact in facts:
        if isinstance(fact, Observation):
            if (seen := fact.load()) is None:
                continue
            link = Link(path, fact.time, gaps, seen._replace(known_at=fact.time), fact.firm, fact.is_repeated)
        else:
            link = Link(path, fact.time, gaps, change=fact, effect=fact.load())
        links.append(link)
    for earlier, later in pairwise(links):
        earlier.following, later.previous = later, earlier
    return links


def _pair_transfers(links: list[Link]) -> None:
    waiting: dict[Change, Link] = {}
    for link in links:
        if link.change and isinstance(link.effect, Transfer):
            other = waiting.setdefault(link.change, link)
            if other is not link:
                link.partner, other.partner = other, link


def _with_doubts(version: Version, doubts: dict[Doubt, str]) -> Version:
    return version._replace(doubts={**doubts, **version.doubts}) if doubts else version


def carried_forward(link: Link, time: float) -> Version | None:
    version = link.forward_after
    return version and _with_doubts(version, link.gaps.doubts(link.time, time))


def carried_back(link: Link, settled: float, time: float) -> Version | None:
    """The version before the link, taken back to `time`.

    A write up to `settled` is accounted for, and no gap counts after the file's last write.
    """
    version = link.backward_before
    if version is None:
        return None
    if version.written is None:
        return _with_doubts(version, link.gaps.doubts(time, link.time))
    if not is_after(version.written, settled):
        mover = mover_of(version, link.gaps)
        if mover and mover.started > settled:
            return version.doubted(Doubt.UNRECORDED, mover.label)
        return version
    writers = link.gaps.at_work(version.written)
    version = version.doubted(Doubt.WRITTEN_LATER, writers[0].actor.label if writers else "")
    return _with_doubts(version, link.gaps.doubts(time, min(link.time, version.written or link.time)))


def _sighted_back(link: Link, seen: Version, later: Version | None) -> Version:
    if not link.firm:
        # That it had gone by then says less of the time before than the first copy that anything has of it.
        return later if later and (later.exists or link.forward_before) else seen
    if later and agree(later, seen):
        written = None if Doubt.WRITTEN_LATER in later.doubts else later.written
        seen = confirmed(seen, later)._replace(written=seen.written or written, born=later.born, placed=later.placed)
    elif later:
        seen = in_the_form_of(seen, later)
    expected = link.forward_before
    is_unexpected = expected and Doubt.COMMITTED not in expected.doubts and not agree(expected, seen)
    return seen._replace(written=None) if is_unexpected and not time_is_telling(seen, expected) else seen


def _after_change(link: Link, before: Version | None) -> Version | None:
    change, effect = link.change, link.effect
    assert change and effect
    if link.never_happened:
        return before
    if isinstance(effect, Transfer):
        after = _after_transfer(link, effect, before)
    else:
        after = forward(effect, change.actor, before)
    link.played = after is not None
    if after is None:
        if before is None or link.keeps_nothing:
            return None
        return before.doubted(Doubt.UNRECORDED, change.actor.label)
    if isinstance(effect, Replace):
        after = after._replace(known_at=link.time)
    if not link.is_certain and not (before and agree(before, after)):
        return after.doubted(Doubt.MAY_NOT_HAVE_RUN, change.actor.label)
    return after


def _after_transfer(link: Link, transfer: Transfer, before: Version | None) -> Version | None:
    if not link.arrives:
        return Version.absent(Evidence.COMMAND)._replace(known_at=link.time) if transfer.moves else before
    source = link.partner.forward_before if link.partner else None
    if source and not source.exists:
        # Unless the command shows that there was one, a pattern was matched against a file that had gone.
        return None if transfer.found_a_file else before
    if source is None or transfer.keeps_mode:
        return source and source._replace(rebuilt=True)
    return source._replace(rebuilt=True, mode=before.mode if before else None, written=None)


def _before_change(link: Link, after: Version | None) -> Version | None:
    change, effect = link.change, link.effect
    assert change and effect
    if link.never_happened:
        return after
    if isinstance(effect, Transfer) and not link.arrives:
        before = _before_leaving(link, effect, after)
    elif change.restore:
        before = None
    else:
        before = backward(effect, change.actor, after, link.forward_before)
    if link.is_certain or (before and link.forward_before and agree(before, link.forward_before)):
        return before
    if before is None and _shows_that_it_ran(link, after):
        return None
    guess = before or after
    return guess and guess.doubted(Doubt.MAY_NOT_HAVE_RUN, change.actor.label)


def _shows_that_it_ran(link: Link, after: Version | None) -> bool:
    earlier, played = link.forward_before, link.forward_after
    return bool(after and earlier and played and agree(played, after) and not agree(earlier, after))


def _before_leaving(link: Link, transfer: Transfer, after: Version | None) -> Version | None:
    arrived = link.partner.backward_after if link.partner else None
    if arrived and not arrived.exists:
        arrived = None
    if transfer.renames:
        return arrived and arrived._replace(rebuilt=True, placed=None)  # this move accounts for its change time
    copy = arrived and arrived._replace(rebuilt=True, mode=None, written=None, born=None)
    if transfer.moves:
        return copy
    if after and not after.exists and transfer.found_a_file:
        return copy
    if after and copy and agree(after, copy):
        return confirmed(after, copy)
    return copy if copy and (after is None or len(copy.doubts) < len(after.doubts)) else after
