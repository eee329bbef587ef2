"""What the scopes of a project's log share: reading it in the background, and following it."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from functools import partial

from textual.content import Content

from ckpt_tui.app.pages.diff_page import DiffPage, Sides
from ckpt_tui.app.scopes.changes import sides_of
from ckpt_tui.app.scopes.scope import Scope
from ckpt_tui.store.agents.running import running_sessions
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.errors import Problem, explain
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.evidence.sessions import Loaded
from ckpt_tui.store.facts.events import BEGINNING
from ckpt_tui.store.git.worktrees import last_head_move
from ckpt_tui.store.history.answers import Answer
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.queries.head_moves import sides_of_move
from ckpt_tui.store.queries.log import Entry, Kind, Log
from ckpt_tui.store.queries.touches import Touch
from ckpt_tui.widgets.lines import RowList
from ckpt_tui.widgets.log_rows import entry_note
from ckpt_tui.widgets.text import MUTED, WARN, line

_FOLLOW_SECONDS = 2
# Reading on would hold up the first diff.
_FIRST_DIFF_SECONDS = 0.4
_LONGEST_DRAWING_SECONDS = 0.5


class OpenLog:
    """A log with its entries. It is for one thread at a time, and workers come and go.

    Only the entries from `since` on are sure to have all their files.
    """

    def __init__(self, chronicle: Chronicle, wanted: StillWanted, since: float = BEGINNING) -> None:
        self.log, self.stamp, self.problems = Log(chronicle, wanted), _stamp(chronicle), chronicle.problems
        self._root = chronicle.root
        # By running session: the command that it waits for, if any.
        self.running: dict[str, str] = {}
        self.entries: list[Entry] = []
        self.since = since
        self._lock = threading.Lock()

    def sides(self, entry: Entry, touch: Touch) -> tuple[Answer, Answer]:
        if entry.kind is Kind.GIT:
            return sides_of_move(self._root, entry, touch.path)
        with self._lock:
            return self.log.sides_of(touch)

    def close(self) -> None:
        with self._lock:
            self.log.close()


def _stamp(chronicle: Chronicle) -> object:
    return chronicle.stamp, set(running_sessions(chronicle.places)), last_head_move(chronicle.root)


Reading = Callable[[Chronicle, StillWanted], OpenLog]


class LogReader(Scope):
    def __init__(self, page: DiffPage, path: str) -> None:
        super().__init__(page)
        self.path, self.root = path, path
        self.entries: list[Entry] = []
        self.open_log: OpenLog | None = None
        self._loaded: Loaded = {}
        self._next_look, self._doing, self._readings = 0.0, "", 0

    def read(self, chronicle: Chronicle, wanted: StillWanted) -> OpenLog:
        """On a worker."""
        raise NotImplementedError

    def lay_out(self) -> None:
        """Shows the entries that the filter lets through."""
        raise NotImplementedError

    def first_entries(self, chronicle: Chronicle) -> list[Entry]:
        """On a worker. What can be shown before any session has been opened."""
        return []

    def first_pages(self, chronicle: Chronicle) -> Sequence[Reading]:
        """What can be shown long before `read` is done, the quickest first."""
        return ()

    @property
    def is_whole(self) -> bool:
        return self.open_log is not None and self.open_log.since == BEGINNING

    @property
    def first_list(self) -> RowList:
        return self.moments or self.files

    def start(self) -> None:
        self.first_list.show_message("Reading the project's history…")
        self.page.set_interval(_FOLLOW_SECONDS, self._follow)
        self.reload()

    def resume(self) -> None:
        self._next_look = 0.0
        self.show_news()
        self._follow()

    def close(self) -> None:
        self._replace_log(None)

    def reload(self) -> None:
        def begin(wanted: StillWanted) -> tuple[Chronicle, list[Entry]]:
            chronicle = Chronicle(self.places, self.path, self._loaded)
            return chronicle, self.first_entries(chronicle)

        self.page.background("rows", begin, self._begun, self._failed)

    def _begun(self, found: tuple[Chronicle, list[Entry]]) -> None:
        chronicle, entries = found
        self.root, began = chronicle.root, time.monotonic()
        if self.open_log is None:
            self.entries = entries
            self._show_doing("reading sessions…")
            self.lay_out()

        # Reading would hold up the first rows.
        drawn = threading.Event()
        self.page.call_after_refresh(drawn.set)

        def progress(done: int, total: int, wanted: StillWanted) -> bool:
            doing = f"reading session {done + 1:,} of {total:,}…" if done + 1 < total else "following each file…"
            if not self.is_whole:
                self.page.report_progress(lambda: self._show_doing(doing))
            return wanted()

        def read(wanted: StillWanted) -> OpenLog:
            drawn.wait(_LONGEST_DRAWING_SECONDS)
            chronicle.progress = partial(progress, wanted=wanted)
            readings = [*self.first_pages(chronicle)[self._readings :], self.read]
            return readings[0](chronicle, wanted)

        def done(open_log: OpenLog) -> None:
            # A long history is read again less often, so following it never takes over.
            self._next_look = time.monotonic() + 5 * (time.monotonic() - began)
            self._readings += 1
            self._replace_log(open_log)
            self.entries = open_log.entries
            self._show_doing("" if self.is_whole else self._doing)
            self.lay_out()
            if not self.is_whole:
                self.page.set_timer(_FIRST_DIFF_SECONDS, self.reload)

        self.page.background("log", read, done, self._failed)

    def _failed(self, error: Problem | OSError) -> None:
        self.entries = []
        self._show_doing("")
        self.first_list.show_message(explain(error))

    def _replace_log(self, open_log: OpenLog | None) -> None:
        if self.open_log:
            threading.Thread(target=self.open_log.close).start()
        self.open_log = open_log

    def _follow(self) -> None:
        known = self.open_log
        if (
            known
            and self.is_whole
            and self.page.is_active
            and time.monotonic() >= self._next_look
            and not self.page.is_busy("log")
        ):
            self.page.background(
                "follow",
                lambda wanted: _stamp(Chronicle(self.places, self.path)),
                lambda stamp: self.reload() if stamp != known.stamp else None,
                lambda error: None,
            )

    def awaited_jobs(self, only_moving: bool) -> tuple[str, ...]:
        return ("rows", "log") if self.open_log is None and not (only_moving and self.entries) else ()

    def _show_doing(self, doing: str) -> None:
        self._doing = doing
        self.show_news()

    def news(self) -> list[Content]:
        return [line((f"⚠ {problem}", WARN)) for problem in self.open_log.problems[:1]] if self.open_log else []

    def show_news(self) -> None:
        self.page.set_notice("#advice", self.news() + ([line((self._doing, MUTED))] if self._doing else []))

    def show_touch(self, title: str, entry: Entry, touch: Touch, *, backwards: bool = False) -> None:
        open_log, note = self.open_log, line((entry_note(entry), MUTED))
        assert open_log

        def sides() -> Sides:
            before, after = open_log.sides(entry, touch)
            return sides_of(after, before, note) if backwards else sides_of(before, after, note, author=touch.actor)

        self.page.show_diff(title, shown(touch.path, self.root), sides, touch.path)
