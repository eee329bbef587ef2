"""Git's evidence for a project: that of its own worktree, and of each that the client made for a session."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from ckpt_tui.store.agents.session import Session
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.evidence.calls import GitRun
from ckpt_tui.store.evidence.placing import Placing
from ckpt_tui.store.facts.events import BEGINNING, NOW, Gap
from ckpt_tui.store.git.worktrees import client_worktree_of

if TYPE_CHECKING:
    from ckpt_tui.store.evidence.git.source import GitSource
    from ckpt_tui.store.git.repository import Repository


class OpenRepositories:
    """By folder. Sources of different sessions share what git has told them."""

    def __init__(self) -> None:
        self._opened: dict[str, Repository] = {}

    def at(self, folder: str) -> Repository:
        """Raises `NoGit`."""
        # Git's modules are slow to import, and a file that was seen whole at the moment needs none.
        from ckpt_tui.store.git.repository import Repository

        if folder not in self._opened:
            self._opened[folder] = Repository(folder)
        return self._opened[folder]

    def first_move_after(self, folder: str, time: float) -> float:
        """Of HEAD. NOW if there has been none, or if git can't tell."""
        from ckpt_tui.store.git.reflog import reflog

        with suppress(Problem):
            return min((move.second + 1 for move in reflog(self.at(folder)) if move.second > time), default=NOW)
        return NOW

    def close(self) -> None:
        for repository in self._opened.values():
            repository.close()


class Repositories:
    """`placing` is the first session's. Git is not started until it is asked something."""

    def __init__(
        self,
        placing: Placing,
        sessions: Sequence[Session],
        runs: list[GitRun],
        pauses: list[Gap],
        opened: OpenRepositories,
    ) -> None:
        self._opened, self._here, root = opened, placing.here, placing.root
        self._root, self._sessions, self._runs, self._pauses = root, sessions, runs, pauses
        self._sources: dict[str, GitSource] = {}
        self._first_use: dict[str, float] = {}
        calls = (call for session in sessions for turn in session.turns for call in turn.calls)
        for cwd, time in {call.cwd: call.started for call in reversed(list(calls))}.items():
            worktree = placing.here(client_worktree_of(cwd))
            if worktree and not inside(root, worktree) and os.path.lexists(os.path.join(worktree, ".git")):
                self._first_use[worktree] = min(time, self._first_use.get(worktree, time))

    def ran_since(self, time: float) -> bool:
        return any(run.time > time for run in self._runs)

    @property
    def refusal(self) -> str:
        """Why a git that was asked gave no answer."""
        return next(filter(None, (source.refusal for source in self._sources.values())), "")

    @property
    def main(self) -> GitSource:
        return self._of(self._root)

    @property
    def all(self) -> list[GitSource]:
        return [self.main, *map(self._of, self._first_use)]

    def around(self, path: str) -> GitSource:
        worktree = client_worktree_of(path)
        return self._of(worktree) if worktree in self._first_use else self.main

    def _of(self, folder: str) -> GitSource:
        if folder not in self._sources:
            from ckpt_tui.store.evidence.git.source import GitSource

            first, *others = self._sessions
            self._sources[folder] = GitSource(
                self._root, first, self._runs, self._pauses, others, folder, self._opened.at, self._here
            )
        return self._sources[folder]

    @property
    def gaps(self) -> list[Gap]:
        """Each names the runs in the others' folders too, as gaps, so only its own count."""
        ours = [gap for gap in self.main.gaps if not (gap.scope and gap.scope.folder in self._first_use)]
        for worktree in self._first_use:
            ours += [gap for gap in self._of(worktree).gaps if gap.scope and gap.scope.folder == worktree]
        return ours

    def changed(self, since: float) -> set[str]:
        return set().union(*(source.changed(since) for source in self.all))

    def start_of(self, path: str, moment: float) -> float:
        """The moment; or, in a worktree that was made after it, when that was first used."""
        worktree = client_worktree_of(path)
        made = os.lstat(os.path.join(worktree, ".git")).st_mtime if worktree in self._first_use else BEGINNING
        return max(moment, self._first_use[worktree]) if moment < made else moment
