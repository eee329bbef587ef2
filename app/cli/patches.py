"""Printing a patch: in colour for a person, and as exactly as is safe for a pipe."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable

from ckpt_tui.app.cli.terminal import Terminal
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.wording import visible
from ckpt_tui.store.content.diff import CONTEXT, compare, unified
from ckpt_tui.store.content.state import State

_TERMINAL_CONTROLS = re.compile("[\0-\x08\x0e-\x1f\x7f-\x9f]")
_COLOURS = {"+": "32", "-": "31", "@": "36", "#": "33"}


def show_diffs(
    terminal: Terminal,
    root: str,
    pairs: Iterable[tuple[str, State, State]],
    *,
    raw: bool = False,
    context: int = CONTEXT,
) -> None:
    for path, old, new in pairs:
        diff = compare(old, new, exact=not is_for_a_person(raw), context=context)
        print_patch(terminal, path, unified(shown(path, root), old, new, diff), raw=raw)


def is_for_a_person(raw: bool) -> bool:
    return sys.stdout.isatty() and not raw


def would_be_altered(patch: str, *, raw: bool) -> bool:
    """Whether a program that reads it from a pipe would get symbols for some of its characters."""
    return not raw and not is_for_a_person(raw) and _TERMINAL_CONTROLS.search(patch) is not None


def print_patch(terminal: Terminal, path: str, patch: str, *, raw: bool) -> None:
    """In a pipe it is exact but for characters that could drive a terminal."""
    if is_for_a_person(raw):
        for line in visible(patch).split("\n")[:-1]:
            colour = None if os.environ.get("NO_COLOR") else _COLOURS.get(line[:1])
            print(f"\x1b[{colour}m{line}\x1b[0m" if colour else line)
        return
    if would_be_altered(patch, raw=raw):
        terminal.warn(f"{path} has control characters, which are shown as symbols; --raw keeps them.")
        patch = _TERMINAL_CONTROLS.sub(lambda control: visible(control[0]), patch)
    sys.stdout.flush()
    sys.stdout.buffer.write(patch.encode(errors="surrogateescape"))
