"""Each line of a file, with who wrote it."""

from __future__ import annotations

import os

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from ckpt_tui.app import requests
from ckpt_tui.app.dialogs.questions import Ask
from ckpt_tui.app.keys import bind
from ckpt_tui.app.pages.session_page import SessionPage
from ckpt_tui.app.shared import Shared
from ckpt_tui.store.agents.kinds import marked
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.errors import Problem, explain
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.wording import local_time, one_line
from ckpt_tui.store.facts.events import Author
from ckpt_tui.store.queries.blame import Credit, blame
from ckpt_tui.store.queries.checkpoints import summary_of
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.widgets.lines import RowList
from ckpt_tui.widgets.text import ACCENT, MUTED, STRONG, WARN, fit, line

_NO_SESSION = {
    Author.EARLIER: "It is older than any session.",
    Author.OUTSIDE: "It was written outside any session: by a person, or by another program.",
    Author.UNKNOWN: "Who wrote it is not known: more than one could have.",
}


class BlameScreen(SessionPage):
    BINDINGS = [
        *bind("open revert next_hunk search file_log back help", "help_me read next_match undo redo palette quit")
    ]

    def __init__(self, shared: Shared, path: str) -> None:
        super().__init__(shared)
        self._path, self._root, self._sought = path, "", ""
        self.list = RowList()
        self.lines: list[tuple[str, Credit]] = []

    def body(self) -> ComposeResult:
        yield self.list
        yield Static(id="credit", classes="notice")

    def on_screen_resume(self) -> None:
        if not self.lines:
            self.list.show_message("Following its lines…")
        self.reload()

    def reload(self) -> None:
        def work(wanted: StillWanted) -> tuple[str, list[tuple[str, Credit]]]:
            chronicle = Chronicle(self.places, self._path)
            chronicle.progress = lambda done, total: wanted()
            return chronicle.root, blame(chronicle, self._path)

        self.background("rows", work, self._loaded, self._failed)

    def _failed(self, error: Problem | OSError) -> None:
        gone = f"This file is gone. {self.key_for('file_log')} lists its versions, and can bring one back."
        self._loaded((self.project_folder(), []), explain(error) if os.path.lexists(self._path) else gone)

    def _loaded(self, found: tuple[str, list[tuple[str, Credit]]], if_empty: str = "The file is empty.") -> None:
        self._root, self.lines = found
        self.set_heading((shown(self._path, self._root), STRONG), " › who wrote each line")
        self.list.show_message(if_empty)
        self.list.show_rows(len(self.lines), self._draw)
        self.on_row_list_moved()
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("open", "read", "revert", "next_hunk", "search", "next_match") and not self.lines:
            return False
        return bool(super().check_action(action, parameters))

    def _draw(self, number: int, width: int) -> Content:
        text, credit = self.lines[number]
        if number and self.lines[number - 1][1] is credit:
            who = line(("┊", MUTED))
        elif credit.session and credit.checkpoint:
            name = marked(credit.checkpoint.name, credit.session.transcript)
            who = line((f"{name} ", MUTED), (one_line(credit.checkpoint.turn.text, 40), ACCENT))
        else:
            who = line((credit.outsider, WARN if credit.actor.author is Author.OUTSIDE else MUTED))
        digits = len(str(len(self.lines)))
        return line(fit(who, min(width // 4, 36)), (f" {number + 1:>{digits}} ", MUTED), text[: width * 2])

    @property
    def credit(self) -> Credit | None:
        return self.lines[self.list.cursor][1] if self.lines else None

    def on_row_list_moved(self) -> None:
        credit = self.credit
        rows = [line((_NO_SESSION.get(credit.actor.author, ""), MUTED)), line("")] if credit else []
        if credit and credit.session and credit.checkpoint:
            turn, call = credit.checkpoint.turn, credit.checkpoint.call
            step = f" › {call.tool} {summary_of(call, self._root)}" if call else ""
            where = f"{one_line(credit.session.title, 30)} › {credit.checkpoint.name}{step}"
            rows = [
                line((f'"{one_line(turn.text)}"', STRONG)),
                line((f"{local_time(credit.actor.ended)}  {where}", MUTED)),
            ]
        self.set_notice("#credit", rows)

    def transcript(self) -> str:
        return self.credit.session.transcript if self.credit and self.credit.session else ""

    def project_folder(self) -> str:
        return self._root or super().project_folder()

    def selected_file(self) -> str | None:
        return self._path

    def _of_a_session(self) -> Credit | None:
        if self.credit and self.credit.session is None:
            self.complain(
                f"No session is known to have written this line. {self.key_for('file_log')} lists every change."
            )
        return self.credit

    def action_read(self) -> None:
        credit = self._of_a_session()
        if credit and credit.session and credit.checkpoint:
            session, turn = credit.session, credit.checkpoint.turn
            self.request(requests.OpenReader(session.transcript, session.title, turn.id, credit.actor.ended))

    action_open = on_row_list_picked = action_read

    def keys_that_matter(self, usual: dict[str, str]) -> dict[str, str]:
        return usual | {"open": "Why"}

    def action_revert(self) -> None:
        credit = self._of_a_session()
        if credit and credit.session and credit.checkpoint:
            self.request(requests.Revert(credit.session.transcript, credit.checkpoint.name, self._path))

    def _onwards(self) -> list[int]:
        """The lines after the cursor's, round to it again."""
        return [(self.list.cursor + step) % len(self.lines) for step in range(1, len(self.lines) + 1)]

    def action_next_hunk(self) -> None:
        for number in self._onwards():
            credit = self.lines[number][1]
            if credit.actor.author is not Author.EARLIER and (number == 0 or credit is not self.lines[number - 1][1]):
                self.list.move_to(number)
                return
        self.say("Every line is older than any session.")

    def action_search(self) -> None:
        self.run_flow(self._ask_and_find)

    async def _ask_and_find(self) -> None:
        sought = await self.ask(Ask("Find a line", "Some of its text, or its number.", verb="find"))
        if sought and sought.isdecimal() and len(sought) < 9 and int(sought) <= len(self.lines):
            self.list.move_to(int(sought) - 1)
        elif sought:
            self._sought = sought
            self.action_next_match()

    def action_next_match(self) -> None:
        found = (number for number in self._onwards() if self._sought.casefold() in self.lines[number][0].casefold())
        number = next(found, None) if self._sought else None
        if number is None:
            self.complain(f'No line has "{self._sought}".' if self._sought else f"{self.key_for('search')} searches.")
        else:
            self.list.move_to(number)
