"""The Textual app: it holds the screens, and passes keys to them and their requests to the router."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import cast

from textual import events
from textual.actions import SkipAction
from textual.app import App
from textual.binding import Binding
from textual.color import Color

from ckpt_tui.app import router
from ckpt_tui.app.keys import bind, complete_keymap
from ckpt_tui.app.pages.page import Page
from ckpt_tui.app.screens.picker import PickerScreen
from ckpt_tui.app.shared import Shared, Start
from ckpt_tui.app.typeahead import Typeahead, Typed
from ckpt_tui.store.base.places import Places


class CkptApp(App[None]):
    CSS_PATH = "app.tcss"
    TITLE = "ckpt-tui"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS = [Binding("ctrl+c", "interrupt", show=False, priority=True), *bind("", "picker_quit")]
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]

    def __init__(self, places: Places, folder: str, start: Start) -> None:
        self.shared = Shared(places, folder, start)
        super().__init__()
        self.animation_level = "none"
        if self.shared.preferences.theme in self.available_themes:
            self.theme = self.shared.preferences.theme
        self.typeahead = Typeahead(self, super().on_event)
        self.handed_over = False
        self.before_taking_back: Callable[[], object] = lambda: None

    def get_default_screen(self) -> PickerScreen:
        return PickerScreen(self.shared)

    def on_page_requested(self, message: Page.Requested) -> None:
        message.page.take_up(partial(router.follow, message.page, message.request))

    def on_load(self) -> None:
        # Workers parse in pure Python; a short turn at the interpreter keeps keys quick meanwhile.
        sys.setswitchinterval(0.001)
        if self.shared.keymap:
            self.set_keymap(complete_keymap(self.shared.keymap))

    def on_ready(self) -> None:
        # A collection stops every thread, so from the first frame on they are many and short.
        gc.set_threshold(2000, 1, 150)

    async def on_event(self, event: events.Event) -> None:
        typed = isinstance(event, events.Paste) or (isinstance(event, events.Key) and not self._is_urgent(event.key))
        if typed and not event.is_forwarded:
            await self.typeahead.take(cast(Typed, event))
        else:
            await super().on_event(event)

    def _is_urgent(self, key: str) -> bool:
        """Such a key does not queue behind those that were typed ahead."""
        return key == "ctrl+c" or (key == "escape" and getattr(self.screen, "stops_on_escape", False))

    @contextmanager
    def suspend(self) -> Iterator[None]:
        with super().suspend():
            self.handed_over = True
            try:
                yield
            finally:
                self.handed_over = False
                self.before_taking_back()

    def action_interrupt(self) -> None:
        if getattr(self.screen, "keeps_ctrl_c", False):
            raise SkipAction
        self.exit()

    def get_css_variables(self) -> dict[str, str]:
        """Textual's amber is too faint to read on a light background."""
        variables = super().get_css_variables()
        if not (self.current_theme.dark or self.current_theme.ansi):
            for name in ("text-warning", "text-accent", "text-success"):
                self.theme_variables[name] = variables[name] = Color.parse(variables[name]).darken(0.17).hex
        return variables

    def get_key_display(self, binding: Binding) -> str:
        shown = super().get_key_display(binding)
        return shown.replace("⏎", "enter").replace("^", "ctrl+" if self.size.width >= 120 else "^")
