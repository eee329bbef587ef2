"""One file's changes, across sessions and renames."""

from __future__ import annotations

import os

from ckpt_tui.app import requests
from ckpt_tui.app.scopes.log import LogScope
from ckpt_tui.app.scopes.log_reader import OpenLog
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.queries.touches import Touch
from ckpt_tui.store.queries.unknown import unknown_path
from ckpt_tui.widgets.text import STRONG


class FileScope(LogScope):
    has_files = False
    keys = "rewind revert blame read search tick save view back"

    def read(self, chronicle: Chronicle, wanted: StillWanted) -> OpenLog:
        found = OpenLog(chronicle, wanted)
        found.entries = found.log.of_file(self.path)
        if not (found.entries or os.path.lexists(self.path)):
            found.close()
            raise unknown_path(chronicle, self.path)
        return found

    @property
    def touch(self) -> Touch | None:
        return self.entry.files[0] if self.entry else None

    def moment_moved(self) -> None:
        self.page.set_heading((shown(self.path, self.root), STRONG), " › every change to it")
        if self.entry and self.touch:
            self.show_touch("What it did to", self.entry, self.touch)
        else:
            self.page.clear_diff()
        self.count_rows()

    def selected_file(self) -> str | None:
        return self.path

    def action_revert(self) -> None:
        if self.touch and self.touch.moved_from:
            self.take_whole(None, is_new=False)
        else:
            self.take_side(is_new=False)

    def action_rewind(self) -> None:
        if self.entry and self.touch:
            self.page.request(requests.Recover(self.root, self.touch.path, self.entry.before))
