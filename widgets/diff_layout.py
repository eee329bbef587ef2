"""Where each line of a diff stands in the pane: unified or side by side, wrapped or not."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, groupby, zip_longest
from typing import TYPE_CHECKING, NamedTuple

from rich.cells import cell_len

from ckpt_tui.store.base.wording import visible
from ckpt_tui.store.content.comparison import MODE_PART, Comparison, comparison_of
from ckpt_tui.store.content.diff import CONTEXT, Diff, Hunk, Line, laid_out
from ckpt_tui.store.content.state import State

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_UNDECODED = {0xDC00 + byte: f"<{byte:02X}>" for byte in range(0x80, 0x100)}


class Rows(NamedTuple):
    """Each row has the places of its lines: one, or one for each side. `row_of` goes the other way."""

    places: Sequence[tuple[int | None, ...]] = ()
    widths: Sequence[int] = ()
    row_of: Sequence[int] = ()


_NO_ROWS = Rows()


@dataclass(frozen=True, slots=True, eq=False)
class Prepared:
    """Everything that is slow to work out, so that it can be done off the UI thread.

    `lines` are the diff's, after a heading for a changed mode. Each has its `code` as it is drawn, and
    each hunk's heading is at one of the `starts`. A line with the sign "#" is a remark. With hunks of several files,
    there is no `comparison`.
    """

    diff: Diff
    comparison: Comparison | None = None
    context: int = CONTEXT
    lines: Sequence[Line] = ()
    code: Sequence[str] = ()
    starts: Sequence[int] = ()
    unified: Rows = _NO_ROWS
    side_by_side: Rows = _NO_ROWS
    lexers: Sequence[Lexer | None] = ()
    digits: int = 0

    def hunk_at(self, place: int) -> int:
        return bisect_right(self.starts, place) - 1

    def places_of(self, hunk: int) -> range:
        return range(self.starts[hunk], self.starts[hunk + 1] if hunk + 1 < len(self.starts) else len(self.lines))


NOTHING = Prepared(Diff())
_comparison_of = lru_cache(maxsize=2)(comparison_of)


@lru_cache(maxsize=2)
def prepare(old: State, new: State | None, file_name: str, context: int = CONTEXT) -> Prepared:
    """Remembered, because neighbouring prompts often share a diff."""
    if new is None:
        return Prepared(Diff())
    comparison = _comparison_of(old, new)
    diff = laid_out(comparison, context)
    lines = [Line("@", diff.summary), *diff.lines] if MODE_PART in comparison.parts else diff.lines
    lexer = _lexer_for(file_name) if lines else None
    return _prepared(diff, comparison, context, lines, [lexer] * len(diff.hunks))


class Excerpt(NamedTuple):
    """One hunk of some file's diff, with remarks to stand under its heading."""

    file_name: str
    diff: Diff
    hunk: Hunk
    remarks: Sequence[str] = ()


def joined(excerpts: Sequence[Excerpt], context: int) -> Prepared:
    diff = Diff()
    for _, theirs, hunk, remarks in excerpts:
        heading, *body = theirs.lines[hunk.lines.start : hunk.lines.stop] or [Line("@", ""), Line("#", theirs.summary)]
        start = len(diff.lines)
        diff.lines += [heading, *(Line("#", remark) for remark in remarks), *body]
        diff.hunks.append(Hunk(hunk.parts, range(start, len(diff.lines))))
    signs = Counter(line.sign for line in diff.lines)
    diff.added, diff.removed = signs["+"], signs["-"]
    # Looking a lexer up is slow, so files with one ending share theirs.
    endings = (os.path.splitext(one.file_name)[1] or one.file_name for one in excerpts)
    lexers = [_lexer_for(f"file{ending}" if ending.startswith(".") else ending) for ending in endings]
    return _prepared(diff, None, context, diff.lines, lexers)


def _prepared(
    diff: Diff, comparison: Comparison | None, context: int, lines: list[Line], lexers: list[Lexer | None]
) -> Prepared:
    code = ["" if line.sign in "@#" else as_drawn(line.text, line.partner) for line in lines]
    widths = [len(words) if words.isascii() else cell_len(words) for words in code]
    return Prepared(
        diff,
        comparison,
        context,
        lines,
        code,
        starts=[place for place, line in enumerate(lines) if line.sign == "@"],
        unified=Rows(list(zip(range(len(lines)))), widths, range(len(lines))),
        side_by_side=_paired(lines, widths),
        lexers=lexers,
        digits=len(str(max((max(line.old, line.new) for line in lines), default=0))),
    )


@lru_cache(maxsize=64)
def _lexer_for(file_name: str) -> Lexer | None:
    from pygments.lexers import find_lexer_class_for_filename

    lexer = find_lexer_class_for_filename(file_name)
    return lexer() if lexer else None


def as_drawn(text: str, partner: str | None) -> str:
    """A CR is shown only where it is what differs, and a byte that is not UTF-8 by its number."""
    text = text.removesuffix("\n")
    if partner is None or partner.endswith("\r\n"):
        text = text.removesuffix("\r")
    return text if text.isprintable() else visible(text.translate(_UNDECODED)).expandtabs(4)


def _paired(lines: Sequence[Line], widths: Sequence[int]) -> Rows:
    places: list[tuple[int | None, ...]] = []
    for part, group in groupby(range(len(lines)), key=lambda place: lines[place].part):
        run = list(group)
        if part is None:
            places += zip(run, run, strict=True)
        else:
            places += zip_longest(*([place for place in run if lines[place].sign == sign] for sign in "-+"))
    row_of, widest = [0] * len(lines), [0] * len(places)
    for row, pair in enumerate(places):
        for place in pair:
            if place is not None:
                row_of[place] = row
                widest[row] = max(widest[row], widths[place])
    return Rows(places, widest, row_of)


class Layout:
    """The rows begin at `top`. With a `wrap`, each has a piece for every so many cells of its code."""

    def __init__(self, rows: Rows, top: int = 0, wrap: int | None = None) -> None:
        self._rows, self.top, self.wrap = rows, top, wrap
        self._tops: Sequence[int] = range(top, top + len(rows.places) + 1)
        if wrap:
            self._tops = list(accumulate([(width + wrap - 1) // wrap or 1 for width in rows.widths], initial=top))

    @property
    def height(self) -> int:
        return self._tops[-1]

    def y_of(self, place: int) -> int:
        return self._tops[self._rows.row_of[place]] if place < len(self._rows.row_of) else self.height

    def at(self, y: int) -> tuple[tuple[int | None, ...], int]:
        """The nearest row's lines, and which piece of them."""
        row = min(max(bisect_right(self._tops, y) - 1, 0), len(self._rows.places) - 1)
        return self._rows.places[row], max(y - self._tops[row], 0)

    def place_at(self, y: int) -> int:
        return next(place for place in self.at(y)[0] if place is not None)
