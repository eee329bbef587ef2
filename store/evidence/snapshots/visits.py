"""The snapshots of another worktree or project, on either side of each command that went there.

They are no part of the project: what happened there at any other time is none of the session's business.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ckpt_tui.store.agents.session import Act, Call, Session
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.evidence.snapshots.series import Series
from ckpt_tui.store.facts.events import NOW, Actor, Author, Gap, Reach, Scope
from ckpt_tui.store.snapshots import shelf
from ckpt_tui.store.snapshots.trees import Manifest, readable_manifests

# Older snapshots are not read to learn whether another session's turn was under way.
_LONGEST_SILENCE = 3600


class _Visit(NamedTuple):
    before: Manifest
    end: float


class Visited:
    """One folder. `calls` are the session's, by id."""

    def __init__(
        self, places: Places, root: str, calls: dict[str, Call], since: float, problems: list[Problem]
    ) -> None:
        self.root, earliest = root, since - _LONGEST_SILENCE
        paths = [path for path in shelf.Shelf(places.data, root).manifests() if shelf.time_of(path) > earliest]
        manifests = readable_manifests(paths)
        own = [one for one in manifests if one.call in calls and calls[one.call].ended > since]
        ends = {one.call: one.time for one in own if one.event == shelf.AFTER and not calls[one.call].went_on}
        self.visits = [_Visit(one, ends.get(one.call, NOW)) for one in own if one.event == shelf.BEFORE]
        self._others = [one for one in manifests if one.session and one.call not in calls]
        self.series = Series(places, root, [(one.time, one) for one in own], since, problems)

    def changed(self, since: float, until: float) -> Iterator[str]:
        for before, end in self.visits:
            if since < end and before.time < until:
                yield from self.series.changed(before.time, min(end, until))

    def watched(self, actor: Actor) -> bool:
        return any(not one.shortfall and one.time <= actor.ended and actor.started <= end for one, end in self.visits)

    def gaps(self) -> Iterator[Gap]:
        """Another session that was at work there may have made any change of that time."""
        for before, end in self.visits:
            latest = {one.session: one for one in self._others if one.time < end}
            for session_id, one in latest.items():
                if one.time > before.time or one.event in (shelf.PROMPT, shelf.BEFORE, shelf.AFTER):
                    yield Gap(Actor(Author.UNKNOWN, before.time, end, session_id), Reach.ANY_FILE, Scope(self.root))


def visited_by(
    places: Places, sessions: Sequence[Session], roots: set[str], since: float, problems: list[Problem]
) -> list[Visited]:
    turns = (turn for session in sessions for turn in session.turns) if roots else ()
    ran = (call for turn in turns for call in turn.calls if call.act in (Act.SHELL, Act.REMOTE))
    calls = {call.use_id: call for call in ran if call.use_id}
    folders = (Visited(places, root, calls, since, problems) for root in sorted(roots) if calls)
    return [one for one in folders if one.visits]
