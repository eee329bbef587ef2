"""A search for the step that broke a test, with each run's output."""

from __future__ import annotations

import time

from textual.app import ComposeResult
from textual.content import Content

from ckpt_tui.app import requests
from ckpt_tui.app.keys import bind
from ckpt_tui.app.pages.page import Page
from ckpt_tui.app.shared import Shared
from ckpt_tui.store.agents.session import Session
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.errors import Problem, explain
from ckpt_tui.store.base.wording import one_line, without_colours
from ckpt_tui.store.bisecting.search import Outcome, Run, Search, Verdict
from ckpt_tui.store.queries.checkpoints import Checkpoint
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.widgets.lines import Pager, RowList
from ckpt_tui.widgets.panes import Panes
from ckpt_tui.widgets.prose import Prose
from ckpt_tui.widgets.text import ACCENT, BAD, GOOD, MUTED, STRONG, WARN, line, lines, spinner, spread

_MARKS = {
    Verdict.PASSED: ("✔", GOOD),
    Verdict.FAILED: ("✘", BAD),
    Verdict.SKIPPED: ("–", WARN),
    Verdict.FATAL: ("!", BAD),
}

_WORTH_TIMING = 5


class BisectScreen(Page):
    BINDINGS = [*bind("revert go_to_moment bisect pane back help", "undo redo palette quit")]

    def __init__(self, shared: Shared, session: Session, command: str, since: float) -> None:
        super().__init__(shared)
        self._session, self._search = session, Search(command, session.id, since, time.time(), shared.folder)
        self.list = RowList("Runs, oldest moment first").add_class("beside-diff")
        self.output = Pager("Output", id="diff")
        self._answer = Prose()
        self._answer.id = "answer"
        self._runs: list[Run] = []
        self._began, self._is_stopping, self._failure = time.monotonic(), False, ""

    def body(self) -> ComposeResult:
        yield self._answer
        yield Panes(self.list, self.output, id="panes")

    def on_mount(self) -> None:
        command = self._search.state.command
        self.set_heading((one_line(self._session.title, 28), STRONG), " › what broke ", (one_line(command), ACCENT))
        self._ticking = self.set_interval(0.1, self._show_answer)
        self._show_answer()
        self.background("bisect", self._run, lambda _: self._ended(), self._failed)

    def _run(self, wanted: StillWanted) -> None:
        def ran(run: Run) -> None:
            self.report_progress(lambda: self._show_run(run))

        self._search.run(Chronicle(self.places, self._session.cwd), lambda: wanted() and not self._is_stopping, ran)

    def _failed(self, error: Problem | OSError) -> None:
        self._failure = explain(error)
        self._ended()

    def _ended(self) -> None:
        self._ticking.stop()
        self.refresh_bindings()
        self._show_answer()
        culprit = self._search.state.first_bad
        for place, run in enumerate(self._runs):
            if run.stop is culprit:
                self.list.move_to(place)

    def _show_answer(self) -> None:
        state, stop = self._search.state, self._search.state.first_bad
        if self._failure:
            rows = [line((self._failure, BAD))]
        elif state.outcome is None:
            rows = [line((f"{spinner(time.monotonic() - self._began)} ", ACCENT), one_line(state.doing))]
        else:
            rows = [line((state.answer, STRONG if state.outcome is Outcome.FOUND else WARN))]
        if stop and stop.checkpoint:
            rows.append(
                line((f'In "{one_line(stop.checkpoint.turn.text, 40)}". ', MUTED), self._offer(stop.checkpoint))
            )
        if state.outcome is Outcome.FAILS_AT_START:
            rows.append(line(f"Press {self.key_for('bisect')} to start earlier, or with another command."))
        self._answer.update(lines(*rows, *(line((f"⚠ {warning}", WARN)) for warning in state.warnings)))

    def _offer(self, checkpoint: Checkpoint) -> str:
        return f"Press {self.key_for('revert')} to take back only that {'step' if checkpoint.call else 'prompt'}."

    def _show_run(self, run: Run) -> None:
        self._runs = sorted([*self._runs, run], key=lambda one: one.place)
        self.list.show_rows(len(self._runs), self._draw, self._runs.index(run))
        self.on_row_list_moved()

    def _draw(self, number: int, width: int) -> Content:
        run = self._runs[number]
        mark, colour = _MARKS[run.verdict]
        left = line(
            (f"{mark} {run.verdict.value:<8}", colour), ("after " if run.place else "at ", MUTED), run.stop.words
        )
        seconds = f"{run.ended.seconds:.0f} s" if run.ended.seconds >= _WORTH_TIMING else ""
        return spread(left, line((seconds, MUTED)), width, keep=width - 6)

    def on_row_list_moved(self) -> None:
        run = self._runs[self.list.cursor]
        rows = without_colours(run.ended.output).splitlines()
        self.output.set_title("Output", run.why)
        self.output.show_message("It printed nothing.")
        self.output.show(len(rows), lambda number, width: line(" ", rows[number][: width * 2]))
        self.call_after_refresh(self.output.action_jump, True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        stop = self._search.state.first_bad
        if action in ("revert", "go_to_moment"):
            return bool(stop and stop.checkpoint)
        return action != "bisect" or not (stop or self.is_busy("bisect"))

    def action_bisect(self, command: str = "") -> None:
        self.request(requests.Bisect(self._session, command))

    def keys_that_matter(self, usual: dict[str, str]) -> dict[str, str]:
        return usual | {"back": "Stop"} if self.is_busy("bisect") else usual

    def action_back(self) -> None:
        if self.is_busy("bisect"):
            self._is_stopping = True
        else:
            super().action_back()

    def action_revert(self) -> None:
        stop = self._search.state.first_bad
        if stop and stop.session and stop.checkpoint:
            self.request(requests.Revert(stop.session.transcript, stop.checkpoint.name))

    def action_go_to_moment(self) -> None:
        stop = self._search.state.first_bad
        if stop and stop.session and stop.checkpoint:
            at = stop.time if stop.checkpoint.call else 0.0
            self.request(requests.OpenRewind(stop.session.transcript, stop.checkpoint.turn.id, at))
