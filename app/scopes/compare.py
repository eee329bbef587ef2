"""What differs between two moments. Today's files can be given either side."""

from __future__ import annotations

from ckpt_tui.app import requests
from ckpt_tui.app.pages.diff_page import DiffPage
from ckpt_tui.app.requests import Place
from ckpt_tui.app.scopes.changes import row_of, sides_of
from ckpt_tui.app.scopes.scope import Scope
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.queries.moments import moment_of
from ckpt_tui.store.queries.trees import Difference, differences
from ckpt_tui.widgets.file_list import FileRow
from ckpt_tui.widgets.text import BAD, GOOD, STRONG


class CompareScope(Scope):
    keys = "revert apply pane undo view back"
    labels = {"revert": "Take −", "apply": "Take +"}

    def __init__(self, page: DiffPage, old: Place, new: Place) -> None:
        super().__init__(page)
        self._old, self._new, self.root = old, new, old.folder
        self._found: dict[str, Difference] = {}

    def start(self) -> None:
        old, new = self._old.words, self._new.words
        self.page.set_heading(("− ", f"bold {BAD}"), (old, STRONG), ("   + ", f"bold {GOOD}"), (new, STRONG))
        self.files.show_message("Comparing…")
        self.reload()

    def reload(self) -> None:
        self.page.background("rows", self._compare, self._compared, self.show_failure)

    def _compare(self, wanted: StillWanted) -> tuple[list[Difference], str]:
        chronicle = Chronicle(self.places, self._old.folder)
        old, new = (moment_of(self.places, one.moment, chronicle.root) for one in (self._old, self._new))
        return differences(chronicle, old, new, wanted), chronicle.root

    def _compared(self, result: tuple[list[Difference], str]) -> None:
        found, self.root = result
        self._found = {one.path: one for one in found}
        self.files.show_files((row_of(*one) for one in found), self.root, "Files that differ", "Nothing differs.")
        self.count_lines([(one.path, one.old.state, one.new.state) for one in found])
        self.file_moved()

    def file_moved(self) -> None:
        if one := self._found.get(self.selected_file() or ""):
            self.page.show_diff("", shown(one.path, self.root), lambda: sides_of(one.old, one.new), one.path)
        else:
            self.page.clear_diff()

    def action_revert(self) -> None:
        self.take_side(is_new=False)

    def action_apply(self) -> None:
        self.take_side(is_new=True)

    def take_whole(self, file: FileRow | None, *, is_new: bool) -> None:
        assert file
        place, verb = (self._new, "Apply") if is_new else (self._old, "Revert")
        self.page.request(requests.Recover(self.root, file.path, place.moment, verb=verb))
