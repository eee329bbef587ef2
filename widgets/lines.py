"""Panes that draw only the lines in view, so that their length costs nothing."""

from __future__ import annotations

from collections.abc import Callable

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.style import Style

from ckpt_tui.widgets.line_canvas import LineCanvas
from ckpt_tui.widgets.text import MUTED, fit, text

# Takes a line's number and the width that it may use.
Draw = Callable[[int, int], Content]

MOVEMENT_KEYS = [
    Binding("down,j", "move(1)", "Down", show=False, id="down"),
    Binding("up,k", "move(-1)", "Up", show=False, id="up"),
    Binding("pagedown", "page(1)", "Page down", show=False, id="page_down"),
    Binding("pageup", "page(-1)", "Page up", show=False, id="page_up"),
    Binding("home,g", "jump(False)", "First", show=False, id="first"),
    Binding("end,G", "jump(True)", "Last", show=False, id="last"),
]


class Pager(LineCanvas, can_focus=True, inherit_bindings=False):
    """Lines with no cursor. With none to show, it shows a message."""

    BINDINGS = [*MOVEMENT_KEYS]
    ALLOW_SELECT = False

    class Filled(Message):
        pass

    def __init__(self, title: str = "", *, id: str | None = None) -> None:
        super().__init__(id=id, classes="pane")
        self.count = 0
        self._draw: Draw = lambda number, width: Content("")
        self._message = Content("")
        self._wrapped: dict[int, list[Content]] = {}
        self.set_title(title)

    def set_title(self, title: str | Content, subtitle: str | Content = "") -> None:
        for name, wanted in (("border_title", text(title)), ("border_subtitle", text(subtitle))):
            if getattr(self, name) != wanted.markup:
                setattr(self, name, wanted)
                self.redraw_border()

    def show(self, count: int, draw: Draw) -> None:
        self.count, self._draw = count, draw
        self._fit_scroll_range()
        self.redraw()
        self.post_message(self.Filled())

    @property
    def rows_needed(self) -> int:
        return self.count or len(self._message_lines(self.size.width or 40))

    def _fit_scroll_range(self) -> None:
        """A new range lays the whole screen out again, which lines that need no scrolling are spared."""
        if self.styles.is_auto_height or max(self.count, self.virtual_size.height) > self.size.height:
            self.virtual_size = Size(0, self.count)

    def on_resize(self) -> None:
        self._fit_scroll_range()

    def show_message(self, message: str | Content) -> None:
        self._message, self._wrapped = text((message, MUTED) if isinstance(message, str) else message), {}
        self.show(0, self._draw)

    def draw_line(self, number: int, width: int) -> Strip | None:
        if number >= (self.count or len(self._message_lines(width))):
            return None
        content = self._content_of(number, width) if self.count else " " + self._message_lines(width)[number]
        return Strip(fit(content, width).render_segments(self._style_of(number)), width)

    def _message_lines(self, width: int) -> list[Content]:
        if width not in self._wrapped:
            self._wrapped = {width: self._message.wrap(max(width - 2, 1))}
        return self._wrapped[width]

    def _style_of(self, number: int) -> Style:
        return self.visual_style

    def _content_of(self, number: int, width: int) -> Content:
        return self._draw(number, width)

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
        pointer = "❯" if self._is_cursor(number) and number % self.row_height == 0 else " "
        return text(pointer, super()._content_of(number, width - 2))

    def move_to(self, row: int) -> None:
        row, previous = max(0, min(row, self.rows - 1)), self.cursor
        if row != previous:
            self.cursor = row
            self._reveal_cursor()
            for changed in (previous, row):
                self.refresh_lines(changed * self.row_height, self.row_height)
            self.post_message(self.Moved(self))

    def action_move(self, step: int) -> None:
        self.move_to(self.cursor + step)

    def action_page(self, step: int) -> None:
        self.action_move(step * max(1, self.size.height // self.row_height - 1))

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and (row := (offset.y + self.scroll_offset.y) // self.row_height) < self.rows:
            self.move_to(row)
            self.clicked(row, offset.x, event.chain)

    def clicked(self, row: int, column: int, clicks: int) -> None:
        if clicks == 2 or self.one_click:
            self.post_message(self.Picked())
