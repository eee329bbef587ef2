"""Where HEAD and the stash have been."""

from __future__ import annotations

from bisect import bisect_left
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ckpt_tui.store.git.repository import Repository


class Move(NamedTuple):
    """`action` is the command that git names, such as "commit". `is_first` marks a repository's first commit."""

    second: int
    commit: str
    action: str
    is_first: bool = False
    message: str = ""


_READ: WeakKeyDictionary[Repository, dict[str, list[Move]]] = WeakKeyDictionary()
_SECONDS: WeakKeyDictionary[Repository, list[int]] = WeakKeyDictionary()


def reflog(repository: Repository, reference: str = "HEAD") -> list[Move]:
    """Oldest first."""
    known = _READ.setdefault(repository, {})
    if reference not in known:
        known[reference] = _read(repository, reference)
    return known[reference]


def moves_before(repository: Repository, second: int) -> int:
    """How many of HEAD's. Their seconds are out of order where a clock was wrong."""
    if repository not in _SECONDS:
        _SECONDS[repository] = sorted(move.second for move in reflog(repository))
    return bisect_left(_SECONDS[repository], second)


def _read(repository: Repository, reference: str) -> list[Move]:
    if not repository.objects.commit(reference):
        return []
    moves = []
    for line in repository.fields("log", "-g", "-z", "--date=unix", "--format=%H %gd %gs", reference, "--"):
        commit, selector, message = line.split(" ", 2)
        second = int(selector.partition("{")[2][:-1])
        action = message.partition(" ")[0].rstrip(":")
        moves.append(Move(second, commit, action, message.startswith("commit (initial):"), message))
    return moves[::-1]
