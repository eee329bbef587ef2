"""Today's place of each path in a recorded command."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Callable
from typing import NamedTuple

from ckpt_tui.store.base.paths import from_windows, inside, normal
from ckpt_tui.store.base.system import WINDOWS
from ckpt_tui.store.shell.words import HOME, is_pattern, spelled

_USUAL_HOME = re.compile(r"(?:[A-Z]:)?[/\\](?:home|Users)[/\\][^/\\]+|/root(?=/|$)")


class Target(NamedTuple):
    """A path; or with `names`, a pattern and the folder where it starts."""

    path: str
    names: list[str]

    def spelled(self) -> str:
        return os.path.join(self.path, *map(spelled, self.names))


class Locator(NamedTuple):
    """For one command, which began in `cwd`."""

    cwd: str
    locate: Callable[[str], str]

    def with_home(self, word: str) -> str:
        if HOME not in word:
            return word
        home = os.path.expanduser("~")
        recorded = _USUAL_HOME.match(self.cwd)
        # A project that is not where it was recorded may come from someone else's machine.
        if recorded and not inside(self.cwd, home) and not os.path.isdir(self.cwd):
            home = recorded[0]
        return word.replace(HOME, home)

    def target(self, word: str) -> Target:
        if WINDOWS and from_windows(self.cwd) and (word + "/").startswith("/tmp/"):
            word = tempfile.gettempdir() + word.removeprefix("/tmp")  # as Git Bash has it
        path = normal(self.with_home(word), self.cwd)
        if not is_pattern(path):
            return Target(self.locate(spelled(path)), [])
        names = path.split(os.sep)
        first = next(position for position, name in enumerate(names) if is_pattern(name))
        return Target(self.locate(spelled(os.sep.join(names[:first])) or os.sep), names[first:])

    def path(self, word: str) -> str:
        return self.target(word).path
