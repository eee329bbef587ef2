"""Disk use by project and session."""

from __future__ import annotations

from textual.app import ComposeResult

from ckpt_tui.app.keys import bind
from ckpt_tui.app.pages.page import Page
from ckpt_tui.app.shared import Shared
from ckpt_tui.store.base.errors import explain
from ckpt_tui.store.base.wording import size
from ckpt_tui.store.retention.usage import ProjectUse, disk_use
from ckpt_tui.widgets.lines import Pager
from ckpt_tui.widgets.text import MUTED, STRONG, line


class UsageScreen(Page):
    BINDINGS = [*bind("back help", "palette quit")]

    def __init__(self, shared: Shared) -> None:
        super().__init__(shared)
        self.table = Pager()

    def body(self) -> ComposeResult:
        yield self.table

    def on_mount(self) -> None:
        places, catalog = self.places, self.shared.catalog
        self.set_heading(("Disk use", STRONG))
        self.table.show_message("Measuring…")
        self.background(
            "usage",
            lambda wanted: disk_use(places, catalog.sessions()),
            self._measured,
            lambda error: self.table.show_message(explain(error)),
        )

    def _measured(self, projects: list[ProjectUse]) -> None:
        rows = []
        for project in projects:
            rows.append((f"{size(project.total):>9}  {project.root}", STRONG))
            if project.saved:
                rows.append((f"{size(project.saved):>11}  snapshots and journal", MUTED))
            rows += [(f"{size(use.total):>11}  {use.label}", "") for use in project.sessions]
        self.set_heading(("Disk use", STRONG), f" · {size(sum(project.total for project in projects))}")
        self.table.set_title("", "/purge on a session removes it")
        self.table.show_message("Nothing is stored.")
        self.table.show(len(rows), lambda number, width: line(rows[number]))
