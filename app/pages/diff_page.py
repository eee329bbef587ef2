"""A screen with a diff pane. The pane's keys come with it."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from textual import events, on
from textual.content import Content
from textual.widget import Widget

from ckpt_tui.app.dialogs.live_line import LiveLine
from ckpt_tui.app.dialogs.questions import Ask
from ckpt_tui.app.keys import ACTIONS, bind
from ckpt_tui.app.pages.session_page import SessionPage
from ckpt_tui.app.requests import RestorePiece
from ckpt_tui.app.shared import Shared
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.content.comparison import MAX_LINES, Comparison
from ckpt_tui.store.content.diff import CONTEXT
from ckpt_tui.store.content.editor import editor_command, line_today, run_editor
from ckpt_tui.store.content.state import State
from ckpt_tui.store.conversation.export import save_new
from ckpt_tui.store.facts.events import Actor
from ckpt_tui.store.plans.sides import Side, plan_sides
from ckpt_tui.widgets.diff_layout import Prepared, prepare
from ckpt_tui.widgets.diff_view import DiffView

LAST_HUNK = MAX_LINES
_CONTEXTS = (0, 1, CONTEXT, 10, 30, MAX_LINES)
_PANE_KEYS = "next_hunk previous_hunk full_screen wrap view next_match previous_match less_context more_context edit"
_NEED_THE_DIFF = (*_PANE_KEYS.split(), "revert", "apply")
_ON_A_HUNK = ("tick", "revert", "apply", "comment", "open", "rewind", "since")


class Sides(NamedTuple):
    """A file's change. `notes` stand above its diff, and `doubts` say what is unsure about the old and the new."""

    old: State
    new: State | None
    notes: Sequence[Content]
    doubts: tuple[str, str] = ("", "")
    author: Actor | None = None


class DiffPage(SessionPage):
    BINDINGS = [*bind("", f"search {_PANE_KEYS}")]
    ALLOW_IN_MAXIMIZED_VIEW = "#heading, KeyBar"
    ESCAPE_TO_MINIMIZE = False

    def __init__(self, shared: Shared) -> None:
        super().__init__(shared)
        self.diff = DiffView(id="diff")
        # The hunk that the next diff opens at.
        self.landing: int | None = None
        self.context_lines = CONTEXT
        self.show_again: Callable[[], None] | None = None
        self._diff_path = ""
        self._sides: Sides | None = None
        self._list: Widget | None = None
        self._zoomed_from: Widget | None = None

    def on_mount(self) -> None:
        self.diff.side_by_side, self.diff.wraps = self.shared.preferences.side_by_side, self.shared.preferences.wrap

    def show_diff(self, title: str, name: str, sides: Callable[[], Sides], path: str | None = None) -> None:
        """`sides` runs in the background. `path` is the file's, if it is not `name` in the project's folder."""
        context = self.context_lines

        def work(wanted: StillWanted) -> tuple[Prepared, Sides]:
            found = sides()
            return prepare(found.old, found.new, os.path.basename(name), context), found

        def done(result: tuple[Prepared, Sides]) -> None:
            prepared, self._sides = result
            self._diff_path = path or os.path.join(self.project_folder(), name)
            self.diff.show_diff(prepared, *self._sides.notes, caption=(title, name))
            if self.landing is not None:
                self.diff.go_to_hunk(self.landing)
            self.landing = None
            self.diff_shown()

        self.show_again = partial(self.show_diff, title, name, sides, path)
        self.background("diff", work, done)

    def clear_diff(self, message: str = "") -> None:
        self.cancel("diff")
        self.show_again, self._diff_path, self.landing = None, "", None
        self.diff.show_message(message)
        self.diff_shown()

    def diff_shown(self) -> None:
        self.refresh_bindings()

    def is_ready_for(self, key: str) -> bool:
        """A key that acts on the diff waits for it, and for whatever may yet replace it."""
        bound = self.active_bindings.get(key) if self.is_busy("diff") else None
        is_for_the_pane = bound and (self.focused is self.diff or bound.binding.id in _NEED_THE_DIFF)
        return not is_for_the_pane and super().is_ready_for(key)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.diff.is_attached if action in ("search", *_PANE_KEYS.split()) else True

    def keys_that_matter(self, usual: dict[str, str]) -> dict[str, str]:
        if self.focused is not self.diff:
            return usual
        names = ["next_match", "previous_match"] if self.diff.search.found else []
        names += ["next_hunk", "back", "full_screen", "search", "less_context", "more_context", "edit", "view", "help"]
        names = names if self.diff.prepared.starts else ["back", "help"]
        first = {name: label for name, label in usual.items() if name in _ON_A_HUNK}
        return first | {name: ACTIONS[name].label for name in names if name != "full_screen" or not self.maximized}

    @property
    def old_doubt(self) -> str:
        return self._sides.doubts[0] if self._sides else ""

    def file_in_view(self) -> tuple[str, Comparison | None]:
        return self._diff_path, self.diff.prepared.comparison

    def take_side(self, root: str, *, is_new: bool) -> bool:
        """Of the cursor's hunk, or from another pane of the whole file. False if the change is not one of lines."""
        (path, comparison), hunk, sides = self.file_in_view(), self.diff.selected, self._sides
        if not (comparison and comparison.is_divisible and hunk and sides):
            return False
        is_a_part = self.focused is self.diff and len(hunk.parts) < len(comparison.parts)
        parts, portion = (
            (hunk.parts, f"1 of {len(self.diff.prepared.starts):,} hunks") if is_a_part else (comparison.parts, "")
        )
        side = Side(path, comparison, parts, is_new, sides.doubts[is_new], sides.author, portion)
        title = f"{'Apply' if is_new else 'Revert'} {'a hunk of' if is_a_part else 'the change to'} {shown(path, root)}"
        self.landing = self.diff.hunk
        self.request(RestorePiece(lambda wanted: plan_sides(self.places, root, title, [side]), title.partition(" ")[0]))
        return True

    @on(events.DescendantFocus)
    def _remember_the_list(self, event: events.DescendantFocus) -> None:
        if event.widget is not self.diff:
            self._list = event.widget
            if self.maximized:
                self.minimize()

    def action_back(self) -> None:
        """One step at a time, so that leaving the pane never costs the ticks."""
        if self.diff.search.words:
            self.diff.find("")
            self.refresh_bindings()
        elif self.maximized:
            self.action_full_screen()
        elif self.focused is self.diff and self._list:
            self.set_focus(self._list)
        else:
            super().action_back()

    def action_pane(self) -> None:
        if self.maximized:
            self.minimize()
        super().action_pane()

    def action_full_screen(self) -> None:
        if self.maximized:
            self.minimize()
            self.set_focus(self._zoomed_from)
        else:
            self._zoomed_from = self.focused
            self.maximize(self.diff, container=False)
            self.set_focus(self.diff)
        self.refresh_bindings()

    def action_view(self) -> None:
        self.diff.side_by_side = self.shared.preferences.side_by_side = not self.diff.side_by_side
        self.diff.lay_out()
        self.save_preferences()

    def action_wrap(self) -> None:
        self.diff.wraps = self.shared.preferences.wrap = not self.diff.wraps
        self.diff.lay_out()
        self.save_preferences()

    def action_next_hunk(self) -> None:
        self._step(1)

    def action_previous_hunk(self) -> None:
        self._step(-1)

    def _step(self, direction: int) -> None:
        """From another pane, the first step is into this one."""
        if self.focused is not self.diff:
            self.set_focus(self.diff)
        elif 0 <= self.diff.hunk + direction < len(self.diff.prepared.starts):
            self.diff.go_to_hunk(self.diff.hunk + direction)
        else:
            self.step_past_the_end(direction)

    def step_past_the_end(self, direction: int) -> None:
        self.say("That is the last hunk." if direction > 0 else "That is the first hunk.")

    def action_more_context(self) -> None:
        self._set_context(min((lines for lines in _CONTEXTS if lines > self.context_lines), default=MAX_LINES))

    def action_less_context(self) -> None:
        self._set_context(max((lines for lines in _CONTEXTS if lines < self.context_lines), default=0))

    def _set_context(self, lines: int) -> None:
        self.context_lines = lines
        if self.show_again:
            self.show_again()

    def action_search(self, words: str = "") -> None:
        start = self.diff.top_place

        def changed(words: str) -> None:
            self.diff.find(words, start)
            self.refresh_bindings()

        self.set_focus(self.diff)
        if words:
            changed(words)
        else:
            self.app.push_screen(LiveLine("Search the diff:", self.diff.search.words, changed))

    def action_next_match(self) -> None:
        self._find_again(1)

    def action_previous_match(self) -> None:
        self._find_again(-1)

    def _find_again(self, direction: int) -> None:
        if self.diff.search.found:
            self.diff.find_again(direction)
        elif self.diff.search.words:
            self.complain(f'"{self.diff.search.words}" is not in this diff.')
        else:
            self.complain(f"Press {self.key_for('search')} to search first.")

    def action_edit(self) -> None:
        if self.file_in_view()[0]:
            self.run_flow(self._edit)
        else:
            self.complain("That needs a file, and none is selected.")

    async def _edit(self) -> None:
        (path, comparison), line = self.file_in_view(), self.diff.line_in_view
        command = await self.work(lambda wanted: editor_command(path, line_today(path, comparison, line)))
        self.hand_over("The editor", partial(run_editor, command))
        self.landing = self.diff.hunk
        self.reload()

    def reload(self) -> None:
        if self.show_again:
            self.show_again()

    def save_elsewhere(self, path: str, content: Callable[[], bytes], doubt: str, mode: int | None = None) -> None:
        stem, extension = os.path.splitext(path)
        about = f"This text is PARTIAL: {doubt}." if doubt else "The file itself stays as it is."
        suggestion = f"{stem}.partial{extension}" if doubt else f"{stem}.saved{extension}"

        async def save() -> None:
            destination = await self.ask(Ask("Save as", about, suggestion, "save"))
            if destination:
                saved = await self.change(lambda wanted: save_new(destination, [content()], mode))
                self.say(f"Saved {saved} (partial)" if doubt else f"Saved {saved}")

        self.run_flow(save)
