"""The picker's preview: a session's prompts, and what each changed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.content import Content

from ckpt_tui.store.base.wording import count
from ckpt_tui.widgets.lines import Pager
from ckpt_tui.widgets.rows import prompts_of, turn_row
from ckpt_tui.widgets.text import STRONG, line, tail, text

if TYPE_CHECKING:
    from ckpt_tui.store.agents.session import Session
    from ckpt_tui.store.index.departures import Departure


class SessionPreview(Pager, can_focus=False):
    def __init__(self) -> None:
        super().__init__(id="preview")

    def show_nothing(self, why: str) -> None:
        self.set_title("")
        self.show_message(why)

    def show_session(
        self, session: Session, patterns: tuple[str, ...], sought_prompt: str, departure: Departure | None
    ) -> None:
        """It is scrolled to the prompt that a search found, or else to the end."""
        from ckpt_tui.store.queries.summary import turn_facts

        turns, peers = session.turns, prompts_of(session)

        def draw(place: int, width: int) -> Content:
            turn = turns[place]
            row = turn_row(turn, turn_facts(turn, patterns), session.root, len(str(len(turns))), width - 2, peers)
            return text("❯", row.stylize(STRONG)) if turn.id == sought_prompt else " " + row

        title = count(len(turns), "prompt") + (f", forked {departure.where}" if departure else "")
        self.set_title(title, line(tail(session.cwd, max(self.size.width - 8, 10))))
        if turns:
            self.show(len(turns), draw)
        else:
            self.show_message("No prompts yet.")
        last = next((turn.number + 2 for turn in turns if turn.id == sought_prompt), len(turns))
        self.scroll_to(y=max(0, last - self.size.height), animate=False, force=True, immediate=True)
