"""The project's timeline across all sessions, newest first; or that of one file."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from ckpt_tui.app import requests
from ckpt_tui.app.keys import bind
from ckpt_tui.app.pages.log_page import LogPage, OpenLog, Reading
from ckpt_tui.app.shared import Shared
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.wording import count
from ckpt_tui.store.facts.events import NOW
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.queries.log import Entry, Kind, outline
from ckpt_tui.store.queries.touches import Touch
from ckpt_tui.store.queries.unknown import unknown_path
from ckpt_tui.widgets.lines import RowList
from ckpt_tui.widgets.log_rows import entry_note, entry_row, step_row, touch_row, when
from ckpt_tui.widgets.panes import Panes
from ckpt_tui.widgets.text import STRONG, WARN

# In prompts. A project with few is read in one go.
_GLANCE, _FIRST_PAGE, _FEW_PROMPTS = 3, 40, 60


class _Row(NamedTuple):
    """A step has the entry of its prompt as `parent`."""

    entry: Entry
    parent: Entry | None = None

    @property
    def key(self) -> tuple[str, str, float]:
        return self.entry.id, self.entry.checkpoint, self.entry.time if self.entry.kind is not Kind.PROMPT else 0


def _newest(prompts: int, chronicle: Chronicle, wanted: StillWanted, *, at_a_glance: bool = False) -> OpenLog:
    """The older entries have no files yet."""
    start = chronicle.activity.prompts[-prompts].time
    found = OpenLog(chronicle, wanted, NOW if at_a_glance else start)
    entries = found.log.of_folder(chronicle.root, start, at_a_glance=at_a_glance)
    found.entries = [entry for entry in entries if entry.time >= start]
    found.entries += (entry for entry in outline(chronicle) if entry.time < start)
    return found


class _EntriesScreen(LogPage):
    def __init__(self, shared: Shared, path: str, rows: RowList) -> None:
        super().__init__(shared, path, rows)
        self.shown_rows: list[_Row] = []
        self.time_width = 5

    @property
    def entry(self) -> Entry | None:
        return self.shown_rows[self.rows.cursor].entry if self.shown_rows else None

    def rows_of(self, entry: Entry) -> list[_Row]:
        return [_Row(entry)]

    def lay_out(self, selected: _Row | None = None) -> None:
        selected = selected or (self.shown_rows[self.rows.cursor] if self.shown_rows else None)
        entries = [entry for entry in self.entries if entry.matches(self.sought)] if self.sought else self.entries
        self.shown_rows = [row for entry in entries for row in self.rows_of(entry)]
        ends = [*entries[:1], *entries[-1:], *(entry for entry in entries[:200] if not entry.is_dated)]
        self.time_width = max((len(when(entry)) for entry in ends), default=5)
        if not self.shown_rows and (self.open_log or self.sought):
            self.rows.show_message(f'Nothing matches "{self.sought}".' if self.sought else self.why_empty())
        keys = (place for place, row in enumerate(self.shown_rows) if selected and row.key == selected.key)
        self.rows.show_rows(len(self.shown_rows), self.draw_row, next(keys, 0))
        hidden = f"{len(entries):,} of {len(self.entries):,}" if self.sought else ""
        self.rows.set_title("Newest first", hidden)
        self.show_selected()

    def why_empty(self) -> str:
        return "No change to it is recorded."

    def draw_row(self, number: int, width: int) -> Content:
        entry, parent = self.shown_rows[number]
        return (
            step_row(entry, self.root, width, self.time_width) if parent else entry_row(entry, width, self.time_width)
        )

    def show_selected(self) -> None:
        raise NotImplementedError

    def transcript(self) -> str:
        return self.entry.transcript if self.entry else ""

    def selected_moment(self) -> requests.Place | None:
        entry = self.entry
        return requests.Place(self.root, entry.before, entry.words) if entry else None

    def on_row_list_picked(self) -> None:
        self.action_go_back()

    def action_go_back(self) -> None:
        raise NotImplementedError

    def action_read(self) -> None:
        entry = self.entry
        if entry and entry.transcript:
            at = entry.time if entry.kind is Kind.STEP else 0.0
            self.request(requests.OpenReader(entry.transcript, entry.session_title, entry.id, at))
        else:
            self.complain("No session made this change, so there is no conversation.")

    def action_revert(self) -> None:
        entry = self.entry
        if entry and entry.transcript:
            self.request(requests.Revert(entry.transcript, entry.checkpoint, self.only_path()))
        elif entry and entry.kind is Kind.RESTORE:
            self.request(requests.Undo(entry.id))
        else:
            self.complain(f"Only a session's work can be reverted. {self.key_for('go_back')} goes back to before it.")

    def only_path(self) -> str | None:
        return None


class LogScreen(_EntriesScreen):
    BINDINGS = [
        *bind("go_back steps fold_steps filter deleted help_me pane revert file_log read back help"),
        *bind("", "compare blame checkout bisect commits recover view undo history picker_palette quit"),
    ]

    def __init__(self, shared: Shared, folder: str) -> None:
        super().__init__(shared, folder, RowList(id="timeline"))
        self.files = RowList(id="touched")
        self._unfolded: set[str] = set()
        self._touches: list[Touch] = []

    def body(self) -> ComposeResult:
        yield Panes(self.rows, self.files, self.diff, id="log")
        yield Static(id="filter", classes="notice")

    def first_entries(self, chronicle: Chronicle) -> list[Entry]:
        return outline(chronicle)

    def first_pages(self, chronicle: Chronicle) -> Sequence[Reading]:
        is_long = len(chronicle.activity.prompts) > _FEW_PROMPTS and not self.is_whole
        return (partial(_newest, _GLANCE, at_a_glance=True), partial(_newest, _FIRST_PAGE)) if is_long else ()

    def _has_read(self, entry: Entry) -> bool:
        return self.open_log is not None and entry.time >= self.open_log.since

    def read(self, chronicle: Chronicle, wanted: StillWanted) -> OpenLog:
        found = OpenLog(chronicle, wanted)
        found.entries = found.log.of_folder(chronicle.root)
        return found

    def why_empty(self) -> str:
        return f"No session has worked in {self.root}."

    def rows_of(self, entry: Entry) -> list[_Row]:
        steps = self.open_log.log.steps_of(entry) if self.open_log and entry.id in self._unfolded else []
        return [_Row(entry), *(_Row(step, entry) for step in steps)]

    def show_selected(self) -> None:
        is_gone = not os.path.isdir(self.root)
        gone = f"  Its folder is gone: {self.key_for('recover')} brings it back." if is_gone else ""
        self.set_heading((os.path.basename(self.root), STRONG), " › timeline", (gone, WARN))
        entry, words = self.entry, self.sought.casefold().split()
        self._touches = entry.files if entry else []
        sought = (
            place for place, one in enumerate(self._touches) if any(word in one.path.casefold() for word in words)
        )
        self.files.set_title("Files", count(len(self._touches), "file") if self._touches else "")
        self.files.show_message("" if entry is None else "No file changed." if self._has_read(entry) else "Reading…")
        self.files.show_rows(len(self._touches), self._draw_touch, next(sought, 0))
        self.refresh_bindings()
        self._show_file()

    def _draw_touch(self, number: int, width: int) -> Content:
        return touch_row(self._touches[number], self.root, width)

    def _show_file(self) -> None:
        if self.entry and self._touches:
            self.show_touch("What it did to", self.entry, self._touches[self.files.cursor])
        else:
            self.clear_diff(entry_note(self.entry) if self.entry else "")

    def on_row_list_moved(self, message: RowList.Moved) -> None:
        if message.rows is self.rows:
            self.show_selected()
        else:
            self._show_file()

    def selected_file(self) -> str | None:
        return self._touches[self.files.cursor].path if self._touches else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action not in ("steps", "fold_steps"):
            return bool(super().check_action(action, parameters))
        entry = self.entry
        # Until the sessions have been read, any prompt may have steps.
        has_steps = entry is not None and bool(entry.session_id and (entry.files or not self._has_read(entry)))
        has_steps = has_steps and self.focused is self.rows
        return has_steps and entry is not None and (entry.id in self._unfolded) == (action == "fold_steps")

    def action_steps(self) -> None:
        if self.entry:
            self._unfolded.add(self.entry.id)
            self.lay_out()

    def action_fold_steps(self) -> None:
        entry, parent = self.shown_rows[self.rows.cursor]
        self._unfolded.discard(entry.id)
        self.lay_out(_Row(parent or entry))

    def action_go_back(self) -> None:
        """From the list of files, only the selected one goes back."""
        entry, path = self.entry, self.selected_file()
        if entry is None:
            return
        if path and self.focused is self.files:
            self.request(requests.Recover(self.root, path, entry.before))
        elif entry.transcript and os.path.isdir(self.root):
            self.request(requests.OpenRewind(entry.transcript, entry.id, entry.time if entry.kind is Kind.STEP else 0))
        elif entry.kind is Kind.POINT:
            self.request(requests.GoToPoint(self.root, entry.id))
        elif not (entry.transcript or entry.files or self._has_read(entry)):
            self.complain("Its files are still being read.")
        else:
            only = () if entry.transcript else tuple(touch.path for touch in entry.files)
            self.request(requests.Recover(self.root, self.root, entry.before, only))


class FileLogScreen(_EntriesScreen):
    """One file's changes, across sessions and renames."""

    BINDINGS = [
        *bind("go_back revert blame read filter view back help"),
        *bind("", "pane compare checkout undo history picker_palette quit"),
    ]

    def __init__(self, shared: Shared, path: str) -> None:
        super().__init__(shared, path, RowList().add_class("beside-diff"))

    def body(self) -> ComposeResult:
        yield Panes(self.rows, self.diff, id="panes")
        yield Static(id="filter", classes="notice")

    def read(self, chronicle: Chronicle, wanted: StillWanted) -> OpenLog:
        found = OpenLog(chronicle, wanted)
        found.entries = found.log.of_file(self.path)
        if not (found.entries or os.path.lexists(self.path)):
            found.close()
            raise unknown_path(chronicle, self.path)
        return found

    def draw_row(self, number: int, width: int) -> Content:
        return entry_row(self.shown_rows[number].entry, width, self.time_width, of_one_file=True)

    def show_selected(self) -> None:
        self.set_heading((shown(self.path, self.root), STRONG), " › every change to it")
        if self.entry:
            self.show_touch("What it did to", self.entry, self.entry.files[0])
        else:
            self.clear_diff()

    def on_row_list_moved(self) -> None:
        self.show_selected()

    def selected_file(self) -> str | None:
        return self.path

    def only_path(self) -> str | None:
        return self.path

    def action_go_back(self) -> None:
        if self.entry:
            self.request(requests.Recover(self.root, self.entry.files[0].path, self.entry.before))
