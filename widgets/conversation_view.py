"""A conversation of any length. A passage is laid out only when it is about to scroll into view."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from rich.markdown import Markdown
from rich.segment import Segment
from rich.style import Style
from rich.theme import Theme
from textual import events
from textual.content import Content
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from ckpt_tui.store.conversation.passages import Passage, Voice
from ckpt_tui.store.wording import visible
from ckpt_tui.widgets.lines import MOVEMENT_KEYS
from ckpt_tui.widgets.spare_time import SpareTime
from ckpt_tui.widgets.text import ACCENT, BAD, GOOD, MUTED, WARN, fit, line, text

MAX_SHOWN = 30_000
_SPEAKERS = {Voice.USER: ACCENT, Voice.CLAUDE: GOOD, Voice.SUMMARY: WARN, Voice.COMMAND: MUTED}
# Rich's own colours for these assume a dark background.
_MARKDOWN_THEME = Theme({"markdown.code": "bold italic", "markdown.block_quote": "italic", "markdown.list": "none"})
_BOLD = Style(bold=True)
Place = tuple[int, int]  # a passage, and a line of it


class ConversationView(Widget, can_focus=True):
    """`passages` are paired with their depth: a subagent's are one deeper than the call that started it."""

    BINDINGS = [*MOVEMENT_KEYS]
    ALLOW_SELECT = False

    class Moved(Message):
        pass

    def __init__(self, body_of: Callable[[Passage], str]) -> None:
        super().__init__(classes="pane")
        self.passages: list[tuple[int, Passage]] = []
        self.unfolded: set[Passage] = set()
        self.sought = ""
        self._body_of = body_of
        self._top: Place = (0, 0)
        self._cursor: Place = (0, 0)
        self._laid_out: dict[Passage, list[Strip]] = {}
        self._drawn_with = Style(), 0
        self._spare_time = SpareTime(self)

    @property
    def position(self) -> int:
        return self._cursor[0]

    def go_to(self, position: int) -> None:
        """To the first line that has the sought text, or else to the passage's start."""
        self._laid_out.clear()
        if self.passages:
            found = (n for n, strip in enumerate(self._lines(position)) if self._shows_sought(strip))
            self._cursor = position, next(found, 0)
            self._top = self._step(self._cursor, -min(3, self._cursor[1]))
            self._fill_screen()

    def _shows_sought(self, strip: Strip) -> bool:
        return bool(strip.text.strip(" │")) and self.sought.lower() in strip.text.lower()

    def lay_out_again(self) -> None:
        self._laid_out.clear()
        if self.passages:
            self._top, self._cursor = ((p, min(n, len(self._lines(p)) - 1)) for p, n in (self._top, self._cursor))
            self._fill_screen()

    def on_resize(self) -> None:
        self.lay_out_again()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._laid_out.clear()

    def _fill_screen(self) -> None:
        last_line = max(self.size.height - 1, 0)
        self._top = min(self._top, self._step(self._step(self._top, last_line), -last_line))
        self.action_move(0)

    def _step(self, place: Place, lines: int) -> Place:
        passage, number = place[0], place[1] + lines
        while number < 0 and passage > 0:
            passage -= 1
            number += len(self._lines(passage))
        while number >= len(self._lines(passage)) and passage < len(self.passages) - 1:
            number -= len(self._lines(passage))
            passage += 1
        return passage, max(0, min(number, len(self._lines(passage)) - 1))

    def action_move(self, step: int) -> None:
        if self.passages:
            self._cursor = self._step(self._cursor, step)
            self._top = max(min(self._top, self._cursor), self._step(self._cursor, 1 - max(self.size.height, 1)))
            self.post_message(self.Moved())
        self.refresh()

    def action_page(self, step: int) -> None:
        self._scroll_by(step * (self.size.height - 1))

    def action_jump(self, to_end: bool) -> None:
        if self.passages:
            last = len(self.passages) - 1
            self._cursor = (last, len(self._lines(last)) - 1) if to_end else (0, 0)
            self.action_move(0)

    def _scroll_by(self, lines: int) -> None:
        if self.passages:
            self._top, self._cursor = self._step(self._top, lines), self._step(self._cursor, lines)
            self._fill_screen()
            self._spare_time.use_for(self._next_page(1 if lines > 0 else -1))

    def on_mouse_scroll_down(self) -> None:
        self._scroll_by(3)

    def on_mouse_scroll_up(self) -> None:
        self._scroll_by(-3)

    async def on_click(self, event: events.Click) -> None:
        if self.passages and (offset := event.get_content_offset(self)):
            self._cursor = self._step(self._top, offset.y)
            self.action_move(0)
            await self.run_action("screen.unfold")

    def _next_page(self, direction: int) -> Iterator[None]:
        position, wanted = self._top[0], 2 * self.size.height
        while wanted > 0 and 0 <= position < len(self.passages):
            is_new = self.passages[position][1] not in self._laid_out
            wanted -= len(self._lines(position))
            position += direction
            if is_new:
                yield

    def render_lines(self, crop: Region) -> list[Strip]:
        self._drawn_with = self.rich_style, self.size.width  # too slow to look up for each line
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        style, width = self._drawn_with
        place = self._step(self._top, y) if self.passages else None
        if place is None or (y and place == self._step(self._top, y - 1)):
            return Strip.blank(width, style)
        pointer = Segment("❯" if place == self._cursor else " ", _BOLD)
        segments = Segment.apply_style([pointer, *self._lines(place[0])[place[1]]], style)
        return Strip(Segment.adjust_line_length(list(segments), width, style), width)

    def _lines(self, position: int) -> list[Strip]:
        depth, passage = self.passages[position]
        if passage not in self._laid_out:
            if len(self._laid_out) > 500:
                self._laid_out.clear()
            margin = self._strip(text(("  │ " * depth, MUTED)))
            strips = self._lay_out(passage, depth, max(self.size.width - 2 - margin.cell_length, 10))
            self._laid_out[passage] = [Strip.join([margin, self._marked(strip)]) for strip in strips]
        return self._laid_out[passage]

    def _strip(self, content: Content) -> Strip:
        return Strip(content.render_segments(self.visual_style))

    def _marked(self, strip: Strip) -> Strip:
        words = strip.text
        if not self.sought or (start := words.lower().find(self.sought.lower())) < 0:
            return strip
        begin, end = (Content(words[:n]).cell_length for n in (start, start + len(self.sought)))
        found = strip.crop(begin, end).apply_style(Style(reverse=True))
        return Strip.join([strip.crop(0, begin), found, strip.crop(end)])

    def _lay_out(self, passage: Passage, depth: int, width: int) -> list[Strip]:
        is_open = passage in self.unfolded
        if passage.voice is Voice.TOOL:
            notes = (" failed" * passage.failed, BAD), (" subagent" * bool(passage.agent), ACCENT)
            heading = line(("  ▾" if is_open else "  ▸", MUTED), *notes, (f" {passage.heading}", MUTED))
            body = text((self._body(passage), MUTED)).wrap(width - 4) if is_open and not passage.agent else []
            return [self._strip(content) for content in (fit(heading, width), *("    " + part for part in body))]
        name = {Voice.USER: "Task", Voice.CLAUDE: "Subagent"}.get(passage.voice) if depth else None
        heading = text((name or passage.voice, f"bold {_SPEAKERS[passage.voice]}"))
        if passage.voice in (Voice.USER, Voice.COMMAND):
            strips = [self._strip(part) for part in text(self._body(passage)).wrap(width)]
        else:
            strips = self._markdown(self._body(passage), width)
        gap = [] if passage is self.passages[0][1] else [Strip([])]
        return [*gap, self._strip(heading), *strips]

    def _body(self, passage: Passage) -> str:
        body = self._body_of(passage).replace("\r\n", "\n")
        more = f"\n\n… {len(body) - MAX_SHOWN:,} more characters; copying or exporting gives all of it."
        return body if len(body) <= MAX_SHOWN else body[:MAX_SHOWN] + more

    def _markdown(self, body: str, width: int) -> list[Strip]:
        code_theme = "github-dark" if self.app.current_theme.dark else "friendly"
        markdown, console = Markdown(visible(body), code_theme, hyperlinks=False), self.app.console
        with console.use_theme(_MARKDOWN_THEME):
            rendered = console.render_lines(markdown, console.options.update(width=width, height=None), pad=False)
        # An entity such as &#27; turns into a control character only while it is rendered.
        return [Strip([Segment(visible(part.text), part.style) for part in parts]) for parts in rendered]
