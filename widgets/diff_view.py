"""A diff, unified or side by side, with syntax colour and word-level marks."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby, zip_longest
from typing import TYPE_CHECKING

from textual.binding import Binding
from textual.content import Content, Span

from ckpt_tui.store.diff import Diff, Line, changed_words, compare
from ckpt_tui.store.state import State
from ckpt_tui.store.wording import visible
from ckpt_tui.widgets.lines import Pager
from ckpt_tui.widgets.text import ACCENT, BAD, GOOD, MUTED, WARN, fit, text

if TYPE_CHECKING:
    from pygments.lexer import Lexer
    from pygments.token import _TokenType

_MAX_COLOURED_LINE = 500
_SIDEWAYS_STEP = 8
_SIGNS = {"+": ("+", GOOD, "$success"), "-": ("−", BAD, "$error"), " ": (" ", "", "")}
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


@dataclass(frozen=True, slots=True)
class Prepared:
    """Everything that is slow to work out, so that it can be done off the UI thread."""

    diff: Diff
    pairs: list[tuple[Line | None, Line | None]]
    lexer: Lexer | None
    digits: int


@lru_cache(maxsize=2)
def prepare(old: State, new: State | None, file_name: str) -> Prepared:
    """Remembered, because neighbouring prompts often share a diff."""
    from pygments.lexers import find_lexer_class_for_filename

    diff = compare(old, new) if new else Diff()
    pairs: list[tuple[Line | None, Line | None]] = []
    for changed, group in groupby(diff.lines, key=lambda line: line.sign in "+-"):
        run = list(group)
        sides = [[line for line in run if line.sign == sign] for sign in "-+"] if changed else [run, run]
        pairs += zip_longest(sides[0], sides[1])
    lexer = find_lexer_class_for_filename(file_name) if diff.lines else None
    highest = max((max(line.old, line.new) for line in diff.lines), default=0)
    return Prepared(diff, pairs, lexer() if lexer else None, len(str(highest)))


class DiffView(Pager):
    BINDINGS = [
        Binding("right", f"sideways({_SIDEWAYS_STEP})", "Scroll right", show=False, id="right"),
        Binding("left", f"sideways(-{_SIDEWAYS_STEP})", "Scroll left", show=False, id="left"),
    ]

    side_by_side = False
    _prepared = Prepared(Diff(), [], None, 0)
    _notes: tuple[Content, ...] = ()
    _wrapped_notes: tuple[Content, ...] = ()
    _column = 0

    def show_diff(self, prepared: Prepared, *notes: Content) -> None:
        """`notes` stand above the diff. The place is kept if the same diff is shown again."""
        notes += (text((prepared.diff.summary, MUTED)),) if prepared.diff.summary else ()
        if prepared is not self._prepared:
            self._column = 0
            self.scroll_to(y=0, animate=False, immediate=True)
        elif notes == self._notes:
            return
        self._prepared, self._notes = prepared, notes
        self.lay_out()

    def show_message(self, message: str | Content) -> None:
        self.show_diff(Prepared(Diff(), [], None, 0), text((message, MUTED) if isinstance(message, str) else message))

    def on_resize(self) -> None:
        self.lay_out()

    def lay_out(self) -> None:
        width = max(self.size.width - 3, 10)
        self._wrapped_notes = tuple(" " + part for note in self._notes for part in note.wrap(width))
        body = self._prepared.pairs if self.side_by_side else self._prepared.diff.lines
        self.show(len(self._wrapped_notes) + len(body), self._draw_line)

    def action_sideways(self, step: int) -> None:
        self._column = max(0, self._column + step)
        self.redraw()

    def _draw_line(self, number: int, width: int) -> Content:
        if number < len(self._wrapped_notes):
            return self._wrapped_notes[number]
        number -= len(self._wrapped_notes)
        if not self.side_by_side:
            line = self._prepared.diff.lines[number]
            return self._cell(line, line.new or line.old, width)
        old, new = self._prepared.pairs[number]
        if old and old.sign == "@":
            return self._cell(old, 0, width)
        half = (width - 1) // 2
        left = self._cell(old, old.old, half) if old else Content(" " * half)
        return text(left, ("│", MUTED), self._cell(new, new.new, width - half - 1) if new else "")

    def _cell(self, line: Line, number: int, width: int) -> Content:
        if line.sign == "@":
            return text((f" {line.text.strip()}", f"{ACCENT} {MUTED}"))
        sign, colour, tint = _SIGNS[line.sign]
        gutter = text((f" {number:>{self._prepared.digits}} ", MUTED), (f"{sign} ", f"bold {colour}"))
        cell = fit(gutter + self._code(line, tint, width), width)
        return cell.stylize_before(f"on {tint} 14%") if tint else cell

    def _code(self, line: Line, tint: str, width: int) -> Content:
        # A CR is shown only where it is what differs.
        hide_cr = line.partner is None or line.partner.endswith("\r\n")
        code, spans = _shown(line.text, hide_cr, self._column + width + _MAX_COLOURED_LINE), []
        if self._prepared.lexer and len(code) <= _MAX_COLOURED_LINE:
            for start, token, piece in self._prepared.lexer.get_tokens_unprocessed(code + "\n"):
                style = _style_of(token)
                spans += [Span(start, min(start + len(piece), len(code)), style)] if style and start < len(code) else []
        if line.partner is not None:
            partner = _shown(line.partner, line.text.endswith("\r\n"), self._column + width + _MAX_COLOURED_LINE)
            spans += [Span(start, end, f"bold underline on {tint} 30%") for start, end in changed_words(code, partner)]
        unended = "" if line.text.endswith("\n") or not tint else " (no newline)"
        return text(Content(code, spans), (unended, f"{WARN} {MUTED}"))[self._column :]


@cache
def _style_of(token: _TokenType) -> str:
    return next((_SYNTAX[str(kind)] for kind in token.split()[::-1] if str(kind) in _SYNTAX), "")


def _shown(code: str, hide_cr: bool, limit: int) -> str:
    code = code.removesuffix("\n")[:limit]
    return visible(code.removesuffix("\r") if hide_cr else code).expandtabs(4)
