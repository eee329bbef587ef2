"""All that one repository knows of one session, by git's names for the files. Any of it may raise `NoGit`."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, partial
from operator import attrgetter

from ckpt_tui.store.agents.git_status import Mark
from ckpt_tui.store.agents.session import Call, Session
from ckpt_tui.store.evidence.calls import GitRun
from ckpt_tui.store.evidence.git.absences import NO_FILE, Absences
from ckpt_tui.store.evidence.git.changes import Changes
from ckpt_tui.store.evidence.git.commands import covers, head_action
from ckpt_tui.store.evidence.git.commits import Commits
from ckpt_tui.store.evidence.git.nameless import Nameless, copies_left_by
from ckpt_tui.store.evidence.git.rewrites import Checkout, Rewrites
from ckpt_tui.store.evidence.git.settings import has_same_settings
from ckpt_tui.store.evidence.git.staging import staged_before
from ckpt_tui.store.evidence.git.start import Start
from ckpt_tui.store.evidence.git.stashes import stashed, stashes_since
from ckpt_tui.store.evidence.git.times import Stop, dated
from ckpt_tui.store.evidence.git.versions import Versions, from_a_submodule
from ckpt_tui.store.facts.clock import during
from ckpt_tui.store.facts.doubts import Doubt
from ckpt_tui.store.facts.effects import Unrecorded
from ckpt_tui.store.facts.events import BEGINNING, INSTANT, NOW, Actor, Author, Change, Fact, Gap, Observation, Reach
from ckpt_tui.store.facts.version import Version
from ckpt_tui.store.git.repository import Repository
from ckpt_tui.store.git.trees import TreeEntry

# The client asks git for the status when it is launched, and no record tells how long before the first prompt that
# was. So the status is dated just before that prompt, with a pause between them that stands for the whole wait.
_STATUS_AGE = 3 * INSTANT
_PLAIN_FILE = 0o100644


class Story:
    """A story ends where the `later` one, of the next session, begins. `runs` are in order of time."""

    def __init__(
        self,
        repository: Repository,
        start: Start,
        session: Session,
        runs: list[GitRun],
        pauses: list[Gap],
        renames: list[Call],
        later: Story | None = None,
    ) -> None:
        self._repository, self._objects, self._renames = repository, repository.objects, renames
        first_prompt = session.turns[0].time
        self.began = first_prompt - _STATUS_AGE
        self._start = start
        self._until = later.began if later else NOW
        self._later_commit = later._start.commit if later else None
        moves = start.moves[start.place : later._start.place if later and later._start.moves else None]
        first, end = (bisect_left(runs, time, key=attrgetter("time")) for time in (self.began, self._until))
        runs = runs[first:end]
        self._session, self._runs = session, runs
        self._submodules = repository.gone_submodules.at(start.commit)

        unsettled = start.listed.files.keys() | start.listed.folders
        same_settings = has_same_settings(repository.root, session)
        self._versions = Versions(repository, unsettled, same_settings=same_settings)
        self._absences = Absences(repository, unsettled, same_settings=same_settings)

        first_stop = Stop(self.began, start.commit, sure=start.has_every_move)
        stops = [first_stop, *dated(moves, runs, head_action, pauses, first_prompt)]
        self._commits = Commits(repository, self._versions, self._absences, stops, runs)
        # Worktrees share one list of stashes.
        heads = {stop.commit for stop in stops}
        stashes = stashes_since(repository, session, runs, pauses)
        # One from the very second in which the session began is of the time before, unless a run of its own made it.
        fitting = (one for one in stashes if one.run or (one.base in heads and one.time >= int(first_prompt) + 1))
        self._stashes = [one for one in fitting if one.time < self._until]
        self._rewrites = Rewrites(repository, self._commits, self._stashes, runs)
        staged = staged_before(runs, session, repository.root, start.listed.staged)
        self._changes = Changes(repository, self._versions, self._commits, staged)

        # Where the reflog does not tell: a status is no older than the commit that it shows.
        is_dated = start.commit and start.is_complete and not start.has_every_move
        made = self._objects.second_of(start.commit) if is_dated else BEGINNING
        self.launched_after = made if made < self.began else BEGINNING
        self.has_a_whole_status = start.is_complete and same_settings
        self.shows_files = same_settings and (start.is_complete or self._commits.show_files)
        self.gaps = list(self._rewrites.gaps)
        if start.is_complete:
            waiting = Actor(Author.OUTSIDE, self.began + INSTANT / 2, first_prompt - 1.5 * INSTANT)
            self.gaps.append(Gap(waiting, Reach.PAUSE))

    @property
    def last_head_move(self) -> float | None:
        return self._commits.stops[-1].time if len(self._commits.stops) > 1 else None

    def names_of_note(self) -> dict[str, float]:
        """The files and folders that it shows to be anything but one committed version throughout.

        Each has the time after which a firm sighting shows how the story left it.
        """
        listed, stops = self._start.listed, self._commits.stops
        names = dict.fromkeys(listed.files.keys() | listed.folders, self.began)
        names.update((name, stops[steps[-1].place - 1].time) for name, steps in self._commits.steps.items())
        others = self._stashed().union(self._submodules, *(rewrite.names for rewrite in self._rewrites.known))
        if self._later_commit is not None:
            others |= self._between(stops[-1].commit, self._later_commit)
        return names | dict.fromkeys(others, NOW)

    @property
    def commits(self) -> list[str]:
        return [stop.commit for stop in self._commits.stops]

    def facts(self, name: str, *, with_the_start: bool = True) -> Iterator[Fact]:
        file = self._objects.file(self._start.commit, name)
        if with_the_start:
            yield from self._at_the_start(name, file)
        yield from self._commits.observations(name, file)
        for stash in self._stashes:
            yield from stashed(self._repository, self._versions, stash, name)
        if copy := self._nameless.get(name):
            yield Observation(copy.time, partial(self._load_nameless, name, copy, file), firm=False)
        for submodule in (one for one in self._submodules.values() if name in one.files):
            yield Observation(self.began, partial(from_a_submodule, submodule, name), firm=False)
        if self._until == NOW:
            yield from self._in_the_index(name)
        for rewrite in self._rewrites.known:
            if change := self._changes.of(rewrite, name):
                yield change

    @cached_property
    def _nameless(self) -> dict[str, Nameless]:
        """Of the last `git add` before each call that wiped files."""
        found: dict[str, Nameless] = {}
        for run in (rewrite.run for rewrite in self._rewrites.known):
            earlier = [one for one in self._runs if one.time < run.time and one.subcommand in ("add", "commit")]
            if earlier and earlier[-1].subcommand == "add":
                dirty = [
                    name for name, mark in self._start.listed.files.items() if mark in (Mark.DIFFERENT, Mark.ADDED)
                ]
                head = self._commits.stops[self._commits.place_at(earlier[-1].time)].commit
                entries = {name: self._objects.file(head, name) for name in (*dirty, *self._rewritten_since(run.time))}
                committed = {name: entry.oid for name, entry in entries.items() if entry}
                untracked = entries.keys() - committed.keys()
                found = copies_left_by(earlier[-1], self._repository, self._session, committed, untracked) | found
        return found

    def _load_nameless(self, name: str, copy: Nameless, committed: TreeEntry | None) -> Version | None:
        entry = TreeEntry(committed.mode if committed else _PLAIN_FILE, copy.oid)
        version = self._versions.load(copy.time, self._start.commit, name, entry, firm=False)
        return version and version.doubted(Doubt.NAMELESS)

    def possible_changes(self, name: str) -> list[Fact]:
        """Stands in for `facts` when git can't answer, since these calls have no gap. It asks git nothing."""
        runs = [rewrite.run for rewrite in self._rewrites.known if covers(rewrite.names, name)]
        return [Change(run.time, run.actor, Unrecorded, certain=False) for run in runs]

    def _at_the_start(self, name: str, file: TreeEntry | None) -> Iterator[Observation]:
        start, mark = self._start, self._start.listed.files.get(name)
        if mark is None and file:
            yield self._versions.observation(self.began, start.commit, name, file, firm=start.is_complete)
        elif not self._is_within_the_status(name):
            return
        elif mark is Mark.DELETED:
            yield Observation(self.began, lambda: NO_FILE, is_whole=True)
        elif mark in (None, Mark.DROPPED) and self._would_be_listed_as_untracked(name):
            yield self._absences.observation(self.began, start.commit, name)

    def _is_within_the_status(self, name: str) -> bool:
        """Not a folder or a submodule, nor under a listed folder, link or repository."""
        start, entry = self._start, self._objects.entry(self._start.commit, name)
        if not start.is_complete or (entry and not entry.is_file):
            return False
        return not covers(start.listed.folders, name) and not covers(start.listed.files, name.rpartition("/")[0])

    def _would_be_listed_as_untracked(self, name: str) -> bool:
        """Not under ignore rules that no commit has."""
        if any(place in self._start.listed.files for place in self._repository.ignoring.files.above(name)):
            return False
        return self._repository.git.is_on("status.showuntrackedfiles", default=True)

    def _in_the_index(self, name: str) -> Iterator[Observation]:
        staged, head = self._repository.index.get(name), self._commits.stops[-1].commit
        if staged is None or staged.stat is None or staged.may_be_a_placeholder:
            return
        committed = self._objects.file(head, name)
        if not staged.entry.is_file or staged.entry == committed:
            return
        if committed or self._had_its_name(name, staged.stat.changed):
            yield self._versions.observation(staged.stat.changed, head, name, staged.entry, firm=False)

    def _had_its_name(self, name: str, time: float) -> bool:
        """Whether the index's entry had this name at `time`. One that `git mv` renamed may keep an older time."""
        for call in self._renames:
            if time <= call.ended and (time >= call.started or any(part in call.subject for part in name.split("/"))):
                return False
        if time < self.began and self._start.is_complete:
            return name in self._start.listed.files
        return time >= self._commits.stops[-1].time or len(self._commits.stops) == 1

    def settles(self, name: str) -> bool:
        """Whether the status proves that the file was as in the commit, or that there was none."""
        if not self.has_a_whole_status or name in self._start.listed.files:
            return False
        if self._objects.file(self._start.commit, name):
            return self._versions.is_watched(name)
        return any(absence.load() for absence in self._at_the_start(name, None))

    def was_unsaved(self, name: str) -> bool:
        """Whether the status shows a file that was changed or untracked."""
        return self._start.listed.files.get(name) is Mark.DIFFERENT

    def lists(self, name: str) -> bool:
        """Whether the status shows that something was there: a file that differed from HEAD, or an untracked folder."""
        listed = self._start.listed
        return listed.files.get(name) in (Mark.DIFFERENT, Mark.ADDED) or name in listed.folders

    def was_tracked(self, name: str) -> bool:
        return bool(self._objects.file(self._start.commit, name)) or name in self.tracked_later

    def tracked(self) -> set[str]:
        return self.tracked_later | self._between("", self._start.commit)

    @cached_property
    def tracked_later(self) -> set[str]:
        return self._commits.steps.keys() | self._start.listed.staged

    def changed(self, since: float) -> Iterator[str]:
        yield from self._start.listed.files
        yield from self._commits.steps
        if self._later_commit is None:
            yield from self._repository.unsettled | self._repository.index.unwatched
        last = self._objects.commit("HEAD") if self._later_commit is None else self._later_commit
        yield from self._between(self._commits.stops[-1].commit, last or "")
        yield from self._stashed()
        yield from (name for submodule in self._submodules.values() for name in submodule.files)
        for rewrite in self._rewrites.known:
            if isinstance(rewrite, Checkout) and rewrite.run.time >= since:
                differing = self._between(rewrite.head.commit, rewrite.source.commit)
                yield from (name for name in differing if covers(rewrite.names, name))
                yield from (name for name in rewrite.names if self._objects.file(rewrite.source.commit, name))
        yield from self._rewritten_since(since)

    def _stashed(self) -> set[str]:
        changed = (self._between(one.base, one.tracked) | self._between("", one.untracked) for one in self._stashes)
        return set().union(*changed)

    def _rewritten_since(self, time: float) -> list[str]:
        """The files that git's own calls wrote, by the times in its index."""
        rewriters = [rewrite.run.actor for rewrite in self._rewrites.known if rewrite.run.time >= time]
        written = self._repository.index.written_since(time) if rewriters else ()
        return [name for name, written_at in written if any(during(actor, written_at) for actor in rewriters)]

    def _between(self, old: str, new: str) -> set[str]:
        return {name for name, _ in self._objects.differences(old, new)}
