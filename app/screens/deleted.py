"""The files that are gone: when, by what, and whether they can come back."""

from __future__ import annotations

import os

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from ckpt_tui.app import requests
from ckpt_tui.app.keys import bind
from ckpt_tui.app.pages.log_page import LogPage, OpenLog
from ckpt_tui.app.shared import Shared
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.wording import count
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.queries.log import Entry
from ckpt_tui.store.queries.touches import Touch
from ckpt_tui.widgets.lines import RowList
from ckpt_tui.widgets.log_rows import deleted_row, when
from ckpt_tui.widgets.panes import Panes
from ckpt_tui.widgets.text import STRONG


class DeletedScreen(LogPage):
    BINDINGS = [*bind("bring_back recover filter file_log back help", "pane view undo history picker_palette quit")]

    def __init__(self, shared: Shared, folder: str) -> None:
        super().__init__(shared, folder, RowList("Newest first").add_class("beside-diff"))
        self._files: list[tuple[Entry, Touch]] = []
        self._time_width = 5

    def body(self) -> ComposeResult:
        yield Panes(self.rows, self.diff, id="panes")
        yield Static(id="filter", classes="notice")

    def read(self, chronicle: Chronicle, wanted: StillWanted) -> OpenLog:
        found = OpenLog(chronicle, wanted)
        found.entries = found.log.deleted(chronicle.root)
        return found

    def lay_out(self) -> None:
        self.set_heading((os.path.basename(self.root), STRONG), " › deleted files")
        selected, words = self.selected_file(), self.sought.casefold().split()
        files = [(entry, touch) for entry in self.entries for touch in entry.files]
        self._files = [(entry, touch) for entry, touch in files if all(word in touch.path.casefold() for word in words)]
        self._time_width = max((len(when(entry)) for entry in self.entries), default=5)
        if self.open_log and not self._files:
            self.rows.show_message(
                f'No deleted file matches "{self.sought}".' if files else "No file is known to be gone."
            )
        cursor = next((place for place, (_, touch) in enumerate(self._files) if touch.path == selected), 0)
        self.rows.show_rows(len(self._files), self._draw, cursor)
        self.rows.set_title("Newest first", count(len(self._files), "file") if self.open_log else "")
        self.refresh_bindings()
        self.on_row_list_moved()

    def _draw(self, number: int, width: int) -> Content:
        return deleted_row(*self._files[number], self.root, width, self._time_width)

    def on_row_list_moved(self) -> None:
        if self._files:
            self.show_touch("The last that is known of", *self._files[self.rows.cursor], backwards=True)
        else:
            self.clear_diff()

    def selected_file(self) -> str | None:
        return self._files[self.rows.cursor][1].path if self._files else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("bring_back", "recover", "file_log") and self.open_log and not self._files:
            return False
        return super().check_action(action, parameters)

    def action_recover(self, path: str = "") -> None:
        """Under a filter, "all" is all that is listed."""
        if self.sought and self._files and not path:
            self.request(requests.Recover(self.root, os.curdir, only=tuple(touch.path for _, touch in self._files)))
        else:
            super().action_recover(path)

    def action_bring_back(self) -> None:
        if path := self.selected_file():
            self.request(requests.Recover(self.root, path))

    on_row_list_picked = action_bring_back
