"""The session's debug log, where every skip is kept."""

from __future__ import annotations

from textual.app import ComposeResult

from ckpt_tui.app.keys import bind
from ckpt_tui.app.pages.page import Page
from ckpt_tui.app.shared import Shared
from ckpt_tui.store.agents.claude import layout
from ckpt_tui.store.agents.claude.appending import read_debug
from ckpt_tui.store.agents.transcripts import store_of_log
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.widgets.lines import Pager
from ckpt_tui.widgets.text import MUTED, STRONG, WARN, line, tail

_OURS = " [WARN] ckpt-tui: "


class DebugLogScreen(Page):
    BINDINGS = [*bind("back help", "palette quit")]

    def __init__(self, shared: Shared, session_id: str) -> None:
        super().__init__(shared)
        self._session_id, self.log_view = session_id, Pager()
        self._store = store_of_log(shared.places, session_id)

    def body(self) -> ComposeResult:
        yield self.log_view

    def on_resize(self) -> None:
        store, width = self._store, max(self.size.width - 5, 20)
        self.set_heading(("/debug", STRONG), f"  {tail(layout.debug_log(store, self._session_id), width - 6)}")

        def wrapped(wanted: StillWanted) -> list[tuple[str, str]]:
            from textwrap import wrap

            rows = []
            for entry in filter(None, read_debug(store, self._session_id).split("\n")):
                when, ours, said = entry.partition(_OURS)
                if not ours:
                    style = MUTED
                elif said.startswith("skipped "):
                    style = WARN
                else:
                    style = STRONG
                    rows.append((when, MUTED))
                rows += [(part, style) for part in wrap(said or entry[:2000], width, subsequent_indent="    ")]
            return rows

        self.background("log", wrapped, self._loaded)

    def _loaded(self, rows: list[tuple[str, str]]) -> None:
        self.log_view.show_message("The log is empty: no restore of this session has skipped a file.")
        self.log_view.show(len(rows), lambda number, width: line(" ", rows[number]))
        self.call_after_refresh(self.log_view.action_jump, True)
