"""Dialogs in which typing narrows a list: the command palette, and the choice of a file."""

from __future__ import annotations

import os
from collections.abc import Sequence

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Input, Static

from ckpt_tui.app.dialogs.questions import Answer, Dialog
from ckpt_tui.app.keys import ACTIONS
from ckpt_tui.widgets.lines import RowList
from ckpt_tui.widgets.text import ACCENT, MUTED, fit, line, spread, tail


class _Chooser(Dialog[Answer]):
    AUTO_FOCUS = "Input"
    BINDINGS = [Binding("down", "move(1)"), Binding("up", "move(-1)")]

    def __init__(self, title: str, verb: str, lead: str, if_none: str) -> None:
        super().__init__(title, f"enter {verb} · esc back")
        self._lead, self._if_none = lead, if_none
        self._field, self.list = Input(compact=True), RowList()
        self._field.cursor_blink = False
        self.list.one_click, self.list.can_focus = True, False
        self._matches: list[str] = []

    def matching(self, typed: str) -> list[str]:
        raise NotImplementedError

    def draw(self, match: str, width: int) -> Content:
        raise NotImplementedError

    def answer_for(self, match: str | None, typed: str) -> Answer | None:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with self.frame():
            yield Horizontal(Static(line((f" {self._lead}", f"bold {ACCENT}"))), self._field, classes="typed")
            yield self.list

    def on_mount(self) -> None:
        self.on_input_changed()

    def on_input_changed(self) -> None:
        matches = self._matches = self.matching(self._field.value)
        self.list.show_message(self._if_none)
        self.list.show_rows(len(matches), lambda row, width: self.draw(matches[row], width), 0)

    def action_move(self, step: int) -> None:
        self.list.action_move(step)

    def on_input_submitted(self) -> None:
        answer = self.answer_for(self._matches[self.list.cursor] if self._matches else None, self._field.value)
        if answer:
            self.action_answer(answer)

    on_row_list_picked = on_input_submitted


class Palette(_Chooser[tuple[str, str]]):
    """Takes `/debug` or `/branch try-batches`, and answers with the name and the rest. `keys` is by command."""

    def __init__(self, keys: dict[str, str]) -> None:
        super().__init__("Commands", "run", "/", "No command has that name.")
        self._keys = keys

    def matching(self, typed: str) -> list[str]:
        word = typed.removeprefix("/").partition(" ")[0].lower().replace("-", "_")
        matches = [name for name in self._keys if word in name or word in ACTIONS[name].about.lower()]
        return sorted(matches, key=lambda name: (name != word, not name.startswith(word), word not in name))

    def draw(self, match: str, width: int) -> Content:
        left = fit(line((f"/{match.replace('_', '-')}", ACCENT)), 15) + line(ACTIONS[match].about)
        return spread(left, line((self._keys[match], MUTED)), width)

    def answer_for(self, match: str | None, typed: str) -> tuple[str, str] | None:
        return (match, typed.partition(" ")[2].strip()) if match else None


class FileChooser(_Chooser[str]):
    """A path that is not among `names` is taken as typed."""

    def __init__(self, title: str, names: Sequence[str]) -> None:
        super().__init__(title, "choose", "Which file? ", "No such file is listed. Enter takes the path as typed.")
        self._names = names

    def matching(self, typed: str) -> list[str]:
        sought = typed.strip().casefold()
        matches = [name for name in self._names if sought in name.casefold()]

        def rank(name: str) -> tuple[bool, bool, bool]:
            last = os.path.basename(name.casefold())
            return name.casefold() != sought, last != sought, not last.startswith(sought)

        return sorted(matches, key=rank)

    def draw(self, match: str, width: int) -> Content:
        return line(tail(match, width))

    def answer_for(self, match: str | None, typed: str) -> str | None:
        return match or typed.strip()
