"""How a command may have brought files from elsewhere, beyond the moves that are known file by file."""

from __future__ import annotations

import posixpath
from functools import lru_cache
from typing import NamedTuple

from ckpt_tui.store.facts.events import Reach
from ckpt_tui.store.shell.actions import Alter, Carry, Remove, Unnamed
from ckpt_tui.store.shell.invocations import Invocation
from ckpt_tui.store.shell.kinds import UNKNOWN, ShellKind
from ckpt_tui.store.shell.model import operations_of, steps_in
from ckpt_tui.store.shell.words import is_pattern, place

# They give a copy the time of its original, and leave the original where it is.
_COPIERS = frozenset({"cp", "install", "rsync", "scp", "tar", "unzip", "cpio", "7z", "curl", "wget", "touch"})
_INTERPRETERS = frozenset({"python", "node", "deno", "bun", "ruby", "perl", "php", "bash", "sh", "zsh"})


class Carrying(NamedTuple):
    # Where it moves files that it does not name. None is anywhere.
    landings: tuple[str | None, ...]
    # Where it moves a folder, or what a pattern matches.
    destinations: tuple[str, ...]
    # The files that it runs, which may hold moves of their own.
    scripts: tuple[str, ...]
    copies: bool
    may_remove: bool
    edits: bool


@lru_cache(maxsize=20_000)
def carrying_of(command: str, shell: ShellKind) -> Carrying:
    actions = [operation.action for operation in operations_of(command, shell)]
    steps = steps_in(command, shell)
    unnamed = [action for action in actions if isinstance(action, Unnamed)]
    landings = [action.folder for action in unnamed if action.may_move]
    moves = [action for action in actions if isinstance(action, Carry) and action.moves]
    copiers = sum(step.program.name in _COPIERS for step in steps)
    runs_anything = sum(action.reach is Reach.ANY_FILE for action in unnamed) > copiers
    scripts = filter(None, map(_script, steps)) if runs_anything else ()
    return Carrying(
        landings=tuple(landings),
        destinations=tuple(move.destination for move in moves if _may_be_many(move.source)),
        scripts=tuple(scripts),
        copies=copiers > 0,
        may_remove=bool(landings or moves) or runs_anything or any(isinstance(action, Remove) for action in actions),
        edits=any(isinstance(action, Alter) for action in actions)
        or any(action.reach is Reach.EXISTING_FILES for action in unnamed),
    )


def _may_be_many(source: str) -> bool:
    return is_pattern(source) or not posixpath.splitext(source)[1]


def _script(step: Invocation) -> str | None:
    operands = [word for word in step.program.arguments if not word.startswith("-")]
    word = next(iter(operands), None) if step.program.name in _INTERPRETERS else step.program.word
    return place(word, step.cwd) if word and UNKNOWN not in word + step.cwd else None
