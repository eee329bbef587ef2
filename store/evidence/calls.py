"""What the sources hand to each other about the commands that sessions ran."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ckpt_tui.store.facts.events import Actor
from ckpt_tui.store.shell.kinds import ShellKind


class CommandRun(NamedTuple):
    """`actor.command` is its text, and `cwd` the folder that it began in, as the transcript has it.

    `succeeded` is false if it failed, was interrupted, went on in the background, or has no result.
    `root` is its project's folder today, and `locate` gives a recorded path's place there.
    """

    actor: Actor
    cwd: str
    succeeded: bool
    shell: ShellKind = ShellKind.POSIX
    root: str = ""
    locate: Callable[[str], str] = str
    output: Callable[[], str] = str
    is_hook: bool = False


class GitRun(NamedTuple):
    """One git call in a command that may move HEAD or write files. `cwd` is None if only the shell knew it.

    A word that only the shell knew is `shell.kinds.UNKNOWN`. `time` orders it among the command's other parts.
    """

    actor: Actor
    time: float
    cwd: str | None
    subcommand: str
    arguments: tuple[str, ...]
    certain: bool
