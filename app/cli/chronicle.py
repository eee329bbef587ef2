"""What the commands on a whole project share: finding it from a path, and a sign of life while it is read."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from ckpt_tui.app.cli.status_line import StatusLine
from ckpt_tui.app.cli.terminal import Terminal
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.base.wording import some
from ckpt_tui.store.index.activity import project_around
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


def take_root(terminal: Terminal, options: Namespace, *recorded: str | None) -> str:
    """Makes `--root` the place of the project that the `recorded` paths are in. Returns the folder to work from."""
    if not options.root:
        return here()
    places, root = terminal.places, os.path.realpath(os.path.expanduser(options.root))
    if not os.path.isdir(root):
        raise Problem(f"{root} is not a folder.")
    known = Chronicle(places, root).activity
    old = [project_around(places, path) for path in recorded if path and not inside(places.moves.today(path), root)]
    if not (old or known.sessions):
        old = known.other_places()
    if len(set(old)) > 1:
        raise Problem(f"The project in {root} could be that of {some(old)}.", "Give a path in it as it was then.")
    for folder in old:
        places.moves.assume(folder, root)
    return here() if inside(here(), root) else root


def open_chronicle(
    terminal: Terminal, options: Namespace, typed: str, moment: str | None = None
) -> tuple[Chronicle, str]:
    """The project, and the path in it. The end of a path that a session edited is enough."""
    typed = os.path.expanduser(typed)
    named = moment_of(terminal.places, moment, here()).root if moment and options.root else None
    folder = take_root(terminal, options, named or (typed if os.path.isabs(typed) else None))
    path = terminal.places.moves.today(os.path.normpath(os.path.join(folder, typed)))
    path = os.path.realpath(path) if os.path.isdir(path) else _in_its_real_folder(path)
    chronicle = Chronicle(terminal.places, path)
    is_plain = os.path.lexists(path) or os.path.isabs(typed) or not inside(folder, chronicle.root)
    return chronicle, path if is_plain else chronicle.path_meant_by(typed, folder)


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
    root = moment.root and chronicle.places.moves.today(moment.root)
    if root and not (inside(root, chronicle.root) or inside(chronicle.root, root)):
        raise Problem(f"That is a moment of another project: {moment.root}.", f"This is about {chronicle.root}.")


def recorded_moment(terminal: Terminal, typed: str, chronicle: Chronicle) -> Moment:
    """Of any project, since a session may have changed files outside its own."""
    moment = moment_of(terminal.places, typed, chronicle.root)
    require_recorded(chronicle, moment)
    return moment
