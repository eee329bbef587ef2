"""Drawing a scrolling pane cheaply. Textual asks for all of its lines in every frame; each is drawn only once."""

from __future__ import annotations

from collections.abc import Container, Iterator

from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from ckpt_tui.widgets.spare_time import SpareTime

_PAGES_KEPT = 3  # in each direction


class LineCanvas(ScrollView, inherit_bindings=False):
    """Textual draws the empty box, and the lines are set into it. So `tint` and `opacity` don't reach them."""

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._lines: dict[int, Strip] = {}
        self._box: dict[int, Strip] = {}
        self._drawn_for = Size(), Region()
        self._spare_time = SpareTime(self)

    def draw_line(self, number: int, width: int) -> Strip | None:
        """Exactly `width` cells, or None for an empty line."""
        raise NotImplementedError

    def redraw(self) -> None:
        self._lines.clear()
        self.refresh()

    def redraw_lines(self, numbers: Container[int]) -> None:
        self._lines = {number: line for number, line in self._lines.items() if number not in numbers}
        self.refresh()

    def redraw_border(self) -> None:
        self._box = {y: row for y, row in self._box.items() if y == self.gutter.top}

    def refresh_lines(self, y_start: int, line_count: int = 1) -> None:
        for number in range(y_start, y_start + line_count):
            self._lines.pop(number, None)
        super().refresh_lines(y_start, line_count)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._lines, self._box = {}, {}

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        """The scrollbar costs more to draw than the lines do, so its thumb moves a whole cell at a time."""
        if self.show_vertical_scrollbar:
            cell = max(self.max_scroll_y, 1) / max(self.size.height, 1)
            self.vertical_scrollbar.position = round(new_value / cell) * cell
        self.refresh(self.size.region)
        if self.has_focus:
            self._spare_time.use_for(self._next_page(1 if new_value > old_value else -1))

    def render_line(self, y: int) -> Strip:
        return Strip([], 0)

    def render_lines(self, crop: Region) -> list[Strip]:
        outer = self.region
        inner = self.scrollable_content_region.translate(-outer.offset)
        if self._drawn_for != (outer.size, inner):
            self._drawn_for, self._lines, self._box = (outer.size, inner), {}, {}
        shift, inside, reach = self.scroll_offset.y - inner.y, inner.line_range, _PAGES_KEPT * outer.height
        if len(self._lines) > 2 * reach:
            self._lines = {number: line for number, line in self._lines.items() if abs(number - shift) < reach}
        rows = [self._line(y + shift) if y in inside else self._row_of_box(y) for y in crop.line_range]
        return rows if crop.width == outer.width else [row.crop(crop.x, crop.right) for row in rows]

    def _row_of_box(self, y: int) -> Strip:
        if y not in self._box:
            (self._box[y],) = super().render_lines(Region(0, y, self._drawn_for[0].width, 1))
        return self._box[y]

    def _line(self, number: int) -> Strip:
        if number not in self._lines:
            outer, inner = self._drawn_for
            row = self._row_of_box(inner.y)
            if drawn := self.draw_line(number, inner.width):
                segments = list(drawn)
                for line_filter in self.get_line_filters():
                    segments = line_filter.apply(segments, self.visual_style.background or self.styles.background)
                row = Strip([*row.crop(0, inner.x), *segments, *row.crop(inner.right)], outer.width)
            self._lines[number] = row
        return self._lines[number]

    def _next_page(self, direction: int) -> Iterator[Strip]:
        height = self.size.height
        start = self.scroll_offset.y + direction * height
        for number in range(start, start + height)[::direction]:
            if 0 <= number < self.virtual_size.height and number not in self._lines:
                yield self._line(number)
