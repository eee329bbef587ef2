"""The preview of any plan that has no timeline: an undo, a revert, a restore point, a session's changes."""

from __future__ import annotations

from collections.abc import Callable

from textual.app import ComposeResult
from textual.widgets import Static

from ckpt_tui.app import requests
from ckpt_tui.app.keys import bind
from ckpt_tui.app.pages.files_page import FilesPage
from ckpt_tui.app.requests import Origin
from ckpt_tui.app.shared import Shared
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.errors import explain
from ckpt_tui.store.base.wording import one_line
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.plans.rewind import plan_changes
from ckpt_tui.store.queries.checkpoints import Checkpoint
from ckpt_tui.store.restore.plan import Plan
from ckpt_tui.widgets.panes import Panes
from ckpt_tui.widgets.plan_text import verb_of
from ckpt_tui.widgets.text import STRONG


class PreviewScreen(FilesPage):
    BINDINGS = [*bind("restore tick keep_all tick_all view help", "restore_all pane warnings save palette quit")]

    def __init__(
        self, shared: Shared, make_plan: Callable[[StillWanted], Plan], origin: Origin | None, *, as_history: bool
    ) -> None:
        super().__init__(shared)
        self._make_plan, self._origin = make_plan, origin
        self.files.add_class("beside-diff")
        self.files.as_history = as_history

    def body(self) -> ComposeResult:
        yield Panes(self.files, self.diff, id="panes")
        yield Static(id="cautions", classes="notice")

    def on_mount(self) -> None:
        self.files.show_message("Working out the changes…")
        self.set_notice("#cautions", [])
        self.reload()

    def transcript(self) -> str:
        return self._origin.project.session.transcript if self._origin else ""

    def heading(self, plan: Plan) -> str:
        return plan.title

    def keys_that_matter(self, usual: dict[str, str]) -> dict[str, str]:
        verb = {"restore": verb_of(self._plan)} if self._plan and "restore" in usual else {}
        return super().keys_that_matter(usual | verb | {"keep_all": "Back"})

    def reload(self) -> None:
        self.background("rows", self._make_plan, self._planned, lambda error: self.files.show_message(explain(error)))

    def _planned(self, plan: Plan) -> None:
        self.set_heading((self.heading(plan), STRONG))
        self.show_plan(plan)

    def action_restore(self) -> None:
        if self.plan:
            self.request(requests.Restore(self.plan, set(self.files.ticked), self._origin))

    def action_restore_all(self) -> None:
        if self.plan:
            self.files.tick_whole(self.plan.chosen())
            self.action_restore()

    def action_keep_all(self) -> None:
        self.action_back()


class ChangesScreen(PreviewScreen):
    """Every file that differs from before the session's first prompt."""

    def __init__(self, shared: Shared, project: Project) -> None:
        session = project.session
        origin = Origin(project, Checkpoint.before(session.turns[0])) if session.turns else None
        super().__init__(shared, lambda wanted: plan_changes(project, wanted), origin, as_history=True)
        self._heading = f"{one_line(session.title, 40)} › changes since it began"

    def heading(self, plan: Plan) -> str:
        return self._heading

    def keys_that_matter(self, usual: dict[str, str]) -> dict[str, str]:
        choices = {"restore": "Restore selected", "restore_all": "Restore all", "keep_all": "Keep all"}
        others = {name: label for name, label in usual.items() if name not in choices}
        return FilesPage.keys_that_matter(self, choices | others)
