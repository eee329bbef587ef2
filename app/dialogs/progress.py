"""A wait that holds the screen: for work that must finish, that can be cancelled, or that can stop part-way."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TypeVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.message import Message
from textual.widgets import ProgressBar, Static
from textual.worker import get_current_worker

from ckpt_tui.app.dialogs.questions import Dialog
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.wording import count
from ckpt_tui.store.restore.apply import Progress
from ckpt_tui.store.restore.plan import Report
from ckpt_tui.widgets.text import ACCENT, spinner, text

Outcome = TypeVar("Outcome")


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
        self._label = Static(text(about))

    def compose(self) -> ComposeResult:
        with self.frame():
            yield from self.body()

    def body(self) -> ComposeResult:
        yield self._label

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
        if not worker.is_cancelled:
            self.post_message(self.Done(lambda: self.action_answer(outcome)))

    def on_working_done(self, message: Done) -> None:
        message.deliver()

    def _tick(self) -> None:
        seconds = time.monotonic() - self._began
        self._label.update(text((f"{spinner(seconds)} {seconds:.0f} s  ", ACCENT), self._about))

    def action_answer(self, answer: Outcome | Problem | OSError | None) -> None:
        if answer is not None or self._cancellable:
            super().action_answer(answer)


class Writing(Working[Report]):
    """A restore. Stopping it still waits for its report."""

    BINDINGS = [Binding("ctrl+c", "answer(None)", show=False)]
    stops_on_escape = True

    def __init__(self, work: Callable[[Progress], Report]) -> None:
        def run(wanted: Callable[[], bool]) -> Report:
            def progress(done: int, total: int) -> bool:
                self._done, self._total = done, total
                return wanted() and not self._stopping

            return work(progress)

        super().__init__("Writing…", "Each file's current bytes are saved first.", run)
        self._hint = "esc stop"
        self._done = self._total = 0
        self._stopping = False
        self._bar = ProgressBar(total=1, show_eta=False)

    def body(self) -> ComposeResult:
        yield from super().body()
        yield self._bar

    def _tick(self) -> None:
        if self._total:
            self._bar.update(total=self._total, progress=self._done)
            doing = "; stopping…" if self._stopping else ""
            self._about = f"{self._done:,} of {count(self._total, 'file')}{doing}"
        super()._tick()

    def action_answer(self, answer: Report | Problem | OSError | None) -> None:
        if answer is None:
            self._stopping = True
        else:
            super().action_answer(answer)
