"""What a note tells the model. Names and the user's words are quoted as JSON, so none can pass for ours."""

from __future__ import annotations

import json
from collections.abc import Sequence

MAX_COMMENT = 2000
_ROOM_FOR_A_LIST = 1200


def _quoted(words: str) -> str:
    # Unquoted, "<" could close the tag that the client puts around a note.
    text = json.dumps(words, ensure_ascii=False).replace("<", "\\u003c")
    return text.encode(errors="backslashreplace").decode()


def _listed(things: Sequence[str]) -> str:
    names, room = [], _ROOM_FOR_A_LIST
    for name in map(_quoted, things):
        room -= len(name) + 2
        if room < 0:
            break
        names.append(name)
    more = len(things) - len(names)
    return ", ".join([*names, f"{more:,} more"] if more else names)


def comment_words(name: str, lines: str, comment: str) -> str:
    where = f"{_quoted(name)}, {lines}" if lines else _quoted(name)
    return f"- The user's review comment on {where}: {_quoted(comment)}"


def restore_words(
    title: str, restored: Sequence[str], deleted: Sequence[str], skipped: Sequence[str], standing: Sequence[str]
) -> str:
    lists = {
        "Rewritten": restored,
        "Deleted": deleted,
        "Skipped, so unchanged": skipped,
        "Not taken back, and still in effect": standing,
    }
    rows = [f"  {label}: {_listed(things)}" for label, things in lists.items() if things]
    advice = "  Read these files again before you rely on them, and do not redo the work unasked."
    return "\n".join([f"- The user changed files on disk with: {_quoted(title)}", *rows, advice])
