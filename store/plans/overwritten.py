"""Files that a plan leaves alone, although a script or a formatter may have changed them before their last writer."""

from __future__ import annotations

from collections.abc import Sequence

from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.wording import some
from ckpt_tui.store.facts.events import BEGINNING, NOW, Actor, Reach
from ckpt_tui.store.history.infer.transitions import is_by
from ckpt_tui.store.history.timeline import FileTimeline
from ckpt_tui.store.queries.answers import find
from ckpt_tui.store.queries.disposable import is_project_file
from ckpt_tui.store.queries.history import History
from ckpt_tui.store.restore.plan import Item

_SCRIPTS = (Reach.EXISTING_FILES, Reach.ANY_FILE)


class Overwritten:
    """A file's time shows only who wrote last, so without a snapshot nothing tells what such a command did to it."""

    def __init__(self, history: History, start: float, end: float = NOW) -> None:
        self._history, self._start, self._end = history, start, end
        copy = history.snapshots.copy_at(history.since)
        was_watched = copy and not copy.manifest.shortfall
        self._is_in_doubt = not was_watched and bool(history.unnamed_writers(start))
        self._suspects: dict[str, Actor] = {}

    def add(self, line: FileTimeline, items: Sequence[Item]) -> None:
        if not self._is_in_doubt:
            return
        history = self._history
        for path in line.paths - {item.path for item in items}:
            if is_project_file(path, history.project.root) and history.now(path).exists:
                until = min(self._last_hiding_write(line, path), self._end)
                if suspect := history.gaps_of(path).first(_SCRIPTS, self._start, until):
                    self._suspects[path] = suspect

    def _last_hiding_write(self, line: FileTimeline, path: str) -> float:
        if find(self._history, path, self._start).state is None:
            return self._history.now(path).modified
        theirs = (step for step in line.steps_to(path) if not is_by(step, self._history.session.id))
        return max((step.time for step in theirs if step.may_hide_another), default=BEGINNING)

    def warnings(self) -> tuple[str, ...]:
        if not self._suspects:
            return ()
        names = some(sorted(shown(path, self._history.project.root) for path in self._suspects))
        commands = some(sorted({suspect.label for suspect in self._suspects.values()}), 2)
        return (f"Left alone, since they were written again later: {names}. Any change by {commands} stays in them.",)
