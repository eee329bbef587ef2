"""The unified diffs of Codex's patches. Their lines keep their own ends, and a lone CR ends a line too."""

from __future__ import annotations

import re

from ckpt_tui.store.agents.changes import Hunk
from ckpt_tui.store.content.text import split_at_any_end

_HEADING = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@\n")


def hunks_of(diff: str) -> tuple[Hunk, ...] | None:
    """None unless all of it makes sense."""
    pieces: list[tuple[re.Match[str], list[str]]] = []
    for line in split_at_any_end(diff):
        heading = _HEADING.fullmatch(line) if line.startswith("@") else None
        lines = pieces[-1][1] if pieces else []
        if heading:
            pieces.append((heading, []))
        elif pieces and line.startswith((" ", "+", "-")):
            lines.append(line)
        elif lines and line.startswith("\\ "):
            lines[-1] = lines[-1].removesuffix("\n")
        else:
            return None
    hunks = tuple(_hunk(heading, lines) for heading, lines in pieces)
    return hunks if all(map(_adds_up, hunks)) else None


def _adds_up(hunk: Hunk) -> bool:
    signs = [line[0] for line in hunk.lines]
    return (len(signs) - signs.count("+"), len(signs) - signs.count("-")) == (hunk.old_count, hunk.new_count)


def _hunk(heading: re.Match[str], lines: list[str]) -> Hunk:
    old_start, old_count, new_start, new_count = (int(number or 1) for number in heading.groups())
    return Hunk(old_start, old_count, new_start, new_count, tuple(lines))
