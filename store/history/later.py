"""The sessions long after the one that a question is about. Most have no bearing on its files, and stay unread."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from ckpt_tui.store.evidence.sessions import ProjectSessions
from ckpt_tui.store.history.since import lines_of
from ckpt_tui.store.history.timeline import FileTimeline

if TYPE_CHECKING:
    from ckpt_tui.store.index.catalog import SessionRow

# Fewer are simply read.
MANY = 20
# The first sessions after a commit are read too, since their git status closes the session's time.
_WITNESSES = 2
# Each reading sets the sources side by side again. After so many, the rest are read at once.
_MOST_READINGS = 4


class LaterSessions:
    """Those that are `unread`. Paths are as transcripts have them.

    A file is `settled` if git shows it whole after the session, and before any of these began. Then what it held
    in the session's time is known without them, and all that they can add is whose work is in it today.
    """

    def __init__(self, sessions: ProjectSessions, rows: Iterable[SessionRow] = ()) -> None:
        self._sessions, self._readings = sessions, 0
        self.unread = set(sorted(rows, key=lambda row: row.born)[_WITNESSES:])
        self.began = min((row.born for row in self.unread), default=0.0)

    def take(self, rows: Collection[SessionRow]) -> None:
        self._readings += 1
        self.unread -= set(rows) if self._readings < _MOST_READINGS else set(self.unread)

    def likely_to_bear_on(self, path: str, *, is_settled: bool) -> set[SessionRow]:
        editors = self._sessions.activity.editors_of([path])
        if is_settled and editors:
            editors = {max(editors, key=lambda row: row.last_activity)}
        return self.unread & (editors | self._sessions.commanding(path))

    def missing_from(self, timeline: FileTimeline, recorded: list[str], *, is_settled: bool) -> set[SessionRow]:
        """Those that could change what the timeline says. `recorded` are its paths."""
        if is_settled and _ends_with_new_lines_of_an_edit(timeline, self.began):
            return self.likely_to_bear_on(recorded[0], is_settled=True)
        if naming := self.unread.intersection(row for path in recorded for row in self._sessions.naming(path)):
            return naming
        windows = [one.window for one in timeline.transitions if not (one.change and one.before and one.after)]
        return {
            row for row in self.unread if any(row.born < end and start < row.last_activity for start, end in windows)
        }


def _ends_with_new_lines_of_an_edit(timeline: FileTimeline, after: float) -> bool:
    """Then that edit is the reason not to write the file, whatever came before it."""
    if not timeline.transitions:
        return False
    *earlier, last = timeline.transitions
    is_an_edit = last.change and last.actor.prompt_number and not last.actor.command and last.time > after
    old, new = lines_of(last.before), lines_of(last.after)
    if not (is_an_edit and last.after and old is not None and new and new - old):
        return False
    return not any(one.before and one.before.has_the_bytes_of(last.after) for one in earlier)
