"""Commits and changes of branch, as entries for a project's timeline."""

from __future__ import annotations

import re
from contextlib import closing, suppress

from ckpt_tui.store.content.disk import current
from ckpt_tui.store.facts.events import Actor, Author
from ckpt_tui.store.git.program import NoGit
from ckpt_tui.store.git.reflog import Move, reflog
from ckpt_tui.store.git.repository import Repository
from ckpt_tui.store.history.answers import Answer
from ckpt_tui.store.queries.log import Entry, Kind
from ckpt_tui.store.queries.moments import REVISION
from ckpt_tui.store.queries.revisions import Revision
from ckpt_tui.store.queries.touches import CHANGED, CREATED, DELETED, Touch

_SWITCH = re.compile(r"checkout: moving from (\S+) to (\S+)")
_STEP_OF_A_REBASE = re.compile(r"[^:]*\((?:start|pick|reword|edit|squash|fixup|continue)\):")
_ACTIONS = {"A": CREATED, "D": DELETED}


def head_moves(root: str, since: float) -> list[Entry]:
    """Oldest first, and with no files yet."""
    entries, before = [], ""
    with suppress(NoGit), closing(Repository(root)) as repository:
        for move in reflog(repository):
            if _STEP_OF_A_REBASE.match(move.message):
                continue
            # Git counts whole seconds, and a commit is made after the prompt that makes it.
            if move.second + 1 > since and (title := _title(move, before)):
                names = REVISION + (before or move.commit), REVISION + move.commit
                entries.append(Entry(Kind.GIT, move.second + 0.999, Author.OUTSIDE, title, *names, id=move.commit))
            before = move.commit
    return entries


def _title(move: Move, before: str) -> str:
    if switch := _SWITCH.fullmatch(move.message):
        return f"⎇ {switch[1][:30]} → {switch[2][:30]}" if switch[1] != switch[2] else ""
    words = move.message.partition(": ")[2] if move.action == "commit" else move.message
    return f"● {move.commit[:7]} {words}" if move.commit != before else ""


def _commits(entry: Entry) -> tuple[str, str]:
    return entry.before.removeprefix(REVISION), entry.after.removeprefix(REVISION)


def files_of_move(root: str, entry: Entry) -> list[Touch]:
    actor = Actor(Author.OUTSIDE, entry.time, entry.time)
    with closing(Repository(root)) as repository:
        fields = repository.fields("diff-tree", "-r", "-z", "--name-status", "--no-renames", *_commits(entry), "--")
    changes = zip(fields[::2], map(repository.absolute, fields[1::2]), strict=True)
    return [Touch(path, _ACTIONS.get(status, CHANGED), actor, entry.time, entry.time) for status, path in changes]


def sides_of_move(root: str, entry: Entry, path: str) -> tuple[Answer, Answer]:
    with closing(Repository(root)) as repository:
        before, after = (Revision(repository, commit).answer(path, current(path)) for commit in _commits(entry))
    return before, after
