"""Where the index may have differed from HEAD when a call ran. Git keeps no record of that."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ckpt_tui.store.agents.session import Act, Call, Session
from ckpt_tui.store.evidence.calls import GitRun
from ckpt_tui.store.evidence.git.commands import (
    PLAIN_STASH,
    is_plain_commit,
    makes_a_stash,
    names_of,
    stashed_paths,
    words_of,
)

_EVERYTHING, _NOTHING = frozenset([""]), frozenset[str]()
# These are read as a plain move and removal, so they are not among the runs.
_MOVE_OR_REMOVAL = re.compile(r"\bgit\b[^;&|\n]* (?:mv|rm)\b")
_MOVE = re.compile(r"\bgit\b[^;&|\n]* mv\b")


def renames_in(sessions: Iterable[Session]) -> list[Call]:
    """The calls that may have given an entry of the index a new name."""
    calls = (call for session in sessions for turn in session.turns for call in turn.calls)
    return [call for call in calls if call.act is Act.SHELL and _MOVE.search(call.subject)]


def staged_before(runs: list[GitRun], session: Session, root: str, at_start: set[str]) -> dict[GitRun, frozenset[str]]:
    """Files and folders."""
    calls = (call for turn in session.turns for call in turn.calls if call.act is Act.SHELL)
    moving = sorted((call.started, call.ended) for call in calls if _MOVE_OR_REMOVAL.search(call.subject))
    staged, found = frozenset(at_start), {}
    for run in runs:
        if moving and moving[0][0] <= run.time:
            staged |= _EVERYTHING
            moving = [(started, ended) for started, ended in moving if ended > run.time]
        found[run] = staged
        staged = _NOTHING if _levels_the_index(run) else staged | _staged_by(run, root)
    return found


def _levels_the_index(run: GitRun) -> bool:
    words = words_of(run)
    if run.subcommand == "reset":
        return run.certain and (words.has("--hard") or not (words.operands or words.options))
    if makes_a_stash(run):
        return run.certain and words.only(PLAIN_STASH) and not stashed_paths(words)
    return is_plain_commit(run)


def _staged_by(run: GitRun, root: str) -> frozenset[str]:
    words = words_of(run)
    match run.subcommand:
        case "commit" | "clean" | "switch" | "init":
            return _NOTHING
        case "stash" if makes_a_stash(run):
            return _NOTHING
        case "reset" if not words.has("--soft") and len(words.operands) < 2:
            return _NOTHING
        case "checkout" if not words.before_dashes or len(words.operands) < 2:
            return _NOTHING
        case "restore" if not words.has("-S", "--staged"):
            return _NOTHING
        case "add" | "checkout" | "restore" if run.cwd:
            return names_of(words.operands, run.cwd, root) or _EVERYTHING
    return _EVERYTHING
