"""Restore points that were saved by hand."""

from __future__ import annotations

from textual.app import ComposeResult
from textual.content import Content

from ckpt_tui.app.keys import bind
from ckpt_tui.app.screens.dialogs import Ask, Confirm
from ckpt_tui.app.screens.page import Page
from ckpt_tui.app.screens.preview import PreviewScreen
from ckpt_tui.app.screens.working import Working
from ckpt_tui.store.errors import Problem
from ckpt_tui.store.git.worktrees import project_of
from ckpt_tui.store.snapshots.points import delete_point, plan_point, points_of, save_point
from ckpt_tui.store.snapshots.trees import Manifest
from ckpt_tui.store.wording import ago
from ckpt_tui.widgets.lines import RowList
from ckpt_tui.widgets.text import MUTED, STRONG, WARN, line, lines, spread


class PointsScreen(Page):
    BINDINGS = [*bind("open new_point delete_point back help", "palette quit")]

    def __init__(self, folder: str) -> None:
        super().__init__()
        self._folder, self.list = folder, RowList("Open one to see what changed since")
        self.points: list[Manifest] = []

    def body(self) -> ComposeResult:
        yield self.list

    def on_screen_resume(self) -> None:
        self._reload()

    def _reload(self) -> None:
        places = self.places
        self.set_heading(("Restore points", STRONG), f" › {project_of(self._folder)}")
        self.background("rows", lambda wanted: points_of(places, self._folder), self._loaded)

    def _loaded(self, points: list[Manifest]) -> None:
        self.points = points
        self.list.show_message(f"None yet. Press {self.key_for('new_point')} to save the folder as it is now.")
        self.list.show_rows(len(points), self._draw)

    def _draw(self, row: int, width: int) -> Content:
        point = self.points[row]
        return spread(
            line(point.name), line(("incomplete " * bool(point.shortfall), WARN), (ago(point.time), MUTED)), width
        )

    def _selected(self) -> Manifest | None:
        if not self.points:
            self.complain("There is no restore point yet.")
        return self.points[self.list.cursor] if self.points else None

    def action_new_point(self) -> None:
        places, root = self.places, project_of(self._folder)

        def saved(outcome: Manifest | Problem | OSError | None) -> None:
            if isinstance(outcome, Problem | OSError):
                self.complain(outcome)
            elif outcome and outcome.shortfall:
                self.complain(f"It is incomplete: {outcome.shortfall}.")

        def named(name: str | None) -> None:
            if name:
                self.app.push_screen(Working("Saving…", root, lambda wanted: save_point(places, root, name)), saved)

        self.app.push_screen(Ask("New restore point", "A name to know it by.", verb="save"), named)

    def action_open(self) -> None:
        places = self.places
        if point := self._selected():
            preview = PreviewScreen(lambda wanted: plan_point(places, point))
            preview.files.as_history = True
            self.app.push_screen(preview)

    on_row_list_picked = action_open

    def action_delete_point(self) -> None:
        if (point := self._selected()) is None:
            return

        def answered(agreed: bool | None) -> None:
            if agreed:
                self.background("command", lambda wanted: delete_point(point), lambda _: self._reload())

        body = lines(f'The restore point "{point.name}" goes for good.')
        self.app.push_screen(Confirm("Delete?", body, "Delete"), answered)
