"""A path that only the shell knew becomes the folder and the ending that it is known to have."""

from __future__ import annotations

import posixpath
import re
from dataclasses import replace

from ckpt_tui.store.facts.events import Reach
from ckpt_tui.store.shell.actions import (
    Action,
    Alter,
    Carry,
    ChangeMode,
    Git,
    MakeFolder,
    Remove,
    RemoveFolder,
    Unnamed,
    Write,
)
from ckpt_tui.store.shell.kinds import UNKNOWN
from ckpt_tui.store.shell.words import blurred

CACHE_ENDINGS = ("__pycache__", ".pyc", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".egg-info", ".DS_Store")


def placed(action: Action) -> list[Action]:
    match action:
        case Unnamed(folder=str(folder)) if UNKNOWN in folder:
            return [replace(action, folder=_folder_of(folder))]
        case Git() | Unnamed():
            return [action]
        case Carry():
            return _carried_somewhere(action) if UNKNOWN in action.source + action.destination else [action]
        case MakeFolder() | RemoveFolder():
            return [] if UNKNOWN in blurred(action.path) else [action]
    if UNKNOWN in action.path:
        return [_somewhere(action)]
    return [action]


def _carried_somewhere(carry: Carry) -> list[Action]:
    ends = [carry.source, carry.destination] if carry.moves else [carry.destination]
    return [Unnamed(Reach.ANY_FILE, _folder_of(path), may_move=carry.moves) for path in ends]


def _somewhere(action: Write | Alter | ChangeMode | Remove) -> Unnamed:
    folder, endings = _folder_of(action.path), endings_of(action.path)
    match action:
        case Remove() if action.path.endswith(CACHE_ENDINGS):
            return Unnamed(Reach.NOTHING_LIKELY, folder)
        case Remove(recursive=True):
            return Unnamed(Reach.ANY_FILE, folder)
        case ChangeMode(recursive=True):
            return Unnamed(Reach.EXISTING_FILES, folder)
        case ChangeMode() | Alter(backup=""):
            return Unnamed(Reach.EXISTING_FILES, folder, endings)
        case Alter():
            return Unnamed(Reach.ANY_FILE, folder)
    return Unnamed(Reach.ANY_FILE, folder, endings)


def _folder_of(path: str) -> str | None:
    """The deepest place that it surely lies in, if any."""
    known, unknown, rest = blurred(path).partition(UNKNOWN)
    if not unknown:
        return known
    return None if ".." in rest.split("/") else posixpath.dirname(known) or None


def endings_of(path: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\.\w+$", blurred(path).rpartition(UNKNOWN)[2]))
