"""A wait that holds the screen: for a write, which must finish, or for a summary, which can be cancelled."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TypeVar

from textual.app import ComposeResult
from textual.message import Message
from textual.widgets import Static
from textual.worker import get_current_worker

from ckpt_tui.app.screens.dialogs import Dialog
from ckpt_tui.store.errors import Problem
from ckpt_tui.widgets.text import ACCENT, text

Outcome = TypeVar("Outcome")
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


class Working(Dialog[Outcome | Problem | OSError]):
    class Done(Message, bubble=False):
        def __init__(self, deliver: Callable[[], object]) -> None:
            super().__init__()
            self.deliver = deliver

    def __init__(
        self, title: str, about: str, work: Callable[[Callable[[], bool]], Outcome], *, cancellable: bool = False
    ) -> None:
        super().__init__(title, "esc cancel" if cancellable else "")
        self._about, self._work, self._cancellable = about, work, cancellable
        self.keys_wait = self.keeps_ctrl_c = not cancellable
        self._began = time.monotonic()

    def compose(self) -> ComposeResult:
        with self.frame():
            yield Static(text(self._about))

    def on_mount(self) -> None:
        self.set_interval(0.1, self._tick)
        self.run_worker(self._run, thread=True)

    def _run(self) -> None:
        worker = get_current_worker()
        outcome: Outcome | Problem | OSError
        try:
            outcome = self._work(lambda: not worker.is_cancelled)
        except (Problem, OSError) as error:
            outcome = error
        self.post_message(self.Done(lambda: self.action_answer(outcome)))

    def on_working_done(self, message: Done) -> None:
        message.deliver()

    def _tick(self) -> None:
        seconds = time.monotonic() - self._began
        spinner = _SPINNER[int(seconds * 10) % len(_SPINNER)]
        for label in self.query(Static):
            label.update(text((f"{spinner} {seconds:.0f} s  ", ACCENT), self._about))

    def action_answer(self, answer: Outcome | Problem | OSError | None) -> None:
        if answer is not None or self._cancellable:
            super().action_answer(answer)
