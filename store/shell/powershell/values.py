"""What PowerShell makes of a typed word. As for the shell, a part that only it knew is marked as unknown."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from ckpt_tui.store.base.paths import has_drive
from ckpt_tui.store.shell.budget import Variables
from ckpt_tui.store.shell.kinds import UNKNOWN
from ckpt_tui.store.shell.parse import Unreadable
from ckpt_tui.store.shell.powershell.parse import VARIABLE, Kind, Word, name_of
from ckpt_tui.store.shell.words import HOME

_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "`": "`", "$": "$", '"': '"', "'": "'"}
# The second is the only kind of `$(…)` that can't run anything.
_IN_A_STRING = re.compile(
    rf"`(?P<escaped>.)|\$\(\$[\w.:]+\)|(?P<variable>{VARIABLE})|(?P<runs>\$\()|\$[\w${{^:]", re.DOTALL
)


class Argument(NamedTuple):
    """`items` are set apart by commas. `is_bare` if it was typed with no quotes, so that it may be a parameter."""

    items: list[str]
    is_bare: bool


def arguments_of(words: Iterable[Word], variables: Variables) -> list[Argument]:
    found: list[Argument] = []
    continues = False
    for word in words:
        if word[0].kind is Kind.COMMA:
            continues = bool(found)
        elif continues:
            found[-1] = Argument([*found[-1].items, text_of(word, variables)], is_bare=False)
            continues = False
        else:
            found.append(Argument([text_of(word, variables)], word[0].kind is Kind.BARE))
    return found


def text_of(word: Word, variables: Variables) -> str:
    parts = []
    for piece in word:
        if piece.kind is Kind.EXPANDING:
            parts.append(_IN_A_STRING.sub(lambda found: _filled(found, variables), piece.text))
        elif piece.kind is Kind.VARIABLE:
            parts.append(variables.get(name_of(piece.text), UNKNOWN))
        else:
            parts.append(UNKNOWN if piece.kind is Kind.GROUP else piece.text)
    first, *rest = word
    is_a_path = first.kind is Kind.VARIABLE and len(rest) > 0 and rest[0].text.startswith(("\\", "/"))
    # What follows a string or a variable directly is a member, an index, or another argument.
    return "".join(parts) if not rest or first.kind is Kind.BARE or is_a_path else UNKNOWN


def _filled(found: re.Match[str], variables: Variables) -> str:
    if found["runs"]:
        raise Unreadable
    if found["escaped"]:
        return _ESCAPES.get(found["escaped"], UNKNOWN)
    return variables.get(name_of(found["variable"] or ""), UNKNOWN)


def as_path(text: str, *, literal: bool) -> str:
    """With slashes. A wildcard is left unknown: unlike the shell's, it ignores case and matches a leading dot."""
    path = text.replace("\\", "/")
    if path == "~" or path.startswith("~/"):
        path = UNKNOWN if literal else HOME + path[1:]
    # Another provider, a stream, a drive's own current folder, or a name that Windows would shorten.
    is_odd = ":" in (path[2:] if has_drive(path) else path) or re.search(r"[^./][. ]+(/|$)|^/\w(/|$)|^$", path)
    if is_odd:
        return UNKNOWN
    return path if literal else re.sub(r"[*?`]|\[[^/]*\]", UNKNOWN, path)


def in_any_case(path: str) -> list[str]:
    """A gap is narrowed by the ending that an unknown name has."""
    start, unknown, end = path.rpartition(UNKNOWN)
    return list(dict.fromkeys(start + unknown + one for one in (end, end.lower(), end.upper()))) if unknown else [path]
