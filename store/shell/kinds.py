"""Which shell read a command, and what else can be known without importing the parser."""

from __future__ import annotations

from enum import Enum, auto

from ckpt_tui.store.base.paths import from_windows

# Stands for a word, or a part of one, whose value only the running shell knew.
UNKNOWN = "\0"
GIT_THAT_SPARES_FILES = frozenset({"add", "commit", "init", "update-index", "update-ref", "symbolic-ref"})


class ShellKind(Enum):
    POSIX = auto()
    POWERSHELL = auto()
    # It ends the lines that it writes in another way.
    POWERSHELL_ON_WINDOWS = auto()


def shell_of(tool: str, cwd: str) -> ShellKind:
    if tool != "PowerShell":
        return ShellKind.POSIX
    return ShellKind.POWERSHELL_ON_WINDOWS if from_windows(cwd) else ShellKind.POWERSHELL
