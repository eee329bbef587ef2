"""A screen's slow work. A job runs on a thread; a flow is an async function that awaits jobs and dialogs."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeVar

from textual.message import Message
from textual.screen import Screen
from textual.worker import Worker, get_current_worker

from ckpt_tui.store.base.cancelling import Cancelled, StillWanted
from ckpt_tui.store.base.errors import Problem, explain
from ckpt_tui.store.base.wording import visible

Result = TypeVar("Result")
Flow = Callable[[], Awaitable[object]]
FLOWS = "flows"
CHANGE = "change"
_A_MOMENT = 0.3


class JobScreen(Screen[None], inherit_bindings=False):
    class News(Message, bubble=False):
        def __init__(self, worker: Worker[None], deliver: Callable[[], object], *, last: bool) -> None:
            super().__init__()
            self.worker, self.deliver, self.last = worker, deliver, last

    def __init__(self) -> None:
        super().__init__()
        self._jobs: dict[str, Worker[None]] = {}
        self._flows = 0
        # What those flows wait for.
        self._outcomes: dict[str, asyncio.Future[Any]] = {}
        self._awaited_dialogs: list[object] = []
        self._work_began = 0.0

    def say(self, message: str) -> None:
        self.app.clear_notifications()
        self.notify(visible(message), markup=False)

    def complain(self, error: Problem | OSError | str) -> None:
        self.app.clear_notifications()
        message = error if isinstance(error, str) else explain(error)
        self.notify(visible(message), severity="warning", timeout=8, markup=False)

    def background(
        self,
        group: str,
        work: Callable[[StillWanted], Result],
        done: Callable[[Result], object],
        failed: Callable[[Problem | OSError], object] | None = None,
    ) -> None:
        """Runs `work` on a thread. A newer job of the same group supersedes it, and its result is then dropped."""

        def run() -> None:
            worker = get_current_worker()
            try:
                deliver = partial(done, work(lambda: not worker.is_cancelled))
            except Cancelled:
                return
            except (Problem, OSError) as error:
                deliver = partial(failed or self.complain, error)
            self.post_message(self.News(worker, deliver, last=True))

        self.cancel(group)
        self._jobs[group] = self.run_worker(run, group, group, thread=True)

    def report_progress(self, deliver: Callable[[], object]) -> None:
        """For a job that has something to show before it is done."""
        self.post_message(self.News(get_current_worker(), deliver, last=False))

    def is_busy(self, group: str) -> bool:
        return group in self._jobs

    def cancel(self, group: str) -> None:
        """A flow that awaits the job ends with it."""
        self.workers.cancel_group(self, group)
        self._jobs.pop(group, None)
        if group in self._outcomes:
            self._outcomes.pop(group).cancel()

    def on_job_screen_news(self, message: News) -> None:
        if self._jobs.get(message.worker.group) is message.worker and self.is_attached and self.app.is_running:
            if message.last:
                del self._jobs[message.worker.group]
            message.deliver()

    def run_flow(self, flow: Flow) -> None:
        """It ends when the screen closes, or with a complaint at the first job that fails."""

        async def run() -> None:
            try:
                await flow()
            except (Problem, OSError) as error:
                self.complain(error)
            finally:
                self._flows -= 1

        self._flows += 1
        self.run_worker(run(), FLOWS, FLOWS, description=FLOWS)

    async def work(self, work: Callable[[StillWanted], Result], group: str = "command") -> Result:
        """For flows: the result of a job."""
        outcome: asyncio.Future[Result] = asyncio.Future()

        def done(result: Result) -> None:
            if not self._outcomes.pop(group).cancelled():
                outcome.set_result(result)

        def failed(error: Problem | OSError) -> None:
            if not self._outcomes.pop(group).cancelled():
                outcome.set_exception(error)

        self.background(group, work, done, failed)
        self._outcomes[group] = outcome
        self._work_began = time.monotonic()
        return await outcome

    @property
    def may_be_about_to_ask(self) -> bool:
        """A flow's job has only just begun. Most are quick, and lead to a dialog."""
        return bool(self._outcomes) and time.monotonic() - self._work_began < _A_MOMENT

    async def change(self, work: Callable[[StillWanted], Result]) -> Result:
        """For flows: a job that writes. Even a key that leaves waits for it, so the user learns how it ended."""
        return await self.work(work, CHANGE)

    async def ask(self, dialog: Screen[Result | None]) -> Result | None:
        """For flows: a dialog's answer, or None if the user backed out."""
        self._awaited_dialogs.append(dialog)
        try:
            return await self.app.push_screen_wait(dialog)
        finally:
            self._awaited_dialogs.remove(dialog)

    @property
    def is_between_steps(self) -> bool:
        """A flow is about to go on, and may put up another screen. A key that came now would miss it."""
        open_dialogs = [dialog for dialog in self._awaited_dialogs if dialog in self.app.screen_stack]
        return self._flows > len(self._outcomes) + len(open_dialogs)
