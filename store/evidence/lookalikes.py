"""Telling that a folder is a copy of a project, in which someone may think that they are restoring."""

from __future__ import annotations

import os
from contextlib import closing, suppress
from itertools import islice

from ckpt_tui.store.base.paths import inside, lineage, moved
from ckpt_tui.store.base.settings import Settings
from ckpt_tui.store.content.state import look
from ckpt_tui.store.evidence.disk import walk
from ckpt_tui.store.git.program import NoGit
from ckpt_tui.store.git.repository import Repository
from ckpt_tui.store.git.worktrees import all_worktrees, is_home_or_above, worktree_of
from ckpt_tui.store.snapshots.rules import Rules

_FILES_COMPARED = 100


def copy_around(folder: str, root: str) -> str | None:
    """The counterpart of `root` in a copy of its project that holds `folder`. Another worktree is no copy."""
    folder, worktree = os.path.realpath(folder), worktree_of(root)
    project = worktree if worktree and not is_home_or_above(worktree) else root
    own = all_worktrees(project) if project == worktree else [project]
    if any(inside(folder, one) for one in own) or not os.path.isdir(root):
        return None
    candidates = [one for one in lineage(folder) if not inside(project, one) and not is_home_or_above(one)]
    for candidate in reversed(candidates):
        if _shares_history(candidate, project) or _has_the_same_files(candidate, project):
            return moved(root, project, candidate)
    return None


def _shares_history(candidate: str, project: str) -> bool:
    """As a clone does, however far the two have gone apart."""
    if worktree_of(candidate) != candidate or worktree_of(project) != project:
        return False
    with suppress(NoGit), closing(Repository(candidate)) as theirs, closing(Repository(project)) as ours:
        first, other = (set(one.text("rev-list", "--max-parents=0", "HEAD").split()) for one in (ours, theirs))
        return not first.isdisjoint(other)
    return False


def _has_the_same_files(candidate: str, project: str) -> bool:
    """Most of them. One that is there with other bytes counts half."""
    files = (entry.path for entry, is_folder in walk(project, Rules(project, Settings(), ())) if not is_folder)
    sample = list(islice(files, _FILES_COMPARED))
    found = [(path, moved(path, project, candidate)) for path in sample]
    found = [(path, other) for path, other in found if os.path.lexists(other)]
    if len(found) * 2 <= len(sample):
        return False
    same = sum(look(path).digest == look(other).digest for path, other in found)
    return len(found) + same > len(sample)
