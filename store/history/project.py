"""A project's one history. Every command asks it, so none can disagree with another."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from ckpt_tui.store.agents.kinds import marked
from ckpt_tui.store.agents.session import Session, Turn
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.wording import one_line, short_id
from ckpt_tui.store.content.state import State
from ckpt_tui.store.evidence.disk import DiskSource
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.evidence.repositories import OpenRepositories
from ckpt_tui.store.evidence.sessions import ProjectSessions
from ckpt_tui.store.evidence.sources import Sources
from ckpt_tui.store.facts.events import BEGINNING, INSTANT, NOW, Actor, Fact, Observation
from ckpt_tui.store.facts.gaps import FileGaps
from ckpt_tui.store.git.worktrees import project_of
from ckpt_tui.store.history.infer.windows import gather, starts_at_a_copy
from ckpt_tui.store.history.later import MANY, LaterSessions
from ckpt_tui.store.history.timeline import FileTimeline
from ckpt_tui.store.restore.entries import Heading
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.snapshots.disposable import is_project_file

if TYPE_CHECKING:
    from ckpt_tui.store.evidence.git.source import GitSource
    from ckpt_tui.store.git.repository import Repository
    from ckpt_tui.store.index.catalog import SessionRow

_MOST_COPIES_COMPARED = 50


class History:
    """It answers for the `moments`, oldest first, and for what came after. Make a new one once the disk has changed.

    The project's session, which may be an empty one, only says whose work a plan is about. Every answer rests on all
    sessions, although earlier ones are read only where they can bear on it. Paths are today's. It is for one thread,
    and `close` ends the git that it may have started. Once it is not `still_wanted`, a question raises `Cancelled`.

    One that is `for_its_session` tells what that did, and whether someone else's work is in a file today. Of the
    changes long after the session it may know only the last, so it is not for merging.
    """

    def __init__(
        self,
        project: Project,
        moments: Sequence[float],
        sessions: ProjectSessions | None = None,
        still_wanted: StillWanted = lambda: True,
        *,
        for_its_session: bool = False,
    ) -> None:
        self.project, self.session, self.since = project, project.session, moments[0]
        self._moments, self._still_wanted = moments, still_wanted
        self._sessions = sessions or ProjectSessions(
            project.places, project_of(project.places.moves.today(self.session.root))
        )
        self.journal, self.today = Journal(project.places), DiskSource(project.places, project.root)
        self.disk, self._repositories = self.today.disk, OpenRepositories()
        # Read before any file, so that a plan can tell which restores it knew of.
        self.last_restore = max((entry.sequence for entry in self.journal.headings), default=0)
        earlier = self._sessions.over_before(self.since)
        self._earlier = {row for row in earlier if row.id != self.session.id}
        self._earlier_ended = max((row.last_activity for row in self._earlier), default=BEGINNING)
        self._later = LaterSessions(self._sessions, self._long_after() if for_its_session else ())
        self._read()
        self._named: dict[tuple[float, float], frozenset[str]] = {}

    @cached_property
    def ended(self) -> float:
        """When its session did."""
        turns = self.session.turns
        return max([turns[-1].ended, *(call.ended for turn in turns for call in turn.calls)])

    def _long_after(self) -> list[SessionRow]:
        """The sessions that began once HEAD had moved on from this one's end."""
        later = [row for row in self._sessions.activity.sessions if row.born > self.ended]
        moved = self._repositories.first_move_after(self.project.root, self.ended) if len(later) >= MANY else NOW
        return [row for row in later if row.born > moved]

    def _read(self) -> None:
        self.sources = self._sources_without(self._earlier | self._later.unread)
        if self._takes_along_earlier_files():
            self._earlier = set()
            self.sources = self._sources_without(self._later.unread)
        self.snapshots, self.placing = self.sources.snapshots, self.sources.placing
        self.transcript = self.sources.transcripts[0]
        self._all_sources: Sources | None = None
        self._latest: FileTimeline | None = None

    def _sources_without(self, unread: set[SessionRow]) -> Sources:
        rows = (row for row in self._sessions.activity.sessions if row not in unread and row.id != self.session.id)
        others = self._sessions.open(rows)
        return Sources(self.project, others, self._moments, self.today, self.journal, self._repositories)

    def _with_earlier_sessions(self) -> Sources:
        self._all_sources = self._all_sources or self._sources_without(self._later.unread)
        return self._all_sources

    def expect(self, paths: Iterable[str]) -> None:
        """Reads at once the later sessions that questions about these files would each ask for."""
        rows: set[SessionRow] = set()
        for path in paths if self._later.unread else ():
            rows |= self._later.likely_to_bear_on(self.placing.recorded(path), is_settled=self._is_settled(path))
            if rows == self._later.unread:
                break
        self._read_too(rows)

    def _read_too(self, rows: set[SessionRow]) -> None:
        if rows:
            self._later.take(rows)
            self._read()

    def _is_settled(self, path: str) -> bool:
        return self.sources.repositories.around(path).settles(path, self.ended, self._later.began)

    def _takes_along_earlier_files(self) -> bool:
        """Whether a command took a folder with files that only an earlier session may know of."""
        commands = self.sources.commands if self._earlier and not self.sources.snapshots.copy_at(self.since) else None
        taken = commands.folders_taken(self.since) if commands else ()
        folders = [self.sources.placing.recorded(one) for one in taken if is_project_file(one, self.project.root)]
        return bool(folders) and not self._earlier.isdisjoint(self._sessions.writing_in(folders))

    def close(self) -> None:
        self._latest = None
        self._repositories.close()

    @property
    def git(self) -> GitSource:
        return self.sources.repositories.main

    @cached_property
    def repository(self) -> Repository:
        """The project's own, for questions about a commit."""
        return self._repositories.at(self.project.root)

    @cached_property
    def git_ran(self) -> bool:
        return bool(self._later.unread) or self.sources.repositories.ran_since(self.since)

    def session_of(self, session_id: str | None) -> Session | None:
        """Among those that have been read."""
        return None if session_id is None else (self._all_sources or self.sources).sessions.get(session_id)

    def turn_of(self, actor: Actor) -> Turn | None:
        session = self.session_of(actor.session_id) if actor.prompt_number else None
        return session.turns[actor.prompt_number - 1] if session and actor.prompt_number else None

    def turn_at(self, time: float) -> Turn | None:
        """The latest that any session had begun."""
        turns = (self._all_sources or self.sources).turns
        place = bisect_right(turns, time, key=lambda turn: turn.time)
        return turns[place - 1] if place else None

    @cached_property
    def restores(self) -> dict[float, Heading]:
        return {restore.time: restore for restore in self.journal.headings}

    def title_of(self, session_id: str) -> str:
        row = self._sessions.activity.by_id.get(session_id)
        return marked(one_line(row.title, 40), row.transcript) if row else short_id(session_id)

    def now(self, path: str) -> State:
        return self.today.state(path)

    def file(self, path: str) -> FileTimeline:
        while self._latest is None or path not in self._latest.paths:
            self._latest = timeline = self._resolved(path, self.sources)
            if self._later.unread:
                recorded = list(map(self.placing.recorded, timeline.paths))
                is_settled = len(recorded) == 1 and self._is_settled(path)
                self._read_too(self._later.missing_from(timeline, recorded, is_settled=is_settled))
        return self._latest

    def _resolved(self, path: str, sources: Sources) -> FileTimeline:
        with_git = self.git_ran
        facts = gather(path, self.since, partial(sources.facts, with_git=with_git))
        if not (with_git or all(_is_seen_at(theirs, self.since) for theirs in facts.values())):
            with_git = True
            facts = gather(path, self.since, partial(sources.facts, with_git=True))
        if sources is self.sources and any(self._needs_earlier_sessions(*found) for found in facts.items()):
            return self._resolved(path, self._with_earlier_sessions())
        return FileTimeline(facts, sources.gaps(with_git=with_git), self._still_wanted)

    def _needs_earlier_sessions(self, path: str, facts: list[Fact]) -> bool:
        """A whole copy of a file makes all that came before it irrelevant."""
        if not self._earlier:
            return False
        copied_at = facts[0].time if starts_at_a_copy(facts, self.since) else BEGINNING
        if copied_at >= self._earlier_ended:
            return False
        unread = {row for row in self._earlier if row.last_activity > copied_at}
        return not unread.isdisjoint(self._sessions.naming(self.placing.recorded(path)))

    @property
    def scripts_read(self) -> set[str]:
        """Those whose text today has had a part in an answer."""
        return {path for one in (self.sources, self._all_sources) if one for path in one.details.scripts_read}

    def gaps_of(self, path: str) -> FileGaps:
        return self.sources.gaps(with_git=self.git_ran).of(path)

    def left_running(self, path: str, start: float, end: float) -> Actor | None:
        """The session's latest command that outlasted its records, and may have written the file in that time.

        It is no gap: a dev server runs for hours, and what a person saves meanwhile is still theirs.
        """
        commands = self.sources.commands
        for actor, until in reversed(self.transcript.running_until.items()):
            if actor.started < end and start < until and commands and commands.may_reach(actor, path):
                return actor
        return None

    def had_these_bytes(self, path: str, until: float) -> bool:
        """Whether a copy from no later than that has the bytes that the file has today."""
        facts = self.sources.facts(path, with_git=True)
        copies = [fact for fact in facts if isinstance(fact, Observation) and fact.is_whole and fact.time <= until]
        versions = (copy.load() for copy in reversed(copies[-_MOST_COPIES_COMPARED:]))
        return any(version and version.state.digest == self.now(path).digest for version in versions)

    def named(self, since: float, until: float = NOW) -> frozenset[str]:
        """The paths that the session's calls changed by name; with no session, anyone's."""
        if (since, until) not in self._named:
            self._named[since, until] = frozenset(self._find_named(since, until))
        return self._named[since, until]

    def _find_named(self, since: float, until: float) -> set[str]:
        transcripts = [self.transcript] if self.session.id else self.sources.transcripts
        played = self.sources.played
        by_commands = played.paths(since, until, self.session.id) if played else set()
        return by_commands.union(*(transcript.edited(since, until) for transcript in transcripts))

    @property
    def edited_files(self) -> set[str]:
        """By any session, whether or not it has been read."""
        return set(map(self.placing.here, self._sessions.activity.edited_files()))

    @property
    def has_unread_earlier_sessions(self) -> bool:
        return bool(self._earlier)

    @property
    def files_today(self) -> list[tuple[str, os.stat_result]]:
        return self.today.files


def _is_seen_at(facts: list[Fact], moment: float) -> bool:
    return isinstance(facts[0], Observation) and facts[0].is_whole and 0 <= moment - facts[0].time < 2 * INSTANT
