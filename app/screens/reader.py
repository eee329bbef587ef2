"""Reading a conversation: Markdown rendered, edits as diffs, subagents nested, and a search."""

from __future__ import annotations

from textual.app import ComposeResult

from ckpt_tui.app import requests
from ckpt_tui.app.dialogs.questions import Ask
from ckpt_tui.app.keys import bind
from ckpt_tui.app.pages.session_page import SessionPage
from ckpt_tui.app.shared import Shared
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.wording import one_line
from ckpt_tui.store.conversation.passages import Conversation, Passage, Voice
from ckpt_tui.store.conversation.reading import read_conversation
from ckpt_tui.widgets.conversation_view import ConversationView, body_of
from ckpt_tui.widgets.text import MUTED, STRONG, line


class ReaderScreen(SessionPage):
    BINDINGS = [
        *bind("open go_to_moment search next_match copy_text back export resume help"),
        *bind("", "help_me previous_match copy_command rename branch palette quit"),
    ]

    def __init__(self, shared: Shared, transcript: str, title: str, prompt: str = "", at: float = 0.0) -> None:
        super().__init__(shared)
        self._transcript, self._title, self._prompt, self._at = transcript, title, prompt, at
        self.view = ConversationView()

    def body(self) -> ComposeResult:
        yield self.view

    def transcript(self) -> str:
        return self._transcript

    def on_mount(self) -> None:
        self.set_heading((one_line(self._title, 60), STRONG))
        self.reload()

    def reload(self) -> None:
        def read(wanted: StillWanted) -> tuple[Conversation, list[Passage]]:
            with self.shared.reading() as progress:
                conversation = read_conversation(self._transcript, self._prompt, progress)
            return conversation, conversation.nearest_call(self._at) if self._at else []

        self.background("rows", read, lambda found: self._loaded(*found))

    def _loaded(self, conversation: Conversation, way_to_the_call: list[Passage]) -> None:
        passages = conversation.passages
        self.set_heading((one_line(self._title, 60), STRONG), ("" if passages else "  has no messages yet", MUTED))
        self.view.passages = [(0, passage) for passage in passages]
        self.view.go_to(next((n for n, passage in enumerate(passages) if passage.uuid == self._prompt), 0))
        if way_to_the_call:
            self._follow(way_to_the_call)
        elif not self._prompt:
            self.view.action_jump(to_end=True)

    def _follow(self, way: list[Passage]) -> None:
        """Goes to the first of these calls and opens it, and then looks for the next among what it held."""
        sought, *deeper = way
        places = (n for n, (_, shown) in enumerate(self.view.passages) if shown.use_id == sought.use_id)
        place = next(places, None)
        if place is None:
            return
        self.view.go_to(place)
        passage = self.view.passages[place][1]

        def go_on(inner: list[Passage]) -> None:
            self._unfold(passage, inner)
            self._follow(deeper)

        if deeper:
            self.background("rows", lambda wanted: _inside(passage), go_on)

    def action_go_to_moment(self) -> None:
        """A subagent's work belongs to the prompt that was under way."""
        view = self.view
        if not view.passages:
            return
        depth, passage = view.passages[view.position]
        prompt = passage.prompt
        if depth:
            earlier = (shown for level, shown in reversed(view.passages) if not level and shown.time <= passage.time)
            prompt = next((shown.prompt for shown in earlier), "")
        if prompt:
            self.request(requests.OpenRewind(self._transcript, prompt, 0.0 if passage.uuid == prompt else passage.time))
        else:
            self.complain("This comes before the first prompt, so there is nothing to go back to.")

    def on_conversation_view_moved(self) -> None:
        self.view.border_subtitle = line(f"{self.view.position + 1:,} of {len(self.view.passages):,}")

    def action_open(self) -> None:
        view = self.view
        if not view.passages:
            return
        depth, passage = view.passages[view.position]
        if passage.voice is not Voice.TOOL:
            return
        if passage in view.unfolded:
            view.unfolded.remove(passage)
            start = view.position + 1
            end = next(
                (n for n in range(start, len(view.passages)) if view.passages[n][0] <= depth), len(view.passages)
            )
            view.unfolded -= {inner for _, inner in view.passages[start:end]}
            del view.passages[start:end]
            view.lay_out_again()
        else:
            self.background("unfold", lambda wanted: _inside(passage), lambda inner: self._unfold(passage, inner))

    def _unfold(self, passage: Passage, inner: list[Passage]) -> None:
        view = self.view
        place = next((n for n, (_, shown) in enumerate(view.passages) if shown is passage), None)
        if place is not None and passage not in view.unfolded:
            view.unfolded.add(passage)
            view.passages[place + 1 : place + 1] = [(view.passages[place][0] + 1, one) for one in inner]
            view.lay_out_again()

    def action_copy_text(self) -> None:
        if self.view.passages:
            self.request(requests.CopyMessage(body_of(self.view.passages[self.view.position][1])))

    def action_search(self, sought: str = "") -> None:
        if sought:
            self._search_for(sought)
        else:
            self.run_flow(self._ask_what_to_find)

    async def _ask_what_to_find(self) -> None:
        sought = await self.ask(Ask("Search", "Messages, tool calls and subagents.", self.view.sought, "find"))
        if sought is not None:
            self._search_for(sought)

    def _search_for(self, sought: str) -> None:
        self.view.sought = sought
        self._find(1, first=0)

    def action_next_match(self) -> None:
        self._find(1, first=1)

    def action_previous_match(self) -> None:
        self._find(-1, first=1)

    def _find(self, direction: int, first: int) -> None:
        view, sought = self.view, self.view.sought.casefold()
        passages, start, unfolded = list(view.passages), view.position, set(view.unfolded)

        def has_it(passage: Passage) -> bool:
            if passage.agent:
                folded = Conversation(passage.agent, _inside(passage)).walk() if passage not in unfolded else ()
                return any(sought in body_of(inner).casefold() for _, inner in folded)
            return sought in body_of(passage).casefold()

        def look(wanted: StillWanted) -> tuple[Passage, list[Passage]] | None:
            order = (passages[(start + direction * n) % len(passages)][1] for n in range(first, len(passages) + first))
            passage = next((passage for passage in order if not wanted() or has_it(passage)), None)
            return (passage, _inside(passage)) if passage else None

        def found(hit: tuple[Passage, list[Passage]] | None) -> None:
            if hit is None:
                self.complain(f'"{view.sought}" is not in this conversation.')
                return
            self._unfold(*hit)
            view.go_to(next((n for n, (_, shown) in enumerate(view.passages) if shown is hit[0]), view.position))
            if hit[0].agent:
                self._find(1, first=1)

        if sought:
            self.background("find", look, found)
        elif first:
            self.complain(f"Press {self.key_for('search')} to search first.")


def _inside(passage: Passage) -> list[Passage]:
    return passage.subagent().passages if passage.agent else []
