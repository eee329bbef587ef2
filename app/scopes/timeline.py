"""The project's timeline: every session, commit and restore, newest first."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import partial

from textual.content import Content

from ckpt_tui.app import requests
from ckpt_tui.app.pages.diff_page import DiffPage
from ckpt_tui.app.scopes.log import LogRow, LogScope
from ckpt_tui.app.scopes.log_reader import OpenLog, Reading
from ckpt_tui.store.agents.running import running_sessions
from ckpt_tui.store.agents.session import Act
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.wording import one_line
from ckpt_tui.store.facts.events import NOW
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.queries.head_moves import files_of_move, head_moves
from ckpt_tui.store.queries.log import Entry, Kind, outline
from ckpt_tui.store.queries.touches import Touch
from ckpt_tui.widgets.file_list import FileRow
from ckpt_tui.widgets.log_rows import entry_note
from ckpt_tui.widgets.text import ACCENT, GOOD, MUTED, STRONG, WARN, line

# In prompts. A project with few is read in one go.
_GLANCE, _FIRST_PAGE, _FEW_PROMPTS = 3, 40, 60


class ProjectScope(LogScope):
    keys = "rewind unfold fold revert search tick deleted review help_me pane file_log read back"
    labels = {"unfold": "Steps"}

    def __init__(self, page: DiffPage, folder: str) -> None:
        super().__init__(page, folder)
        self._unfolded: set[str] = set()
        self._files_of_moves: dict[tuple[str, str], list[Touch]] = {}

    def first_entries(self, chronicle: Chronicle) -> list[Entry]:
        return outline(chronicle)

    def first_pages(self, chronicle: Chronicle) -> Sequence[Reading]:
        is_long = len(chronicle.activity.prompts) > _FEW_PROMPTS and not self.is_whole
        return (partial(_newest, _GLANCE, at_a_glance=True), partial(_newest, _FIRST_PAGE)) if is_long else ()

    def _has_read(self, entry: Entry) -> bool:
        if entry.kind is Kind.GIT:
            return (entry.before, entry.after) in self._files_of_moves
        return self.open_log is not None and entry.time >= self.open_log.since

    def read(self, chronicle: Chronicle, wanted: StillWanted) -> OpenLog:
        found = OpenLog(chronicle, wanted)
        found.entries = found.log.of_folder(chronicle.root)
        return _with_git_and_what_runs(found, chronicle)

    def why_empty(self) -> str:
        return f"No session has worked in {self.root}."

    def news(self) -> list[Content]:
        titles = {entry.session_id: entry.session_title for entry in self.entries} if self.running else {}
        rows = [
            line(
                ("● ", GOOD),
                one_line(titles.get(session, ""), 30),
                (" is running", MUTED),
                (f"  $ {command}" if command else "", ACCENT),
            )
            for session, command in list(self.running.items())[:2]
        ]
        return super().news() + rows

    def rows_of(self, entry: Entry) -> list[LogRow]:
        is_unfolded = entry.session_id and entry.id in self._unfolded
        steps = self.open_log.log.steps_of(entry) if self.open_log and is_unfolded else []
        return [LogRow(entry), *(LogRow(step, entry) for step in steps)]

    def moment_moved(self) -> None:
        gone = (
            "" if os.path.isdir(self.root) else f"  Its folder is gone: {self.page.key_for('recover')} brings it back."
        )
        self.page.set_heading((os.path.basename(self.root), STRONG), " › timeline", (gone, WARN))
        entry = self.entry
        if entry and entry.kind is Kind.GIT:
            self._fill_in(entry)
        touches = entry.files if entry else []
        if_none = "" if entry is None else "No file changed." if self._has_read(entry) else "Reading…"
        self.files.show_files(map(self._file_row, touches), self.root, "Files", if_none)
        if first := self._file_to_show(touches):
            self.files.point_at(first.path)
        self.page.refresh_bindings()
        self.file_moved()
        self.count_rows()

    def _fill_in(self, move: Entry) -> None:
        def done(touches: list[Touch]) -> None:
            self._files_of_moves[move.before, move.after] = touches
            self.moment_moved()

        if self._has_read(move):
            move.files = self._files_of_moves[move.before, move.after]
        else:
            self.page.background("commit", lambda wanted: files_of_move(self.root, move), done)

    def _file_row(self, touch: Touch) -> FileRow:
        return FileRow(
            touch.path, touch.action, remark=f"from {shown(touch.moved_from, self.root)}" if touch.moved_from else ""
        )

    def _file_to_show(self, touches: list[Touch]) -> Touch | None:
        """One that the filter names, or a running session's newest."""
        words = self.sought.casefold().split()
        if self.entry and self.entry.session_id in self.running and self.is_on_a_moment and not words:
            return max(touches, key=lambda touch: touch.time, default=None)
        return next((one for one in touches if any(word in one.path.casefold() for word in words)), None)

    @property
    def touch(self) -> Touch | None:
        path = self.selected_file()
        return next((touch for touch in self.entry.files if touch.path == path), None) if self.entry else None

    def file_moved(self) -> None:
        if self.entry and (touch := self.touch):
            self.show_touch("What it did to", self.entry, touch)
        else:
            self.page.clear_diff(entry_note(self.entry) if self.entry else "")

    def awaited_jobs(self, only_moving: bool) -> tuple[str, ...]:
        return super().awaited_jobs(only_moving) + (() if only_moving else ("commit",))

    def can(self, action: str) -> bool:
        if action not in ("unfold", "fold"):
            return super().can(action)
        entry = self.entry
        # Until the sessions have been read, any prompt may have steps.
        if not (entry and entry.session_id and (entry.files or not self._has_read(entry)) and self.is_on_a_moment):
            return False
        return (entry.id in self._unfolded) == (action == "fold")

    def action_unfold(self) -> None:
        if self.entry:
            self._unfolded.add(self.entry.id)
            self.lay_out(self.shown_rows[self.rows.cursor])

    def action_fold(self) -> None:
        entry, parent = self.shown_rows[self.rows.cursor]
        self._unfolded.discard(entry.id)
        self.lay_out(LogRow(parent or entry))

    def action_revert(self) -> None:
        entry = self.entry
        if not self.is_on_a_moment:
            self.take_side(is_new=False)
        elif entry and entry.transcript:
            self.page.request(requests.Revert(entry.transcript, entry.checkpoint))
        elif entry and entry.kind is Kind.RESTORE:
            self.page.request(requests.Undo(entry.id))
        else:
            self.page.complain("No session made this change, so it is reverted one file or hunk at a time.")

    def action_rewind(self) -> None:
        """From the list of files, only the selected one goes back."""
        entry, path, request = self.entry, self.selected_file(), self.page.request
        if entry is None:
            return
        if path and not self.is_on_a_moment:
            request(requests.Recover(self.root, path, entry.before))
        elif entry.transcript and os.path.isdir(self.root):
            request(requests.OpenRewind(entry.transcript, entry.id, entry.time if entry.kind is Kind.STEP else 0))
        elif entry.kind is Kind.POINT:
            request(requests.GoToPoint(self.root, entry.id))
        elif not (entry.transcript or entry.files):
            self.page.complain("It changed no file." if self._has_read(entry) else "Its files are still being read.")
        else:
            only = () if entry.transcript else tuple(touch.path for touch in entry.files)
            request(requests.Recover(self.root, self.root, entry.before, only))


def _newest(prompts: int, chronicle: Chronicle, wanted: StillWanted, *, at_a_glance: bool = False) -> OpenLog:
    """The older entries have no files yet."""
    start = chronicle.activity.prompts[-prompts].time
    found = OpenLog(chronicle, wanted, NOW if at_a_glance else start)
    entries = found.log.of_folder(chronicle.root, start, at_a_glance=at_a_glance)
    found.entries = [entry for entry in entries if entry.time >= start]
    found.entries += (entry for entry in outline(chronicle) if entry.time < start)
    return found if at_a_glance else _with_git_and_what_runs(found, chronicle)


def _with_git_and_what_runs(found: OpenLog, chronicle: Chronicle) -> OpenLog:
    moves = head_moves(chronicle.root, found.entries[-1].time) if found.entries else []
    found.entries = sorted([*found.entries, *reversed(moves)], key=lambda entry: -entry.time)
    for session in filter(None, map(chronicle.with_id, running_sessions(chronicle.places))):
        calls = [call for turn in session.turns[-1:] for call in turn.calls if call.act is Act.SHELL]
        is_under_way = calls and calls[-1].result_spot < 0 and not calls[-1].is_typed
        found.running[session.id] = one_line(calls[-1].subject) if is_under_way else ""
    return found
