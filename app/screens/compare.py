"""What differs between two moments."""

from __future__ import annotations

from textual.app import ComposeResult

from ckpt_tui.app.keys import bind
from ckpt_tui.app.pages.files_page import FilesPage, as_item
from ckpt_tui.app.requests import Place
from ckpt_tui.app.shared import Shared
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.errors import explain
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.queries.moments import moment_of
from ckpt_tui.store.queries.trees import differences
from ckpt_tui.store.restore.plan import Item
from ckpt_tui.widgets.panes import Panes
from ckpt_tui.widgets.text import MUTED, STRONG


class CompareScreen(FilesPage):
    BINDINGS = [*bind("pane view blame file_log back help", "save palette quit")]

    def __init__(self, shared: Shared, old: Place, new: Place) -> None:
        super().__init__(shared)
        self._old, self._new = old, new
        self.files.add_class("beside-diff")
        self.files.tickable, self.diff_title = False, "From the first to the second:"

    def body(self) -> ComposeResult:
        yield Panes(self.files, self.diff, id="panes")

    def project_folder(self) -> str:
        return self._old.folder

    def on_mount(self) -> None:
        self.set_heading(("From ", MUTED), (self._old.words, STRONG), (" to ", MUTED), (self._new.words, STRONG))
        self.files.show_message("Comparing…")
        self.reload()

    def reload(self) -> None:
        self.background("rows", self._compare, self._compared, lambda error: self.files.show_message(explain(error)))

    def _compare(self, wanted: StillWanted) -> tuple[list[Item], str]:
        chronicle = Chronicle(self.places, self._old.folder)
        old, new = (moment_of(self.places, one.moment, chronicle.root) for one in (self._old, self._new))
        found = differences(chronicle, old, new, wanted)
        return [as_item(one.path, one.old.state, one.new.state, one.why) for one in found], chronicle.root

    def _compared(self, found: tuple[list[Item], str]) -> None:
        self.show_items(*found, set(), "Nothing differs.")
