"""A command that has yet to run. Unlike with a recorded one, its folder and its environment are known."""

from __future__ import annotations

import os
import re

from ckpt_tui.store.git.worktrees import worktree_of
from ckpt_tui.store.shell.invocations import Invocation, steps_from
from ckpt_tui.store.shell.kinds import UNKNOWN
from ckpt_tui.store.shell.state import Shell
from ckpt_tui.store.shell.words import HOME, RESERVED

# Stands for what `mktemp` makes, which holds nothing from before the command.
_NEW_TEMPORARY = "/dev/shm/new"
_ROOT = "CKPT_TUI_WORKTREE"
# Each says the same of which paths are at risk, in words that the model follows.
_PLAINER = (
    (r"\$\(pwd(?: -[LP])?\)|`pwd`", "${PWD}"),
    (r"\$\(git rev-parse --show-toplevel\)", f"${{{_ROOT}}}"),
    (r"\$\(mktemp\b[^()]*\)", _NEW_TEMPORARY),
    (r"\$\{(\w+)(?::?\?[^{}]*|%/)\}", r"${\1}"),
    (r"\b(?:readonly|local|declare|typeset)(?: -[rx]+)? (?=\w+=)", "export "),
    (r"\bcd -(?=\s*(?:$|[;&|>\n]))", 'cd "$OLDPWD"'),
)
_WITH_DEFAULT = re.compile(r"\$\{(\w+):?[-=]([^{}]*)\}")


def plainer(command: str) -> str:
    assigned = set(re.findall(r"\b(\w+)=", command))

    def value_or_default(found: re.Match[str]) -> str:
        name, default = found.groups()
        is_set = os.environ.get(name) or (name in assigned and f"{name}=" in command[: found.start()])
        return f"${{{name}}}" if is_set else default

    command = _WITH_DEFAULT.sub(value_or_default, command)
    for pattern, replacement in _PLAINER:
        command = re.sub(pattern, replacement, command)
    return command


def variables_in(cwd: str) -> dict[str, str]:
    """The agent gives its hooks the environment that it gives its shell."""
    usable = {name: value for name, value in os.environ.items() if not RESERVED.search(value)}
    return usable | {"HOME": HOME, "PWD": cwd, "OLDPWD": UNKNOWN, _ROOT: worktree_of(cwd) or UNKNOWN}


def steps_to_come(command: str, cwd: str) -> tuple[Invocation, ...]:
    """Their folders are absolute."""
    return steps_from(command, Shell(cwd, variables_in(cwd)))
