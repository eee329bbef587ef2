"""A file's version at one moment, from what the two passes bring to it."""

from __future__ import annotations

from bisect import bisect_right
from typing import NamedTuple

from ckpt_tui.store.content.state import Shape
from ckpt_tui.store.content.text import same_but_for_quotes
from ckpt_tui.store.facts.clock import is_before
from ckpt_tui.store.facts.doubts import OF_GAPS, STAND_INS, Doubt
from ckpt_tui.store.facts.events import INSTANT
from ckpt_tui.store.facts.gaps import PROGRAMS, WRITERS
from ckpt_tui.store.facts.version import Evidence, Version
from ckpt_tui.store.history.infer.agreement import agree, confirmed, in_the_form_of, same_text
from ckpt_tui.store.history.infer.resolver import Link, Resolution, carried_back, carried_forward
from ckpt_tui.store.history.infer.ties import formatters_in

_UNSETTLED = OF_GAPS | {*STAND_INS, Doubt.MAY_HAVE_EXISTED, Doubt.COMMITTED, Doubt.MAY_NOT_HAVE_RUN}
# What is seen at a prompt, by git or by a copy, is dated up to this long before it.
_JUST_BEFORE = 4 * INSTANT


class Candidate(NamedTuple):
    """`from_later` says that it rests on later evidence alone, so it holds any change that can't be dated."""

    version: Version | None
    from_later: bool = False


def version_at(resolution: Resolution, path: str, moment: float) -> Candidate:
    line = resolution.lines[path]
    place = bisect_right(line, moment, key=lambda link: link.time)
    last = line[place - 1] if place else None
    upcoming = line[place] if place < len(line) else None
    was_just_seen = last is not None and _was_just_seen(last, moment)
    earlier = carried_forward(last, moment) if last else None
    if earlier and was_just_seen and _is_complete(earlier):
        return Candidate(earlier)
    resolution.go_back()
    later = carried_back(upcoming, moment, moment) if upcoming else None
    if earlier and upcoming and upcoming.misfits and earlier.doubts:
        earlier = earlier.doubted(Doubt.CONTRADICTED) if earlier.exists else None
    if earlier and earlier.doubts and not was_just_seen and _git_found_changes(upcoming, moment):
        return Candidate(earlier.doubted(Doubt.WIPED))
    if later is None or upcoming is None:
        return Candidate(earlier)
    # A removal leaves no time, so being gone today does not show when a file went.
    is_only_gone = later.evidence is Evidence.DISK and not later.exists
    if earlier and is_only_gone and not earlier.exists and Doubt.MAY_NOT_HAVE_RUN in earlier.doubts and later.doubts:
        return Candidate(earlier)
    if earlier is None:
        return Candidate(None if is_only_gone else _despite_the_pause(later, upcoming), from_later=True)
    if agree(earlier, later):
        later_is_nearer = _is_settled(later) and not _is_settled(earlier)
        return Candidate(confirmed(later, earlier) if later_is_nearer else confirmed(earlier, later))
    if _outweighs(earlier, later, was_just_seen=was_just_seen):
        return Candidate(in_the_form_of(earlier, later))
    return _between(earlier, later, upcoming, moment)


def _was_just_seen(link: Link, moment: float) -> bool:
    return link.seen is not None and link.firm and moment - link.time < _JUST_BEFORE


def _git_found_changes(link: Link | None, moment: float) -> bool:
    """Git rewrote a file that seemed to be in order, and no program since the moment accounts for that."""
    return bool(link and link.discards_unseen_changes and not link.gaps.first(WRITERS, moment, link.time))


def _is_complete(version: Version) -> bool:
    return not version.doubts and (version.mode is not None or not version.exists)


def _is_settled(version: Version) -> bool:
    return _UNSETTLED.isdisjoint(version.doubts)


def _outweighs(earlier: Version, later: Version, *, was_just_seen: bool) -> bool:
    """Git's status is dated at the first prompt, but may be older. It yields only to what is settled."""
    if _is_settled(later):
        return was_just_seen and _is_settled(earlier)
    return was_just_seen or _is_settled(earlier)


def _despite_the_pause(later: Version, upcoming: Link) -> Version:
    """A person's edit before the session's first change stays in the file, so a pause alone is no reason for doubt."""
    if not later.exists:
        return later.cleared(OF_GAPS)
    link: Link | None = upcoming
    while link and not link.firm:
        link = link.following
    crossed_later = link and link.backward_before and Doubt.PAUSE in link.backward_before.doubts
    return later if crossed_later else later.cleared([Doubt.PAUSE])


def _between(earlier: Version, later: Version, upcoming: Link, moment: float) -> Candidate:
    """They disagree, so something unrecorded wrote the file: either before the moment, or after it."""
    formatted_before, formatted_after = _formatters_around(earlier, later, upcoming, moment)
    if formatted_before and formatted_after and later.has_any(*STAND_INS):
        return Candidate(earlier.doubted(Doubt.CONTRADICTED))  # the file's time shows that the second wrote too
    if later.has_any(*STAND_INS, Doubt.MAY_HAVE_EXISTED):
        was_there = not earlier.exists and _was_born_between(later, earlier.known_at, moment)
        return Candidate(None if was_there else in_the_form_of(earlier, later))
    later = in_the_form_of(later, earlier)
    if doubt := _why_misread(earlier, later):
        return Candidate(later.doubted(doubt), from_later=True)
    if formatted_before and not _is_settled(earlier):
        # A second run finds nothing to do.
        return Candidate(later.doubted(Doubt.CHANGED_AROUND) if formatted_after else later, from_later=True)
    if formatted_after and _is_settled(earlier.cleared(OF_GAPS)):
        return Candidate(earlier)
    # Tests and commits are blamed only for what is likely of them.
    is_mechanical = earlier.exists and (not later.exists or later.differs_only_in_layout(earlier))
    program_later = upcoming.gaps.first(PROGRAMS if is_mechanical else WRITERS, moment, later.known_at)
    if _is_settled(later) and not program_later:
        is_unexplained = _is_settled(earlier) or same_text(earlier, later)
        return Candidate(later.doubted(Doubt.CONTRADICTED) if is_unexplained else later, from_later=True)
    if Doubt.COMMITTED in earlier.doubts and (later.exists or not program_later):
        # It may simply have had uncommitted changes.
        return Candidate(_despite_the_pause(later, upcoming), from_later=True)
    program_earlier = upcoming.gaps.first(WRITERS, earlier.known_at, moment) or Doubt.UNRECORDED in earlier.doubts
    if program_later and not program_earlier and _is_settled(earlier.cleared(OF_GAPS)):
        return Candidate(earlier)  # whether a person typed in it first is a question of whose work it holds
    # Where it is a toss-up, the client's own rewind decides; but not so as to delete a file.
    if not later.exists or (program_later and not (program_earlier and later.evidence is Evidence.BACKUP)):
        return Candidate(earlier.doubted(Doubt.CONTRADICTED))
    return Candidate(later.doubted(Doubt.CHANGED_AROUND), from_later=True)


def _formatters_around(earlier: Version, later: Version, upcoming: Link, moment: float) -> tuple[bool, bool]:
    """Where only layout differs: whether a formatter ran before the moment, and whether one ran after it."""
    spans = (earlier.known_at, moment), (moment, later.known_at)
    before, after = (bool(formatters_in(upcoming.gaps, *span)) for span in spans)
    return (before, after) if (before or after) and later.differs_only_in_layout(earlier) else (False, False)


def _was_born_between(version: Version, start: float, end: float) -> bool:
    return version.born is not None and start < version.born and is_before(version.born, end)


def _why_misread(earlier: Version, later: Version) -> Doubt | None:
    """The client's tools read through a link, and take straight quotes for curly ones."""
    if earlier.state.shape is Shape.LINK and later.state.shape is Shape.FILE:
        return Doubt.MAY_BE_A_LINK
    old, new = earlier.text(), later.text()
    is_requoted = later.rebuilt and old and new and old != new and same_but_for_quotes(old, new)
    return Doubt.QUOTES if is_requoted else None
