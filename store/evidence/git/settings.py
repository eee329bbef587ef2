"""Git keeps no history of its settings, so today's stand for the session's, unless something speaks against that."""

from __future__ import annotations

import os
import re

from ckpt_tui.store.agents.session import Act, Session
from ckpt_tui.store.base.files import signature_of
from ckpt_tui.store.git.ignoring import ATTRIBUTES_FILE, IGNORE_FILE
from ckpt_tui.store.git.reflog import reflog
from ckpt_tui.store.git.repository import Repository
from ckpt_tui.store.git.worktrees import common_folder, last_change_of_local_rules

# What decides which files git looks at, and how it converts them.
_SETTING = re.compile(
    r"update-index|sparse-?checkout|\.git[/\\](?:info[/\\]|config)|showuntrackedfiles|relativepaths"
    r"|core\.(?:autocrlf|eol|excludesfile|attributesfile|filemode|symlinks|ignorecase)"
)


def has_same_settings(root: str, session: Session) -> bool:
    if last_change_of_local_rules(root) >= session.turns[0].time:
        return False
    calls = (call for turn in session.turns for call in turn.calls if call.act in (Act.SHELL, Act.EDIT))
    return not _SETTING.search("\n".join(call.subject for call in calls).lower())


def basis_of(repository: Repository, until: float) -> object:
    """What the stories of the time before that rest on, besides the sessions and the commits, which never change."""
    moves = [move for log in ("HEAD", "refs/stash") for move in reflog(repository, log) if move.second < until]
    rules = {IGNORE_FILE, ATTRIBUTES_FILE, *repository.index.names_ending(IGNORE_FILE, ATTRIBUTES_FILE)}
    paths = [*map(repository.absolute, sorted(rules)), os.path.join(common_folder(repository.root), "info", "exclude")]
    local_rules = last_change_of_local_rules(repository.root), sorted(repository.index.unwatched)
    return moves, list(map(signature_of, paths)), local_rules, repository.git.settings
