"""What a tool call says about a file, free of the client's record shapes."""

from __future__ import annotations

from typing import NamedTuple


class Hunk(NamedTuple):
    """A piece of a unified diff. Each line keeps its sign."""

    old_start: int
    old_count: int
    new_start: int
    new_count: int
    lines: tuple[str, ...]


class Replacement(NamedTuple):
    old: str
    new: str
    everywhere: bool = False


class Edit(NamedTuple):
    """`original` has CRLF turned into LF. The hunks also have leading tabs turned into two spaces each."""

    replacements: tuple[Replacement, ...]
    original: str | None
    hunks: tuple[Hunk, ...]


class Write(NamedTuple):
    """A whole new text. Overwriting an empty file also reads as `created`."""

    content: str | None
    created: bool
    original: str | None
    hunks: tuple[Hunk, ...] = ()
    original_is_raw: bool = False
    is_by_a_server: bool = False


class ShellChange(NamedTuple):
    """One file that a shell command changed. `hunks` is None where the client left the diff out."""

    created: bool
    deleted: bool
    hunks: tuple[Hunk, ...] | None


class Patched(NamedTuple):
    """One file of a patch, to the byte: its whole new text, its whole removed text, or hunks that keep line ends."""

    added: str | None
    deleted: str | None
    hunks: tuple[Hunk, ...] | None


class Reading(NamedTuple):
    """What the model was shown: no byte-order mark, no CRs, and perhaps only some lines."""

    text: str
    whole: bool


Change = Edit | Write | ShellChange | Patched
