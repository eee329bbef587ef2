"""A session's prompts, oldest first, ending in the present. A prompt unfolds into its steps."""

from __future__ import annotations

from textual.content import Content

from ckpt_tui.store.agents.session import Act, Session, Turn
from ckpt_tui.store.base.wording import count
from ckpt_tui.store.queries.checkpoints import Checkpoint, steps_in, summary_of
from ckpt_tui.store.queries.summary import turn_facts
from ckpt_tui.store.queries.work import Work
from ckpt_tui.widgets.lines import RowList
from ckpt_tui.widgets.rows import prompts_of, turn_row
from ckpt_tui.widgets.text import ACCENT, MUTED, line, line_counts, spread, tail

_PREVIOUS, _COMPACTED, _NOW = "previous", "compacted", "now"
_Entry = Checkpoint | str


class Timeline(RowList):
    def __init__(self) -> None:
        super().__init__("Go back to before", id="moments")
        self.previous = ""
        self._session = Session("", "")
        self._prompts = prompts_of(self._session)
        self._entries: list[_Entry] = []
        self._unfolded: set[str] = set()
        self._patterns: tuple[str, ...] = ()
        self._work = Work({}, {})

    @property
    def _entry(self) -> _Entry:
        return self._entries[self.cursor] if self._entries else ""

    @property
    def checkpoint(self) -> Checkpoint | None:
        return self._entry if isinstance(self._entry, Checkpoint) else None

    @property
    def turn(self) -> Turn | None:
        return self.checkpoint.turn if self.checkpoint else None

    @property
    def previous_selected(self) -> bool:
        return self._entry == _PREVIOUS

    @property
    def is_unfolded(self) -> bool:
        return self.turn is not None and self.turn.id in self._unfolded

    def show_session(self, session: Session, previous: str, patterns: tuple[str, ...]) -> None:
        """The cursor starts on the latest prompt, and afterwards stays where it is."""
        self.previous, self._session, self._patterns = previous, session, patterns
        self._prompts = prompts_of(session)
        # The latest turns may have gone on.
        for turn in session.turns[-2:]:
            self._work.by_prompt.pop(turn.id, None)
        self._lay_out(_name(self._entry))
        self.set_title("Go back to before", f"{session.agent.product} {session.release}" if session.release else "")

    def go_to(self, prompt: str, time: float = 0.0) -> None:
        """With a `time`, to the prompt's first step that had not ended by then, or to its end."""
        turn = next((turn for turn in self._session.turns if turn.id == prompt), None)
        if turn is None or not time:
            self._lay_out(prompt)
            return
        self._unfolded.add(turn.id)
        steps = (step for step in steps_in(turn) if step.span[1] >= time)
        self._lay_out(_name(next(steps, Checkpoint.after(turn))))

    def unfold(self) -> None:
        if self.turn and not self.is_unfolded:
            self._unfolded.add(self.turn.id)
            self._lay_out(self.turn.id)
            # As much of it as fits comes into view, and the prompt stays there.
            last = self.cursor + len(steps_in(self.turn)) + 1
            top = min(self.cursor, max(self.scroll_offset.y, last - self.size.height + 1))
            self.call_after_refresh(self.scroll_to, y=top, animate=False, immediate=True)

    def fold(self) -> None:
        checkpoint = self.checkpoint
        if checkpoint and self.is_unfolded:
            self._unfolded.discard(checkpoint.turn.id)
            self._lay_out(checkpoint.turn.id)
            if checkpoint.part:
                self.post_message(self.Moved(self))

    def _lay_out(self, selected: str) -> None:
        turns = self._session.turns
        compacted = sum(turn.compacted for turn in turns)
        self._entries = [_PREVIOUS] if self.previous else []
        for turn in turns:
            self._entries.append(Checkpoint.before(turn))
            if turn.id in self._unfolded:
                self._entries += [*steps_in(turn), Checkpoint.after(turn)]
            if turn.number == compacted:
                self._entries.append(_COMPACTED)
        self._entries.append(_NOW)
        places = {_name(entry): place for place, entry in enumerate(self._entries)}
        latest = places[turns[-1].id if turns else _NOW]
        self.show_rows(len(self._entries), self._draw_entry, places.get(selected, latest))

    def show_work(self, work: Work) -> None:
        """Until it comes, a row shows the files that its own records name."""
        self._work = work
        self.redraw()

    def move_to(self, row: int) -> None:
        is_rule = 0 <= row < len(self._entries) and self._entries[row] == _COMPACTED
        super().move_to(row + (1 if row > self.cursor else -1) if is_rule else row)

    def _draw_entry(self, row: int, width: int) -> Content:
        entry, digits = self._entries[row], len(str(len(self._session.turns)))
        if isinstance(entry, Checkpoint):
            if entry.part:
                return self._draw_step(entry, " " * digits, width)
            facts = turn_facts(entry.turn, self._patterns, self._work.by_prompt.get(entry.turn.id))
            return turn_row(entry.turn, facts, self._session.root, digits, width, self._prompts)
        if entry == _PREVIOUS:
            session = self.previous if width > len(self.previous) + 27 else self.previous[:8]
            return line((f"/resume {session}", ACCENT), (" (previous session)", MUTED))
        return line((" compacted ".center(width, "╌") if entry == _COMPACTED else f"{' ' * digits} (now)", MUTED))

    def _draw_step(self, step: Checkpoint, indent: str, width: int) -> Content:
        name, call = line((f"{indent} {step.name} ", MUTED)), step.call
        if call is None:
            return line(name, ("(as the prompt left it)", MUTED))
        files = self._work.of_step(step)
        counts = line_counts(sum(added for added, _ in files.values()), sum(removed for _, removed in files.values()))
        facts = line((f"{count(len(files), 'file')} ", MUTED), counts) if len(files) > 1 and width > 50 else counts
        tool = line(("↳" if call.source.agent else "", MUTED), ("$ " if call.act is Act.SHELL else "", ACCENT))
        summary = summary_of(call, self._session.root)
        if call.act is Act.EDIT:
            tool += line((f"{call.tool} ", ACCENT))
            summary = tail(summary, max(width - name.cell_length - tool.cell_length - facts.cell_length - 1, 8))
        return spread(line(name, tool, summary), facts, width, keep=width * 2 // 3)


def _name(entry: _Entry) -> str:
    if isinstance(entry, str):
        return entry
    return f"{entry.turn.id}.{entry.part}" if entry.part else entry.turn.id
