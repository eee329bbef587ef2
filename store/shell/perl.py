"""Perl one-liners that are nothing but simple substitutions."""

from __future__ import annotations

import re

from ckpt_tui.store.shell.actions import Editor
from ckpt_tui.store.shell.budget import MAX_BYTES, EditBudget, OverBudget
from ckpt_tui.store.shell.patterns import CONTROLS, Locale, Pattern, Syntax, Unsure
from ckpt_tui.store.shell.sed import Substitution, checked_replacement, delimited

_FLAGS = re.compile(r"([gis]*)\s*(?:;\s*|\Z)")
# After `$1`, a bracket or an arrow would make it an element of something.
_PIECE = re.compile(r"\$\{([1-9])\}(?![\[{]|->)|\$([1-9])(?![0-9\[{]|->)|\\(.)|(.)", re.DOTALL)


def perl_editor(script: str, *, whole_file: bool) -> Editor | None:
    try:
        substitutions = _substitutions(script.strip())
    except Unsure:
        return None

    def edit(data: bytes, size: int = MAX_BYTES) -> bytes | None:
        if b"\0" in data:
            return None
        budget = EditBudget(size, data)
        records = re.findall(r"(?s).+" if whole_file else r".*\n|.+", data.decode("latin-1"))
        try:
            for substitution in substitutions:
                records = [substitution.apply(record, Locale.BYTES, budget, is_perl=True) for record in records]
        except (Unsure, OverBudget):
            return None
        # Whether an empty file is one record or none depends on the switch.
        return "".join(records).encode("latin-1") if data or not whole_file else None

    return edit


def _substitutions(script: str) -> list[Substitution]:
    substitutions = []
    position = 0
    while position < len(script):
        if script[position] != "s" or script[position + 1 : position + 2] in "_=":
            raise Unsure
        old, new, position = delimited(script, position + 1)
        flags = _FLAGS.match(script, position)
        if flags is None:
            raise Unsure
        position = flags.end()
        options = (re.IGNORECASE if "i" in flags[1] else 0) | (re.DOTALL if "s" in flags[1] else 0)
        pattern = Pattern(old, Syntax.PERL, flags=options)
        replacement = checked_replacement([_part(piece) for piece in _PIECE.finditer(new)], pattern)
        substitutions.append(Substitution(pattern, replacement, None if "g" in flags[1] else 1))
    return substitutions


def _part(piece: re.Match[str]) -> str | int:
    braced, group, escaped, letter = piece.groups()
    if braced or group:
        return int(braced or group)
    if escaped in CONTROLS:
        return CONTROLS[escaped]
    if letter in ("$", "@") or (escaped and escaped.isalnum()):
        raise Unsure
    return str(escaped or letter)
