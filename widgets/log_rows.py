"""How a project's log is drawn, in straight columns."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Collection, Sequence

from textual.content import Content

from ckpt_tui.store.agents.kinds import marked
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.wording import count, one_line
from ckpt_tui.store.facts.events import Author
from ckpt_tui.store.queries.log import Entry, Kind
from ckpt_tui.store.queries.touches import CHANGED, CREATED, DELETED, MOVED
from ckpt_tui.widgets.peers import Peers
from ckpt_tui.widgets.text import ACCENT, BAD, GOOD, MUTED, WARN, cut, fit, line, line_counts

_ACTIONS = {CREATED: GOOD, CHANGED: WARN, DELETED: BAD, MOVED: ACCENT}
_WHO = {Kind.OUTSIDE: WARN, Kind.RESTORE: GOOD, Kind.POINT: GOOD, Kind.GIT: MUTED}
_ROOM_FOR_A_SESSION, _ROOM_FOR_LINES = 44, 72
_FILES, _LINES = 9, 10


def when(entry: Entry) -> str:
    """Eleven cells at most: today needs no date. A time that is only the latest possible one is marked."""
    then, now = time.localtime(entry.time), time.localtime(time.time())
    form = "%H:%M" if then[:3] == now[:3] else "%m-%d %H:%M" if then.tm_year == now.tm_year else "%Y-%m-%d"
    return time.strftime(form, then) + ("" if entry.is_dated else "?")


class LogColumns:
    """What the rows of one log have in common. Sessions with one title, as forks have, are told apart by their ids."""

    def __init__(self, entries: Sequence[Entry], root: str, running: Collection[str]) -> None:
        self._root, self._running = root, running
        ends = [*entries[:1], *entries[-1:], *(entry for entry in entries[:200] if not entry.is_dated)]
        self._time_width = max((len(when(entry)) for entry in ends), default=5)
        self._number_width = max((len(entry.checkpoint) for entry in entries), default=1)
        self._titles = {entry.session_id: entry.session_title for entry in entries if entry.session_id}
        self._peers = Peers(self._titles.values())
        self._sharing = Counter(self._titles.values())

    def row(self, entry: Entry, lines: tuple[int, int], width: int, *, of_one_file: bool = False) -> Content:
        left = line((f"{when(entry):<{self._time_width}} ", MUTED))
        if width >= _ROOM_FOR_A_SESSION:
            left += fit(self._who(entry, self._who_width(width)), self._who_width(width)) + " "
        left += line((f"{entry.checkpoint:>{self._number_width}} ", MUTED), (entry.title, _title_style(entry)))
        action = entry.files[0].action if of_one_file else ""
        files = line((f"{action:>{_FILES}}", _ACTIONS[action])) if of_one_file else _files(entry)
        return _with_counts(left, files, lines, width)

    def step_row(self, step: Entry, lines: tuple[int, int], width: int) -> Content:
        indent = self._time_width + (self._who_width(width) + 1 if width >= _ROOM_FOR_A_SESSION else 0)
        name = line((f"{'':<{indent}}  {step.checkpoint} ", MUTED))
        what = line(("$ ", ACCENT), one_line(step.command)) if step.command else shown(step.files[0].path, self._root)
        return _with_counts(line(name, what), _files(step), lines, width)

    def _who_width(self, width: int) -> int:
        return min(width // 5, 22)

    def _who(self, entry: Entry, width: int) -> Content:
        if entry.session_id is None:
            is_a_persons = entry.kind is Kind.OUTSIDE and entry.author is Author.OUTSIDE
            return line(("you" if is_a_persons else entry.who, _WHO[entry.kind]))
        mark = line(("● " if entry.session_id in self._running else "", GOOD))
        tag = line((f" {entry.session_id[-4:]}" if self._sharing[entry.session_title] > 1 else "", WARN))
        room = width - mark.cell_length - tag.cell_length
        title = marked(self._peers.shortened(entry.session_title, room), entry.transcript)
        return line(mark, cut(line((title, ACCENT)), room), tag)


def _title_style(entry: Entry) -> str:
    return MUTED if entry.kind is Kind.GIT else ""


def _with_counts(left: Content, files: Content, lines: tuple[int, int], width: int) -> Content:
    counts = line_counts(*lines)
    right = line(files, " " * max(_LINES - counts.cell_length, 1), counts) if width >= _ROOM_FOR_LINES else files
    return line(fit(left, width - right.cell_length - 1), " ", right)


def _files(entry: Entry) -> Content:
    """Red if one was deleted."""
    words = count(len(entry.files), "file") + " " * (len(entry.files) == 1) if entry.files else ""
    return line((f"{words:>{_FILES}}", BAD if any(touch.action == DELETED for touch in entry.files) else MUTED))


def entry_note(entry: Entry) -> str:
    """Who and when, in full."""
    if entry.session_id is None:
        return f"{entry.title}, {entry.when}."
    what = f"Step {entry.checkpoint}" if "." in entry.checkpoint else f"Prompt {entry.checkpoint}"
    command = f": $ {one_line(entry.command, 120)}" if entry.command else ""
    return f'{what} of "{one_line(entry.session_title, 40)}", {entry.when}{command}'
