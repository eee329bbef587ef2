"""The journal: every restore, and a way to undo any of them."""

from __future__ import annotations

import threading
import time

from textual.app import ComposeResult
from textual.content import Content

from ckpt_tui.app import requests
from ckpt_tui.app.keys import bind
from ckpt_tui.app.pages.page import Page
from ckpt_tui.app.shared import Shared
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.wording import age, count
from ckpt_tui.store.restore.entries import Entry, Heading, Written
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.restore.plan import Skip
from ckpt_tui.store.restore.undo import plan_undo
from ckpt_tui.widgets.lines import Pager, RowList
from ckpt_tui.widgets.panes import Panes
from ckpt_tui.widgets.peers import Peers
from ckpt_tui.widgets.text import BAD, GOOD, MUTED, STRONG, WARN, line, spread, tail


class HistoryScreen(Page):
    BINDINGS = [*bind("undo back help", "open redo pane palette quit")]

    def __init__(self, shared: Shared) -> None:
        super().__init__(shared)
        self.list, self.details = RowList("Restores, newest first", id="sessions"), Pager(id="preview")
        self.entries: list[Heading] = []
        self._titles = Peers(())
        self._sizes: dict[str, str] = {}
        self._reading = threading.Lock()

    def body(self) -> ComposeResult:
        yield Panes(self.list, self.details, id="panes")

    def on_screen_resume(self) -> None:
        self.reload()

    def reload(self) -> None:
        places = self.places
        self.set_heading(("History", STRONG))
        self.background("rows", lambda wanted: Journal(places).headings[::-1], self._loaded)

    def _loaded(self, entries: list[Heading]) -> None:
        self.entries, self._undone = entries, {entry.undoes for entry in entries}
        self._titles = Peers(entry.title for entry in entries)
        self.list.show_message("No restores yet. Each one will be listed here, and can be undone from here.")
        self.list.show_rows(len(entries), self._draw)
        self.on_row_list_moved()
        self.background("sizes", self._count_files, self._counted)

    def _count_files(self, wanted: StillWanted) -> dict[str, str]:
        """One entry at a time, because each may hold many thousands of files."""
        journal, sizes = Journal(self.places), dict(self._sizes)
        for heading in self.entries:
            if wanted() and heading.id not in sizes:
                sizes[heading.id] = _size_of(journal.recorded(heading))
        return sizes

    def _counted(self, sizes: dict[str, str]) -> None:
        self._sizes = sizes
        self.list.redraw()

    def _draw(self, row: int, width: int) -> Content:
        entry = self.entries[row]
        marks = "interrupted " if entry.interrupted else ""
        if entry.id in self._undone:
            marks += "undone "
        when = line((f"{age(entry.time):>3} {time.strftime('%H:%M', time.localtime(entry.time))} ", MUTED))
        facts = line((marks, WARN), (self._sizes.get(entry.id, ""), MUTED))
        title = self._titles.shortened(entry.title, width - when.cell_length - facts.cell_length - 1)
        return spread(line(when, title), facts, width)

    def on_row_list_moved(self) -> None:
        if self.entries:
            journal, heading = Journal(self.places), self.entries[self.list.cursor]

            def read(wanted: StillWanted) -> Entry | None:
                with self._reading:  # a held key would otherwise have several large entries in memory
                    return journal.recorded(heading) if wanted() else None

            self.background("details", read, self._show_details)

    def _show_details(self, entry: Entry | None) -> None:
        if entry is None:
            self.details.set_title("")
            self.details.show_message("This entry can't be read. `ckpt-tui doctor` says why.")
            return
        first = [line((" session  ", GOOD), entry.new_session_id)] if entry.new_session_id else []
        changes: list[Written | Skip] = [*entry.code, *entry.skipped]

        def draw(number: int, width: int) -> Content:
            return first[number] if number < len(first) else _detail(changes[number - len(first)], entry.root, width)

        self.details.set_title(entry.id, line(tail(entry.root, max(self.details.size.width - 8, 10))))
        self.details.show(len(first) + len(changes), draw)

    def action_undo(self) -> None:
        if self.entries:
            places, entry = self.places, self.entries[self.list.cursor]
            self.request(requests.OpenPreview(lambda wanted: plan_undo(places, entry.id)))
        else:
            self.complain("There is no restore to undo.")

    action_open = on_row_list_picked = action_undo


def _size_of(entry: Entry | None) -> str:
    return count(len(entry.code), "file") if entry else "damaged"


def _detail(change: Written | Skip, root: str, width: int) -> Content:
    name = shown(change.path, root)
    if isinstance(change, Skip):
        return line((" skipped  ", BAD), tail(name, width // 2), (f": {change.reason}", MUTED))
    return line((" restored " if change.after.exists else " deleted  ", GOOD), tail(name, width - 10))
