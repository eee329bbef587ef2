"""What a command's text shows of its ways, beyond the operations that are known file by file."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from ckpt_tui.store.facts.events import Reach
from ckpt_tui.store.shell.actions import Alter, Carry, Remove, Unnamed
from ckpt_tui.store.shell.invocations import Invocation
from ckpt_tui.store.shell.kinds import UNKNOWN, ShellKind
from ckpt_tui.store.shell.model import operations_of, steps_in
from ckpt_tui.store.shell.words import place, spelled

# They give a copy the time of its original, and leave the original where it is.
_COPIERS = frozenset({"cp", "install", "rsync", "scp", "tar", "unzip", "cpio", "7z", "curl", "wget", "touch"})
_INTERPRETERS = frozenset(
    {"python", "node", "deno", "bun", "tsx", "ts-node", "ruby", "perl", "php", "bash", "sh", "zsh"}
)
_PRINTERS = frozenset({"echo", "printf"})
_FILE_NAME = re.compile(r"[\w./][\w./-]*\.[A-Za-z]\w*")


class Traits(NamedTuple):
    """`scripts` are the files that it runs, and `arguments` what it gives them.

    `inputs` are the operands of programs whose output goes into a file.
    """

    scripts: tuple[str, ...]
    arguments: tuple[str, ...]
    inputs: tuple[str, ...]
    copies: bool
    moves: bool
    may_remove: bool
    edits: bool


@lru_cache(maxsize=20_000)
def traits_of(command: str, shell: ShellKind) -> Traits:
    actions = [operation.action for operation in operations_of(command, shell)]
    invocations = steps_in(command, shell)
    unnamed = [action for action in actions if isinstance(action, Unnamed)]
    moves = any(action.may_move for action in unnamed) or any(isinstance(one, Carry) and one.moves for one in actions)
    copiers = sum(invocation.program.name in _COPIERS for invocation in invocations)
    runs_anything = sum(action.reach is Reach.ANY_FILE for action in unnamed) > copiers
    scripts = [found for found in map(_script_and_arguments, invocations) if found] if unnamed else []
    return Traits(
        scripts=tuple(script for script, *_ in scripts),
        arguments=tuple(spelled(word) for _, *arguments in scripts for word in arguments),
        inputs=tuple(
            word
            for one in invocations
            if one.outputs and one.program.name not in _PRINTERS
            for word in _paths_given_to(one)
        ),
        copies=copiers > 0,
        moves=moves,
        may_remove=moves or runs_anything or any(isinstance(action, Remove) for action in actions),
        edits=any(isinstance(one, Alter) for one in actions)
        or any(one.reach is Reach.EXISTING_FILES for one in unnamed),
    )


def _paths_given_to(invocation: Invocation) -> list[str]:
    words = (word for word in invocation.program.arguments if _FILE_NAME.fullmatch(word))
    return [] if UNKNOWN in invocation.cwd else [place(word, invocation.cwd) for word in words]


def _script_and_arguments(invocation: Invocation) -> list[str]:
    program = invocation.program
    words = [word for word in program.arguments if not word.startswith("-") and UNKNOWN not in word]
    if program.name not in _INTERPRETERS:
        # A program from PATH is not the project's, and may be large.
        words = [program.word, *words] if "/" in program.word else []
    if not words or UNKNOWN in words[0] + invocation.cwd or "\n" in words[0]:
        return []
    return [place(words[0], invocation.cwd), *words[1:]]
