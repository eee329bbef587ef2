"""What a sed script writes besides its output: files with `w` and `W`, and anything at all with `e`."""

from __future__ import annotations

import re

from ckpt_tui.store.shell.kinds import UNKNOWN


def _delimited(name: str) -> str:
    """Up to and including the delimiter in that group."""
    return rf"(?:\\.|(?!(?P={name}))[^\\])*+(?P={name})"


# One command, or one part of an address. A file's name runs to the end of the line.
_PIECE = re.compile(
    rf"""[\s;{{}}!,~+$\d{UNKNOWN}]+
    | /(?:\\.|\[[^\]\n]+\]|[^\\/])*+/[IM]* | \\(?P<mark>.){_delimited("mark")}[IM]*
    | s(?P<s>.){_delimited("s")}{_delimited("s")}(?P<flags>[gpiImMe\d]*)
    | y(?P<y>.){_delimited("y")}{_delimited("y")}
    | [wW][ \t]*(?P<file>[^\n]*)
    | (?P<runs>e)
    | [aic](?:\\.|[^\\\n])* | [rR\#][^\n]* | [:btT][^;\n]* | [=dDFgGhHlnNpPqQxz]""",
    re.VERBOSE | re.DOTALL,
)


def files_written_by(script: str) -> list[str] | None:
    """None if it may write any file."""
    files: list[str] = []
    position = 0
    while position < len(script):
        piece = _PIECE.match(script, position)
        if piece is None:
            return None if re.search("[wWe]", script[position:]) else files
        if piece["runs"] or "e" in (piece["flags"] or ""):
            return None
        if piece["file"]:
            files.append(piece["file"])
        position = piece.end()
    return files
