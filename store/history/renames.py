"""The files that a file may have been renamed from, with nothing to record it, so that blame can follow its lines."""

from __future__ import annotations

import os

from ckpt_tui.store.base.paths import folder_of
from ckpt_tui.store.facts.events import BEGINNING
from ckpt_tui.store.facts.version import Version
from ckpt_tui.store.history.blame import UNKNOWN, Text, text_removed_by
from ckpt_tui.store.history.infer.moves import Departures
from ckpt_tui.store.history.project import History

_MOST_CANDIDATES = 30


class Renames:
    """`began` is when the project's first session did."""

    def __init__(self, history: History, began: float) -> None:
        self._history, self._began = history, began
        self._followed: set[str] = set()

    def origin(self, path: str, version: Version, earliest: float, latest: float) -> Text | None:
        self._followed.add(path)
        timelines = {other: self._history.file(other) for other in self._gone_files_like(path) if version.text()}
        transitions = (one for other, timeline in timelines.items() for one in timeline.transitions_of(other))
        departures = Departures(one for one in transitions if one.is_departure and one.before)
        sources = departures.sources_of(path, version, earliest, latest)
        if not sources:
            return None
        self._followed.add(sources[0].path)
        found = text_removed_by(sources[0], timelines[sources[0].path], self._began, self.origin)
        return found._replace(authors=[UNKNOWN] * len(found.authors)) if len(sources) > 1 else found

    def _gone_files_like(self, path: str) -> list[str]:
        """Those with the same name first, then those with the same ending, then those in its folder."""
        history, name = self._history, os.path.basename(path)
        known = history.git.changed(BEGINNING) | history.named(BEGINNING)

        def nearness(other: str) -> tuple[bool, bool, bool, str]:
            same_ending = os.path.splitext(other)[1] == os.path.splitext(path)[1]
            return os.path.basename(other) == name, same_ending, folder_of(other) == folder_of(path), other

        gone = (one for one in known - self._followed if not os.path.lexists(one))
        return sorted(gone, key=nearness, reverse=True)[:_MOST_CANDIDATES]
