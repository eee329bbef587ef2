"""Every source of evidence about some sessions. What one needs of another is handed to it here, as facts."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from operator import attrgetter
from typing import TYPE_CHECKING

from ckpt_tui.store.agents.session import Session
from ckpt_tui.store.evidence.actors import Waits, lost_records, pauses
from ckpt_tui.store.evidence.details import Details
from ckpt_tui.store.evidence.disk import DiskSource, there_since
from ckpt_tui.store.evidence.editor import EditorSource
from ckpt_tui.store.evidence.journal import journal_facts
from ckpt_tui.store.evidence.placing import Placing
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.evidence.repositories import OpenRepositories, Repositories
from ckpt_tui.store.evidence.snapshots.source import SnapshotSource
from ckpt_tui.store.evidence.transcripts.source import SessionSource, Surroundings
from ckpt_tui.store.facts.events import BEGINNING, NOW, Change, Fact, Gap, Reach
from ckpt_tui.store.facts.gaps import Gaps
from ckpt_tui.store.restore.journal import Journal

if TYPE_CHECKING:
    from ckpt_tui.store.evidence.commands.source import Commands, PlayedCommands

_ByPath = Mapping[str, list[SessionSource]]
_LATELY = 7 * 86400


class Sources:
    """The project's own session comes first, and then the `others`, oldest first. Paths are today's."""

    def __init__(
        self,
        project: Project,
        others: Sequence[Session],
        moments: Sequence[float],
        disk: DiskSource,
        journal: Journal,
        opened: OpenRepositories,
    ) -> None:
        self._project, self._disk, self._journal, self._moments = project, disk, journal, moments
        self._opened = opened
        sessions, since = [project.session, *others], moments[0]
        self.placing = Placing(project.session, project.root, disk.disk, project.places.moves)
        self.snapshots = SnapshotSource(project.places, sessions, self.placing, since)
        self.transcripts = list(self._transcripts_of(sessions))
        self.editor = EditorSource(project.places, project.root)
        self._began = min((session.turns[0].time for session in sessions if session.turns), default=NOW)
        self.runs = [run for transcript in self.transcripts for run in transcript.runs]
        self.sessions = {session.id: session for session in reversed(sessions)}
        turns = {turn.id: turn for session in sessions for turn in session.turns}
        self.turns = sorted(turns.values(), key=attrgetter("time"))
        every_turn = [turn for session in sessions for turn in session.turns]
        self._pauses, self._waits = pauses(every_turn, self.snapshots.seen_ending), Waits(every_turn)
        self._gaps: dict[bool, Gaps] = {}

    def _transcripts_of(self, sessions: Sequence[Session]) -> Iterator[SessionSource]:
        """Forks share their early turns, and each turn counts once."""
        told: set[str] = set()
        for session in sessions:
            placing = Placing(session, self.placing.here(session.root), self._disk.disk, self._project.places.moves)
            pinned = os.path.join(self._project.places.pins, "file-history", session.id)
            around = Surroundings(placing.place, pinned, frozenset(self._moments), placing.linked_at, self._moments[0])
            yield SessionSource(session, around, told)
            told.update(turn.id for turn in session.turns)

    @cached_property
    def _by_path(self) -> _ByPath:
        naming = defaultdict(list)
        for transcript in self.transcripts:
            for path in transcript.mentioned():
                naming[path].append(transcript)
        return dict(naming)

    @cached_property
    def saved_lately(self) -> set[str]:
        """In an editor. One that was last saved long before these sessions may have been gone for as long."""
        return {path for path, time in self.editor.last_saves.items() if time > self._began - _LATELY}

    def naming(self, path: str) -> list[SessionSource]:
        """The transcripts in which a tool's record or a backup is about the file."""
        return self._by_path.get(path, [])

    @cached_property
    def commands(self) -> Commands | None:
        if not self.runs:
            return None
        # The parser is slow to import, and many sessions run no command.
        from ckpt_tui.store.evidence.commands.source import Commands

        return Commands(self.runs)

    @cached_property
    def played(self) -> PlayedCommands | None:
        if self.commands is None:
            return None
        known = partial(_known_files, self.transcripts, self.snapshots, self.repositories, self._disk, self._moments[0])
        saved = dict.fromkeys(self.saved_lately, BEGINNING)
        return self.commands.played_on(lambda: saved | known())

    @cached_property
    def repositories(self) -> Repositories:
        sessions = [transcript.session for transcript in self.transcripts]
        runs = self.commands.git_runs if self.commands else []
        return Repositories(self.placing, sessions, runs, self._pauses, self._opened)

    def facts(self, path: str, *, with_git: bool) -> list[Fact]:
        """In order of time. Of those with one time, the weaker come first."""
        transcripts = self.naming(path)
        facts: list[Fact] = list(self.played.changes(path)) if self.played else []
        restores = list(journal_facts(self._journal, path))
        saves = self.editor.facts(path, self._began)
        if with_git:
            edits = (time for transcript in transcripts for time in transcript.times_of_changes(path))
            seen = (time for transcript in transcripts for time in transcript.times_of_sightings(path))
            near = [
                *self._moments,
                *seen,
                *(fact.time for fact in (*restores, *saves)),
                self._disk.state(path).modified,
            ]
            facts += self.repositories.around(path).facts(path, [*edits, *(fact.time for fact in facts)], near)
        for transcript in transcripts:
            facts = transcript.with_own_facts(path, facts)
        changes = [fact for fact in (*facts, *restores) if isinstance(fact, Change)]
        backups = [backup for transcript in transcripts for backup in transcript.backup_facts(path, changes)]
        copies = self.snapshots.facts(path, [*self._moments, *(fact.time for fact in (*backups, *changes))])
        copied_at = {copy.time for copy in copies}
        facts += [backup for backup in backups if backup.time not in copied_at]
        facts += [*saves, *copies, *restores, self._disk.observation(path)]
        return sorted(facts, key=attrgetter("time"))

    def gaps(self, *, with_git: bool) -> Gaps:
        """Git's are left out of a question that git has no part in, since opening it takes time."""
        if with_git not in self._gaps:
            gaps = self._narrowed(self._all_gaps(with_git=with_git))
            self._gaps[with_git] = Gaps(gaps, self._waits.any_between, self.details.of)
        return self._gaps[with_git]

    @cached_property
    def details(self) -> Details:
        return Details(self.runs, partial(_recorded_of, self._by_path, self.played))

    def _all_gaps(self, *, with_git: bool) -> Iterator[Gap]:
        yield from self._pauses
        yield from self.snapshots.gaps()
        for transcript in self.transcripts:
            yield from transcript.gaps
            yield from lost_records(transcript.session)
        if self.commands and self.played:
            yield from self.played.gaps
            # Finding these is slow, and they matter only where the hooks saved something outside the project.
            yield from self.commands.gaps_elsewhere(self._moments[0]) if self.snapshots.looks_beyond else ()
        if with_git:
            yield from self.repositories.gaps

    def _narrowed(self, gaps: Iterator[Gap]) -> Iterator[Gap]:
        """A command's diff names what it changed, but for files that git ignores."""
        with_a_diff = {actor for transcript in self.transcripts for actor in transcript.with_a_diff}
        for gap in gaps:
            is_covered = gap.actor in with_a_diff and gap.reach is not Reach.UNLISTED_FILES
            yield gap._replace(reach=Reach.NOTHING_LIKELY) if is_covered else gap


def _recorded_of(naming: _ByPath, played: PlayedCommands | None, path: str) -> list[Fact]:
    facts: list[Fact] = list(played.changes(path)) if played else []
    for transcript in naming.get(path, ()):
        facts = transcript.with_own_facts(path, facts)
    return facts


def _known_files(
    transcripts: list[SessionSource], snapshots: SnapshotSource, gits: Repositories, disk: DiskSource, since: float
) -> dict[str, float]:
    """The files that patterns and folders may take in, each with the earliest time at which it may have existed."""
    known: dict[str, float] = {}
    seen = [found for transcript in transcripts for found in transcript.first_seen().items()]
    for path, time in (*seen, *snapshots.first_seen()):
        known[path] = min(time, known.get(path, NOW))
    if snapshots.copy_at(since):
        return known
    for git in gits.all:
        known.update(dict.fromkeys(git.tracked(), BEGINNING))
    others = gits.changed(since) if gits.main.is_there else (path for path, _ in disk.files)
    for path in others:
        known[path] = min(there_since(path), known.get(path, NOW))
    return known
