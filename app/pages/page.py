"""What every full screen has: a heading, a key bar, help, the palette, and a way to reach the router."""

from __future__ import annotations

import inspect
import time
from collections.abc import Callable

from textual import events, on
from textual.app import ComposeResult, SuspendNotSupported
from textual.binding import Binding
from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from ckpt_tui.app.keys import ACTIONS, MOVEMENT, TASKS, action_of, clashes
from ckpt_tui.app.pages.jobs import CHANGE, Flow, JobScreen
from ckpt_tui.app.requests import Request, Undo
from ckpt_tui.app.shared import Shared
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.widgets.key_bar import KeyBar
from ckpt_tui.widgets.text import ACCENT, MUTED, STRONG, Part, bar, cut, fit, line, lines

_NOT_COMMANDS = {"palette", "back", "pane", "open", "unfold", "fold", "tick"}
_WAYS_OUT = ("back", "quit", "picker_quit")
_QUIET_SECONDS, _LOOK_SECONDS = 0.6, 0.2


class Page(JobScreen, inherit_bindings=False):
    BINDINGS = [Binding("shift+tab", "app.focus_previous", show=False)]
    BLANK = True  # see Panes

    class Requested(Message):
        def __init__(self, page: Page, request: Request) -> None:
            super().__init__()
            self.page, self.request = page, request

    def __init__(self, shared: Shared) -> None:
        super().__init__()
        self.shared, self.places = shared, shared.places
        self._unrouted = 0
        self._heading_parts: tuple[Part, ...] = ()
        self._sign_of_life = ""
        self._idle_at = time.monotonic()

    def request(self, request: Request) -> None:
        """Asks the router for another screen, or for a flow."""
        self._unrouted += 1
        self.app.post_message(self.Requested(self, request))

    def take_up(self, flow: Flow) -> None:
        """Runs the router's answer to a request."""
        self._unrouted -= 1
        self.run_flow(flow)

    @property
    def is_between_steps(self) -> bool:
        return self._unrouted > 0 or super().is_between_steps

    def reload(self) -> None:
        """Called after a command has changed the store or the disk."""

    def show_done(self, words: str) -> None:
        """After a small write that went well."""
        self.reload()
        self.say(words)

    def compose(self) -> ComposeResult:
        yield Static(id="heading", classes="notice")
        yield from self.body()
        yield KeyBar(self.keys_that_matter)

    def keys_that_matter(self, usual: dict[str, str]) -> dict[str, str]:
        """For the key bar: labels by action, the most useful first."""
        return usual

    def body(self) -> ComposeResult:
        yield from ()

    @on(events.Mount)
    def _begin(self) -> None:
        self.app.clear_notifications()
        self.set_interval(_LOOK_SECONDS, self._show_sign_of_life)
        bound = [binding for page in type(self).__mro__ if issubclass(page, Page) for binding in page.BINDINGS]
        names = [binding.id for binding in Binding.make_bindings(bound) if binding.id]
        found = clashes(self.shared.keymap, names)
        if found:
            self.complain(f"{self.places.settings}: {'; '.join(found)}.")

    def set_heading(self, *parts: Part) -> None:
        self._heading_parts = parts
        self.query_one("#heading", Static).update(line((self._sign_of_life, ACCENT), *parts), layout=False)

    def _show_sign_of_life(self) -> None:
        """While the user waits for a transcript to be read, the heading says how far that is."""
        if not any(map(self.is_busy, ("command", "preview", CHANGE, *self.awaited_jobs(only_moving=False)))):
            self._idle_at = time.monotonic()
        waited, share = time.monotonic() - self._idle_at, self.shared.share_read
        sign = "" if share is None or waited < _QUIET_SECONDS else f"reading {bar(share, 10)}  "
        if sign != self._sign_of_life and self.query("#heading"):
            self._sign_of_life = sign
            self.set_heading(*self._heading_parts)

    def on_job_screen_news(self, message: JobScreen.News) -> None:
        if self._sign_of_life:
            self.call_later(self._show_sign_of_life)

    def set_notice(self, selector: str, rows: list[Content]) -> None:
        """A notice with nothing to say takes no room."""
        notice = self.query_one(selector, Static)
        content = lines(*rows)
        if notice.content != content or notice.display != bool(rows):
            notice.update(content, layout=len(rows) != notice.size.height)
            notice.display = bool(rows)

    def is_ready_for(self, key: str) -> bool:
        """Leaving waits only for a job that writes or is quick, and moving also for the one that brings the rows."""
        if self.is_busy(CHANGE):
            return False
        bound = self.active_bindings.get(key) if self._jobs else None
        name = bound.binding.id if bound else None
        if name in _WAYS_OUT:
            return not self.may_be_about_to_ask
        awaited = ("command", *self.awaited_jobs(only_moving=name in MOVEMENT))
        return not any(map(self.is_busy, awaited))

    def awaited_jobs(self, only_moving: bool) -> tuple[str, ...]:
        return ("rows",)

    def copy(self, content: str, what: str) -> None:
        from ckpt_tui.store.base.clipboard import copy_to_clipboard

        self.app.copy_to_clipboard(content.encode(errors="replace").decode())
        through_terminal = f"Asked the terminal to copy {what}"
        self.background(
            "copy",
            lambda wanted: copy_to_clipboard(content),
            lambda copied: self.say(f"Copied {what}" if copied else through_terminal),
        )

    def hand_over(self, program: str, run: Callable[[], int], otherwise: str = "") -> None:
        """Gives the terminal to a program until that ends, and says what went wrong. `run` gives its exit status."""
        failure: Problem | OSError | str | None = None
        try:
            with self.app.suspend():
                try:
                    status = run()
                    failure = f"{program} ended with exit status {status}." if status else None
                except (Problem, OSError) as error:  # the screen comes back only if nothing is raised
                    failure = error
        except SuspendNotSupported:
            failure = f"This terminal can't be handed over. {otherwise}".strip()
        if failure:
            self.complain(failure)

    def key_for(self, name: str) -> str:
        """The action's key as it is bound now, or else its palette command."""
        return self._keys().get(name, [f"/{name.replace('_', '-')}"])[0]

    def _keys(self, name_of: Callable[[str], str] = action_of) -> dict[str, list[str]]:
        keys: dict[str, list[str]] = {}
        for _, binding, _, _ in self.active_bindings.values():
            if binding.id:
                keys.setdefault(name_of(binding.id), []).append(self.app.get_key_display(binding))
        return keys

    def action_back(self) -> None:
        if self.is_active:
            self.app.pop_screen()

    def action_quit(self) -> None:
        self.app.exit()

    def action_pane(self) -> None:
        self.focus_next()

    def action_help(self) -> None:
        from ckpt_tui.app.dialogs.questions import Notice

        keys, rows = self._keys(lambda name: name), []
        width = min(self.size.width * 96 // 100, 100) - 9
        moves = {b.id: b.description for _, b, _, _ in self.active_bindings.values() if b.id and b.id in MOVEMENT}
        tasks = {task: {name: one.about for name, one in actions.items()} for task, actions in TASKS.items()}
        for task, abouts in (tasks | {"Move": moves}).items():
            names = [name for name in abouts if name in keys]
            rows += [line(""), line((task, STRONG))] if names else []
            for name in names:
                key = fit(line((f" {' '.join(keys[name])}", f"bold {ACCENT}")), 11)
                rows.append(cut(key + line(abouts[name].partition(":")[0], (f"  {name}", MUTED)), width))
        self.app.push_screen(Notice("Keys", lines(*rows[1:]), "dim names are for [keys] in config.toml · esc close"))

    def action_undo(self) -> None:
        self.request(Undo())

    def action_redo(self) -> None:
        self.request(Undo(is_redo=True))

    async def action_palette(self) -> None:
        from ckpt_tui.app.dialogs.choosers import Palette

        keys = self._keys()
        offered = [name for name in ACTIONS if name not in _NOT_COMMANDS and hasattr(self, f"action_{name}")]
        commands = {name: keys.get(name, [""])[0] for name in offered if self.check_action(name, ())}
        await self.app.push_screen(Palette(commands), self._run_command)

    def _run_command(self, chosen: tuple[str, str] | None) -> None:
        if chosen is None:
            return
        name, argument = chosen
        action = getattr(self, f"action_{name}")
        if argument and inspect.signature(action).parameters:
            action(argument)
        else:
            action()

    def action_theme(self) -> None:
        self.run_flow(self._choose_theme)

    async def _choose_theme(self) -> None:
        from ckpt_tui.app.dialogs.questions import Choice, Menu

        names = [name for name in self.app.available_themes if "ansi" not in name]
        names.sort(key=lambda name: "textual" not in name)
        cursor = names.index(self.app.theme) if self.app.theme in names else 0
        place = await self.ask(Menu("Theme", [Choice(name) for name in names], cursor))
        if place is not None:
            self.app.theme = self.shared.preferences.theme = names[place]
            self.save_preferences()

    def save_preferences(self) -> None:
        self.background("preferences", lambda wanted: self.shared.preferences.save(), lambda _: None)
