"""The files that are gone: when, by what, and whether they can come back."""

from __future__ import annotations

import os

from ckpt_tui.app import requests
from ckpt_tui.app.pages.diff_page import DiffPage
from ckpt_tui.app.scopes.log_reader import LogReader, OpenLog
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.wording import one_line
from ckpt_tui.store.facts.doubts import Certainty
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.queries.log import Entry
from ckpt_tui.store.queries.touches import Touch
from ckpt_tui.widgets.file_list import FileRow, Group
from ckpt_tui.widgets.log_rows import when
from ckpt_tui.widgets.text import STRONG


class DeletedScope(LogReader):
    has_long_rows = True
    keys = "rewind recover search file_log undo back"
    labels = {"rewind": "Recover"}

    def __init__(self, page: DiffPage, folder: str) -> None:
        super().__init__(page, folder)
        self._removals: dict[str, tuple[Entry, Touch]] = {}

    def read(self, chronicle: Chronicle, wanted: StillWanted) -> OpenLog:
        found = OpenLog(chronicle, wanted)
        found.entries = found.log.deleted(chronicle.root)
        return found

    def lay_out(self) -> None:
        self.page.set_heading((os.path.basename(self.root), STRONG), " › deleted files")
        if self.open_log:
            self._removals = {touch.path: (entry, touch) for entry in self.entries for touch in entry.files}
            rows = (_row(*removal) for removal in self._removals.values())
            self.files.show_files(rows, self.root, "", "No file is known to be gone.")
            self.file_moved()

    def file_moved(self) -> None:
        self.page.refresh_bindings()
        if removal := self._removals.get(self.selected_file() or ""):
            self.show_touch("The last that is known of", *removal, backwards=True)
        else:
            self.page.clear_diff()

    def can(self, action: str) -> bool:
        return action not in ("rewind", "revert", "recover", "file_log") or not self.open_log or bool(self.files.file)

    def files_to_recover(self) -> tuple[str, ...]:
        return tuple(file.path for file in self.files.listed) if self.sought else ()

    def action_rewind(self) -> None:
        if path := self.selected_file():
            self.page.request(requests.Recover(self.root, path, verb="Recover"))

    action_revert = action_rewind


def _row(entry: Entry, touch: Touch) -> FileRow:
    cause = f"{when(entry)}  " + (f"$ {one_line(entry.command)}" if entry.command else entry.who)
    if touch.comes_back in (None, Certainty.UNCERTAIN):
        return FileRow(
            touch.path, touch.action, Group.CHECK if touch.comes_back else Group.CANNOT, touch.why_not, cause
        )
    return FileRow(touch.path, touch.action, Group.WILL, remark=cause)
