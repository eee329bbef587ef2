"""A screen with a diff pane. The pane's keys come with it."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial

from textual import events, on
from textual.binding import Binding
from textual.content import Content
from textual.widget import Widget

from ckpt_tui.app.dialogs.live_line import LiveLine
from ckpt_tui.app.dialogs.questions import Ask
from ckpt_tui.app.keys import ACTIONS, bind
from ckpt_tui.app.pages.session_page import SessionPage
from ckpt_tui.app.shared import Shared
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.content.comparison import MAX_LINES
from ckpt_tui.store.content.diff import CONTEXT
from ckpt_tui.store.content.editor import editor_command, line_today, run_editor
from ckpt_tui.store.content.state import State
from ckpt_tui.store.conversation.export import save_new
from ckpt_tui.widgets.diff_layout import Prepared, prepare
from ckpt_tui.widgets.diff_view import DiffView

Sides = tuple[State, State | None, Sequence[Content]]
LAST_HUNK = MAX_LINES
_CONTEXTS = (0, 1, CONTEXT, 10, 30, MAX_LINES)
_PANE_KEYS = "next_hunk previous_hunk full_screen wrap find next_match previous_match less_context more_context edit"


class _Pane(DiffView):
    """With the focus here, `/` searches, as in a pager, and the palette keeps its other key."""

    BINDINGS = [
        Binding(ACTIONS["search"].keys, "screen.find", "Search", show=False, priority=True, id="search"),
        Binding(ACTIONS["picker_palette"].keys, "screen.commands", show=False, priority=True, id="picker_palette"),
    ]


class DiffPage(SessionPage):
    BINDINGS = [*bind("", _PANE_KEYS)]
    ALLOW_IN_MAXIMIZED_VIEW = "#heading, KeyBar"
    ESCAPE_TO_MINIMIZE = False

    def __init__(self, shared: Shared) -> None:
        super().__init__(shared)
        self.diff = _Pane(id="diff")
        # The hunk that the next diff opens at.
        self.landing: int | None = None
        self._context_lines = CONTEXT
        self._show_again: Callable[[], None] | None = None
        self._diff_path = ""
        self._list: Widget | None = None

    def on_mount(self) -> None:
        self.diff.side_by_side, self.diff.wraps = self.shared.preferences.side_by_side, self.shared.preferences.wrap

    def show_diff(self, title: str, name: str, sides: Callable[[], Sides], path: str | None = None) -> None:
        """`sides` gives the old and the new state, and the notes that stand above them. It runs in the background.

        `path` is for the editor, if it is not `name` in the project's folder.
        """
        context = self._context_lines

        def work(wanted: StillWanted) -> tuple[Prepared, Sequence[Content]]:
            old, new, notes = sides()
            return prepare(old, new, os.path.basename(name), context), notes

        def done(result: tuple[Prepared, Sequence[Content]]) -> None:
            prepared, notes = result
            self._diff_path = path or os.path.join(self.project_folder(), name)
            self.diff.show_diff(prepared, *notes, caption=(title, name))
            if self.landing is not None:
                self.diff.go_to_hunk(self.landing)
            self.landing = None
            self.diff_shown()

        self._show_again = partial(self.show_diff, title, name, sides, path)
        self.background("diff", work, done)

    def clear_diff(self, message: str = "") -> None:
        self.cancel("diff")
        self._show_again, self._diff_path, self.landing = None, "", None
        self.diff.show_message(message)
        self.diff_shown()

    def diff_shown(self) -> None:
        self.refresh_bindings()

    def is_ready_for(self, key: str) -> bool:
        """A key that acts on the diff waits for it, and for whatever may yet replace it."""
        bound = self.active_bindings.get(key) if self.is_busy("diff") else None
        is_for_the_pane = bound and (self.focused is self.diff or bound.binding.id in _PANE_KEYS.split())
        return not is_for_the_pane and super().is_ready_for(key)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in _PANE_KEYS.split():
            return self.diff.is_attached
        return action != "palette" or self.focused is not self.diff

    async def action_commands(self) -> None:
        await self.action_palette()

    def keys_that_matter(self, usual: dict[str, str]) -> dict[str, str]:
        if self.focused is not self.diff:
            return usual
        names = ["next_match", "previous_match"] if self.diff.search.found else []
        names += ["next_hunk", "full_screen", "search", "less_context", "more_context", "edit", "wrap", "view", "help"]
        first = {name: label for name, label in usual.items() if name in ("tick", "rewind", "restore")}
        labels = first | {"back": "Back", "keep_all": "Back"} | {name: ACTIONS[name].label for name in names}
        if self.maximized:
            del labels["full_screen"]
        return labels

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
            self.set_focus(self._list or self.diff)
        else:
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
        self._set_context(min((lines for lines in _CONTEXTS if lines > self._context_lines), default=MAX_LINES))

    def action_less_context(self) -> None:
        self._set_context(max((lines for lines in _CONTEXTS if lines < self._context_lines), default=0))

    def _set_context(self, lines: int) -> None:
        self._context_lines = lines
        if self._show_again:
            self._show_again()

    def action_find(self, words: str = "") -> None:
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
            self.complain(f"Press {self.key_for('find')} to search first.")

    def action_edit(self) -> None:
        if self._diff_path:
            self.run_flow(self._edit)
        else:
            self.complain("That needs a file, and none is selected.")

    async def _edit(self) -> None:
        path, comparison, line = self._diff_path, self.diff.prepared.comparison, self.diff.line_in_view
        command = await self.work(lambda wanted: editor_command(path, line_today(path, comparison, line)))
        self.hand_over("The editor", partial(run_editor, command))
        self.landing = self.diff.hunk
        self.reload()

    def reload(self) -> None:
        if self._show_again:
            self._show_again()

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
