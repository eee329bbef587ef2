"""What `echo`, `printf`, `cat` and `tee` print, where every shell agrees."""

from __future__ import annotations

import re

from ckpt_tui.store.shell.budget import PER_ITEM, Budget
from ckpt_tui.store.shell.words import is_plain

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "a": "\a", "b": "\b", "f": "\f", "v": "\v"}
_PIECE = re.compile(r"\\.?|%.?|[^\\%]+", re.DOTALL)
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")


def output_of(program: str, arguments: list[str], given: str | None, budget: Budget) -> str | None:
    """`given` is its input. None stands for text that is not known."""
    if program in ("", ":", "true"):
        return ""
    if program == "tee" or (program == "cat" and arguments in ([], ["-"])):
        return given
    if program == "cat" and arguments == ["/dev/null"]:
        return ""
    if not all(map(is_plain, arguments)):
        return None
    if program == "echo":
        return _echo(arguments)
    if program == "printf":
        return _printf(arguments, budget)
    return None


def _echo(arguments: list[str]) -> str | None:
    flags = ""
    while arguments and re.fullmatch("-[neE]+", arguments[0]):
        flags += arguments[0]
        arguments = arguments[1:]
    text = " ".join(arguments)
    if arguments[:1] == ["-"]:
        return None
    if "\\" in text:
        # Without -e, zsh reads escapes and bash does not.
        escapes = re.findall(r"(?s)\\(.?)", "\0".join(arguments))
        if "e" not in flags or "E" in flags or not _ESCAPES.keys() >= set(escapes):
            return None
        text = re.sub(r"\\(.)", lambda found: _ESCAPES[found[1]], text)
    return text if "n" in flags else text + "\n"


def _printf(arguments: list[str], budget: Budget) -> str | None:
    if arguments[:1] == ["--"]:
        arguments = arguments[1:]
    elif arguments and arguments[0].startswith("-"):
        return None
    if not arguments:
        return None
    pieces = _PIECE.findall(arguments[0])
    values = list(reversed(arguments[1:]))
    printed = []
    while True:
        budget.spend(len(arguments[0]) + len(pieces) * PER_ITEM)
        for piece in pieces:
            text = _piece(piece, values)
            if text is None:
                return None
            printed.append(text)
        if not values or not ("%s" in pieces or "%d" in pieces):
            return "".join(printed)


def _piece(piece: str, values: list[str]) -> str | None:
    if piece == "%s":
        return values.pop() if values else ""
    if piece == "%d":
        value = values.pop() if values else "0"
        return value if _INTEGER.fullmatch(value) else None
    if piece.startswith("%"):
        return "%" if piece == "%%" else None
    return _ESCAPES.get(piece[1:]) if piece.startswith("\\") else piece
