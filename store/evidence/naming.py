"""Which sessions may have written a file, by the index alone."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from ckpt_tui.store.base.paths import inside, shown
from ckpt_tui.store.index.activity import Activity, Command
from ckpt_tui.store.index.catalog import SessionRow
from ckpt_tui.store.index.summary import KEPT_OF_A_COMMAND

_TAKES_FOLDERS = re.compile(r"\b(?:mv|cp|rm)\b")


def sessions_naming(activity: Activity, path: str) -> set[SessionRow]:
    """In an edit, or in a command that has its name, or that moves or removes a folder above it."""
    *folders, name = shown(path, activity.root).split(os.sep)
    commands = activity.commands_with([name, *(folders if inside(path, activity.root) else ())])
    naming = (command for command in commands if name in command.text or _TAKES_FOLDERS.search(command.text))
    return activity.editors_of([path]) | writers_among(naming)


def writers_among(commands: Iterable[Command]) -> set[SessionRow]:
    found: set[SessionRow] = set()
    for command in commands:
        # The parser is slow to import, and many files are named by no command.
        from ckpt_tui.store.shell.model import may_write

        if command.session not in found and (len(command.text) == KEPT_OF_A_COMMAND or may_write(command.text)):
            found.add(command.session)
    return found
