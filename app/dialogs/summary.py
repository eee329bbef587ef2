"""Editing a summary before it is written into a new session."""

from __future__ import annotations

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import TextArea

from ckpt_tui.app.dialogs.questions import Dialog
from ckpt_tui.store.base.wording import visible


class SummaryEditor(Dialog[str]):
    BINDINGS = [Binding("ctrl+s", "accept", priority=True)]
    keeps_ctrl_c = True  # it copies here, and the summary has been paid for

    def __init__(self, summary: str) -> None:
        super().__init__("The summary, for you to edit", "ctrl+s write the new session · esc discard")
        self._summary = visible(summary.replace("\r\n", "\n"))

    def compose(self) -> ComposeResult:
        with self.frame():
            yield TextArea(self._summary, compact=True)

    def action_accept(self) -> None:
        if summary := self.query_one(TextArea).text.strip():
            self.action_answer(summary)
        else:
            self.notify("The summary is empty.", severity="warning")
