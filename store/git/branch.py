"""Which branch a worktree is on. Git is started only where its files don't tell."""

from __future__ import annotations

from ckpt_tui.store.git.worktrees import head_of

_REFTABLE_PLACEHOLDER = "ref: refs/heads/.invalid"


def current_branch(worktree: str) -> str:
    """As the client records it: "HEAD" when detached. Empty if it can't be told."""
    head = head_of(worktree) if worktree else ""
    if head == _REFTABLE_PLACEHOLDER:
        return _asked_of_git(worktree)
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else head and "HEAD"


def _asked_of_git(worktree: str) -> str:
    # Listing sessions needs no git otherwise, and its modules are slow to import.
    from ckpt_tui.store.git.program import NoGit
    from ckpt_tui.store.git.repository import Repository

    try:
        return (
            Repository(worktree).text("symbolic-ref", "-q", "HEAD", worst_status=1).removeprefix("refs/heads/")
            or "HEAD"
        )
    except NoGit:
        return ""
