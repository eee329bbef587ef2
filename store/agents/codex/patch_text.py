"""The files that a patch names, in the text that the model wrote. The hook imports this, so it stays light."""

from __future__ import annotations

import re

_NAMED = re.compile(r"^\s*\*\*\* (Add File|Update File|Delete File|Move to): (.+?)\s*$", re.MULTILINE)


def names_in_patch(patch: str) -> list[str]:
    return [name for _, name in _NAMED.findall(patch)]


def names_at_risk(patch: str) -> list[str]:
    """The files that are added, moved or removed. No record has what they write over, or a removed file's mode."""
    names: list[str] = []
    previous = ""
    for action, name in _NAMED.findall(patch):
        if action == "Move to":
            names += filter(None, (previous, name))
        elif action != "Update File":
            names.append(name)
        previous = name
    return names
