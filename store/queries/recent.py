"""A folder's changes since some prompt, from no more sessions than bear on them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ckpt_tui.store.base.cancelling import StillWanted, while_wanted
from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.facts.events import BEGINNING, INSTANT, NOW
from ckpt_tui.store.history.changed_paths import changed_by_anyone
from ckpt_tui.store.history.project import History
from ckpt_tui.store.history.timeline import FileTimeline
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.queries.touches import Touch, touches_in

# What is dated just before a prompt, such as its git status or its snapshot, is no further from it than this.
_JUST_BEFORE = 10 * INSTANT


class FileChanges(NamedTuple):
    """The `touches` are all that the file has had since `since`. `is_told_by_records` is as in a `FileTimeline`."""

    since: float
    touches: list[Touch]
    is_told_by_records: bool


class Histories:
    """Those that one log has opened. They end with `close`."""

    def __init__(self, chronicle: Chronicle, still_wanted: StillWanted) -> None:
        self.chronicle, self._still_wanted = chronicle, still_wanted
        self.opened: list[History] = []

    def since(self, moment: float) -> History:
        if not (self.opened and self.opened[-1].since <= moment):
            self.opened.append(self.chronicle.history([moment]))
        return self.opened[-1]

    def from_prompt(self, time: float) -> History:
        """Not at the prompt's own moment, where a snapshot would stand in for git as it never does in the whole log."""
        return self.since(time + 2 * INSTANT)

    def telling(self, path: str, moment: float) -> History:
        """One that tells that file's changes since the moment as the whole log does."""
        history = self.since(moment)
        start = history.file(path).reaches_back_to(history.since)
        return self.since(start) if start < history.since - _JUST_BEFORE else history

    def close(self) -> None:
        for history in self.opened:
            history.close()

    def paths_in(self, folder: str, prompt_time: float = BEGINNING) -> set[str]:
        """Those that may have changed since. The project's own log also has what its sessions edited elsewhere."""
        history = self.from_prompt(prompt_time)
        changed = changed_by_anyone(history, history.since)
        paths = {path for path in changed if inside(path, folder)}
        if folder == self.chronicle.root:
            paths.update(path for source in history.sources.transcripts for path in source.edited(history.since, NOW))
            paths |= changed & history.edited_files
        return paths

    def changes_since(self, prompt_time: float, paths: Iterable[str]) -> dict[str, FileChanges]:
        """With the files that those were moved from and to."""
        history = self.from_prompt(prompt_time)
        found: dict[str, FileChanges] = {}
        further: dict[str, float] = {}
        for path in while_wanted(sorted(paths), self._still_wanted):
            if path in found or path in further:
                continue
            timeline = history.file(path)
            start = timeline.reaches_back_to(history.since)
            if start < history.since - _JUST_BEFORE:
                further.update(dict.fromkeys(timeline.paths, start))
            else:
                found |= _changes_in(history, timeline)
        return found | self.changes_since(min(further.values()) - _JUST_BEFORE, further) if further else found


def _changes_in(history: History, timeline: FileTimeline) -> dict[str, FileChanges]:
    touches = touches_in(history, timeline)
    by_records = timeline.is_told_by_records and all(touch.owner for touch in touches)
    return {
        path: FileChanges(history.since, [touch for touch in touches if touch.path == path], by_records)
        for path in timeline.paths
    }
