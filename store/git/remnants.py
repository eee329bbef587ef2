"""Copies that git holds of files which a given commit lacks: staged ones, and those in other commits."""

from __future__ import annotations

from typing import NamedTuple

from ckpt_tui.store.git.repository import Repository
from ckpt_tui.store.git.trees import TreeEntry

# Looking for a path that was never committed would otherwise walk the whole history.
_DAYS_SEARCHED = 90


class Remnant(NamedTuple):
    """`where` is "the index", or a commit's short id."""

    where: str
    entry: TreeEntry


def remnants(repository: Repository, path: str) -> dict[str, Remnant]:
    """By absolute path, for a file or for what a folder held. A staged copy outranks a committed one."""
    name, found = repository.relative(path), {}
    latest = repository.text("rev-list", "-1", "--all", "--parents", f"--since={_DAYS_SEARCHED} days", "--", name)
    # The last commit to touch it may be the one that deleted it, so its parent is asked too.
    for commit in latest.split()[:2]:
        found = {file: Remnant(commit[:7], entry) for file, entry in repository.tree(commit, name).items()}
        if found:
            break
    for file in repository.index.names_under(name):
        staged = repository.index.get(file)
        if staged and not staged.may_be_a_placeholder:
            found[file] = Remnant("the index", staged.entry)
    return {repository.absolute(file): remnant for file, remnant in found.items()}
