"""A diff, unified or side by side, with a cursor on one hunk and a box on each that can be ticked."""

from __future__ import annotations

from collections.abc import Callable, Collection

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.message import Message

from ckpt_tui.store.base.wording import one_line
from ckpt_tui.store.content.comparison import MAX_LINES, MODE_PART
from ckpt_tui.store.content.diff import CONTEXT, Hunk, Line
from ckpt_tui.widgets.diff_code import cell_of, characters_in, found_spans, styled_code
from ckpt_tui.widgets.diff_layout import NOTHING, Layout, Prepared
from ckpt_tui.widgets.diff_search import Search
from ckpt_tui.widgets.lines import Pager
from ckpt_tui.widgets.text import ACCENT, BAD, GOOD, MUTED, WARN, fit, line, line_counts, tail, text

_SIDEWAYS_STEP = 8
_BOX_ENDS = 4
_SIGNS = {"+": ("+", GOOD, "$success"), "-": ("−", BAD, "$error"), " ": (" ", "", "")}
_FOUND, _FOUND_HERE = "reverse", f"bold underline reverse {WARN}"


class DiffView(Pager):
    """`hunk` is the number of the one with the cursor. It follows the scrolling, so that it is always in view."""

    BINDINGS = [
        Binding("right", f"sideways({_SIDEWAYS_STEP})", "Scroll right", show=False, id="right"),
        Binding("left", f"sideways(-{_SIDEWAYS_STEP})", "Scroll left", show=False, id="left"),
    ]

    class BoxClicked(Message):
        pass

    class HunkMoved(Message):
        pass

    # For hunks of several files: given a hunk's number, its file's name and what to say of it.
    label_of: Callable[[int], tuple[str, Content]] | None = None
    side_by_side = wraps = False
    prepared = NOTHING
    hunk = 0
    search = Search("", ())
    _caption = ("", "")
    _ticked: Collection[int] | None = None
    _notes: tuple[Content, ...] = ()
    _wrapped_notes: tuple[Content, ...] = ()
    _places = Layout(NOTHING.unified)
    _column = 0

    def show_diff(self, prepared: Prepared, *notes: Content, caption: tuple[str, str] = ("", "")) -> None:
        """`notes` stand above the diff, and `caption` is a title and a file's name. The same change keeps its place."""
        if prepared.diff.summary and not (prepared.lines and MODE_PART in prepared.diff.hunks[0].parts):
            notes += (text((prepared.diff.summary, MUTED)),)
        if (prepared, notes, caption) == (self.prepared, self._notes, self._caption):
            return
        earlier, was_at = self.prepared, self.selected
        self._notes, self._caption = notes, caption
        if prepared is earlier:
            self.lay_out()
            return
        self.prepared, self.search, self.hunk = prepared, Search(self.search.words, prepared.code), 0
        self._arrange()
        if was_at and prepared.comparison and prepared.comparison is earlier.comparison:
            self.go_to_hunk(next(n for n, hunk in enumerate(prepared.diff.hunks) if was_at.parts[0] in hunk.parts))
        else:
            self._column, self._ticked = 0, None
            self._scroll_to_line(0)
            self.go_to_hunk(0)

    def show_message(self, message: str | Content) -> None:
        self.show_diff(NOTHING, text((message, MUTED) if isinstance(message, str) else message))

    def show_ticks(self, parts: Collection[int] | None) -> None:
        """None where there is nothing to tick."""
        if parts != self._ticked:
            self._ticked = parts
            self._show_again()

    def redraw_headings(self) -> None:
        self.redraw_lines(set(map(self._places.y_of, self.prepared.starts)))

    def on_resize(self) -> None:
        self.lay_out()
        if self.label_of and self.prepared.starts and self._is_in_view(self.prepared.places_of(self.hunk)[:1]):
            self.go_to_hunk(self.hunk)

    def on_focus(self) -> None:
        self.redraw()

    on_blur = on_focus

    def lay_out(self) -> None:
        """The line at the top stays there."""
        top = self.scroll_offset.y
        place = self._places.place_at(top) if self.prepared.lines and top > self._places.top else None
        hunk = self.hunk
        self._arrange()
        if place is not None:
            self._scroll_to_line(self._places.y_of(place))
        self.hunk = hunk
        if self.prepared.starts and not self._is_in_view(self.prepared.places_of(hunk)):
            self.go_to_hunk(hunk)
        self._show_again()

    def _arrange(self) -> None:
        width = max(self.size.width - 3, 10)
        self._wrapped_notes = tuple(" " + part for note in self._notes for part in note.wrap(width))
        rows = self.prepared.side_by_side if self.side_by_side else self.prepared.unified
        self._places = Layout(rows, len(self._wrapped_notes), self._room if self.wraps else None)
        self.show(self._places.height, self._draw_line)

    @property
    def _room(self) -> int:
        """For a line's code. One cell is kept for a wide character that starts in the last."""
        width = self.scrollable_content_region.width
        return max(((width - 1) // 2 if self.side_by_side else width) - self.prepared.digits - 5, 4)

    def _show_again(self) -> None:
        self._show_status()
        self.redraw()

    def _show_status(self) -> None:
        title, name = self._caption
        if self.label_of and self.prepared.starts:
            name = self.label_of(self.hunk)[0]
        room = max(self.size.width - len(title) - 6, 12)
        self.set_title(line(title, " " * bool(title), tail(name, room)) if name else "", self._status())

    def _status(self) -> Content:
        prepared, facts = self.prepared, []
        if self.search.words and prepared.lines:
            facts.append(line((f"“{one_line(self.search.words, 20)}” {self.search.status}", WARN)))
        if prepared.context != CONTEXT and prepared.lines:
            facts.append(line("whole file" if prepared.context >= MAX_LINES else f"context {prepared.context}"))
        if len(prepared.starts) > 1:
            facts.append(line(self._tick_box(self.hunk), f"hunk {self.hunk + 1:,} of {len(prepared.starts):,}"))
        facts.append(line_counts(prepared.diff.added, prepared.diff.removed))
        return Content(" · ").join(filter(None, facts))

    # The cursor.

    @property
    def selected(self) -> Hunk | None:
        return self.prepared.diff.hunks[self.hunk] if self.prepared.diff.hunks else None

    def go_to_hunk(self, number: int) -> None:
        """The view moves only if it must. The first hunk comes with the notes above it, if they leave it room."""
        number = max(0, min(number, len(self.prepared.starts) - 1))
        if self.prepared.starts:
            places, top = self.prepared.places_of(number), self.scroll_offset.y
            start, end = self._places.y_of(places.start), self._places.y_of(places.stop)
            if number == 0 and (top == 0 or start < self.size.height):
                self._scroll_to_line(0)
            elif start < top or end > top + self.size.height:
                self._scroll_to_line(start)
        self._move_cursor(number)

    def _move_cursor(self, number: int) -> None:
        """Only the two hunks are drawn again, so the pages that were drawn ahead stay."""
        changed, self.hunk = {self.hunk, number}, number
        for hunk in changed if self.prepared.starts else ():
            places = self.prepared.places_of(hunk)
            self.redraw_lines(range(self._places.y_of(places.start), self._places.y_of(places.stop)))
        self._show_status()
        if self.label_of:
            self.post_message(self.HunkMoved())

    def _scroll_to_line(self, y: int) -> None:
        self.scroll_to(y=y, animate=False, force=True, immediate=True)

    def _is_in_view(self, places: range) -> bool:
        top, start = self.scroll_offset.y, self._places.y_of(places.start)
        end = max(self._places.y_of(places.stop), start + 1)
        return start < top + self.size.height and end > top

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if self.prepared.starts and not self._is_in_view(self.prepared.places_of(self.hunk)):
            edge = self.scroll_offset.y + (0 if new_value > old_value else self.size.height - 1)
            self._move_cursor(self.prepared.hunk_at(self._places.place_at(edge)))

    def action_move(self, step: int) -> None:
        """Where the view can go no further, the cursor still does."""
        top = self.scroll_offset.y
        super().action_move(step)
        if self.scroll_offset.y == top:
            self.go_to_hunk(self.hunk + (1 if step > 0 else -1))

    def action_jump(self, to_end: bool) -> None:
        self._scroll_to_line(self.count if to_end else 0)
        self._move_cursor(max(len(self.prepared.starts) - 1, 0) if to_end else 0)

    def action_sideways(self, step: int) -> None:
        if not self.wraps:
            self._column = max(0, self._column + step)
            self.redraw()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and self._places.top <= offset.y + self.scroll_offset.y < self._places.height:
            place = self._places.place_at(offset.y + self.scroll_offset.y)
            self._move_cursor(self.prepared.hunk_at(place))
            if self._ticked is not None and place in self.prepared.starts and offset.x <= _BOX_ENDS:
                self.post_message(self.BoxClicked())

    @property
    def line_in_view(self) -> Line | None:
        """What the user is looking at: a match, or else the first change of the cursor's hunk that is in view."""
        if not self.prepared.lines:
            return None
        lines, places = self.prepared.lines, self.prepared.places_of(self.hunk)
        found = self.search.place
        if found is not None and found in places and self._is_in_view(range(found, found)):
            return lines[found]
        top = self._places.place_at(self.scroll_offset.y)
        near = [lines[place] for place in places[max(top - places.start, 0) :][: self.size.height]]
        return next((one for one in near if one.part), None) or next((one for one in near if one.sign == " "), None)

    # Searching.

    @property
    def top_place(self) -> int:
        return self._places.place_at(self.scroll_offset.y) if self.prepared.lines else 0

    def find(self, words: str, start: int = 0) -> None:
        self.search, self._column = Search(words, self.prepared.code, self.search), 0
        self.search.go_on(start, 1)
        self._show_match()

    def find_again(self, direction: int) -> None:
        place = self.search.place
        if place is None or not self._is_in_view(range(place, place + 1)):
            self.search.go_on(self.top_place, direction)
        else:
            self.search.go_on(place + 1 if direction > 0 else place, direction)
        self._show_match()

    def _show_match(self) -> None:
        place = self.search.place
        if place is not None:
            code = self.prepared.code[place]
            match = self.search.pattern.search(code)
            assert match
            start, end = cell_of(code, match.start()), cell_of(code, match.end())
            y = self._places.y_of(place)
            if self._places.wrap:
                y += start // self._places.wrap
            else:
                self._column = 0 if end <= self._room else max(start - self._room // 3, 0)
            if not 0 <= y - self.scroll_offset.y < self.size.height:
                self._scroll_to_line(y - self.size.height // 3)
            self._move_cursor(self.prepared.hunk_at(place))
        self._show_again()

    # Drawing.

    def _draw_line(self, number: int, width: int) -> Content:
        if number < len(self._wrapped_notes):
            return self._wrapped_notes[number]
        place = self._places.place_at(number)
        hunk = self.prepared.hunk_at(place)
        has_cursor = self.has_focus and hunk == self.hunk
        if self.prepared.lines[place].sign == "@":
            return self._heading(place, hunk, width, has_cursor=has_cursor)
        edge = text(("▌", ACCENT) if has_cursor else " ")
        if self.prepared.lines[place].sign == "#":
            return line(edge, (f" {self.prepared.lines[place].text}", f"italic {WARN}"))
        places, piece = self._places.at(number)
        if len(places) == 1:
            return edge + self._cell(place, piece, width - 1, is_old=False)
        half = (width - 1) // 2
        left = self._cell(places[0], piece, half - 1, is_old=True)
        return text(edge, left, ("│ ", MUTED), self._cell(places[1], piece, width - half - 2, is_old=False))

    def _tick_box(self, hunk: int) -> str:
        if self._ticked is None:
            return ""
        ticks = {part in self._ticked for part in self.prepared.diff.hunks[hunk].parts}
        return "[~] " if len(ticks) > 1 else "[x] " if True in ticks else "[ ] "

    def _heading(self, place: int, hunk: int, width: int, *, has_cursor: bool) -> Content:
        style = f"bold {ACCENT}" if has_cursor else ACCENT
        if self.label_of:
            file, label = self.label_of(hunk)
            start = line(("❯" if has_cursor else " ", style), (tail(file, width // 2), style), "  ", label, " ")
            return text(start, ("─" * (width - start.cell_length - 1), f"{ACCENT} {MUTED}"))
        name = f"{'❯' if has_cursor else ' '}{self._tick_box(hunk)}hunk {hunk + 1:,} of {len(self.prepared.starts):,}"
        about = f"  {self.prepared.lines[place].text.strip()} ".ljust(width - len(name) - 1, "─")
        return text((name, style), (about, f"{ACCENT} {MUTED}"))

    def _cell(self, place: int | None, piece: int, width: int, *, is_old: bool) -> Content:
        if place is None:
            return Content(" " * width)
        one = self.prepared.lines[place]
        sign, colour, tint = _SIGNS[one.sign]
        if self._ticked and one.part and one.part not in self._ticked:
            colour, tint = MUTED, ""
        number = "" if piece else one.old if is_old else one.new or one.old
        gutter = text((f"{number:>{self.prepared.digits}} ", MUTED), ("  " if piece else f"{sign} ", f"bold {colour}"))
        cell = fit(gutter + self._code(place, piece, tint, width), width)
        if colour == MUTED:
            return cell.stylize(MUTED)
        return cell.stylize_before(f"on {tint} 14%") if tint else cell

    def _code(self, place: int, piece: int, tint: str, width: int) -> Content:
        one, code, wrap = self.prepared.lines[place], self.prepared.code[place], self._places.wrap
        cells = range(piece * wrap, (piece + 1) * wrap) if wrap else range(self._column, self._column + width)
        window = characters_in(code, cells)
        style = _FOUND_HERE if place == self.search.place else _FOUND
        found = found_spans(self.search.pattern, code, window, style) if self.search.words else []
        is_unended = one.part and not one.text.endswith("\n") and window and window.stop == len(code)
        ending = " (no newline)" if is_unended else ""
        return text(styled_code(self.prepared, place, tint, window, found), (ending, f"{WARN} {MUTED}"))
