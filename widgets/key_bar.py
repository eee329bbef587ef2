"""The bottom line: as many of the keys that matter now as fit, most useful first."""

from __future__ import annotations

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.widget import Widget

from ckpt_tui.widgets.text import ACCENT, text

_ALWAYS_LAST = "help"


class KeyBar(Widget):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._targets: list[tuple[int, str]] = []
        self._shown: dict[str | None, Binding] = {}

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda screen: self._follow_bindings())

    def _follow_bindings(self) -> None:
        if list(self._offered().values()) != list(self._shown.values()):
            self.refresh()

    def _offered(self) -> dict[str | None, Binding]:
        offered: dict[str | None, Binding] = {}
        for _, binding, enabled, _ in self.screen.active_bindings.values():
            if binding.show and enabled:
                offered.setdefault(binding.id, binding)
        return offered

    def render(self) -> Content:
        shown = self._shown = self._offered()
        entries = {
            name: text((f" {self.app.get_key_display(binding)}", f"bold {ACCENT}"), f" {binding.description} ")
            for name, binding in shown.items()
        }
        last = [_ALWAYS_LAST] if _ALWAYS_LAST in entries else []
        room = self.size.width - sum(entries[name].cell_length for name in last)
        fitting = [name for name in entries if name not in last and (room := room - entries[name].cell_length) >= 0]
        bar, self._targets = Content(""), []
        for name in [*fitting, *last]:
            bar += entries[name]
            self._targets.append((bar.cell_length, shown[name].key))
        return bar

    def on_click(self, event: events.Click) -> None:
        if key := next((key for end, key in self._targets if event.x < end), ""):
            self.app.simulate_key(key)
