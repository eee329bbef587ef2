"""What the project's timeline and a file's share: a log as rows of moments, newest first."""

from __future__ import annotations

import time
from typing import NamedTuple

from textual.content import Content

from ckpt_tui.app import requests
from ckpt_tui.app.pages.diff_page import DiffPage
from ckpt_tui.app.scopes.log_reader import LogReader
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.wording import one_line
from ckpt_tui.store.content.diff import lines_changed
from ckpt_tui.store.content.state import Shape
from ckpt_tui.store.queries.log import Entry, Kind
from ckpt_tui.store.queries.touches import Touch
from ckpt_tui.widgets.file_list import FileRow
from ckpt_tui.widgets.lines import RowList
from ckpt_tui.widgets.log_rows import LogColumns
from ckpt_tui.widgets.text import WARN, line

# Counting lines takes both sides of each file. So it waits for the cursor to rest, and leaves out large entries.
_REST_SECONDS, _MOST_COUNTED = 0.2, 50


class LogRow(NamedTuple):
    """A step has the entry of its prompt as `parent`."""

    entry: Entry
    parent: Entry | None = None

    @property
    def key(self) -> tuple[str, str, float]:
        return self.entry.id, self.entry.checkpoint, self.entry.time if self.entry.kind is not Kind.PROMPT else 0


class LogScope(LogReader):
    has_long_rows = True

    def __init__(self, page: DiffPage, path: str) -> None:
        super().__init__(page, path)
        self.moments = self.rows = RowList(id="moments")
        self.shown_rows: list[LogRow] = []
        self._words = ""
        self._columns = LogColumns([], path, ())
        self._counts: dict[Touch, tuple[int, int]] = {}

    @property
    def entry(self) -> Entry | None:
        return self.shown_rows[self.rows.cursor].entry if self.shown_rows else None

    @property
    def touch(self) -> Touch | None:
        raise NotImplementedError

    @property
    def running(self) -> dict[str, str]:
        return self.open_log.running if self.open_log else {}

    def rows_of(self, entry: Entry) -> list[LogRow]:
        return [LogRow(entry)]

    def lay_out(self, selected: LogRow | None = None) -> None:
        """The cursor stays on its row, unless that is the first and a session is running."""
        if selected is None and self.shown_rows and (self.rows.cursor or not self.running):
            selected = self.shown_rows[self.rows.cursor]
        entries = [entry for entry in self.entries if entry.matches(self._words)] if self._words else self.entries
        self.shown_rows = [row for entry in entries for row in self.rows_of(entry)]
        self._columns = LogColumns(entries, self.root, self.running)
        if not self.shown_rows and (self.open_log or self._words):
            self.rows.show_message(f'Nothing matches "{self._words}".' if self._words else self.why_empty())
        keys = (place for place, row in enumerate(self.shown_rows) if selected and row.key == selected.key)
        self.rows.show_rows(len(self.shown_rows), self._draw_row, next(keys, 0))
        hidden = f"“{one_line(self._words, 20)}” · {len(entries):,} of {len(self.entries):,}" if self._words else ""
        self.rows.set_title("Newest first", line((hidden, WARN)))
        self.moment_moved()

    def why_empty(self) -> str:
        return "No change to it is recorded."

    def _draw_row(self, number: int, width: int) -> Content:
        entry, parent = self.shown_rows[number]
        counts = [self._counts.get(touch) for touch in entry.files[: _MOST_COUNTED + 1]]
        known = [one for one in counts if one] if all(counts) else []
        lines = sum(added for added, _ in known), sum(removed for _, removed in known)
        if parent:
            return self._columns.step_row(entry, lines, width)
        return self._columns.row(entry, lines, width, of_one_file=not self.has_files)

    def count_rows(self) -> None:
        """Those in view, the cursor's first."""
        open_log, cursor, reach = self.open_log, self.rows.cursor, self.rows.size.height or 40
        near = range(max(cursor - reach, 0), min(cursor + reach, len(self.shown_rows)))
        entries = [self.shown_rows[place].entry for place in sorted(near, key=lambda place: abs(place - cursor))]
        uncounted = [(one, touch) for one in entries if len(one.files) <= _MOST_COUNTED for touch in one.files]
        uncounted = [(one, touch) for one, touch in uncounted if touch not in self._counts]

        def work(wanted: StillWanted) -> None:
            time.sleep(_REST_SECONDS)
            for entry, touch in uncounted:
                if open_log and wanted():
                    old, new = (side.state for side in open_log.sides(entry, touch))
                    self._counts[touch] = lines_changed(old, new) if old and new else (0, 0)

        self._show_counts()
        if uncounted and self.is_whole:
            self.page.background("counts", work, lambda _: self._show_counts(), lambda error: None)

    def _show_counts(self) -> None:
        touches = self.entry.files[:_MOST_COUNTED] if self.entry else []
        self.files.counts = {touch.path: self._counts[touch] for touch in touches if touch in self._counts}
        self.files.redraw()
        self.rows.redraw()

    @property
    def sought(self) -> str:
        return self._words

    def seek(self, words: str) -> None:
        self.page.set_focus(self.rows)
        self._words = words
        self.lay_out()

    def transcript(self) -> str:
        return self.entry.transcript if self.entry else ""

    def selected_moment(self) -> requests.Place | None:
        entry = self.entry
        return requests.Place(self.root, entry.before, entry.words) if entry else None

    def can(self, action: str) -> bool:
        if action == "tick":
            return self.is_on_a_moment
        return action != "apply" or not (self.is_on_a_moment and self.has_files)

    def action_tick(self) -> None:
        self.page.request_on_moment(requests.Tick)

    def action_read(self) -> None:
        entry = self.entry
        if entry and entry.transcript:
            at = entry.time if entry.kind is Kind.STEP else 0.0
            self.page.request(requests.OpenReader(entry.transcript, entry.session_title, entry.id, at))
        else:
            self.page.complain("No session made this change, so there is no conversation.")

    def action_apply(self) -> None:
        self.take_side(is_new=True)

    def take_whole(self, file: FileRow | None, *, is_new: bool) -> None:
        entry, touch = self.entry, self.touch
        if entry and touch and entry.transcript and not is_new:
            self.page.request(requests.Revert(entry.transcript, entry.checkpoint, touch.path))
        elif entry and touch:
            moment, verb = (entry.after, "Apply") if is_new else (entry.before, "Revert")
            self.page.request(requests.Recover(self.root, touch.path, moment, verb=verb))

    def action_save(self) -> None:
        """The file as it was before the change."""
        touch, comparison = self.touch, self.page.diff.prepared.comparison
        if touch and comparison and comparison.old.shape is Shape.FILE:
            self.page.save_elsewhere(touch.path, comparison.old.read, self.page.old_doubt, comparison.old.mode)
        else:
            self.page.complain("There is no earlier text to save here.")
