"""What every full screen has: a heading, a key bar, help, the palette, and a way to work off the UI thread."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeVar, cast

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Static
from textual.worker import Worker, get_current_worker

from ckpt_tui.app.keys import ACTIONS, MOVEMENT, action_of, clashes
from ckpt_tui.store.errors import Problem, explain
from ckpt_tui.store.places import Places
from ckpt_tui.store.wording import visible
from ckpt_tui.widgets.key_bar import KeyBar
from ckpt_tui.widgets.text import ACCENT, MUTED, Part, cut, fit, line, lines

if TYPE_CHECKING:
    from ckpt_tui.app.main import CkptApp

Result = TypeVar("Result")
Wanted = Callable[[], bool]
_NOT_COMMANDS = {"palette", "back", "pane", "open", "expand", "collapse", "tick", "unfold", "keep_all"}


class Page(Screen[None], inherit_bindings=False):
    BINDINGS = [Binding("shift+tab", "app.focus_previous", show=False)]
    BLANK = True  # see Panes

    class News(Message, bubble=False):
        def __init__(self, worker: Worker[None], deliver: Callable[[], object], *, last: bool) -> None:
            super().__init__()
            self.worker, self.deliver, self.last = worker, deliver, last

    def __init__(self) -> None:
        super().__init__()
        self._jobs: dict[str, Worker[None]] = {}

    @property
    def ckpt(self) -> CkptApp:
        return cast("CkptApp", self.app)

    @property
    def places(self) -> Places:
        return self.ckpt.places

    def compose(self) -> ComposeResult:
        yield Static(id="heading", classes="notice")
        yield from self.body()
        yield KeyBar()

    def body(self) -> ComposeResult:
        yield from ()

    @on(events.Mount)
    def _begin(self) -> None:
        self.app.clear_notifications()
        if found := clashes(self.ckpt.keymap, [b.id for b in Binding.make_bindings(self.BINDINGS) if b.id]):
            self.complain(f"{self.places.settings}: {'; '.join(found)}.")

    def set_heading(self, *parts: Part) -> None:
        self.query_one("#heading", Static).update(line(*parts), layout=False)

    def set_notice(self, selector: str, rows: list[Content]) -> None:
        """A notice with nothing to say takes no room."""
        notice = self.query_one(selector, Static)
        if notice.content != (content := lines(*rows)) or notice.display != bool(rows):
            notice.update(content, layout=len(rows) != notice.size.height)
            notice.display = bool(rows)

    def background(
        self,
        group: str,
        work: Callable[[Wanted], Result],
        done: Callable[[Result], object],
        failed: Callable[[Problem | OSError], object] | None = None,
    ) -> None:
        """Runs `work` on a thread. A newer job of the same group supersedes it, and its result is then dropped."""

        def run() -> None:
            worker = get_current_worker()
            try:
                deliver = partial(done, work(lambda: not worker.is_cancelled))
            except (Problem, OSError) as error:
                deliver = partial(failed or self.complain, error)
            self.post_message(self.News(worker, deliver, last=True))

        self._jobs[group] = self.run_worker(run, group, group, exclusive=True, thread=True)

    def report_progress(self, deliver: Callable[[], object]) -> None:
        """For a worker that has something to show before it is done."""
        self.post_message(self.News(get_current_worker(), deliver, last=False))

    def is_busy(self, group: str) -> bool:
        return group in self._jobs

    def is_ready_for(self, key: str) -> bool:
        """Leaving waits for no job, and moving only for the one that brings the rows."""
        bound = self.active_bindings.get(key) if self._jobs else None
        name = bound.binding.id if bound else ""
        awaited = () if name in ("back", "keep_all", "quit") else ("command", *self.awaited_jobs(name in MOVEMENT))
        return not any(map(self.is_busy, awaited))

    def awaited_jobs(self, only_moving: bool) -> tuple[str, ...]:
        return ("rows",)

    def cancel(self, group: str) -> None:
        self.workers.cancel_group(self, group)
        self._jobs.pop(group, None)

    def on_page_news(self, message: News) -> None:
        if self._jobs.get(message.worker.group) is message.worker and self.is_attached and self.app.is_running:
            if message.last:
                del self._jobs[message.worker.group]
            message.deliver()

    def say(self, message: str) -> None:
        self.app.clear_notifications()
        self.notify(visible(message), markup=False)

    def complain(self, error: Problem | OSError | str) -> None:
        self.app.clear_notifications()
        message = error if isinstance(error, str) else explain(error)
        self.notify(visible(message), severity="warning", timeout=8, markup=False)

    def copy(self, content: str, what: str) -> None:
        from ckpt_tui.store.clipboard import copy_to_clipboard

        self.app.copy_to_clipboard(content.encode(errors="replace").decode())
        through_terminal = f"Asked the terminal to copy {what}"
        self.background(
            "copy",
            lambda wanted: copy_to_clipboard(content),
            lambda copied: self.say(f"Copied {what}" if copied else through_terminal),
        )

    def key_for(self, name: str) -> str:
        """The action's key as it is bound now, or else its palette command."""
        return self._keys().get(name, [f"/{name.replace('_', '-')}"])[0]

    def _keys(self) -> dict[str, list[str]]:
        keys: dict[str, list[str]] = {}
        for _, binding, _, _ in self.active_bindings.values():
            if binding.id:
                keys.setdefault(action_of(binding.id), []).append(self.app.get_key_display(binding))
        return keys

    def action_back(self) -> None:
        if self.is_active:
            self.app.pop_screen()

    def action_quit(self) -> None:
        self.app.exit()

    def action_pane(self) -> None:
        self.focus_next()

    def action_help(self) -> None:
        from ckpt_tui.app.screens.dialogs import Notice

        keys, rows = self._keys(), {}
        for _, binding, _, _ in self.active_bindings.values():
            if name := binding.id:
                about = ACTIONS[name].about if name in ACTIONS else binding.description
                key = fit(line((" ".join(keys[action_of(name)]), f"bold {ACCENT}")), 10)
                rows[name] = key + line(about.partition(":")[0], (f"  {name}", MUTED))
                rows[name] = cut(rows[name], min(self.size.width * 96 // 100, 100) - 6)
        ordered = [rows[name] for name in sorted(rows, key=lambda name: name not in ACTIONS)]
        self.app.push_screen(Notice("Keys", lines(*ordered), "dim names are for [keys] in config.toml · esc close"))

    async def action_palette(self) -> None:
        from ckpt_tui.app.screens.palette import Palette

        keys = self._keys()
        offered = [name for name in ACTIONS if name not in _NOT_COMMANDS and hasattr(self, f"action_{name}")]
        commands = {name: keys.get(name, [""])[0] for name in offered if self.check_action(name, ())}
        await self.app.push_screen(Palette(commands), self._run_command)

    def _run_command(self, chosen: tuple[str, str] | None) -> None:
        if chosen:
            action = getattr(self, f"action_{chosen[0]}")
            action(*[chosen[1]] if chosen[1] and inspect.signature(action).parameters else [])

    def action_theme(self) -> None:
        from ckpt_tui.app.screens.dialogs import Choice, Menu

        names = sorted(
            (name for name in self.app.available_themes if "ansi" not in name), key=lambda n: "textual" not in n
        )

        def chosen(place: int | None) -> None:
            if place is not None:
                self.app.theme = self.ckpt.preferences.theme = names[place]
                self.background("preferences", lambda wanted: self.ckpt.preferences.save(), lambda _: None)

        cursor = names.index(self.app.theme) if self.app.theme in names else 0
        self.app.push_screen(Menu("Theme", [Choice(name) for name in names], cursor), chosen)
