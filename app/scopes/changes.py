"""How a change that has happened is shown, in every scope that shows one."""

from __future__ import annotations

from textual.content import Content

from ckpt_tui.app.pages.diff_page import Sides
from ckpt_tui.store.content.state import ABSENT
from ckpt_tui.store.facts.events import Actor
from ckpt_tui.store.history.answers import Answer
from ckpt_tui.widgets.file_list import FileRow
from ckpt_tui.widgets.text import WARN, line


def row_of(path: str, before: Answer, after: Answer) -> FileRow:
    return FileRow(path, "created" if before.state == ABSENT else "deleted" if after.state == ABSENT else "changed")


def sides_of(before: Answer, after: Answer, *notes: Content, author: Actor | None = None) -> Sides:
    if why := before.warning or after.warning:
        notes += (line((f"{'Not certain' if before.state and after.state else 'Not known'}: {why}.", WARN)),)
    return Sides(
        before.state or ABSENT, after.state if before.state else None, notes, (before.doubt, after.doubt), author
    )
