"""The sessions that changed a file, with a tool or by a command that names it."""

from __future__ import annotations

import os
import posixpath

from ckpt_tui.store.index.catalog import Catalog, SessionRow
from ckpt_tui.store.index.search import Hit
from ckpt_tui.store.shell.actions import Action, Alter, Carry, ChangeMode, Remove, Write
from ckpt_tui.store.shell.model import operations_of


def sessions_touching(catalog: Catalog, path: str) -> list[tuple[SessionRow, Hit]]:
    """`path` is absolute, or the end of one."""
    found = {row.file: (row, hit) for row, hit in catalog.touching(path)}
    for row, command in catalog.commands_with(os.path.basename(path)):
        names = (name for operation in operations_of(command) for name in _changed_by(operation.action))
        if row.file not in found and any(_may_be(path, name, row.cwd) for name in names):
            found[row.file] = row, Hit("command", command, "")
    return sorted(found.values(), key=lambda one: -one[0].last_activity)


def _changed_by(action: Action) -> list[str]:
    if isinstance(action, Carry):
        inside_it = posixpath.join(action.destination, posixpath.basename(action.source))
        return [action.destination, *([inside_it] if action.into else []), *([action.source] if action.moves else [])]
    return [action.path] if isinstance(action, Write | Alter | ChangeMode | Remove) else []


def _may_be(path: str, name: str, folder: str) -> bool:
    whole = os.path.normpath(os.path.join(folder, name))
    return whole == path or whole.endswith(os.sep + path)
