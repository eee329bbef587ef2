"""Playing a diff that has every byte of its lines, line ends included."""

from __future__ import annotations

from typing import NamedTuple

from ckpt_tui.store.agents.changes import Hunk
from ckpt_tui.store.content.text import split_at_any_end


class Played(NamedTuple):
    """If `shifted`, the lines were not where the diff has them, so something else has changed the file too."""

    data: bytes
    shifted: bool


def play_exactly(data: bytes, hunks: tuple[Hunk, ...], *, backwards: bool) -> Played | None:
    """A hunk that is not at its recorded line must be in the file just once."""
    lines = split_at_any_end(data.decode(errors="surrogateescape"))
    result: list[str] = []
    done, shifted = 0, False
    for hunk in hunks:
        old = [line[1:] for line in hunk.lines if line[0] != "+"]
        new = [line[1:] for line in hunk.lines if line[0] != "-"]
        expected, wanted = (new, old) if backwards else (old, new)
        recorded = max((hunk.new_start if backwards else hunk.old_start) - 1, 0)
        start = recorded if _is_at(lines, expected, recorded) else _only_place(lines, expected)
        if start is None or start < done:
            return None
        shifted |= start != recorded
        result += lines[done:start] + wanted
        done = start + len(expected)
        if done < len(lines) and wanted and not wanted[-1].endswith(("\n", "\r")):
            return None  # the file ended here
    return Played("".join(result + lines[done:]).encode(errors="surrogateescape"), shifted)


def _is_at(lines: list[str], expected: list[str], start: int) -> bool:
    """Hunks have context, so only an empty file gives an empty side."""
    return lines[start : start + len(expected)] == expected if expected else not lines


def _only_place(lines: list[str], expected: list[str]) -> int | None:
    starts = (start for start, line in enumerate(lines) if expected and line == expected[0])
    places = (start for start in starts if _is_at(lines, expected, start))
    first = next(places, None)
    return first if next(places, None) is None else None
