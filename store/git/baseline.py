"""Which commit HEAD was on at a checkpoint, and what git has done since."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from ckpt_tui.store.agents.session import Act, Call, Session, Turn
from ckpt_tui.store.base.wording import count
from ckpt_tui.store.git.branch import current_branch
from ckpt_tui.store.git.program import NoGit
from ckpt_tui.store.git.reflog import reflog
from ckpt_tui.store.git.repository import Repository
from ckpt_tui.store.git.stranded import stranded_by
from ckpt_tui.store.git.worktrees import last_head_move

_MOVES_HEAD = re.compile(
    r"(?:^|[;&|(\n])\s*(?:\w+=\S* +)*git +(?:-[Cc] +\S+ +|--\S+ +)*"
    r"(?:commit|checkout|switch|reset|merge|rebase|pull|cherry-pick|revert|stash)(?![\w-])"
)
_MOST_NAMED = 10


class Baseline(NamedTuple):
    """`commit` is empty if there was none yet."""

    commit: str
    meaning: str

    @property
    def label(self) -> str:
        return f"{self.commit[:7]}, {self.meaning}" if self.commit else f"an empty tree: {self.meaning} had no commit"


def baseline_now(repository: Repository) -> Baseline:
    return Baseline(repository.head, "today's HEAD")


def baseline_at(repository: Repository, session: Session, turn: Turn) -> Baseline:
    second, meaning = int(turn.time), "HEAD at this checkpoint"
    if not repository.head:
        return Baseline("", meaning)
    moves = reflog(repository)
    # The reflog counts whole seconds. Within the prompt's own second, the session's git commands settle the order.
    ours = _head_moves((call for later in session.since(turn) for call in later.calls), second)
    for move in reversed(moves):
        if move.second == second and ours and not move.is_first:
            ours -= 1
        elif move.second <= second:
            return Baseline(move.commit, meaning)
    if moves and moves[0].is_first:
        return Baseline("", meaning)
    commit = repository.head_before(second)
    return Baseline(commit, "the last commit before this checkpoint (the reflog does not go back that far)")


def _head_moves(calls: Iterable[Call], second: int) -> int:
    commands = [call.subject for call in calls if call.act is Act.SHELL and call.started < second + 1]
    return sum(len(_MOVES_HEAD.findall(command)) for command in commands)


def git_warnings(root: str, session: Session, turn: Turn) -> tuple[str, ...]:
    warnings = []
    with suppress(NoGit):
        repository = Repository(root)
        branch = current_branch(repository.root)
        if turn.branch and branch and branch != turn.branch:
            now = "HEAD is now detached" if branch == "HEAD" else f"you are now on {branch}"
            warnings.append(f"This prompt ran on branch {turn.branch}; {now}.")
        if made := _commits_since(repository, session, turn):
            warnings.append(f"{count(made, 'commit')} since this prompt will stay: a restore changes only the files.")
        for commit in (commit[:10] for commit in stranded_by(repository, session.since(turn))[:_MOST_NAMED]):
            warnings.append(
                f"Commit {commit} is on no branch now. `git branch saved-{commit} {commit}` brings it back."
            )
    return tuple(warnings)


def _commits_since(repository: Repository, session: Session, turn: Turn) -> int:
    """Starting git takes as long as a small restore, so the reflog's file is asked first."""
    if last_head_move(repository.root) < int(turn.time) or not repository.head:
        return 0
    base = baseline_at(repository, session, turn).commit
    return int(repository.text("rev-list", "--count", f"{base}..HEAD" if base else "HEAD", "--"))
