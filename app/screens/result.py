"""What a restore did and skipped, and the audit of what still differs from git. Either can stand alone."""

from __future__ import annotations

from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from ckpt_tui.app import requests
from ckpt_tui.app.keys import bind
from ckpt_tui.app.pages.diff_page import DiffPage, Sides
from ckpt_tui.app.requests import Origin
from ckpt_tui.app.shared import Shared
from ckpt_tui.store.audit.causes import LOST, Leftover
from ckpt_tui.store.audit.report import Audit, audit_checkpoint, audit_folder
from ckpt_tui.store.audit.standing import Standing
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.errors import explain
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.wording import one_line
from ckpt_tui.store.content.state import ABSENT, State
from ckpt_tui.store.git.differences import UNCHECKED
from ckpt_tui.store.hooks.status import wiring_of
from ckpt_tui.store.index.lookup import transcripts_starting
from ckpt_tui.store.restore.plan import Plan, Purpose, Report
from ckpt_tui.widgets.lines import RowList
from ckpt_tui.widgets.panes import Panes
from ckpt_tui.widgets.plan_text import report_rows
from ckpt_tui.widgets.prose import Prose
from ckpt_tui.widgets.text import ACCENT, BAD, GOOD, MUTED, STRONG, WARN, line, lines, spread, tail

_MARKS = {
    "modified": ("changed", WARN),
    "added": ("added  ", GOOD),
    "deleted": ("deleted", BAD),
    LOST: ("lost   ", BAD),
    UNCHECKED: (UNCHECKED, MUTED),
}


class ResultScreen(DiffPage):
    AUTO_FOCUS = "#leftovers"
    BINDINGS = [
        *bind("undo copy_text debug revert resume note since review back palette help"),
        *bind("", "help_me put_back_all save pane hooks history redo copy_command quit"),
    ]

    def __init__(self, shared: Shared, report: Report | None, origin: Origin | None, folder: str) -> None:
        super().__init__(shared)
        self.report, self._origin = report, origin
        self._folder = origin.project.cwd if origin else folder
        self._left_the_project_alone = bool(report and report.plan.purpose in (Purpose.CONVERSATION, Purpose.CHECKOUT))
        self.leftovers = RowList(id="leftovers").add_class("beside-diff")
        self.audit: Audit | None = None
        self._against_head, self._has_written_more = origin is None, False
        self._session_path = origin.project.session.transcript if origin else ""

    def body(self) -> ComposeResult:
        if self.report:
            with VerticalScroll(id="report", classes="pane"):
                yield Prose()
        if not self._left_the_project_alone:
            yield Prose(id="verdict")
            yield Panes(self.leftovers, self.diff, id="panes")
            yield Static(id="offer", classes="notice")

    def on_mount(self) -> None:
        if report := self.report:
            mark, colour = ("⚠", WARN) if report.skipped else ("✔", GOOD)
            self.set_heading((f"{mark} {report.headline}", f"bold {colour}"))
            self.query_one("#report").border_title = line(report.plan.title)
            self._show_report(report)
            session_id = report.session_id
            if session_id:
                self.shared.new_session = session_id
            if not session_id and not self._origin:
                session_id = report.plan.session_id
            if session_id:
                self._session_path = next(iter(transcripts_starting(self.places, session_id)), "")
        else:
            since = f"since {self._origin.checkpoint.words}" if self._origin else self._folder
            self.set_heading(("Audit", STRONG), f" › {since}")
        if not self._left_the_project_alone:
            self.leftovers.show_message("Asking git…")
            self.set_notice("#offer", [])
        self.reload()

    def _show_report(self, report: Report) -> None:
        rows: list[Content] = report_rows(report)
        if report.stopped and report.entry_id:
            rows.insert(0, line(f"Press {self.key_for('undo')} to undo what was written."))
        if report.session_id:
            rows.append(line("  ", ("session ", GOOD), f" {report.session_id}"))
            rows.append(line((f"  from     {report.plan.session_id}", MUTED)))
            rows.append(line(f"Press {self.key_for('resume')} to carry on in Claude Code."))
        if prompt := self._prompt_to_resend():
            rows.append(line(f"Press {self.key_for('copy_text')} to copy the prompt, to edit and resend:"))
            rows.append(line((f"  {one_line(prompt, 2000)}", ACCENT)))
        self.query_one("#report Prose", Prose).update(lines(*rows))

    def _prompt_to_resend(self) -> str:
        report, origin = self.report, self._origin
        rewound = report and report.session_id and report.plan.checkpoint_id
        return origin.project.session.full_text(origin.turn) if origin and rewound else ""

    def transcript(self) -> str:
        return self._session_path

    def moved_root(self) -> str:
        return self._origin.project.root if self._origin else super().moved_root()

    def project_folder(self) -> str:
        return self._folder

    def reload(self) -> None:
        places, origin, against_head = self.places, self._origin, self._against_head

        def work(wanted: StillWanted) -> tuple[Audit, bool]:
            if origin:
                found = audit_checkpoint(origin.project, origin.checkpoint, against_head=against_head)
            else:
                found = audit_folder(places, self._folder)
            return found, bool(wiring_of(places, self._folder).root)

        if not self._left_the_project_alone:
            self.background("rows", work, self._audited, lambda error: self.leftovers.show_message(explain(error)))

    def _audited(self, result: tuple[Audit, bool]) -> None:
        found, snapshots_on = result
        self.audit = found
        self.query_one("#verdict", Prose).update(_verdict(found, has_skips=bool(self.report and self.report.skipped)))
        self.leftovers.set_title(f"Differs from {found.baseline.label}" if found.baseline else "Removed")
        self.leftovers.show_message(line((found.problem, MUTED) if found.problem else (f"✔ {found.headline}.", GOOD)))
        self.leftovers.show_rows(len(found.leftovers), self._draw)
        concerns = [leftover for leftover in found.leftovers if leftover.standing.needs_attention]
        helps = not snapshots_on and any(leftover.snapshots_would_help for leftover in concerns)
        offer = f"Snapshots would have saved what the shell changed. Press {self.key_for('hooks')} to switch them on."
        self.set_notice("#offer", [line((offer, ACCENT))] if helps else [])
        self.on_row_list_moved()

    def _draw(self, row: int, width: int) -> Content:
        assert self.audit
        leftover = self.audit.leftovers[row]
        words, colour = _MARKS[leftover.status]
        is_a_concern = leftover.standing.needs_attention
        mark = line(("⚠ ", WARN), (words, colour)) if is_a_concern else line(("✔ ", GOOD), (words, MUTED))
        name = line(mark, " ", tail(shown(leftover.path, self.audit.root), width * 3 // 5 - mark.cell_length))
        room = width - name.cell_length - 2
        why = leftover.why if is_a_concern or len(leftover.why) <= room else leftover.standing.words
        return spread(name, line((_with_its_prompt(why, room), MUTED)), width, keep=name.cell_length + 1)

    @property
    def leftover(self) -> Leftover | None:
        return self.audit.leftovers[self.leftovers.cursor] if self.audit and self.audit.leftovers else None

    def on_row_list_moved(self) -> None:
        found, leftover = self.audit, self.leftover
        if not (found and leftover):
            self.clear_diff()
            return
        save_key = self.key_for("save")

        def sides() -> Sides:
            item, notes = found.item(leftover), [line((f"Cause: {leftover.why}.", MUTED))]
            if leftover.partial is not None:
                notes.append(line((f"Only this partial text is known. Press {save_key} to save it.", WARN)))
                return Sides(ABSENT, State.of_bytes(leftover.partial, 0), notes)
            if item.target is None:
                return Sides(item.now, None, [*notes, line((f"It can't go back: {item.blocked}.", BAD))])
            return Sides(item.target, item.now, notes, (item.doubt, ""), leftover.author)

        title = {LOST: "Lost:", "deleted": "Removed:"}.get(leftover.status, "Since the commit:")
        self.show_diff(title, shown(leftover.path, found.root), sides, leftover.path)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("revert", "put_back_all", "since", "save"):
            return not self._left_the_project_alone
        return bool(self._prompt_to_resend()) if action == "copy_text" else super().check_action(action, parameters)

    def action_undo(self) -> None:
        if self.report and not self.report.entry_id:
            self.complain("Nothing was written, so there is nothing to undo.")
        elif self.report and not self._has_written_more:
            self.request(requests.Undo(self.report.entry_id, self._origin))
        else:
            super().action_undo()

    def show_done(self, words: str) -> None:
        self._has_written_more = True
        super().show_done(words)

    def action_copy_text(self) -> None:
        self.copy(self._prompt_to_resend(), "the prompt")

    def action_since(self) -> None:
        if self._origin:
            self._against_head = not self._against_head
            self.reload()
        else:
            self.complain("With no checkpoint at hand, today's HEAD is the only baseline.")

    def action_save(self) -> None:
        partial = self.leftover.partial if self.leftover else None
        if self.leftover and partial is not None:
            self.save_elsewhere(self.leftover.path, lambda: partial, "it is only the last text that a session saw")
        else:
            self.complain("There is no partial text to save here.")

    def action_revert(self) -> None:
        if self.leftover and self.leftover.partial is not None:
            self.action_save()
        elif not (self.audit and self.leftover):
            self.complain("There is nothing to revert.")
        elif not (self.focused is self.diff and self.take_side(self.audit.root, is_new=False)):
            self.request(requests.RestorePiece(self._putting_back(self.audit, [self.leftover]), origin=self._origin))

    def action_put_back_all(self) -> None:
        if self.audit and self.audit.leftovers:
            make_plan = self._putting_back(self.audit, list(self.audit.leftovers), wholesale=True)
            self.request(requests.OpenPreview(make_plan, self._origin))
        else:
            self.complain("There is nothing to revert.")

    def _putting_back(
        self, found: Audit, leftovers: list[Leftover], *, wholesale: bool = False
    ) -> Callable[[StillWanted], Plan]:
        session_id = self._origin.project.session.id if self._origin else ""
        return lambda wanted: found.put_back(self.places, leftovers, session_id, wholesale=wholesale)


def _verdict(found: Audit, *, has_skips: bool) -> Content:
    answer, colon, details = found.verdict.partition(":")
    if found.needs_attention:
        return line((f"⚠ {answer}", f"bold {WARN}"), colon, details)
    if found.baseline is None or any(leftover.standing is Standing.UNCOMMITTED for leftover in found.leftovers):
        return line((found.verdict, STRONG))
    if has_skips:
        answer = "Nothing else needs your attention"
    return line((f"✔ {answer}", f"bold {GOOD}"), colon, details)


def _with_its_prompt(cause: str, room: int) -> str:
    """A command that is too long gives way to the number of the prompt that ran it."""
    start, opening, rest = cause.rpartition(" (prompt ")
    prompt = f"{opening}{rest.partition(')')[0]})"
    if len(cause) <= room or not opening or room < 2 * len(prompt):
        return cause
    return one_line(start, room - len(prompt)) + prompt
