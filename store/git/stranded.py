"""Commits that a session left on no branch."""

from __future__ import annotations

import re
from itertools import pairwise

from ckpt_tui.store.agents.session import Act, Turn
from ckpt_tui.store.git.reflog import reflog
from ckpt_tui.store.git.repository import Repository

_MAY_STRAND = re.compile(r"\bgit\b[^;&|\n]* (?:reset|checkout|switch|branch|worktree)\b")
_DELETED_BRANCH = re.compile(r"^Deleted branch .+ \(was ([0-9a-f]+)\)", re.MULTILINE)


def stranded_by(repository: Repository, turns: list[Turn]) -> list[str]:
    """The newest of each line of them. What an amend or a rebase has replaced is no loss."""
    calls = [
        call for turn in turns for call in turn.calls if call.act is Act.SHELL and _MAY_STRAND.search(call.subject)
    ]
    if not calls:
        return []
    left = [
        earlier.commit
        for earlier, move in pairwise(reflog(repository))
        if move.action in ("reset", "checkout") and any(call.started - 1 < move.second <= call.ended for call in calls)
    ]
    left += (short for call in calls if "branch" in call.subject for short in _DELETED_BRANCH.findall(call.output()))
    tips = list(dict.fromkeys(filter(None, map(repository.objects.commit, left))))
    if not tips:
        return []
    lines = repository.text("rev-list", "--parents", *tips, "--not", "--branches", "--tags", "--remotes", "HEAD", "--")
    commits = [line.split() for line in lines.splitlines()]
    parents = {parent for _, *theirs in commits for parent in theirs}
    return [commit for commit, *_ in commits if commit not in parents]
