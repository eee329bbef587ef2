"""What every scope has."""

from __future__ import annotations

from collections.abc import Sequence

from ckpt_tui.app import requests
from ckpt_tui.app.pages.diff_page import DiffPage
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.errors import Problem, explain
from ckpt_tui.store.content.comparison import Comparison
from ckpt_tui.store.content.diff import lines_changed
from ckpt_tui.store.content.state import State
from ckpt_tui.widgets.file_list import FileList, FileRow
from ckpt_tui.widgets.lines import RowList

_MOST_COUNTED = 300


class Scope:
    """It fills the workspace's panes: its `moments` if it has any, the files, and the page's diff.

    The workspace offers each `action_` method of its scope, unless `can` says no.
    """

    moments: RowList | None = None
    has_files = True
    # Whether its first list needs half of a wide window, and all of a narrow one.
    has_long_rows = False
    # Of the height, at most, where they stand above the diff.
    share_of_lists = 0.45
    # Whether its session is known to have thrown work away.
    has_a_wipe = False
    # The key bar's actions, the most useful first, and any label that says more than the usual one.
    keys = ""
    labels: dict[str, str] = {}

    def __init__(self, page: DiffPage) -> None:
        self.page, self.shared, self.places = page, page.shared, page.places
        self.files = FileList()
        self.root = page.shared.folder

    def start(self) -> None:
        self.reload()

    def reload(self) -> None:
        raise NotImplementedError

    def resume(self) -> None:
        """The workspace is on top again."""

    def suspend(self) -> None:
        """Another screen, which is no dialog, covers the workspace."""

    def close(self) -> None:
        pass

    def awaited_jobs(self, only_moving: bool) -> tuple[str, ...]:
        return ("rows",)

    def can(self, action: str) -> bool:
        return True

    def show_failure(self, error: Problem | OSError) -> None:
        self.files.show_files((), self.root, "", "")
        self.page.clear_diff(explain(error))

    def count_lines(self, changes: Sequence[tuple[str, State | None, State | None]]) -> None:
        """Takes paths with their two states, and shows the counts beside the files once it has them."""

        def work(wanted: StillWanted) -> dict[str, tuple[int, int]]:
            return {
                path: lines_changed(old, new) for path, old, new in changes[:_MOST_COUNTED] if old and new and wanted()
            }

        def done(counts: dict[str, tuple[int, int]]) -> None:
            self.files.counts = counts
            self.files.redraw()

        self.files.counts = {}
        self.page.background("counts", work, done)

    # The cursors.

    def moment_moved(self) -> None:
        pass

    def file_moved(self) -> None:
        pass

    def hunk_moved(self) -> None:
        pass

    def diff_shown(self) -> None:
        pass

    def ticks_changed(self) -> None:
        pass

    # What the cursors are on.

    def transcript(self) -> str:
        return ""

    def moved_root(self) -> str:
        return self.shared.start.root

    def selected_file(self) -> str | None:
        return self.files.file.path if self.files.file else None

    def selected_moment(self) -> requests.Place | None:
        return None

    def file_in_view(self) -> tuple[str, Comparison | None] | None:
        """Where the diff has hunks of several."""
        return None

    def files_to_recover(self) -> tuple[str, ...]:
        """Where "all" is only those that are listed."""
        return ()

    @property
    def is_on_a_moment(self) -> bool:
        return self.moments is not None and self.page.focused is self.moments

    # What Ctrl+F narrows, outside the diff.

    @property
    def sought(self) -> str:
        return self.files.filter

    def seek(self, words: str) -> None:
        self.page.set_focus(self.files)
        self.files.filter_by(words)
        self.file_moved()

    # Taking a side of what happened.

    def take_side(self, *, is_new: bool) -> None:
        """A change of lines is merged into today's file. Any other is for `take_whole`."""
        file = self.files.file if self.has_files else None
        if self.has_files and file is None:
            self.page.complain("That needs a file, and none is selected.")
        elif (file and file.action == "moved" and not is_new) or not self.page.take_side(self.root, is_new=is_new):
            self.take_whole(file, is_new=is_new)

    def take_whole(self, file: FileRow | None, *, is_new: bool) -> None:
        raise NotImplementedError
