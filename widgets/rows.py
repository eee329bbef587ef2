"""How a session and a prompt are drawn as rows."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from textual.content import Content

from ckpt_tui.store.agents.kinds import Agent
from ckpt_tui.store.agents.titles import title_of_prompt
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.wording import age, count, one_line
from ckpt_tui.store.index.catalog import SessionRow
from ckpt_tui.store.index.departures import Departure
from ckpt_tui.store.index.search import Hit
from ckpt_tui.widgets.peers import Peers
from ckpt_tui.widgets.text import ACCENT, GOOD, MUTED, WARN, Part, cut, fit, line, line_counts, spread, tail, text

if TYPE_CHECKING:
    from ckpt_tui.store.agents.session import Session, Turn
    from ckpt_tui.store.queries.summary import TurnFacts

_WARN_DAYS = 5
_ROOM_FOR_WORDS, _ROOM_FOR_ALL = 64, 90


@dataclass(frozen=True, slots=True)
class SessionMarks:
    running: bool
    background: bool
    pinned: bool
    days_left: float

    @property
    def expiring(self) -> bool:
        return self.days_left < _WARN_DAYS and not self.pinned


def twig(last: tuple[bool, ...], members: int, is_open: bool) -> str:
    if not last:
        return "  " if members == 1 else "▾ " if is_open else "▸ "
    return "  " + "".join("  " if done else "│ " for done in last[:-1]) + ("└ " if last[-1] else "├ ")


class SessionColumns:
    """What the rows of one list have in common. A column in which they all agree gives way in a narrow window."""

    def __init__(self, rows: Sequence[SessionRow], *, with_project: bool) -> None:
        self.titles = Peers(row.title for row in rows)
        self.branches = Peers(row.branch for row in rows)
        self.projects = Peers(os.path.basename(row.cwd) for row in rows)
        self.with_project = with_project
        self.has_one_branch = all(row.branch == rows[0].branch for row in rows)


class SessionName(NamedTuple):
    """`lead` draws its place in a group, and `hidden` counts the forks of a closed one."""

    lead: str
    title: str
    hidden: int
    departure: Departure | None


def session_row(
    row: SessionRow, name: SessionName, marks: SessionMarks, columns: SessionColumns, width: int
) -> Content:
    days_left = int(min(marks.days_left, _WARN_DAYS))
    days = "expires today" if days_left < 1 else f"{count(days_left, 'day')} left"
    notes = [
        (row.agent, ACCENT, row.agent is not Agent.CLAUDE),
        ("● running", GOOD, marks.running),
        ("background", MUTED, marks.background),
        ("headless", MUTED, row.headless),
        ("pinned", ACCENT, marks.pinned),
        (days, WARN, marks.expiring),
        (count(row.unreadable, "bad line"), WARN, row.unreadable),
    ]
    right: list[Part] = [(f"{note} ", style) for note, style, applies in notes if applies]
    messages = f"{row.message_count:>4}"
    if width >= _ROOM_FOR_WORDS:
        messages += " msg " if row.message_count == 1 else " msgs"
    right.append((f"{age(row.last_activity):>3} {messages}", MUTED))
    if width >= _ROOM_FOR_ALL or not columns.has_one_branch:
        right += ["  ", _column(columns.branches, row.branch, ACCENT, min(14, width // 7))]
    if columns.with_project:
        right += [" ", _column(columns.projects, os.path.basename(row.cwd), MUTED, min(15, width // 6))]
    forks = text((f" +{count(name.hidden, 'fork')}" if name.hidden else "", ACCENT))
    facts = text(*right)
    room = max(16, width - facts.cell_length - forks.cell_length - 1)
    return spread(text(cut(_session_name(name, columns.titles, room), room), forks), facts, width, keep=24)


def _session_name(name: SessionName, titles: Peers, width: int) -> Content:
    """A fork's title shares the row with where it left its parent, and its first own prompt."""
    lead, departure, room = line((name.lead, MUTED)), name.departure, width - len(name.lead)
    if departure is None:
        return line(lead, titles.shortened(name.title, room))
    where = f"after {departure.after}" if departure.after and room < _ROOM_FOR_WORDS else departure.where
    story = line((f"{where}: ", ACCENT), (departure.prompt or "no prompt of its own yet", MUTED if name.title else ""))
    if not name.title:
        return line(lead, story)
    share = max(room * 2 // 5, room - story.cell_length - 1)
    return line(lead, cut(line(titles.shortened(name.title, share)), share), " ", story)


def _column(peers: Peers, words: str, style: str, width: int) -> Content:
    return _fitted(peers.shortened(words, width), style, width)


@lru_cache(maxsize=256)
def _fitted(words: str, style: str, width: int) -> Content:
    return fit(line((words, style)), width)


def hit_row(hit: Hit, query: str, width: int) -> Content:
    words, first = one_line(hit.line), query.split()[0] if query.split() else ""
    start = max(0, words.lower().find(first.lower()) - width // 3) if len(words) > width - 12 else 0
    excerpt = f"…{words[start:]}" if start else words
    content = line((f"    {hit.kind}: ", MUTED), excerpt)
    for word in query.lower().split():
        place = content.plain.lower().find(word, len(hit.kind) + 6)
        if place >= 0:
            content = content.stylize(f"bold underline {WARN}", place, place + len(word))
    return content


def turn_facts_text(turn: Turn, facts: TurnFacts, root: str, width: int) -> Content:
    """As much as the width allows: what left the machine first, then the files, then the shell."""
    parts = [line((f"⚠ {facts.outside[0]}", WARN))] if facts.outside else []
    if facts.files:
        name = os.path.basename(next(iter(facts.files))) if len(facts.files) == 1 else count(len(facts.files), "file")
        roomy = width >= (60 if parts else 44) or (len(facts.files) > 1 and not parts)
        label = line((tail(shown(name, root), 20) + " ", MUTED)) if roomy or not facts.added + facts.removed else ""
        parts.append(text(label, line_counts(facts.added, facts.removed)))
    if facts.commands and not facts.outside:
        parts.append(text(("$ shell" if width >= 44 or not parts else "$", ACCENT)))
    return Content(" ").join(parts)


def turn_row(turn: Turn, facts: TurnFacts, root: str, digits: int, width: int, peers: Peers | None = None) -> Content:
    """An abandoned branch is drawn off to the side of the line that carried on."""
    starts_branch = not (turn.parent and turn.parent.abandoned and turn.parent.number == turn.number - 1)
    branch = "" if not turn.abandoned else "├─╮ " if starts_branch else "│ ┊ "
    style = "dim italic" if turn.abandoned else ""
    lead, words = f"{turn.number:>{digits}} {branch}", title_of_prompt(turn.text)
    right, keep = turn_facts_text(turn, facts, root, width), max(16, width // 2)
    if peers:
        words = peers.shortened(words, max(keep, width - right.cell_length - 1) - len(lead))
    return spread(line((lead, MUTED), (words, style)), right, width, keep=keep)


def prompts_of(session: Session) -> Peers:
    return Peers(title_of_prompt(turn.text) for turn in session.turns)
