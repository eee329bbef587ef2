"""Running git. Nothing here changes the index, refs or config, or reaches a remote."""

from __future__ import annotations

import os
import shutil
import tempfile
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ckpt_tui.store.errors import Problem
from ckpt_tui.store.git.worktrees import worktree_of
from ckpt_tui.store.paths import inside, shown
from ckpt_tui.store.state import ABSENT, State

_SAFE_OPTIONS = ("-c", "core.fsmonitor=false", "-c", "protocol.allow=never", "--literal-pathspecs")
_SAFE_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"}
_MAX_CONFLICTS = 127
LINK_MODE, SUBMODULE_MODE = 0o120000, 0o160000


class NoGit(Problem):
    """Git can't say anything about this folder."""


class TreeEntry(NamedTuple):
    mode: int
    oid: str


def _git(folder: str, *arguments: str, stdin: bytes = b"", worst_status: int = 0) -> tuple[int, bytes]:
    if not shutil.which("git"):
        raise NoGit("Git is not installed.")
    from git import Git  # importing it fails on a machine with no git

    with tempfile.TemporaryFile() as given:
        given.write(stdin)
        given.seek(0)
        status, output, errors = Git(folder).execute(
            ["git", *_SAFE_OPTIONS, *arguments],
            istream=given,
            env=_SAFE_ENVIRONMENT,
            with_extended_output=True,
            with_exceptions=False,
            stdout_as_string=False,
            strip_newline_in_stdout=False,
        )
    if not 0 <= status <= worst_status:
        raise NoGit(f"git {arguments[0]} failed: {errors.strip().partition(chr(10))[0]}")
    return status, output


def merge(ours: bytes, base: bytes, theirs: bytes, labels: tuple[str, str, str]) -> tuple[bytes, bool]:
    """A three-way merge, and whether it was clean. It needs no repository."""
    with tempfile.TemporaryDirectory() as folder:
        for name, data in (("ours", ours), ("base", base), ("theirs", theirs)):
            Path(folder, name).write_bytes(data)
        named = [word for label in labels for word in ("-L", label)]
        status, merged = _git(folder, "merge-file", "-p", *named, "ours", "base", "theirs", worst_status=_MAX_CONFLICTS)
    return merged, status == 0


class Repository:
    def __init__(self, folder: str) -> None:
        self.root = worktree_of(folder) if os.path.isdir(folder) else ""
        if not self.root:
            raise NoGit(f"{folder} is not in a git repository.")

    def run(self, *arguments: str, stdin: bytes = b"", worst_status: int = 0) -> bytes:
        return _git(self.root, *arguments, stdin=stdin, worst_status=worst_status)[1]

    def text(self, *arguments: str, worst_status: int = 0) -> str:
        return self.run(*arguments, worst_status=worst_status).decode(errors="replace").strip()

    def fields(self, *arguments: str) -> list[str]:
        """The output of a command that was given -z."""
        return [os.fsdecode(part) for part in self.run(*arguments).split(b"\0")[:-1]]

    @cached_property
    def head(self) -> str:
        """Empty before the first commit."""
        return self.text("rev-parse", "-q", "--verify", "HEAD^{commit}", worst_status=1)

    def relative(self, path: str) -> str:
        return shown(path, self.root).replace(os.sep, "/")

    def tree(self, commit: str, *paths: str) -> dict[str, TreeEntry]:
        entries = {}
        for line in self.fields("ls-tree", "-r", "-z", commit, "--", *paths) if commit else ():
            details, _, name = line.partition("\t")
            mode, _, oid = details.split()
            entries[name] = TreeEntry(int(mode, 8), oid)
        return entries

    def committed(self, commit: str, path: str) -> State:
        """What a checkout of the commit would put at the path."""
        name = self.relative(path)
        entry = self.tree(commit, name).get(name) if inside(path, self.root) else None
        return self.checked_out(path, entry) if entry else ABSENT

    def checked_out(self, path: str, entry: TreeEntry) -> State:
        name = self.relative(path)
        if entry.mode == SUBMODULE_MODE:
            raise NoGit("it is a submodule")
        if entry.mode == LINK_MODE:
            return State.of_link(self.run("cat-file", "blob", entry.oid))
        # A filter such as LFS would run a program, and may use the network.
        if (driver := self.fields("check-attr", "-z", "filter", "--", name)[2]) not in ("unspecified", "unset"):
            raise NoGit(f'git stores it through the "{driver}" filter; use `git restore`')
        return State.of_bytes(self.run("cat-file", "--filters", f"--path={name}", entry.oid), entry.mode & 0o777)
