"""Every source of a project, gathered. Nothing is read until a question needs it."""

from __future__ import annotations

import os
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING

from ckpt_tui.store.agents.kinds import marked
from ckpt_tui.store.agents.session import Session, Turn
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.base.settings import load_settings
from ckpt_tui.store.base.system import change_time
from ckpt_tui.store.base.wording import one_line
from ckpt_tui.store.content.disk import Disk, status_of
from ckpt_tui.store.content.state import State
from ckpt_tui.store.evidence import disk as today
from ckpt_tui.store.evidence.actors import lost_records, pauses
from ckpt_tui.store.evidence.calls import CommandRun, GitRun
from ckpt_tui.store.evidence.journal import journal_facts, restored_under
from ckpt_tui.store.evidence.placing import Placing
from ckpt_tui.store.evidence.snapshots.source import SnapshotSource
from ckpt_tui.store.evidence.transcripts.source import SessionSource, Surroundings
from ckpt_tui.store.facts.doubts import Doubt
from ckpt_tui.store.facts.events import BEGINNING, INSTANT, NOW, Actor, Change, Fact, Gap, Observation, Reach
from ckpt_tui.store.facts.gaps import FileGaps, Gaps, earliness
from ckpt_tui.store.history.infer.windows import gather
from ckpt_tui.store.history.timeline import FileTimeline
from ckpt_tui.store.queries.disposable import is_project_file
from ckpt_tui.store.queries.project import Project
from ckpt_tui.store.queries.rivals import Rivals
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.snapshots.rules import Rules

if TYPE_CHECKING:
    from ckpt_tui.store.evidence.git.source import GitSource


class History:
    """It answers for the `moments`, oldest first, and for what came after. Make a new one once the disk has changed.

    Paths are today's. It is for one thread, and `close` ends the git that it may have started. With a `cast`, oldest
    first, it is about those sessions together, and the project's own session is an empty one. Once it is not
    `still_wanted`, a question raises `Cancelled`.
    """

    def __init__(
        self,
        project: Project,
        moments: Sequence[float],
        cast: Sequence[Session] | None = None,
        still_wanted: StillWanted = lambda: True,
    ) -> None:
        self._still_wanted = still_wanted
        self.project, self.session, self.since = project, project.session, moments[0]
        self.disk, self.journal = Disk(), Journal(project.places)
        # Read before any file, so that a plan can tell which restores it knew of.
        self.last_restore = max((entry.sequence for entry in self.journal.headings), default=0)
        self.placing = Placing(self.session, project.root, self.disk)
        self._moments, self._others = moments, cast or ()
        # Sources that held it would make a cycle, and collecting a few dozen of those stops the app.
        myself = weakref.proxy(self)
        self._ask_known_files = lambda: myself._known_files
        self.snapshots = SnapshotSource(project.places, [self.session, *self._others], self.placing, self.since)
        self.transcript = SessionSource(self.session, self._surroundings(self.session, self.placing))
        self.sources = [self.transcript] if cast is None else list(self._sources_of(cast))
        self.rivals = Rivals(project, self.placing, self.since, self._ask_known_files)
        self._is_of_one_session = cast is None
        self._gaps: dict[tuple[bool, tuple[SessionSource, ...]], Gaps] = {}
        self._latest: FileTimeline | None = None
        self._git: GitSource | None = None
        self._today: dict[str, State] = {}

    def _surroundings(self, session: Session, placing: Placing) -> Surroundings:
        pinned = os.path.join(self.project.places.pins, "file-history", session.id)
        return Surroundings(
            placing.place, self._ask_known_files, pinned, frozenset(self._moments), placing.linked_at, self.since
        )

    def _sources_of(self, cast: Sequence[Session]) -> Iterator[SessionSource]:
        """Forks share their early turns, and each turn counts once."""
        told: set[str] = set()
        for session in cast:
            yield SessionSource(session, self._surroundings(session, Placing(session, session.root, self.disk)), told)
            told.update(turn.id for turn in session.turns)

    def close(self) -> None:
        self._latest = None
        if self._git:
            self._git.close()

    @property
    def git(self) -> GitSource:
        if self._git is None:
            # Git's modules are slow to import, and a file that was seen whole at the moment needs none.
            from ckpt_tui.store.evidence.git.source import GitSource

            self._git = GitSource(self.project.root, self.session, self._git_runs, self._pauses, self._others)
        return self._git

    @cached_property
    def _pauses(self) -> list[Gap]:
        turns = (turn for source in self.sources for turn in source.session.turns)
        return pauses(turns, self.snapshots.seen_ending)

    @cached_property
    def runs(self) -> list[CommandRun]:
        return [run for source in self.sources for run in source.runs]

    @cached_property
    def _git_runs(self) -> list[GitRun]:
        return [run for source in self.sources for run in source.git_runs]

    def session_of(self, session_id: str | None) -> Session | None:
        return next((source.session for source in self.sources if source.session.id == session_id), None)

    def turn_of(self, actor: Actor) -> Turn | None:
        session = self.session_of(actor.session_id) if actor.prompt_number else None
        return session.turns[actor.prompt_number - 1] if session and actor.prompt_number else None

    def title_of(self, session_id: str) -> str:
        session = self.session_of(session_id)
        return marked(one_line(session.title, 40), session.transcript) if session else self.rivals.title_of(session_id)

    @cached_property
    def git_ran(self) -> bool:
        return any(run.time > self.since for run in self._git_runs)

    def now(self, path: str) -> State:
        """Each file is read once, so that what is judged is what a restore then expects to replace."""
        if path not in self._today:
            self._today[path] = self.disk.current(path)
        return self._today[path]

    def line(self, path: str) -> FileTimeline:
        if self._latest is None or path not in self._latest.paths:
            line = self._resolved(path, ())
            rivals = self.rivals_for(line)
            self._latest = self._resolved(path, rivals) if rivals else line
        return self._latest

    def rivals_for(self, line: FileTimeline) -> tuple[SessionSource, ...]:
        """Other sessions are read only to explain a change, or for a file that this one changed without seeing it."""
        if not self._is_of_one_session:
            return ()
        steps = [step for step in line.steps if step.time > self.since]
        by_others = (step for step in steps if step.link is None or step.actor.session_id != self.session.id)
        firsts = {step.path: step for step in reversed(steps)}
        is_unseen = any(step.before is None or Doubt.COMMITTED in step.before.doubts for step in firsts.values())
        replacing = (link for link in line.resolution.links if link.time > self.since and link.replaces_after_a_pause)
        is_unseen = is_unseen or any(self.rivals.edited_meanwhile(link.path) for link in replacing)
        if is_unseen or any(not step.is_restore for step in by_others):
            return self.rivals.at_work_on(line.paths, earlier_too=is_unseen)
        return ()

    def _resolved(self, path: str, rivals: tuple[SessionSource, ...]) -> FileTimeline:
        facts = gather(path, self.since, lambda one: self._facts(one, rivals, with_git=self.git_ran))
        is_seen = all(theirs and _is_sighting_at(theirs[0], self.since) for theirs in facts.values())
        with_git = self.git_ran or not is_seen
        if with_git and not self.git_ran:
            facts = gather(path, self.since, lambda one: self._facts(one, rivals, with_git=True))
        return FileTimeline(facts, self._gaps_with(rivals, with_git=with_git), self._still_wanted)

    def gaps_of(self, path: str) -> FileGaps:
        """The same object for all files that the same gaps bear on."""
        return self._gaps_with((), with_git=self.git_ran).of(path)

    def _gaps_with(self, rivals: tuple[SessionSource, ...], *, with_git: bool) -> Gaps:
        if (with_git, rivals) not in self._gaps:
            self._gaps[with_git, rivals] = Gaps(self._all_gaps(rivals, with_git=with_git), self.session.id or None)
        return self._gaps[with_git, rivals]

    def _facts(self, path: str, rivals: Sequence[SessionSource], *, with_git: bool) -> list[Fact]:
        """Of those with one time, the weaker come first."""
        facts: list[Fact] = []
        if self._is_of_one_session:
            facts += self.transcript.facts(path, self.git.facts(path) if with_git else ())
        else:
            facts += self._facts_of_the_cast(path, with_git=with_git)
        backups = [backup for source in self.sources for backup in source.backup_facts(path)]
        copies = self.snapshots.facts(path, [*self._moments, *(backup.time for backup in backups)])
        copied_at = {copy.time for copy in copies}
        facts += [backup for backup in backups if backup.time not in copied_at]
        facts += copies
        facts += journal_facts(self.journal, path)
        for rival in rivals:
            facts += rival.facts(path)
            facts += [backup for backup in rival.backup_facts(path) if backup.time < self.since]
        facts.append(Observation(NOW, lambda: today.version_today(self.disk, path, self.now(path)), is_whole=True))
        return sorted(facts, key=attrgetter("time"))

    def _facts_of_the_cast(self, path: str, *, with_git: bool) -> Iterator[Fact]:
        """What git did in a session passes through that session, whose diff may say the same more exactly."""
        changed_at = [time for source in self.sources for time in source.times_of_changes(path)]
        by_session: dict[str | None, list[Fact]] = defaultdict(list)
        for fact in self.git.facts(path, changed_at) if with_git else ():
            by_session[fact.actor.session_id if isinstance(fact, Change) else None].append(fact)
        yield from by_session[None]
        for source in self.sources:
            yield from source.facts(path, by_session[source.session.id])

    def _all_gaps(self, rivals: Sequence[SessionSource], *, with_git: bool) -> Iterator[Gap]:
        yield from self._pauses
        yield from self.snapshots.gaps()
        for source in self.sources:
            yield from lost_records(source.session)
            yield from source.gaps_elsewhere if self.snapshots.looks_beyond else ()
        for source in (*self.sources, *rivals):
            yield from source.gaps
        if with_git:
            yield from self._gaps_of_git

    @cached_property
    def _gaps_of_git(self) -> list[Gap]:
        gaps = self.git.gaps
        for source in self.sources:
            gaps = list(source.narrowed(gaps))
        return gaps

    def unnamed_writers(self, since: float) -> list[Gap]:
        """The commands that may have written files which they don't name."""
        gaps = [*(gap for source in self.sources for gap in source.gaps), *(self._gaps_of_git if self.git_ran else ())]
        return [gap for gap in gaps if gap.actor.ended > since and gap.reach not in (Reach.NAMED_FILES, Reach.PERSON)]

    def suspected_remover(self, path: str, since: float) -> Actor | None:
        """Who may have removed a file of which nothing is known but that git's status listed it, and that it went."""
        if self.now(path).exists:
            return None
        first = next((link for link in self.line(path).resolution.lines[path] if link.forward_after), None)
        if first is None or first.seen is None or first.seen.exists:
            return None
        suspect = self.gaps_of(path).first((Reach.ANY_FILE,), since, first.time)
        return suspect if suspect and self.git.was_unsaved(path) else None

    def named(self, since: float, until: float = NOW) -> set[str]:
        """The paths that calls changed by name."""
        paths: set[str] = set()
        for source in self.sources:
            paths |= source.edited(since, until)
            paths |= source.commands.paths(since, until) if source.commands else set()
        return paths

    def changed_by_anyone(self, since: float) -> set[str]:
        """Every path that may have been different at some time since, as far as any source knows of it."""
        known = self.named(BEGINNING, since).union(*(source.mentioned() for source in self.sources))
        paths = self.named(since) | self.snapshots.changed(since, NOW) | touched_since(known, since)
        return paths | restored_under(self.journal, self.project.root, since) | self._touched_on_disk(since)

    def discovered(self, since: float) -> set[str]:
        """Paths that a command may have changed without naming them, where no snapshot shows what changed."""
        copy = self.snapshots.copy_at(since)
        if (copy and not copy.manifest.shortfall) or not (self.git_ran or self.unnamed_writers(since)):
            return set()
        # In the folders that it missed, a snapshot goes by files' times too. Only git knows what is gone from them.
        return set() if copy and not self.git.is_there else self._touched_on_disk(since)

    def _touched_on_disk(self, since: float) -> set[str]:
        if not self.git.is_there:
            return {path for path, status in self.files_today if _is_touched_since(path, status, since)}
        # Git knows nothing of a file that the session made earlier and that has gone, or that it ignores.
        suspects = self.git.changed(since) | self.named(BEGINNING, since)
        return touched_since((path for path in suspects if inside(path, self.project.root)), since)

    @cached_property
    def files_today(self) -> list[tuple[str, os.stat_result]]:
        places, root = self.project.places, self.project.root
        never = (os.path.realpath(places.data), os.path.realpath(places.client))
        return list(today.walk(root, Rules(root, load_settings(places.settings), never)))

    @cached_property
    def _known_files(self) -> dict[str, float]:
        """Each with the earliest time at which it may have existed."""
        known: dict[str, float] = {}
        seen = [found for source in self.sources for found in source.first_seen().items()]
        if not self._is_of_one_session:
            # A later session's `rm -r` takes along what only an earlier one's commands know of.
            seen += [found for source in self.sources if source.commands for found in source.commands.written().items()]
        for path, time in (*seen, *self.snapshots.first_seen()):
            known[path] = min(time, known.get(path, NOW))
        if self.snapshots.copy_at(self.since):
            return known
        known.update(dict.fromkeys(self.git.tracked(), BEGINNING))
        if self._is_of_one_session:
            removed = self.transcript.commands.removed_folders(self.since) if self.transcript.commands else ()
            folders = [folder for folder in removed if is_project_file(folder, self.project.root)]
            earlier = self.rivals.edited_earlier() | self.rivals.written_earlier(folders)
            known = dict.fromkeys(earlier, BEGINNING) | known
        others = self.git.changed(self.since) if self.git.is_there else (path for path, _ in self.files_today)
        for path in others:
            known[path] = min(today.there_since(path), known.get(path, NOW))
        return known


def _is_sighting_at(fact: Fact, moment: float) -> bool:
    return isinstance(fact, Observation) and fact.is_whole and 0 <= moment - fact.time < 2 * INSTANT


def touched_since(paths: Iterable[str], since: float) -> set[str]:
    """Those that are gone, or whose times are no older."""
    return {path for path in paths if _is_touched_since(path, status_of(path), since)}


def _is_touched_since(path: str, status: os.stat_result | None, since: float) -> bool:
    return status is None or max(status.st_mtime, change_time(path, status)) >= since - earliness(status.st_mtime)
