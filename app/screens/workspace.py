"""The workspace: moments, files and a diff, with the same keys whatever its scope."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.widgets import Static

from ckpt_tui.app import requests
from ckpt_tui.app.dialogs.live_line import LiveLine
from ckpt_tui.app.keys import ACTIONS, bind
from ckpt_tui.app.pages.diff_page import LAST_HUNK, DiffPage
from ckpt_tui.app.scopes.scope import Scope
from ckpt_tui.app.shared import Shared
from ckpt_tui.store.content.comparison import Comparison
from ckpt_tui.widgets.lines import RowList
from ckpt_tui.widgets.panes import FittingPanes

_NEED_A_MOMENT = ("compare", "checkout")


class WorkspaceScreen(DiffPage):
    BINDINGS = [
        *bind("", "rewind open revert apply tick tick_all merge recover save warnings debug undo redo history help_me"),
        *bind("", "review comment since kept note audit project read did deleted file_log blame bisect compare"),
        *bind("", "checkout commits resume copy_command copy_text rename branch export root hooks pin"),
        *bind("", "unfold fold pane palette help back quit"),
    ]

    def __init__(self, shared: Shared, make_scope: Callable[[DiffPage], Scope]) -> None:
        super().__init__(shared)
        self.scope = make_scope(self)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name.startswith("action_"):
                return getattr(self.scope, name)
            raise AttributeError(name)

    def body(self) -> ComposeResult:
        scope = self.scope
        lists = [*filter(None, [scope.moments]), *([scope.files] if scope.has_files else [])]
        yield FittingPanes(lists, self.diff, has_long_rows=scope.has_long_rows, largest_share=scope.share_of_lists)
        yield Static(id="advice", classes="notice")
        yield Static(id="cautions", classes="notice")

    def on_mount(self) -> None:
        self.set_notice("#advice", [])
        self.set_notice("#cautions", [])
        self.scope.files.group_key = self.key_for("tick_all")
        self.scope.start()

    def on_screen_resume(self) -> None:
        self.scope.resume()

    def on_screen_suspend(self) -> None:
        if not self.app.screen.is_modal:
            self.scope.suspend()

    def on_unmount(self) -> None:
        self.scope.close()

    def reload(self) -> None:
        self.scope.reload()

    def awaited_jobs(self, only_moving: bool) -> tuple[str, ...]:
        return self.scope.awaited_jobs(only_moving)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in _NEED_A_MOMENT and self.scope.moments is None:
            return False
        is_ours = "." in action or hasattr(self, f"action_{action}")
        return is_ours and self.scope.can(action) and super().check_action(action, parameters)

    def keys_that_matter(self, usual: dict[str, str]) -> dict[str, str]:
        names = self.scope.keys.split()
        if self.focused is self.scope.files and self.diff.prepared.starts:
            names.insert(3, "next_hunk")
        labels = {"next_hunk": "Hunks", **self.scope.labels}
        return super().keys_that_matter({name: labels.get(name, ACTIONS[name].label) for name in (*names, "help")})

    def on_row_list_moved(self, message: RowList.Moved) -> None:
        if message.rows is self.scope.files:
            self.scope.file_moved()
        else:
            self.scope.moment_moved()

    def on_row_list_picked(self) -> None:
        if self.check_action("rewind", ()):
            self.call_later(self.run_action, "rewind")

    def on_file_list_ticked(self) -> None:
        self.scope.ticks_changed()

    def on_diff_view_hunk_moved(self) -> None:
        self.scope.hunk_moved()

    async def on_diff_view_box_clicked(self) -> None:
        await self.run_action("tick")

    def diff_shown(self) -> None:
        super().diff_shown()
        self.scope.diff_shown()

    def step_past_the_end(self, direction: int) -> None:
        if self.diff.label_of is None and self.scope.files.has_file_beyond(direction):
            self.landing = 0 if direction > 0 else LAST_HUNK
            self.scope.files.action_move(direction)
        else:
            super().step_past_the_end(direction)

    def transcript(self) -> str:
        return self.scope.transcript()

    def moved_root(self) -> str:
        return self.scope.moved_root()

    def project_folder(self) -> str:
        return self.scope.root

    def selected_file(self) -> str | None:
        return self.scope.selected_file()

    def selected_moment(self) -> requests.Place | None:
        return self.scope.selected_moment()

    def file_in_view(self) -> tuple[str, Comparison | None]:
        return self.scope.file_in_view() or super().file_in_view()

    def action_help_me(self) -> None:
        self.request(requests.WhatHappened(self.transcript(), self.project_folder(), self.scope.has_a_wipe))

    def action_recover(self, path: str = "") -> None:
        if path or not (only := self.scope.files_to_recover()):
            super().action_recover(path)
        else:
            self.request(requests.Recover(self.scope.root, self.scope.root, only=only))

    def action_search(self, words: str = "") -> None:
        if self.focused is self.diff:
            super().action_search(words)
        elif words:
            self.scope.seek(words)
        else:
            self.scope.seek(self.scope.sought)
            self.app.push_screen(LiveLine("Only those with:", self.scope.sought, self.scope.seek))

    def action_back(self) -> None:
        if self.scope.sought and self.focused is not self.diff:
            self.scope.seek("")
        elif self.diff.label_of and not (self.diff.search.words or self.maximized) and self.is_active:
            self.app.pop_screen()
        else:
            super().action_back()
