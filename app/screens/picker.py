"""The first screen: sessions with their forks grouped, a search, and a preview."""

from __future__ import annotations

import asyncio
import os
import time
from functools import partial
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from ckpt_tui.app import requests
from ckpt_tui.app.keys import bind
from ckpt_tui.app.listing import Entry, Listing, entries_of, load_listing
from ckpt_tui.app.pages.session_page import SessionPage
from ckpt_tui.app.previews import read_for_preview, unreviewed, with_its_work
from ckpt_tui.app.shared import Shared
from ckpt_tui.store.agents.codex.layout import has_threads
from ckpt_tui.store.agents.kinds import Agent
from ckpt_tui.store.agents.running import running_sessions
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.files import names_in
from ckpt_tui.store.base.wording import count, one_line, size
from ckpt_tui.store.index.scope import EVERYTHING, WORKTREE, WORKTREES, Scope
from ckpt_tui.store.index.search import MAX_QUERY
from ckpt_tui.widgets.lines import RowList
from ckpt_tui.widgets.panes import Panes
from ckpt_tui.widgets.rows import SessionColumns, SessionName, hit_row, session_row
from ckpt_tui.widgets.session_preview import Previewed, SessionPreview
from ckpt_tui.widgets.text import ACCENT, MUTED, STRONG, WARN, bar, line

if TYPE_CHECKING:
    from ckpt_tui.app.startup import Matches
    from ckpt_tui.store.agents.session import Session

_FOLLOW_SECONDS, _STALE_SECONDS = 2, 10
_FIRST_ROWS_SECONDS = 0.15
_MAX_PREVIEWED = 60_000_000
_BAR = 20
_WITHIN_A_WORD = 0.4
_NEED_A_SESSION = ("open", "help_me", "picker_read", "tick")


class PickerScreen(SessionPage):
    BINDINGS = [
        *bind("open review help_me unfold project picker_quit picker_read picker_resume palette all_projects agent"),
        *bind("help", "search tick fold rename all_worktrees this_branch picker_undo copy_command pin back"),
    ]

    def __init__(self, shared: Shared) -> None:
        super().__init__(shared)
        self.sessions, self.preview = RowList(id="sessions"), SessionPreview(shared.settings.commands_outside)
        self.listing: Listing | None = None
        self.entries: list[Entry] = []
        self._columns = SessionColumns([], with_project=False)
        self.sought: str | None = None
        self._open_groups: set[str] = set()
        self._has_codex = has_threads(shared.places.codex)
        self._progress = 1.0
        self._previewed: tuple[str, int, str] | None = None
        self._settled = self._from_top = self._could_expand = False
        self._last_key = "", 0.0
        self._to_review = ""

    def body(self) -> ComposeResult:
        yield Static(id="search", classes="notice")
        yield Panes(self.sessions, self.preview, id="panes")
        yield Static(id="news", classes="notice")

    async def on_mount(self) -> None:
        """The first frame waits a moment for its rows, which is quicker than drawing the screen twice."""
        # A moved project's sessions are filed under its old place.
        self.scope = Scope(self.shared.folder, EVERYTHING if self.shared.start.root else WORKTREE)
        try:
            self._listed(await asyncio.wait_for(asyncio.to_thread(self._first_listing), _FIRST_ROWS_SECONDS))
        except (Problem, OSError):  # a timeout among them
            self.sessions.show_message("Looking for sessions…")
            self._show_heading()
            self.set_notice("#news", [])
            self._list()
        self.call_after_refresh(self.background, "index", self._index_first_time, self._indexed)
        self.set_interval(_FOLLOW_SECONDS, self._follow)

    def _first_listing(self) -> Listing:
        catalog = self.shared.catalog
        if not os.path.exists(catalog.path):
            catalog.index_newest(self.scope.likely_projects)
        return load_listing(self.places, catalog, self.scope, "")

    def on_screen_resume(self) -> None:
        if self.shared.new_session:
            self._go_to_new_session()
        elif self._settled:
            self.reload()

    def _go_to_new_session(self) -> None:
        """Keys wait for it, so that a quick Enter does not open the session that it came from."""
        catalog, scope, places = self.shared.catalog, self.scope, self.places
        session_id, self.shared.new_session, self.sought = self.shared.new_session, None, None

        def load(wanted: StillWanted) -> Listing:
            catalog.refresh(scope.likely_projects, lambda done, total: wanted())
            return load_listing(places, catalog, scope, "")

        def show(listing: Listing) -> None:
            self._listed(listing)
            for group in listing.groups:
                if any(row.id == session_id for row, _ in group):
                    self._open_groups.add(group[0].row.id)
                    self._show_rows(session_id)

        self.cancel("list")
        self.background("rows", load, show)

    def reload(self) -> None:
        self._previewed = None
        self._list()
        self._follow()
        self._count_new_hunks()

    def on_screen_suspend(self) -> None:
        self.cancel("unreviewed")
        self.cancel("work")

    def _count_new_hunks(self) -> None:
        def done(words: str) -> None:
            self._to_review = words
            self._show_heading()

        if self.scope.in_git and self.is_active:
            self.background(
                "unreviewed", partial(unreviewed, self.places, self.scope.project), done, lambda error: None
            )

    def _index_first_time(self, wanted: StillWanted) -> None:
        """This project's sessions come first; the rest fill in behind them."""
        shown_at = 0.0

        def progress(done: int, total: int) -> bool:
            nonlocal shown_at
            if time.monotonic() - shown_at > 0.3:
                shown_at = time.monotonic()
                self.report_progress(lambda: self._indexing(done / max(total, 1)))
            return wanted()

        if self.shared.catalog.refresh(self.scope.likely_projects, progress):
            self.report_progress(self._list)
        if wanted():
            self.shared.catalog.refresh(None, progress)

    def _indexing(self, progress: float) -> None:
        self._progress = progress
        if not self.is_busy("list"):
            self._list()

    def _indexed(self, _: None) -> None:
        from ckpt_tui.app.startup import carry_out_start

        self._progress, self._settled = 1.0, True
        self._list()
        self._count_new_hunks()
        self.background("start", lambda wanted: carry_out_start(self.shared, self.scope), self._started)

    def _started(self, matches: Matches) -> None:
        named = self.shared.start.session
        if len(matches.transcripts) == 1 and self.is_active:
            self.request(requests.OpenRewind(matches.transcripts[0]))
        elif named:
            if matches.some_out_of_scope:
                self.rescope(EVERYTHING, this_branch=False)
            self.seek(named)
        if names_in(self.places.unfinished):
            self.request(requests.OfferRollBack())

    def _follow(self) -> None:
        if self.is_active and self._settled and not self.is_busy("index"):
            self.background("index", self._anything_new, self._looked)

    def _looked(self, has_news: bool) -> None:
        if has_news:
            self._list()
            if not self.is_busy("unreviewed"):
                self._count_new_hunks()

    def _anything_new(self, wanted: StillWanted) -> bool:
        """Ages change too, and so may the index, by another instance; a list that is old enough is renewed anyway."""
        changed, listing = self.shared.catalog.refresh(None, lambda done, total: wanted()), self.listing
        running = set(running_sessions(self.places))
        return changed or not listing or running != set(listing.running) or time.time() - listing.made > _STALE_SECONDS

    def _list(self, *, from_top: bool = False) -> None:
        catalog, scope, sought = self.shared.catalog, self.scope, self.sought or ""
        places = self.places
        self.background("list", lambda wanted: load_listing(places, catalog, scope, sought, wanted), self._listed)
        self._from_top |= from_top

    def _listed(self, listing: Listing) -> None:
        self.listing = listing
        self._show_rows("" if self._from_top else None)
        self._from_top = False
        self._show_heading()
        news = [line((f"⚠ {warning}", WARN)) for warning in listing.warnings]
        if listing.expiring:
            warning = f"⚠ Claude Code's cleanup is about to take {count(listing.expiring, 'session')}"
            news.append(line((f"{warning}; {self.key_for('pin')} keeps one.", WARN)))
        if listing.last_restore:
            news.append(line((f"{self.key_for('undo')} takes back: ", ACCENT), (listing.last_restore, MUTED)))
        if self.shared.start.demo:
            news.append(line(("Demo: ", f"bold {ACCENT}"), "a throwaway project. Press enter, and restore anything."))
        elif self.entries and not news:
            news.append(
                line((f"Not sure where to start? Press {self.key_for('help_me')} and say what happened.", MUTED))
            )
        self.set_notice("#news", news)

    def _show_rows(self, selected: str | None = None) -> None:
        """The cursor stays on its session, unless another is named."""
        assert self.listing
        selected = (self.entry.row.id if self.entry else "") if selected is None else selected
        self.entries = entries_of(self.listing, self._open_groups)
        self._columns = SessionColumns([entry.row for entry in self.entries], with_project=self.scope.reach != WORKTREE)
        cursor = next((place for place, entry in enumerate(self.entries) if entry.row.id == selected), 0)
        if not self.entries:
            self.sessions.show_message(self._why_empty())
        self.sessions.show_rows(len(self.entries), self._draw, cursor, row_height=2 if self.listing.hits else 1)
        self.refresh_bindings()
        self.on_row_list_moved()

    def _why_empty(self) -> str:
        store, wider = self.places.client, f"Press {self.key_for('all_projects')} to look in all projects."
        if self.scope.agent:
            return f"No sessions of {self.scope.agent.product} here.\n\nPress {self.key_for('agent')} to change agents."
        if not ((store / "projects").is_dir() or self._has_codex):
            advice = "Set CLAUDE_CONFIG_DIR if it is elsewhere, or quit and try `ckpt-tui demo`."
            return f"There is no Claude Code store at {store}.\n\n{advice}"
        if not self._settled:
            return "Looking for sessions…"
        what = f'Nothing matches "{self.sought}"' if self.sought else "No sessions"
        if self.scope.this_branch:
            return f"{what} on branch {self.scope.branch}.\n\nPress {self.key_for('this_branch')} to show every branch."
        if self.scope.reach == EVERYTHING:
            return f"{what} in {store}.\n\nPress esc to go back."
        return f"{what} for {self.scope.project}\nin {store}.\n\n{wider}"

    def _show_heading(self) -> None:
        scope = self.scope
        facts = [scope.reach if scope.in_git or scope.reach == EVERYTHING else "this folder"]
        if scope.this_branch:
            facts.append(f"branch {scope.branch}")
        if scope.agent:
            facts.append(scope.agent.product)
        if self.listing:
            facts.append(count(self.listing.count, "session"))
        indexing = f"   indexing {bar(self._progress, _BAR)}" if self._progress < 1 else ""
        to_review = f" · {self._to_review}" if self._to_review else ""
        self.set_heading((scope.name, STRONG), "".join(f" · {fact}" for fact in facts), (to_review + indexing, ACCENT))
        hint = line(("› ", ACCENT), ("type to search prompts, replies, files, commands and code", MUTED))
        typed = line(("› ", f"bold {ACCENT}"), self.sought or "", ("▏", ACCENT))
        self.set_notice("#search", [hint if self.sought is None else typed])

    def _draw(self, number: int, width: int) -> Content:
        assert self.listing
        place, below = divmod(number, self.sessions.row_height)
        row, lead, hidden, _, title = self.entries[place]
        if below:
            return hit_row(self.listing.hits[row.file], self.listing.sought, width)
        name = SessionName(lead, title, hidden, self.listing.departures.get(row.file))
        return session_row(row, name, self.listing.marks(row), self._columns, width)

    @property
    def entry(self) -> Entry | None:
        return self.entries[self.sessions.cursor] if self.entries else None

    def transcript(self) -> str:
        return self.entry.row.transcript if self.entry else ""

    def folder_of_interest(self) -> str:
        """Where the list has sessions of several projects, the selected one's."""
        is_one_project = self.scope.reach == WORKTREE and self.scope.in_git
        return self.entry.row.cwd if self.entry and not is_one_project else self.project_folder()

    def _hit_prompt(self) -> str:
        hit = self.listing.hits.get(self.entry.row.file) if self.listing and self.entry else None
        return hit.prompt if hit else ""

    def on_row_list_moved(self) -> None:
        if self._could_expand != self.check_action("unfold", ()):
            self._could_expand = not self._could_expand
            self.refresh_bindings()
        row = self.entry.row if self.entry else None
        showing = (row.transcript, row.size, self._hit_prompt()) if row else None
        if showing == self._previewed and row:
            return
        self._previewed = showing
        self.cancel("preview")
        self.cancel("work")
        if row and row.size < 0:  # it is so large that it takes several passes
            self.preview.show_nothing("This session is still being indexed. Press enter to open it.")
        elif not row or row.size > _MAX_PREVIEWED:
            self.preview.show_nothing(f"This session is {size(row.size)}. Press enter to open it." if row else "")
        else:
            self.background(
                "preview",
                partial(read_for_preview, self.shared, row),
                self._show_preview,
                lambda error: self.preview.show_nothing(str(error)),
            )

    def _show_preview(self, loaded: tuple[Session, str]) -> None:
        if not (self.listing and self.entry):
            return
        previewed = Previewed(*loaded, self._hit_prompt(), self.listing.departures.get(self.entry.row.file))
        self.preview.show_session(previewed)
        if self.is_active:
            self.background(
                "work", partial(with_its_work, self.shared, previewed), self.preview.show_session, lambda error: None
            )

    def is_ready_for(self, key: str) -> bool:
        """Typing never waits, but what is done with the results does."""
        typing = self.sought is not None and (len(key) == 1 or key in ("space", "escape"))
        stale = self.listing is None or (self.listing.sought, self.listing.scope) != (self._sought_words, self.scope)
        waits = stale and self.is_busy("list") and key in self.active_bindings and not typing
        bound = self.active_bindings.get(key)
        if bound and bound.binding.id in _NEED_A_SESSION and not (self.entries or typing):
            waits = not self._settled or self.is_busy("list")
        start = self.shared.start
        opening = (start.latest or start.session) and (not self._settled or self.is_busy("start"))
        return not (waits or opening) and super().is_ready_for(key)

    @property
    def _sought_words(self) -> str:
        return (self.sought or "").strip()

    def on_key(self, event: events.Key) -> None:
        """Until a search is open, a letter that has a binding keeps it, unless it turns out to begin a word: "git"."""
        bound = self.active_bindings.get(event.key)
        last_letter, last_time = self._last_key
        within_a_word = event.time - last_time < _WITHIN_A_WORD
        may_begin_a_word = len(event.key) == 1 and event.key.isalpha() and not within_a_word
        self._last_key = (event.key if may_begin_a_word else "", event.time)

        if self.sought is not None:
            typed = _edited(self.sought, event)
        elif bound:
            typed = None
        else:
            so_far = last_letter if within_a_word and event.is_printable else ""
            typed = _edited(so_far, event) or None
        if typed is not None:
            event.stop()
            self.seek(typed)

    def on_paste(self, event: events.Paste) -> None:
        self.seek((self.sought or "") + " ".join(event.text.split()))

    def seek(self, sought: str | None) -> None:
        self.sought = sought and sought[:MAX_QUERY]
        self._show_heading()
        self.refresh_bindings()
        self._list(from_top=bool(sought))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "unfold":
            return bool(self.entry and self.entry.hidden)
        if action == "agent":
            return self._has_codex
        return self.sought is None or action not in ("search", "palette")

    async def key_ctrl_p(self) -> None:
        """While a search takes "/", the palette keeps its other key."""
        if self.sought is not None:
            await self.action_palette()

    def selected_moment(self) -> requests.Place | None:
        row = self.entry.row if self.entry else None
        if row is None or self.listing is None:
            return None
        departure = self.listing.departures.get(row.file)
        name = departure.prompt if departure and departure.prompt else row.title
        return requests.Place(row.cwd, f"{row.id}:last.end", f'the end of "{one_line(name, 30)}"')

    def action_tick(self) -> None:
        self.request_on_moment(requests.Tick)

    def action_search(self, sought: str = "") -> None:
        self.seek(sought)

    def action_back(self) -> None:
        if self.sought is not None:
            self.seek(None)
        elif self.scope.agent:
            self._show_only(None)
        elif self.scope.reach != WORKTREE or self.scope.this_branch:
            self.rescope(WORKTREE, this_branch=False)
        else:
            self.say(f"{self.key_for('quit')} quits.")

    def rescope(self, reach: str, *, this_branch: bool) -> None:
        self.scope = Scope(self.shared.folder, reach, this_branch, self.scope.agent)
        self._list()

    def action_agent(self) -> None:
        order = [None, *Agent, None]
        self._show_only(order[order.index(self.scope.agent) + 1])

    def _show_only(self, agent: Agent | None) -> None:
        self.scope = Scope(self.shared.folder, self.scope.reach, self.scope.this_branch, agent)
        self._list()

    def action_all_projects(self) -> None:
        self.rescope(WORKTREE if self.scope.reach == EVERYTHING else EVERYTHING, this_branch=self.scope.this_branch)

    def action_all_worktrees(self) -> None:
        if self._needs_git():
            self.rescope(WORKTREE if self.scope.reach == WORKTREES else WORKTREES, this_branch=self.scope.this_branch)

    def action_this_branch(self) -> None:
        if self._needs_git():
            self.rescope(self.scope.reach, this_branch=not self.scope.this_branch)

    def _needs_git(self) -> bool:
        if not self.scope.in_git:
            self.complain("This folder is not in a git repository, so it has no branches or worktrees.")
        return self.scope.in_git

    def action_unfold(self) -> None:
        if self.entry:
            self._open_groups.add(self.entry.leader)
            self._show_rows()

    def action_fold(self) -> None:
        if self.entry and not self.sought:
            self._open_groups.discard(self.entry.leader)
            self._show_rows(self.entry.leader)

    def on_row_list_picked(self) -> None:
        self.action_open()

    def action_open(self) -> None:
        if self.entry and self.is_active:
            self.cancel("preview")
            self.request(requests.OpenRewind(self.transcript(), self._hit_prompt()))

    action_rewind = action_open

    def action_project(self) -> None:
        self.cancel("preview")
        super().action_project()

    def action_read(self) -> None:
        if self.entry:
            self.request(requests.OpenReader(self.transcript(), self.entry.row.title, self._hit_prompt()))


def _edited(typed: str, key: events.Key) -> str | None:
    """None if the key is not for the search. An `Input` would take the arrows and Ctrl keys that steer the list."""
    if key.key in ("backspace", "ctrl+u"):
        return typed[:-1] if key.key == "backspace" else ""
    return typed + key.character if key.is_printable and key.character else None
