"""One line of a diff's code, with syntax colour, word-level marks and what a search found."""

from __future__ import annotations

import re
from bisect import bisect_left
from functools import cache, lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING

from rich.cells import get_character_cell_size
from textual.content import Content, Span

from ckpt_tui.store.content.diff import Line, changed_words
from ckpt_tui.widgets.diff_layout import Prepared, as_drawn

if TYPE_CHECKING:
    from pygments.lexer import Lexer
    from pygments.token import _TokenType

_LINES_KEPT = 512
_MAX_COLOURED_LINE = 500
_MAX_MARKED_LINE = 1000
_SYNTAX = {
    "Token.Keyword": "$text-primary",
    "Token.Operator.Word": "$text-primary",
    "Token.Name.Tag": "$text-primary",
    "Token.Name.Function": "$text-accent",
    "Token.Name.Class": "$text-accent",
    "Token.Name.Decorator": "$text-accent",
    "Token.Literal.String": "$text-secondary",
    "Token.Literal.Number": "$text-warning",
    "Token.Comment": "dim italic",
    "Token.Generic.Heading": "bold",
}


def styled_code(prepared: Prepared, place: int, tint: str, window: range, more: list[Span]) -> Content:
    """Only the characters in the `window`, because a line may be megabytes long."""
    code, line = prepared.code[place], prepared.lines[place]
    marks = _marks(code, line, tint) if tint and len(code) <= _MAX_MARKED_LINE else ()
    lexer = prepared.lexers[prepared.hunk_at(place)]
    colours = _colours(code, lexer) if lexer and len(code) <= _MAX_COLOURED_LINE else ()
    spans = [
        Span(max(start, window.start) - window.start, min(end, window.stop) - window.start, style)
        for start, end, style in (*colours, *marks, *more)
        if start < window.stop and end > window.start
    ]
    return Content(code[window.start : window.stop], spans)


@lru_cache(maxsize=_LINES_KEPT)
def _colours(code: str, lexer: Lexer) -> list[Span]:
    return [
        Span(start, min(start + len(piece), len(code)), _style_of(token))
        for start, token, piece in lexer.get_tokens_unprocessed(code + "\n")
        if _style_of(token) and start < len(code)
    ]


@lru_cache(maxsize=_LINES_KEPT)
def _marks(code: str, line: Line, tint: str) -> list[Span]:
    if line.partner is None or len(line.partner) > _MAX_MARKED_LINE:
        return []
    words = changed_words(code, as_drawn(line.partner, line.text))
    return [Span(start, end, f"bold underline on {tint} 30%") for start, end in words]


@cache
def _style_of(token: _TokenType) -> str:
    return next((_SYNTAX[str(kind)] for kind in token.split()[::-1] if str(kind) in _SYNTAX), "")


def found_spans(pattern: re.Pattern[str], code: str, window: range, style: str) -> list[Span]:
    reach = len(pattern.pattern)
    matches = pattern.finditer(code, max(window.start - reach, 0), window.stop + reach)
    return [Span(match.start(), match.end(), style) for match in matches]


def characters_in(code: str, cells: range) -> range:
    """Those that start in these cells. A wide one may end a cell later."""
    if code.isascii():
        return range(min(cells.start, len(code)), min(cells.stop, len(code)))
    starts = _cell_starts(code)
    return range(bisect_left(starts, cells.start, hi=len(code)), bisect_left(starts, cells.stop, hi=len(code)))


def cell_of(code: str, character: int) -> int:
    return character if code.isascii() else _cell_starts(code)[character]


@lru_cache(maxsize=8)
def _cell_starts(code: str) -> list[int]:
    return list(accumulate(map(get_character_cell_size, code), initial=0))
