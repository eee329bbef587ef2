"""What a change does to a file."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ckpt_tui.store.agents.changes import Edit, Hunk
from ckpt_tui.store.facts.version import Version


class Replace(NamedTuple):
    """Whatever was there, this is now: a whole text, or no file. A version with no mode keeps the file's.

    `by_git` says that it was rewritten only if it differed, and `found_a_file` that one must have been there.
    """

    version: Version
    by_git: bool = False
    found_a_file: bool = False


class Append(NamedTuple):
    """Creates the file if need be. With no data, that is `touch`."""

    data: bytes


class Rewrite(NamedTuple):
    """Changes an existing file in a known way. `apply` gives None for bytes that it can't be sure about."""

    apply: Callable[[bytes], bytes | None]
    found_a_file: bool = False


class Patch(NamedTuple):
    """One that `is_exact` has every byte of its lines, and was written in place."""

    hunks: tuple[Hunk, ...]
    is_exact: bool = False


class SetMode(NamedTuple):
    apply: Callable[[int], int]


class Transfer(NamedTuple):
    """A move, or a copy. `keeps_mode` is false for a plain `cp`, and `found_a_file` is as for `Replace`."""

    source: str
    destination: str
    moves: bool
    keeps_mode: bool = True
    found_a_file: bool = False

    @property
    def renames(self) -> bool:
        """Any other writes the destination in place, so the file's times and mode stay behind."""
        return self.moves and self.keeps_mode


class Unrecorded(NamedTuple):
    """The file was named, and what became of it is not known. `whole` says that nothing of it was kept."""

    whole: bool = False
    # The client may have noted some lines of the result.
    shown: tuple[str, ...] = ()


Effect = Replace | Append | Rewrite | Patch | Edit | SetMode | Transfer | Unrecorded
