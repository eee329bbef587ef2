"""The project as one of its commits has it."""

from __future__ import annotations

from contextlib import closing, suppress

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.content.state import Shape, State, with_executable
from ckpt_tui.store.facts.doubts import Certainty
from ckpt_tui.store.git.differences import differences
from ckpt_tui.store.git.program import NoGit
from ckpt_tui.store.git.repository import Repository
from ckpt_tui.store.history.answers import Answer


def find_commit(folder: str, revision: str) -> tuple[str, float]:
    """Its id, and the end of the second in which it was made."""
    with closing(Repository(folder)) as repository:
        verify = ("rev-parse", "-q", "--verify", "--end-of-options")
        with suppress(NoGit, ValueError):
            named = repository.text(*verify, revision)
            commit = repository.text(*verify, f"{named}^{{commit}}")
            return commit, int(repository.text("log", "-1", "--format=%ct", commit, "--")) + 0.999
    raise Problem(f'"{revision}" is not a commit of {repository.root}.', "Try git:main or git:HEAD~3.")


class Revision:
    """`commit` is empty before the first. The repository is the caller's to close."""

    def __init__(self, repository: Repository, commit: str) -> None:
        self.repository, self.commit = repository, commit

    def files(self) -> set[str]:
        tree = self.repository.tree(self.commit)
        return {self.repository.absolute(name) for name, entry in tree.items() if entry.is_file}

    def differing_today(self) -> set[str]:
        return set(differences(self.repository, self.commit))

    def answer(self, path: str, now: State) -> Answer:
        """Git knows only whether a file may be run, so `now` lends it the rest of its mode."""
        try:
            state = self.repository.committed(self.commit, path)
        except NoGit as problem:
            return Answer(None, Certainty.UNCERTAIN, why=problem.message)
        if state.shape is now.shape is Shape.FILE:
            is_executable = state.mode & 0o100 if self.repository.git.tracks_modes else now.mode & 0o100
            state = State.of_bytes(state.read(), with_executable(now.mode, bool(is_executable)))
        return Answer(state, Certainty.EXACT, f"git {self.commit[:7]}".strip())
