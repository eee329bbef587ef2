"""Git keeps no history of its settings, so today's stand for the session's, unless something speaks against that."""

from __future__ import annotations

import re

from ckpt_tui.store.agents.session import Act, Session
from ckpt_tui.store.git.worktrees import last_change_of_local_rules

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
