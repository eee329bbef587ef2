"""One file's versions through a session."""

from __future__ import annotations

from textual.app import ComposeResult
from textual.content import Content

from ckpt_tui.app import requests
from ckpt_tui.app.keys import bind
from ckpt_tui.app.pages.diff_page import DiffPage
from ckpt_tui.app.requests import Origin
from ckpt_tui.app.shared import Shared
from ckpt_tui.store.base.errors import explain
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.wording import one_line, size
from ckpt_tui.store.content.disk import current
from ckpt_tui.store.content.state import Shape
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.plans.rewind import plan_rewind
from ckpt_tui.store.queries.checkpoints import Checkpoint
from ckpt_tui.store.queries.work import FileVersion, file_versions
from ckpt_tui.widgets.lines import RowList
from ckpt_tui.widgets.panes import Panes
from ckpt_tui.widgets.text import MUTED, STRONG, WARN, line, spread


class VersionsScreen(DiffPage):
    BINDINGS = [*bind("restore save view back help", "pane palette quit")]

    def __init__(self, shared: Shared, project: Project, path: str) -> None:
        super().__init__(shared)
        self._project, self._path, self._shown_path = project, path, shown(path, project.root)
        self.list = RowList("As it was before").add_class("beside-diff")
        self.versions: list[FileVersion] = []

    def body(self) -> ComposeResult:
        yield Panes(self.list, self.diff, id="panes")

    def transcript(self) -> str:
        return self._project.session.transcript

    def on_screen_resume(self) -> None:
        self.set_heading((self._shown_path, STRONG), f" › versions in {self._project.session.title}")
        if not self.versions:
            self.list.show_message("Gathering its versions…")
        self.background(
            "rows",
            lambda wanted: file_versions(self._project, self._path),
            self._loaded,
            lambda error: self.list.show_message(explain(error)),
        )

    def _loaded(self, versions: list[FileVersion]) -> None:
        self.versions = versions
        self.list.show_message("This session holds no version of it.")
        self.list.show_rows(len(versions), self._draw)
        self.on_row_list_moved()

    def _draw(self, row: int, width: int) -> Content:
        turn, answer = self.versions[row].turn, self.versions[row].answer
        if answer.state is None:
            extent = "unknown"
        elif answer.state.exists:
            extent = size(answer.state.size)
        else:
            extent = "no file"
        if answer.rebuilt:
            extent = f"rebuilt {extent}"
        mark = "uncertain " if answer.doubt and answer.state else ""
        facts = line((mark, WARN), (extent, MUTED))
        return spread(line((f"{turn.number:>3} ", MUTED), one_line(turn.text)), facts, width)

    @property
    def version(self) -> FileVersion | None:
        return self.versions[self.list.cursor] if self.versions else None

    def on_row_list_moved(self) -> None:
        if version := self.version:
            answer = version.answer
            note = line(
                (f"Not certain: {answer.doubt}.", WARN) if answer.doubt else (f"From: {answer.evidence}.", MUTED)
            )
            self.show_diff(
                "From now to this version of",
                self._shown_path,
                lambda: (current(self._path), answer.state, [note]),
                self._path,
            )

    def action_restore(self) -> None:
        if version := self.version:
            project, checkpoint = self._project, Checkpoint.before(version.turn)
            self.request(
                requests.OpenPreview(
                    lambda wanted: plan_rewind(project, checkpoint, wanted).only([self._path]),
                    Origin(project, checkpoint),
                )
            )

    on_row_list_picked = action_restore

    def action_save(self) -> None:
        answer = self.version.answer if self.version else None
        if answer and answer.state and answer.state.shape is Shape.FILE:
            self.save_elsewhere(self._path, answer.state.read, answer.doubt, answer.state.mode)
        else:
            self.complain("This version has no text to save.")
