"""Panes that draw only the lines in view, so that their length costs nothing."""

from __future__ import annotations

from collections.abc import Callable
from itertools import groupby

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style

from ckpt_tui.widgets.text import MUTED, fit, text

# Takes a line's number and the width that it may use.
Draw = Callable[[int, int], Content]
_MOST_KEPT = 200

MOVEMENT_KEYS = [
    Binding("down,j", "move(1)", "Down", show=False, id="down"),
    Binding("up,k", "move(-1)", "Up", show=False, id="up"),
    Binding("pagedown", "page(1)", "Page down", show=False, id="page_down"),
    Binding("pageup", "page(-1)", "Page up", show=False, id="page_up"),
    Binding("home,g", "jump(False)", "First", show=False, id="first"),
    Binding("end,G", "jump(True)", "Last", show=False, id="last"),
]


class Pager(ScrollView, can_focus=True, inherit_bindings=False):
    """Lines with no cursor. With none to show, it shows a message."""

    BINDINGS = [*MOVEMENT_KEYS]
    ALLOW_SELECT = False

    def __init__(self, title: str = "", *, id: str | None = None) -> None:
        super().__init__(id=id, classes="pane")
        self.count = 0
        self._draw: Draw = lambda number, width: Content("")
        self._message = Content("")
        self._drawn: dict[int, Strip] = {}
        self._drawn_at = 0, 0
        self.set_title(title)

    def set_title(self, title: str | Content, subtitle: str | Content = "") -> None:
        for name, wanted in (("border_title", text(title)), ("border_subtitle", text(subtitle))):
            if getattr(self, name) != wanted.markup:
                setattr(self, name, wanted)

    def show(self, count: int, draw: Draw) -> None:
        self.count, self._draw = count, draw
        self._fit_scroll_range()
        self.redraw()

    def _fit_scroll_range(self) -> None:
        """A new range lays the whole screen out again, which lines that need no scrolling are spared."""
        if self.styles.is_auto_height or max(self.count, self.virtual_size.height) > self.size.height:
            self.virtual_size = Size(0, self.count)

    def on_resize(self) -> None:
        self._fit_scroll_range()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        """The scrollbar costs more to draw than the lines do, so its thumb moves a whole cell at a time."""
        if self.show_vertical_scrollbar:
            cell = max(self.max_scroll_y, 1) / max(self.size.height, 1)
            self.vertical_scrollbar.position = round(new_value / cell) * cell
        self.refresh(self.size.region)

    def show_message(self, message: str | Content) -> None:
        self._message = text((message, MUTED) if isinstance(message, str) else message)
        self.show(0, self._draw)

    def redraw(self) -> None:
        self._drawn.clear()
        self.refresh()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._drawn.clear()

    def render_lines(self, crop: Region) -> list[Strip]:
        """After a scroll Textual would draw and frame every line anew. One that has only moved is reused instead."""
        inner, width = self.scrollable_content_region, self.region.width
        if self._drawn_at != (inner.width, width) or len(self._drawn) > _MOST_KEPT:
            self._drawn_at, self._drawn = (inner.width, width), {}
        top, first = self.gutter.top, self.scroll_offset.y
        numbers = {top + y: first + y for y in range(inner.height)}
        strips: list[Strip] = []
        for is_drawn, group in groupby(crop.line_range, lambda y: numbers.get(y) in self._drawn):
            run = list(group)
            if is_drawn:
                strips += [self._drawn[numbers[y]] for y in run]
            else:
                strips += (new := super().render_lines(Region(0, run[0], width, len(run))))
                self._drawn |= {numbers[y]: strip for y, strip in zip(run, new, strict=True) if y in numbers}
        return [strip.crop(crop.x, crop.right) for strip in strips]

    def render_line(self, y: int) -> Strip:
        number, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        return Strip(fit(self._content_of(number, width), width).render_segments(self._style_of(number)), width)

    def _style_of(self, number: int) -> Style:
        return self.visual_style

    def _content_of(self, number: int, width: int) -> Content:
        if self.count:
            return self._draw(number, width) if number < self.count else Content("")
        wrapped = self._message.wrap(max(width - 2, 1))
        return " " + wrapped[number] if number < len(wrapped) else Content("")

    def action_move(self, step: int) -> None:
        self.scroll_to(y=self.scroll_offset.y + step, animate=False, immediate=True)

    def action_page(self, step: int) -> None:
        self.action_move(step * max(1, self.size.height - 1))

    def action_jump(self, to_end: bool) -> None:
        self.action_move(self.count if to_end else -self.count)


class RowList(Pager):
    """Rows with a cursor. `draw` is given line numbers, of which each row has `row_height`."""

    COMPONENT_CLASSES = {"row-list--cursor"}

    class Moved(Message):
        def __init__(self, rows: RowList) -> None:
            super().__init__()
            self.rows = rows

        @property
        def control(self) -> RowList:
            return self.rows

    class Picked(Message):
        """A double click, or with `one_click` a single one."""

    cursor = 0
    row_height = 1
    one_click = False

    @property
    def rows(self) -> int:
        return self.count // self.row_height

    def show_rows(self, rows: int, draw: Draw, cursor: int | None = None, row_height: int = 1) -> None:
        self.row_height = row_height
        self.show(rows * row_height, draw)
        moved = cursor is not None and cursor != self.cursor
        self.cursor = max(0, min(self.cursor if cursor is None else cursor, rows - 1))
        if moved:
            self.call_after_refresh(self._reveal_cursor)

    def _reveal_cursor(self) -> None:
        region = Region(0, self.cursor * self.row_height, 1, self.row_height)
        self.scroll_to_region(region, animate=False, force=True, immediate=True)

    def on_resize(self) -> None:
        self._reveal_cursor()

    def _is_cursor(self, number: int) -> bool:
        return bool(self.count) and number // self.row_height == self.cursor

    def _style_of(self, number: int) -> Style:
        return self.get_visual_style("row-list--cursor") if self._is_cursor(number) else self.visual_style

    def _content_of(self, number: int, width: int) -> Content:
        if not self.count:
            return super()._content_of(number, width)
        pointer = "❯" if self._is_cursor(number) and number % self.row_height == 0 else " "
        return pointer + super()._content_of(number, width - 2)

    def move_to(self, row: int) -> None:
        row, previous = max(0, min(row, self.rows - 1)), self.cursor
        if row != previous:
            self.cursor = row
            changed = (previous, row)
            self._drawn = {n: strip for n, strip in self._drawn.items() if n // self.row_height not in changed}
            self._reveal_cursor()
            for one in changed:
                self.refresh_lines(one * self.row_height, self.row_height)
            self.post_message(self.Moved(self))

    def action_move(self, step: int) -> None:
        self.move_to(self.cursor + step)

    def action_page(self, step: int) -> None:
        self.action_move(step * max(1, self.size.height // self.row_height - 1))

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and (row := (offset.y + self.scroll_offset.y) // self.row_height) < self.rows:
            self.move_to(row)
            self._clicked(offset.x, event.chain)

    def _clicked(self, column: int, clicks: int) -> None:
        if clicks == 2 or self.one_click:
            self.post_message(self.Picked())
