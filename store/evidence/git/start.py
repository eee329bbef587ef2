"""The repository at a session's start: where HEAD was, and what the recorded status says of each name."""

from __future__ import annotations

import math
from typing import NamedTuple

from ckpt_tui.store.agents.git_status import GitStart, Mark
from ckpt_tui.store.agents.session import Session
from ckpt_tui.store.base.paths import moved, normal
from ckpt_tui.store.git.reflog import Move, moves_before, reflog
from ckpt_tui.store.git.repository import Repository
from ckpt_tui.store.git.worktrees import last_head_move, worktree_of


class Listing(NamedTuple):
    """What differed from HEAD. `staged` are the files that had entered or left the index."""

    files: dict[str, Mark]
    folders: set[str]
    staged: set[str]


class Start(NamedTuple):
    """`commit` is "" if there was none. `place` says how many of the reflog's `moves` came before it.

    If `is_complete`, nothing but what is `listed` differed from the commit.
    """

    commit: str
    moves: list[Move]
    place: int
    has_every_move: bool
    listed: Listing
    is_complete: bool


def start_of(repository: Repository, session: Session, folder: str) -> Start:
    second = int(session.turns[0].time)
    moves = reflog(repository) if last_head_move(repository.root) >= second else []
    has_every_move = _reaches_back(repository, moves, second)
    status, listed = session.git_start, Listing({}, set(), set())
    asked_in = moved(status.folder, session.root, folder) if status else ""
    if status and worktree_of(asked_in) == repository.root:
        listed = _listing(repository, status, asked_in)
        commit = repository.objects.commit(status.head) if status.head else ""
        place = None if commit is None else _place_of(commit, moves, second, repository)
        if commit is not None and place is not None:
            return Start(commit, moves, place, has_every_move, listed, is_complete=not status.cut_short)
    commit, place = _by_time_alone(repository, moves, second)
    return Start(commit, moves, place, has_every_move, listed, is_complete=False)


def _reaches_back(repository: Repository, moves: list[Move], second: int) -> bool:
    """Git drops old entries, and can be told to keep none. With no log for HEAD, it shows the branch's."""
    written = last_head_move(repository.root)
    if moves and written < math.inf:
        return moves[0].is_first or moves[0].second < second
    return written < second


def _place_of(commit: str, moves: list[Move], second: int, repository: Repository) -> int | None:
    """How many moves came before the status. None if HEAD was elsewhere at the first prompt."""
    if not moves:
        if (repository.objects.commit("HEAD") or "") == commit:
            return 0
        # A status that shows no commit may be from a git that failed.
        return 0 if commit and not _reaches_back(repository, moves, second) else None
    earliest, latest = moves_before(repository, second), moves_before(repository, second + 1)
    before_all = "" if moves[0].is_first else None
    for place in range(earliest, latest + 1):
        if commit == (moves[place - 1].commit if place else before_all):
            return place
    return None if earliest or not commit else 0


def _by_time_alone(repository: Repository, moves: list[Move], second: int) -> tuple[str, int]:
    """HEAD, and how many moves led to it. In the first prompt's own second, only the reflog's first counts."""
    past = moves_before(repository, second) if moves else 0
    if not past and moves and moves[0].second == second:
        past = 1
    if past:
        return moves[past - 1].commit, past
    if moves and moves[0].is_first:
        return "", 0
    commit = repository.objects.commit("HEAD") or ""
    if commit and last_head_move(repository.root) >= second:
        commit = repository.head_before(second)
    return commit, 0


def _listing(repository: Repository, status: GitStart, asked_in: str) -> Listing:
    base = asked_in if repository.git.is_on("status.relativepaths", default=True) else repository.root
    listing = Listing({}, set(), set())
    for listed in status.listed:
        path = normal(listed.name, base)
        name = "" if path == repository.root else repository.relative(path)
        if listed.name.endswith("/"):
            listing.folders.add(name)
        else:
            # A name that is listed twice has left the index, and is there untracked.
            listing.files[name] = Mark.DIFFERENT if name in listing.files else listed.mark
        if listed.mark in (Mark.ADDED, Mark.DROPPED):
            listing.staged.add(name)
    return listing
