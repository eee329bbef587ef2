"""A conversation of any length. A passage is laid out only when it is about to scroll into view."""

from __future__ import annotations

import time
from collections.abc import Iterator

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

from ckpt_tui.store.base.errors import explain
from ckpt_tui.store.base.wording import count, local_time, visible
from ckpt_tui.store.content.diff import Line
from ckpt_tui.store.conversation.edits import diff_of
from ckpt_tui.store.conversation.passages import Passage, Voice
from ckpt_tui.widgets.lines import MOVEMENT_KEYS
from ckpt_tui.widgets.spare_time import SpareTime
from ckpt_tui.widgets.text import ACCENT, BAD, GOOD, MUTED, WARN, fit, line, line_counts, spread, tail, text

MAX_SHOWN = 30_000
_FOLDED_LINES, _UNFOLDED_LINES, _LONGEST_LINE = 8, 2000, 1000
_SIGNS = {"+": ("+", GOOD), "-": ("−", BAD), " ": (" ", MUTED)}
_SPEAKERS = {Voice.USER: ACCENT, Voice.CLAUDE: GOOD, Voice.CODEX: GOOD, Voice.SUMMARY: WARN, Voice.COMMAND: MUTED}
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

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.passages: list[tuple[int, Passage]] = []
        self.unfolded: set[Passage] = set()
        self.sought = ""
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
        if passage.voice is Voice.TOOL:
            return [self._strip(content) for content in _call_rows(passage, width, is_open=passage in self.unfolded)]
        name = passage.voice.name_at(depth)
        when = local_time(passage.time) if passage.voice is Voice.USER and passage.time else _clock(passage)
        heading = spread(text((name, f"bold {_SPEAKERS[passage.voice]}")), text((when, MUTED)), width)
        if passage.voice in (Voice.USER, Voice.COMMAND):
            strips = [self._strip(part) for part in text(_bounded(body_of(passage))).wrap(width)]
        else:
            strips = self._markdown(_bounded(body_of(passage)), width)
        gap = [] if passage is self.passages[0][1] else [Strip([])]
        return [*gap, self._strip(heading), *strips]

    def _markdown(self, body: str, width: int) -> list[Strip]:
        code_theme = "github-dark" if self.app.current_theme.dark else "friendly"
        markdown, console = Markdown(visible(body), code_theme, hyperlinks=False), self.app.console
        with console.use_theme(_MARKDOWN_THEME):
            rendered = console.render_lines(markdown, console.options.update(width=width, height=None), pad=False)
        # An entity such as &#27; turns into a control character only while it is rendered.
        return [Strip([Segment(visible(part.text), part.style) for part in parts]) for parts in rendered]


def body_of(passage: Passage) -> str:
    try:
        return passage.body()
    except OSError as error:
        return f"({explain(error)})"


def _bounded(body: str) -> str:
    body = body.replace("\r\n", "\n")
    more = f"\n\n… {count(len(body) - MAX_SHOWN, 'more character')}; copying or exporting gives all of it."
    return body if len(body) <= MAX_SHOWN else body[:MAX_SHOWN] + more


def _clock(passage: Passage) -> str:
    return time.strftime("%H:%M:%S", time.localtime(passage.time)) if passage.time else ""


def _call_rows(call: Passage, width: int, *, is_open: bool) -> list[Content]:
    """A folded edit shows the start of its diff."""
    try:
        diff = diff_of(call)
        details = "" if not is_open or call.agent else call.output() if diff and call.is_edit else call.body()
    except OSError as error:
        diff, details = [], f"({explain(error)})"
    rows = _diff_rows(diff, width - 4, is_open=is_open)
    if details:
        rows += text((_bounded(details), MUTED)).wrap(width - 4)
    return [_call_heading(call, diff, width, is_open=is_open), *("    " + row for row in rows)]


def _call_heading(call: Passage, diff: list[Line], width: int, *, is_open: bool) -> Content:
    signs = [one.sign for one in diff]
    facts = line(line_counts(signs.count("+"), signs.count("-")), (f"  {_clock(call)}", MUTED))
    notes = (" failed" if call.failed else "", BAD), (" subagent" if call.agent else "", ACCENT)
    tool, _, subject = call.short_heading.partition(" ")
    start = line(("  ▾" if is_open else "  ▸", MUTED), *notes, (f" {tool} ", MUTED))
    if call.is_edit:
        subject = tail(subject, max(width - start.cell_length - facts.cell_length - 1, 8))
    return spread(line(start, (subject, "" if call.is_edit else MUTED)), facts, width, keep=width // 2)


def _diff_rows(diff: list[Line], width: int, *, is_open: bool) -> list[Content]:
    """Folded, it has no unchanged lines, and long ones are cut."""
    wanted = diff if is_open else [one for one in diff if one.sign in "+-" or (one.sign == "@" and one.text)]
    shown = wanted[: _UNFOLDED_LINES if is_open else _FOLDED_LINES]
    digits = len(str(max((max(one.old, one.new) for one in shown), default=0)))
    rows = []
    for one in shown:
        if one.sign == "@":
            rows.append(fit(line((one.text or "⋯", ACCENT)), width))
            continue
        sign, colour = _SIGNS[one.sign]
        margin = text((f"{(one.old if one.sign == '-' else one.new) or '':>{digits}} ", MUTED), (f"{sign} ", colour))
        words, room = line((_not_too_long(one.text), colour)), max(width - margin.cell_length, 1)
        first, *rest = words.fold(room) if is_open and words else [fit(words, room)]
        rows += [margin + first, *(" " * margin.cell_length + part for part in rest)]
    if len(wanted) > len(shown):
        rows.append(text((f"… {count(len(wanted) - len(shown), 'more line')}", MUTED)))
    return rows


def _not_too_long(code: str) -> str:
    return code if len(code) <= _LONGEST_LINE else f"{code[:_LONGEST_LINE]}…"
