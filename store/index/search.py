"""Searching titles, branches, prompts, replies, edited paths, commands, and the names in written code.

Every word of the query must occur somewhere in a session. The full-text index only narrows down where to
look; the match itself is plain text, so punctuation and CJK need no syntax.
"""

from __future__ import annotations

import re
import sqlite3

from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.index.database import TEXT_BITS, storable

MAX_QUERY = 500
_MOST_WORDS = 12
_CONTEXT = 40


class Hit:
    """`kind` is title, prompt, reply, file, command or code. `prompt` is the uuid of the turn that holds the match."""

    __slots__ = ("kind", "line", "prompt")

    def __init__(self, kind: str, line: str, prompt: str) -> None:
        self.kind, self.line, self.prompt = kind, line, prompt


def search(
    database: sqlite3.Connection, query: str, within: set[int] | None, still_wanted: StillWanted = lambda: True
) -> dict[int, Hit]:
    """The best hit in each matching session, by file id. A search that is no longer wanted ends with nothing."""
    words = storable(query).replace("\0", " ").split()[:_MOST_WORDS]
    best: dict[int, Hit] = {}
    for word in sorted(set(words), key=lambda word: (-len(word), word)):
        found = _find(database, word, within, still_wanted)
        best = {file: best.get(file, hit) for file, hit in found.items()}
        within = set(best)
    if len(words) > 1:
        best |= _find(database, " ".join(words), within, still_wanted)  # the whole phrase is the best hit
    return best


def _find(
    database: sqlite3.Connection, text: str, within: set[int] | None, still_wanted: StillWanted
) -> dict[int, Hit]:
    folded, hits = text.casefold(), {}
    if (within is not None and not within) or not still_wanted():
        return {}
    for file, rowids in _candidates(database, text).items():
        if not still_wanted():
            return {}
        if (within is None or file in within) and (hit := _first_match(database, file, rowids, folded)):
            hits[file] = hit
    named = "SELECT id, title FROM files WHERE instr(folded, ?1) OR (length(?1) > 3 AND instr(session_id, ?1) = 1)"
    for file, title in database.execute(named, (folded,)):
        if within is None or file in within:
            hits.setdefault(file, Hit("title", title, ""))
    return hits


def _candidates(database: sqlite3.Connection, text: str) -> dict[int, list[int] | None]:
    """By file: the texts to check, or None for all of them."""
    tokens = [token for token in re.findall(r"[^\W_]+", text) if token.isascii()]
    if not tokens:
        return dict.fromkeys(file for (file,) in database.execute("SELECT id FROM files WHERE listed"))
    found: dict[int, list[int]] = {}
    match = " ".join(f'"{token}"*' for token in tokens)
    for (rowid,) in database.execute("SELECT rowid FROM texts WHERE texts MATCH ?", (match,)):
        found.setdefault(rowid >> TEXT_BITS, []).append(rowid)
    return dict(found)


def _first_match(database: sqlite3.Connection, file: int, rowids: list[int] | None, folded: str) -> Hit | None:
    spans = [(rowid, rowid) for rowid in rowids] if rowids else [(file << TEXT_BITS, ((file + 1) << TEXT_BITS) - 1)]
    for span in spans:
        for text, kind, prompt in database.execute(
            "SELECT c0, c1, c2 FROM texts_content WHERE id BETWEEN ? AND ?", span
        ):
            if folded in text.casefold():
                line = next((line for line in text.split("\n") if folded in line.casefold()), text).strip()
                start = max(0, line.casefold().find(folded) - _CONTEXT)
                return Hit(kind, ("…" if start else "") + line[start : start + 4 * _CONTEXT + len(folded)], prompt)
    return None
