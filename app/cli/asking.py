"""What the commands on a whole project share: finding it from a path, and a sign of life while it is read."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from ckpt_tui.app.cli.status_line import StatusLine
from ckpt_tui.app.cli.terminal import Terminal
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.queries.moments import Moment, moment_of, require_recorded


def here() -> str:
    """The shell may still stand in a project that has been removed."""
    try:
        return os.getcwd()
    except FileNotFoundError as error:
        if not os.path.isabs(folder := os.environ.get("PWD", "")):
            raise Problem("The current folder no longer exists.", "Change to another one.") from error
        return folder


def open_chronicle(terminal: Terminal, typed: str) -> tuple[Chronicle, str]:
    """The project, and the path in it. The end of a path that a session edited is enough."""
    path = os.path.normpath(os.path.join(here(), os.path.expanduser(typed)))
    path = os.path.realpath(path) if os.path.isdir(path) else _in_its_real_folder(path)
    chronicle = Chronicle(terminal.places, path)
    is_plain = os.path.lexists(path) or os.path.isabs(typed) or not inside(here(), chronicle.root)
    return chronicle, path if is_plain else chronicle.path_meant_by(typed, here())


def _in_its_real_folder(path: str) -> str:
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


@contextmanager
def reading(chronicle: Chronicle) -> Iterator[None]:
    status = StatusLine("Reading the project's history…")

    def progress(done: int, total: int) -> bool:
        status.words = f"Reading session {done + 1:,} of {total:,}…" if done + 1 < total else "Following each file…"
        return True

    chronicle.progress = progress
    with status:
        yield


def moment_in(chronicle: Chronicle, typed: str) -> Moment:
    """It may lie before the first record."""
    moment = moment_of(chronicle.places, typed, chronicle.root)
    require_same_project(chronicle, moment)
    return moment


def require_same_project(chronicle: Chronicle, moment: Moment) -> None:
    if moment.root and not (inside(moment.root, chronicle.root) or inside(chronicle.root, moment.root)):
        raise Problem(f"That is a moment of another project: {moment.root}.", f"This is about {chronicle.root}.")


def recorded_moment(terminal: Terminal, typed: str, chronicle: Chronicle) -> Moment:
    """Of any project, since a session may have changed files outside its own."""
    moment = moment_of(terminal.places, typed, chronicle.root)
    require_recorded(chronicle, moment)
    return moment
