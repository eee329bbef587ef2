"""Git as a source of facts: the status at a session's start, commits, stashes, the index, and git's own writes."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from ckpt_tui.store.agents.session import Session
from ckpt_tui.store.base.paths import moved
from ckpt_tui.store.evidence.calls import GitRun
from ckpt_tui.store.evidence.git.rewrites import gap_of
from ckpt_tui.store.evidence.git.settings import basis_of
from ckpt_tui.store.evidence.git.staging import renames_in
from ckpt_tui.store.evidence.git.start import start_of
from ckpt_tui.store.evidence.git.stories import Stories
from ckpt_tui.store.evidence.git.story import Story
from ckpt_tui.store.facts.events import NOW, Fact, Gap
from ckpt_tui.store.git.program import NoGit
from ckpt_tui.store.git.repository import Repository
from ckpt_tui.store.git.worktrees import worktree_of


class GitSource:
    """`folder` is where `session.root` is today, and paths are today's too. For one thread.

    Nothing here raises: what git can't tell is left out. With `others`, it speaks of all those sessions too,
    and with a `worktree`, of that one's files. `here` gives the place of the others' folders today.
    """

    def __init__(
        self,
        folder: str,
        session: Session,
        git_runs: list[GitRun],
        pauses: list[Gap],
        others: Sequence[Session] = (),
        worktree: str = "",
        open_repository: Callable[[str], Repository] = Repository,
        here: Callable[[str], str] = str,
    ) -> None:
        self._root = worktree_of(worktree or folder)
        self._repository: Repository | None = None
        self._stories = Stories([])
        # Why git can't be asked, where there is a repository.
        self.refusal = ""
        runs = [run._replace(cwd=moved(run.cwd, session.root, folder)) if run.cwd else run for run in git_runs]
        runs.sort(key=lambda run: run.time)
        roots = {cwd: worktree_of(cwd) if cwd else None for cwd in {run.cwd for run in runs}}
        # A fork begins with its parent's first prompt.
        starts = {one.turns[0].time: one for one in reversed([session, *others]) if one.turns}
        try:
            self._repository = open_repository(worktree or folder)
            ours = [run for run in runs if roots[run.cwd] in (None, self._root)]
            renames = renames_in([session, *others])
            pauses = sorted(pauses, key=lambda pause: pause.actor.ended)
            stories: list[Story] = []
            for _, one in sorted(starts.items(), reverse=True):
                start = start_of(self._repository, one, folder if one is session else here(one.root))
                stories.append(
                    Story(self._repository, start, one, ours, pauses, renames, stories[-1] if stories else None)
                )
            self._stories = Stories(stories[::-1])
            self._repository.objects.follow(commit for story in self._stories.all for commit in story.commits)
            runs = [run for run in runs if roots[run.cwd] not in (None, self._root)]
        except NoGit as problem:
            self.refusal = problem.message if self._root else ""
        self.gaps: list[Gap] = [gap for story in self._stories.all for gap in story.gaps]
        self.gaps += filter(None, (gap_of(run, roots[run.cwd] or run.cwd) for run in runs))

    @property
    def is_there(self) -> bool:
        return bool(self._stories.all)

    def facts(self, path: str, changed_at: Collection[float] = (), near: Collection[float] = ()) -> list[Fact]:
        """Oldest first. `changed_at` are the times of the sessions' recorded changes to the file.

        Sightings that only repeat each other are left out, except around those times and the ones in `near`.
        """
        name = _name_of(path, self._root)
        if not (name and self.is_there) or self._is_left_out(name, path):
            return []
        return sorted(self._stories.facts(name, changed_at, near), key=lambda fact: fact.time)

    def _is_left_out(self, name: str, path: str) -> bool:
        """By a sparse checkout. Such a file is in every commit, and was never on the disk."""
        with suppress(NoGit):
            if self._repository and self.is_there and self._repository.git.is_on("core.sparsecheckout", default=False):
                return name in self._repository.index.unwatched and not os.path.lexists(path)
        return False

    def was_unsaved(self, path: str, moment: float) -> bool:
        """Whether it was there at the last start of a session before the moment, with content that git did not have."""
        name, stories = _name_of(path, self._root), self._stories
        return bool(name and stories.all and stories.all[stories.place_at(moment)].was_unsaved(name))

    def last_listed(self, path: str) -> float | None:
        """The start of the last session whose status shows that it was there."""
        name = _name_of(path, self._root)
        return next((story.began for story in reversed(self._stories.all) if name and story.lists(name)), None)

    def ignores(self, path: str) -> bool:
        name = _name_of(path, self._root)
        with suppress(NoGit):
            return bool(self._repository and name and self._repository.ignoring.today(name))
        return False

    def tracked(self) -> Collection[str]:
        """At the first session's start, or in any commit that HEAD has been on since."""
        return _Tracked(self._stories.all, self._root)

    def changed(self, since: float) -> set[str]:
        """Suspects: every path that may differ today from what it was then, except those in ignored folders."""
        paths: set[str] = set()
        with suppress(NoGit):
            for story in self._stories.all[self._stories.place_at(since) :]:
                paths.update(_path_of(name, self._root) for name in story.changed(since))
        return {path for path in paths if not self._is_left_out(_name_of(path, self._root) or "", path)}

    def left_alone(self, paths: Iterable[str], since: float, until: float = NOW) -> set[str]:
        """Those that a status on either side of that time shows as git had them, with no change in between."""
        first, end = self._stories.place_at(since), self._stories.first_surely_after(until)
        during = self._stories.all[first:end]
        if not during or during[0].began > since:
            return set()
        # The last story's changes take in today's status.
        sides = [during[0]] if end is None else [during[0], self._stories.all[end]]
        try:
            changed = {name for story in during for name in story.changed(since)}
            names = {
                path: name for path in sorted(paths) if (name := _name_of(path, self._root)) and name not in changed
            }
            return {path for path, name in names.items() if all(story.settles(name) for story in sides)}
        except NoGit:
            return set()

    def settles(self, path: str, start: float, end: float) -> bool:
        """Whether a status from between those times shows the file as git had it."""
        name, place = _name_of(path, self._root), self._stories.first_surely_after(start)
        with suppress(NoGit):
            story = None if place is None else self._stories.all[place]
            return bool(name and story and story.began < end and story.settles(name))
        return False

    def basis(self, until: float) -> object:
        """Differs once git would tell another story of the time before that."""
        try:
            return self._repository and basis_of(self._repository, until)
        except NoGit:
            return None

    def close(self) -> None:
        if self._repository:
            self._repository.close()


class _Tracked(Collection[str]):
    """Asking about one path reads only its folders."""

    def __init__(self, stories: list[Story], root: str) -> None:
        self._stories, self._root = stories, root

    def __contains__(self, path: object) -> bool:
        name = _name_of(path, self._root) if isinstance(path, str) else None
        try:
            return name is not None and any(story.was_tracked(name) for story in self._stories)
        except NoGit:
            return False

    @cached_property
    def _all(self) -> list[str]:
        try:
            names = {name for story in self._stories[:1] for name in story.tracked()}
            names.update(name for story in self._stories[1:] for name in story.tracked_later)
            return [_path_of(name, self._root) for name in names]
        except NoGit:
            return []

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)


def _name_of(path: str, root: str) -> str | None:
    """None for a path that git can't hold."""
    prefix = root.rstrip(os.sep) + os.sep
    if not path.startswith(prefix) or "\0" in path:
        return None
    name = path[len(prefix) :].replace(os.sep, "/")
    try:
        os.fsencode(name)
    except UnicodeEncodeError:
        return None
    return None if "/.git/" in f"/{name}/" else name


def _path_of(name: str, root: str) -> str:
    return root.rstrip(os.sep) + os.sep + name.replace("/", os.sep)
