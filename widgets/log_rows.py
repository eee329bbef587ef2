"""How a project's log is drawn: its entries, and the files that each touched."""

from __future__ import annotations

import os
import time

from textual.content import Content

from ckpt_tui.store.agents.kinds import marked
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.wording import count, one_line
from ckpt_tui.store.facts.doubts import Certainty
from ckpt_tui.store.queries.log import Entry, Kind
from ckpt_tui.store.queries.touches import CHANGED, CREATED, DELETED, MOVED, Touch
from ckpt_tui.widgets.text import ACCENT, BAD, GOOD, MUTED, WARN, fit, line, spread, tail

_ACTIONS = {CREATED: GOOD, CHANGED: WARN, DELETED: BAD, MOVED: ACCENT}
_WHO = {Kind.OUTSIDE: WARN, Kind.RESTORE: GOOD, Kind.POINT: GOOD}
_ROOM_FOR_A_SESSION = 60


def when(entry: Entry) -> str:
    """Eleven cells at most: today needs no date. A time that is only the latest possible one is marked."""
    then, now = time.localtime(entry.time), time.localtime(time.time())
    form = "%H:%M" if then[:3] == now[:3] else "%m-%d %H:%M" if then.tm_year == now.tm_year else "%Y-%m-%d"
    return time.strftime(form, then) + ("" if entry.is_dated else "?")


def entry_row(entry: Entry, width: int, time_width: int, *, of_one_file: bool = False) -> Content:
    left = line((f"{when(entry):<{time_width}} ", MUTED))
    if entry.session_id is None:
        left += line((f"{entry.who} ", _WHO[entry.kind]), entry.title)
    else:
        if width >= _ROOM_FOR_A_SESSION:
            left += fit(line((marked(entry.session_title, entry.transcript), ACCENT)), min(width // 5, 22)) + " "
        else:
            left += line((marked("", entry.transcript), ACCENT))
        left += line((f"{entry.checkpoint} ", MUTED), entry.title)
    action = entry.files[0].action if of_one_file else ""
    right = line((action, _ACTIONS[action])) if of_one_file else _files(entry)
    return spread(left, right, width, keep=width * 2 // 3)


def step_row(step: Entry, root: str, width: int, time_width: int) -> Content:
    name = line((f"{'':<{time_width}}   {step.checkpoint} ", MUTED))
    if step.command:
        return spread(line(name, ("$ ", ACCENT), one_line(step.command)), _files(step), width, width * 2 // 3)
    return name + touch_row(step.files[0], root, width - name.cell_length)


def _files(entry: Entry) -> Content:
    files = entry.files
    deleted = sum(touch.action == DELETED for touch in files)
    if len(files) == 1:
        return line((tail(os.path.basename(files[0].path), 20), BAD if deleted else MUTED))
    if deleted:
        return line((f"{deleted:,} of {len(files):,} deleted", BAD))
    return line((count(len(files), "file") if files else "", MUTED))


def touch_row(touch: Touch, root: str, width: int) -> Content:
    action = line((f"{touch.action:<8}", _ACTIONS[touch.action]))
    row = action + line(tail(shown(touch.path, root), width - action.cell_length))
    return line(row, (f"  from {shown(touch.moved_from, root)}", MUTED)) if touch.moved_from else row


def deleted_row(entry: Entry, touch: Touch, root: str, width: int, time_width: int) -> Content:
    if touch.comes_back is None:
        outlook = ("lost     ", BAD)
    else:
        outlook = ("uncertain", WARN) if touch.comes_back is Certainty.UNCERTAIN else ("saved    ", GOOD)
    lead = line((f"{when(entry):<{time_width}} ", MUTED), outlook, " ")
    name = lead + line(tail(shown(touch.path, root), (width - lead.cell_length) * 2 // 3))
    cause = f"$ {one_line(entry.command)}" if entry.command else entry.who
    return spread(name, line((cause, MUTED)), width, keep=name.cell_length)


def entry_note(entry: Entry) -> str:
    """Who and when, in full."""
    if entry.session_id is None:
        return f"{entry.title}, {entry.when}."
    what = f"Step {entry.checkpoint}" if "." in entry.checkpoint else f"Prompt {entry.checkpoint}"
    command = f": $ {one_line(entry.command, 120)}" if entry.command else ""
    return f'{what} of "{one_line(entry.session_title, 40)}", {entry.when}{command}'
