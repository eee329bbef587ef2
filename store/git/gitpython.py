"""Git run through GitPython, with the words and the environment that `program` makes safe."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from ckpt_tui.store.git.program import ENVIRONMENT, PIPE, Git, NoGit
from ckpt_tui.store.git.repository import Repository


class GitPythonRepository(Repository):
    """For the audit, review and `commits`. GitPython takes longer to import than a small rewind takes in all."""

    @cached_property
    def git(self) -> Git:
        return _GitPythonGit(self.root, self.root)


class _GitPythonGit(Git):
    def _execute(self, words: list[str], environment: dict[str, str], stdin: bytes) -> tuple[int, bytes, bytes]:
        with only_git_variables_of(environment | {"GIT_PYTHON_GIT_EXECUTABLE": words[0]}):
            try:
                import git
            except ImportError as error:  # it tries the program as it loads
                raise NoGit(f"{words[0]} does not answer as git would.") from error
            commands: Any = git.Git(self._cwd)
            try:
                started = commands.execute(words, istream=PIPE, as_process=True, env=environment)
            except git.GitCommandNotFound as error:
                raise NoGit(f"{words[0]} can't be started in {self._cwd}.") from error
        output, errors = started.proc.communicate(stdin)
        return started.proc.returncode, output, errors


@contextmanager
def only_git_variables_of(environment: Mapping[str, str]) -> Iterator[None]:
    """GitPython hands git all of our own variables, even as it is imported, and has no way to leave one out."""

    def become(wanted: Mapping[str, str]) -> None:
        for name in [name for name in os.environ if name.startswith("GIT_") and name not in wanted]:
            del os.environ[name]
        os.environ.update({name: value for name, value in wanted.items() if name.startswith("GIT_")})

    with ENVIRONMENT:
        users = dict(os.environ)
        become(environment)
        try:
            yield
        finally:
            become(users)
