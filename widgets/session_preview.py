"""The picker's preview: a session's prompts, what it changed, and how it ended."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from textual.content import Content

from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.wording import count, one_line
from ckpt_tui.widgets.lines import Pager
from ckpt_tui.widgets.rows import prompts_of, turn_row
from ckpt_tui.widgets.text import ACCENT, MUTED, STRONG, line, line_counts, spread, tail, text

if TYPE_CHECKING:
    from ckpt_tui.store.agents.session import Session
    from ckpt_tui.store.index.departures import Departure
    from ckpt_tui.store.queries.work import LineCounts, Work

_ROOM_FOR_LISTS = 7


class Previewed(NamedTuple):
    """Until its `work` is known, the files are those that its own records name."""

    session: Session
    last_reply: str
    sought_prompt: str
    departure: Departure | None
    work: Work | None = None


class SessionPreview(Pager, can_focus=False):
    def __init__(self, patterns: tuple[str, ...]) -> None:
        super().__init__(id="preview")
        self._patterns = patterns
        self._previewed: Previewed | None = None

    def show_nothing(self, why: str) -> None:
        self._previewed = None
        self.set_title("")
        self.show_message(why)

    def on_resize(self) -> None:
        if self._previewed:
            self.show_session(self._previewed)

    def show_session(self, previewed: Previewed) -> None:
        """The prompts end with the last, or just after the one that a search found."""
        from ckpt_tui.store.queries.summary import turn_facts

        self._previewed = session, _, sought, departure, work = previewed
        turns, peers, width = session.turns, prompts_of(session), max(self.size.width - 3, 20)
        title = count(len(turns), "prompt") + (f", forked {departure.where}" if departure else "")
        self.set_title(title, line(tail(session.cwd, max(self.size.width - 8, 10))))
        if not turns:
            self.show_message("No prompts yet.")
            return
        summary = _summary(previewed, width, max(self.size.height - len(turns), self.size.height // 2))
        room = max(self.size.height - len(summary), 1)
        end = next((turn.number + room // 2 for turn in turns if turn.id == sought), len(turns))
        listed = turns[: max(end, room)][-room:]

        def draw(place: int, width: int) -> Content:
            if place >= len(listed):
                return " " + summary[place - len(listed)]
            turn = listed[place]
            facts = turn_facts(turn, self._patterns, work.by_prompt.get(turn.id) if work else None)
            row = turn_row(turn, facts, session.root, len(str(len(turns))), width - 2, peers)
            return text("❯", row.stylize(STRONG)) if turn.id == sought else " " + row

        self.show(len(listed) + len(summary), draw)


def _summary(previewed: Previewed, width: int, height: int) -> list[Content]:
    files, reply = _changed_files(previewed), one_line(previewed.last_reply, 600)
    names = {shown(path, previewed.session.root): counts for path, counts in files.items()}
    if height < _ROOM_FOR_LISTS:
        changed = [line(("Changed ", ACCENT), ", ".join(list(names)[:20]))] if names else []
        return changed + ([line(("Ended   ", ACCENT), (reply, MUTED))] if reply else [])
    ending = line((reply, MUTED)).wrap(width)[: height // 3] if reply else []
    ending = [line(""), line(("Ended with", f"bold {ACCENT}")), *ending] if ending else []
    most = max(height - len(ending) - 2, 0)
    rows = [spread(line(tail(name, width - 12)), line_counts(*names[name]), width) for name in list(names)[:most]]
    heading = line(
        (f"Changed {count(len(names), 'file')}" if names else "No file is known to have changed", f"bold {ACCENT}")
    )
    return [line(""), heading, *rows, *ending]


def _changed_files(previewed: Previewed) -> LineCounts:
    """The most changed first."""
    totals: LineCounts = {}
    for turn in previewed.session.turns:
        files = previewed.work.by_prompt.get(turn.id, {}) if previewed.work else turn.changed_files()
        for path, (added, removed) in files.items():
            so_far = totals.get(path, (0, 0))
            totals[path] = so_far[0] + added, so_far[1] + removed
    return dict(sorted(totals.items(), key=lambda file: -sum(file[1])))
