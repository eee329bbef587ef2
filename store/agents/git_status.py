"""The git status that the client records with a session's first prompt."""

from __future__ import annotations

import codecs
import os
import re
from enum import Enum, auto
from itertools import takewhile
from typing import NamedTuple

_NAME = r'"(?:[^"\\]|\\[abtnvfr"\\]|\\[0-3][0-7]{2})*"|[^ "]+'
# Release 2.1.280 trims the space that the first line may begin with.
_ENTRY = re.compile(rf"(?P<code>[ MTADRCU?]?[MTADRCU?m ]) (?:(?P<source>{_NAME}) -> )?(?P<name>{_NAME})")
_HEAD = re.compile(r"\s*([0-9a-f]{4,64})\b")


class Mark(Enum):
    DIFFERENT = auto()
    ADDED = auto()  # to the index
    DELETED = auto()  # from the disk
    DROPPED = auto()  # from the index, so it may still be there, untracked or ignored


class Listed(NamedTuple):
    """`name` is as git showed it: relative, and ending in "/" for a folder."""

    name: str
    mark: Mark


class GitStart(NamedTuple):
    """Git was asked in `folder`, when the client was launched. That may be long before `time`, when it was recorded.

    `head` is abbreviated, and None if no commit is shown. If `cut_short`, more differed than is `listed`.
    """

    time: float
    folder: str
    head: str | None
    listed: tuple[Listed, ...]
    cut_short: bool


def parse_git_start(text: str, time: float, folder: str) -> GitStart | None:
    _, has_status, rest = text.partition("\nStatus:\n")
    if not has_status:
        return None
    status, _, after = rest.partition("\n\n")
    lines = [line for line in status.split("\n") if line != "(clean)" and not line.startswith("## ")]
    entries = list(takewhile(bool, map(_ENTRY.fullmatch, lines)))
    cut_short = len(entries) < len(lines) or not after.startswith("Recent commits:")
    if cut_short:
        entries = entries[:-1]  # the cut may fall within a name
    listed = [listed for entry in entries if entry for listed in _listed_by(entry)]
    commits = rest.partition("\n\nRecent commits:")[2]
    head = _HEAD.match(commits)
    if commits.strip() and not head:
        return None
    return GitStart(time, folder, head[1] if head else None, tuple(listed), cut_short)


def _listed_by(entry: re.Match[str]) -> list[Listed]:
    code = entry["code"].rjust(2)
    named = Listed(_unquoted(entry["name"]), _mark_of(code))
    if not entry["source"]:
        return [named]
    return [Listed(_unquoted(entry["source"]), Mark.DROPPED if "R" in code else Mark.DIFFERENT), named]


def _mark_of(code: str) -> Mark:
    """The first column compares the index with HEAD, and the second the disk with the index."""
    if "U" in code or code in ("DD", "AA"):
        return Mark.DIFFERENT
    if code[1] == "D":
        return Mark.DELETED
    if code[0] == "D":
        return Mark.DROPPED
    return Mark.ADDED if code[0] in "ARC" else Mark.DIFFERENT


def _unquoted(name: str) -> str:
    if not name.startswith('"'):
        return name
    escaped = name[1:-1].encode(errors="surrogatepass")
    return os.fsdecode(codecs.decode(escaped, "unicode_escape").encode("latin-1"))
