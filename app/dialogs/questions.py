"""Small modal questions. Esc always backs out, and Enter alone never agrees to a write."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Input, Static

from ckpt_tui.widgets.lines import RowList
from ckpt_tui.widgets.prose import Prose
from ckpt_tui.widgets.text import ACCENT, MUTED, line, spread, text

Answer = TypeVar("Answer")


class Dialog(ModalScreen[Answer | None]):
    """Backing out answers None."""

    BINDINGS = [Binding("escape", "answer(None)", "Back", id="back")]

    def __init__(self, title: str, hint: str) -> None:
        super().__init__()
        self._heading, self._hint = title, hint

    def frame(self) -> Vertical:
        box = Vertical()
        box.border_title, box.border_subtitle = line(self._heading), line(self._hint)
        return box

    def action_answer(self, answer: Answer | None) -> None:
        if self.is_active:  # a key that is held down can arrive twice
            self.dismiss(answer)


class Notice(Dialog[None]):
    BINDINGS = [Binding("enter,q,question_mark", "answer(None)"), Binding("j", "scroll(1)"), Binding("k", "scroll(-1)")]

    def __init__(self, title: str, body: Content, hint: str = "esc close") -> None:
        super().__init__(title, hint)
        self.body = body

    def compose(self) -> ComposeResult:
        with self.frame(), VerticalScroll():
            yield Prose(self.body)

    def action_scroll(self, step: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=step, animate=False)


class Confirm(Dialog[bool]):
    """The focus starts on the way out, so holding Enter writes nothing."""

    AUTO_FOCUS = "#no"
    BINDINGS = [
        Binding("y", "answer(True)"),
        Binding("n", "answer(False)"),
        Binding("left,right", "app.focus_next"),
        Binding("down,j", "scroll(1)"),
        Binding("up,k", "scroll(-1)"),
    ]

    def __init__(self, title: str, body: Content, yes: str, no: str = "Never mind") -> None:
        super().__init__(title, "")
        self.body, self._yes, self._no = body, yes, no

    def compose(self) -> ComposeResult:
        with self.frame():
            with VerticalScroll(can_focus=False):
                yield Prose(self.body)
            with Horizontal(id="buttons"):
                yield Button(line(f"y  {self._yes}"), "primary", id="yes", compact=True)
                yield Button(line(f"n  {self._no}"), id="no", compact=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.action_answer(event.button.id == "yes")

    def action_scroll(self, step: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=step, animate=False)


class Ask(Dialog[str]):
    def __init__(self, title: str, about: str, value: str = "", verb: str = "OK", most: int = 0) -> None:
        super().__init__(title, f"enter {verb} · esc never mind")
        self._about, self._value, self._most = about, text(value).plain, most

    def compose(self) -> ComposeResult:
        with self.frame():
            yield Static(text(self._about))
            yield Input(self._value, max_length=self._most)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.action_answer(event.value.strip())


class Choice(NamedTuple):
    """A choice with a `why_not` is shown with that reason, and can't be taken."""

    label: str
    about: str = ""
    why_not: str = ""


class Menu(Dialog[int]):
    BINDINGS = [Binding("enter", "take"), *(Binding(str(n + 1), f"take({n})") for n in range(9))]

    def __init__(self, title: str, choices: Sequence[Choice], cursor: int = 0, about: Content | None = None) -> None:
        super().__init__(title, "enter choose · esc back")
        self.choices, self._about, self.list = choices, about, RowList()
        self.list.one_click = True
        self._row_height = 2 if any(choice.about or choice.why_not for choice in choices) else 1
        self.list.show_rows(len(choices), self._draw, cursor, row_height=self._row_height)

    def compose(self) -> ComposeResult:
        with self.frame():
            if self._about:
                yield Prose(self._about)
            yield self.list

    def _draw(self, number: int, width: int) -> Content:
        place, below = divmod(number, self._row_height)
        label, about, why_not = self.choices[place]
        if below:
            return line((f"   {why_not or about}", MUTED))
        key = f"{place + 1}  " if place < 9 else "   "
        left = line((key, MUTED if why_not else f"bold {ACCENT}"), (label, MUTED if why_not else ""))
        return spread(left, text(("unavailable" if why_not else "", MUTED)), width)

    def on_row_list_picked(self) -> None:
        self.action_take()

    def action_take(self, place: int | None = None) -> None:
        place = self.list.cursor if place is None else place
        if place < len(self.choices):
            self.list.move_to(place)
            if not self.choices[place].why_not:
                self.action_answer(place)
