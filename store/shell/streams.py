"""Where one command's input comes from, and where its output goes."""

from __future__ import annotations

import re
from typing import NamedTuple

from ckpt_tui.store.shell.budget import Variables
from ckpt_tui.store.shell.kinds import UNKNOWN
from ckpt_tui.store.shell.parse import Redirect
from ckpt_tui.store.shell.words import expand, interpolate, is_device, is_plain, place, value_of

_PIPE = "pipe"


class Output(NamedTuple):
    """A file that a redirect opened. `text` is None if what went into it is not known."""

    path: str
    appends: bool
    text: str | None = None


class Streams:
    def __init__(self, redirects: list[Redirect], variables: Variables, cwd: str, piped: str | None) -> None:
        self.given = piped
        self._files: list[Output] = []
        self._open: dict[int, Output | str | None] = {1: _PIPE}
        inputs = [redirect for redirect in redirects if redirect.operator in ("<", "<<", "<<<", "<&")]
        self.has_input = bool(inputs) or piped is not None
        read = (one.target for one in inputs if one.operator == "<" and one.target != "/dev/null")
        self.read_files = tuple(place(value_of(target, variables), cwd) for target in read)
        if inputs:
            is_alone = len(inputs) == 1 and piped is None
            self.given = _input(inputs[0], variables) if is_alone else None
        for redirect in redirects:
            if redirect not in inputs:
                self._redirect(redirect, variables, cwd)

    @property
    def reaches_pipe(self) -> bool:
        return self._open[1] == _PIPE

    def outputs(self, printed: str | None) -> tuple[Output, ...]:
        """Zsh writes to every one of several files and bash to the last, so only a lone file is known."""
        is_known = len(self._files) == 1 and self._open[1] is self._files[0]
        return tuple(file._replace(text=printed if is_known else None) for file in self._files)

    def _redirect(self, redirect: Redirect, variables: Variables, cwd: str) -> None:
        descriptor = 1 if redirect.descriptor is None else redirect.descriptor
        words = expand(redirect.target, variables)
        target = words[0] if len(words) == 1 else UNKNOWN
        if redirect.operator == ">&" and re.fullmatch("[0-9]|-", target):
            self._open[descriptor] = None if target == "-" else self._open.get(int(target))
        elif is_device(target) or redirect.target.startswith(">("):
            self._open[descriptor] = None
        else:
            file = Output(place(target, cwd), appends=redirect.operator in (">>", "&>>", "<>"))
            self._files.append(file)
            self._open[descriptor] = None if redirect.operator == "<>" else file


def _input(redirect: Redirect, variables: Variables) -> str | None:
    if redirect.descriptor:
        return None
    if redirect.operator == "<<":
        text = redirect.target if redirect.literal else interpolate(redirect.target, variables)
    elif redirect.operator == "<<<":
        text = value_of(redirect.target, variables) + "\n"
    else:
        return "" if redirect.target == "/dev/null" else None
    return text if is_plain(text) else None
