"""Restore points that were saved by hand."""

from __future__ import annotations

from textual.app import ComposeResult
from textual.content import Content

from ckpt_tui.app import requests
from ckpt_tui.app.dialogs.progress import Working
from ckpt_tui.app.dialogs.questions import Ask, Confirm
from ckpt_tui.app.keys import bind
from ckpt_tui.app.pages.page import Page
from ckpt_tui.app.shared import Shared
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.wording import ago
from ckpt_tui.store.git.worktrees import project_of
from ckpt_tui.store.plans.points import plan_point
from ckpt_tui.store.queries.moved import follow_points
from ckpt_tui.store.snapshots.points import delete_point, points_of, save_point
from ckpt_tui.store.snapshots.trees import Manifest
from ckpt_tui.widgets.lines import RowList
from ckpt_tui.widgets.text import MUTED, STRONG, WARN, line, lines, spread


class PointsScreen(Page):
    BINDINGS = [*bind("open save delete_point back help", "undo redo palette quit")]

    def __init__(self, shared: Shared, folder: str) -> None:
        super().__init__(shared)
        self._folder, self.list = folder, RowList("Open one to see what changed since")
        self.points: list[Manifest] = []

    def body(self) -> ComposeResult:
        yield self.list

    def on_screen_resume(self) -> None:
        self.reload()

    def reload(self) -> None:
        self.set_heading(("Restore points", STRONG), f" › {project_of(self._folder)}")
        self.background("rows", lambda wanted: self._find(), self._loaded)

    def _find(self) -> list[Manifest]:
        follow_points(self.places, self._folder)
        return points_of(self.places, self._folder)

    def _loaded(self, points: list[Manifest]) -> None:
        self.points = points
        self.list.show_message(f"None yet. Press {self.key_for('save')} to save the folder as it is now.")
        self.list.show_rows(len(points), self._draw)

    def _draw(self, row: int, width: int) -> Content:
        point = self.points[row]
        mark = "incomplete " if point.shortfall else ""
        return spread(line(point.name), line((mark, WARN), (ago(point.time), MUTED)), width)

    def _selected(self) -> Manifest | None:
        if not self.points:
            self.complain("There is no restore point yet.")
        return self.points[self.list.cursor] if self.points else None

    def action_save(self) -> None:
        self.run_flow(self._save_point)

    async def _save_point(self) -> None:
        root = project_of(self._folder)
        name = await self.ask(Ask("New restore point", "A name to know it by.", verb="save"))
        if not name:
            return
        outcome = await self.ask(Working("Saving…", root, lambda wanted: save_point(self.places, root, name)))
        if isinstance(outcome, Problem | OSError):
            self.complain(outcome)
        elif outcome and outcome.shortfall:
            self.complain(f"It is incomplete: {outcome.shortfall}.")

    def action_open(self) -> None:
        if point := self._selected():
            self.request(requests.OpenPreview(lambda wanted: plan_point(self.places, point)))

    on_row_list_picked = action_open

    def action_delete_point(self) -> None:
        self.run_flow(self._delete_point)

    async def _delete_point(self) -> None:
        point = self._selected()
        if point is None:
            return
        body = lines(f'The restore point "{point.name}" goes for good.')
        if await self.ask(Confirm("Delete?", body, "Delete")):
            await self.change(lambda wanted: delete_point(point))
            self.reload()
