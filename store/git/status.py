"""Today's status."""

from __future__ import annotations

import os

from ckpt_tui.store.git.program import Git

_STATUS = ("status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching")
# How many fields stand before the name, by the kind of line.
_FIELDS = {"1": 8, "u": 10, "?": 1, "!": 1}


def unsettled_files(git: Git) -> set[str]:
    """Those that differ from HEAD, are untracked, or are ignored but in no ignored folder."""
    names = set()
    for line in os.fsdecode(git.run(*_STATUS)[1]).split("\0")[:-1]:
        if line[0] in _FIELDS and not line.endswith("/"):
            *details, name = line.split(" ", _FIELDS[line[0]])
            is_submodule = len(details) > 2 and details[2].startswith("S")
            if not is_submodule:
                names.add(name)
    return names
