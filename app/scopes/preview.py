"""Any plan that has no moments to choose from: an undo, a revert, a recovery, a restore point."""

from __future__ import annotations

from collections.abc import Callable

from ckpt_tui.app import requests
from ckpt_tui.app.pages.diff_page import DiffPage
from ckpt_tui.app.requests import Origin
from ckpt_tui.app.scopes.plan import PlanScope
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.restore.plan import Plan
from ckpt_tui.widgets.plan_text import verb_of
from ckpt_tui.widgets.text import STRONG


class PreviewScope(PlanScope):
    keys = "rewind tick tick_all back view"

    def __init__(self, page: DiffPage, make_plan: Callable[[StillWanted], Plan], origin: Origin | None) -> None:
        super().__init__(page)
        self._make_plan, self._origin = make_plan, origin

    @property
    def origin(self) -> Origin | None:
        return self._origin

    def transcript(self) -> str:
        return self._origin.project.session.transcript if self._origin else ""

    def start(self) -> None:
        self.files.show_message("Working out the changes…")
        self.reload()

    def reload(self) -> None:
        self.whole_plan = None
        self.page.background("rows", self._make_plan, self._planned, self.show_failure)

    def _planned(self, plan: Plan) -> None:
        self.root, self.labels = plan.root, {"rewind": verb_of(plan)}
        self.page.set_heading((plan.title, STRONG))
        self.show_plan(plan)

    def action_rewind(self) -> None:
        if self.plan:
            self.page.request(requests.Restore(self.plan, set(self.files.ticked), self._origin))
