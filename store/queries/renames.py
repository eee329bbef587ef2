"""Renames that nothing recorded, such as a person's: one file went, and one much like it turned up meanwhile."""

from __future__ import annotations

import os
from collections import Counter
from contextlib import closing

from ckpt_tui.store.agents.session import Session
from ckpt_tui.store.base.paths import folder_of
from ckpt_tui.store.facts.events import BEGINNING
from ckpt_tui.store.facts.version import Version
from ckpt_tui.store.history.blame import UNKNOWN, Text, text_removed_by
from ckpt_tui.store.history.infer.transitions import Transition
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.queries.history import History
from ckpt_tui.store.queries.last_known import removal_of

# As for git.
_LEAST_LIKENESS = 0.5
_MOST_CANDIDATES = 30


class Renames:
    """`history` is of the file that is asked about, and `began` is when the project's first session did."""

    def __init__(self, chronicle: Chronicle, history: History, began: float) -> None:
        self._chronicle, self._history, self._began = chronicle, history, began
        self._sessions = {source.session.id: source.session for source in history.sources}
        self._followed: set[str] = set()

    def session_of(self, session_id: str | None) -> Session | None:
        """Also of those that only knew the file by an earlier name."""
        return self._sessions.get(session_id or "")

    def origin(self, path: str, version: Version, earliest: float, latest: float) -> Text | None:
        text = version.text()
        self._followed.add(path)
        candidates = self._gone_files_like(path) if text else []
        if not (text and candidates):
            return None
        with closing(self._chronicle.of_editors(candidates)) as history:
            removals = {one: _unrecorded_removal(history, one, earliest, latest) for one in candidates}
            likeness = {one: _likeness(text, step.before) for one, step in removals.items() if step and step.before}
        best = [one for one, share in likeness.items() if share == max(likeness.values()) and share >= _LEAST_LIKENESS]
        if not best:
            return None
        with closing(self._chronicle.of_file(best[0], with_the_first=True)) as history:
            self._sessions.update((source.session.id, source.session) for source in history.sources)
            self._followed.add(best[0])
            line = history.line(best[0])
            removal = _unrecorded_removal(history, best[0], earliest, latest)
            found = text_removed_by(removal, line, self._began, self.origin) if removal else None
        return found._replace(authors=[UNKNOWN] * len(found.authors)) if found and len(best) > 1 else found

    def _gone_files_like(self, path: str) -> list[str]:
        """Those with the same name first, then those with the same ending, then those in its folder."""
        history, name = self._history, os.path.basename(path)
        known = self._chronicle.activity.edited_files() | history.named(BEGINNING) | history.git.changed(BEGINNING)

        def nearness(other: str) -> tuple[bool, bool, bool, str]:
            same_ending = os.path.splitext(other)[1] == os.path.splitext(path)[1]
            return os.path.basename(other) == name, same_ending, folder_of(other) == folder_of(path), other

        gone = (one for one in known - self._followed if not os.path.lexists(one))
        return sorted(gone, key=nearness, reverse=True)[:_MOST_CANDIDATES]


def _unrecorded_removal(history: History, path: str, earliest: float, latest: float) -> Transition | None:
    removal = removal_of(history, history.line(path), path)
    if removal is None or removal.step.link is not None:
        return None
    step = removal.step
    return step if step.earliest <= latest and earliest <= step.time else None


def _likeness(text: str, other: Version) -> float:
    """The share of the longer one's characters that is in lines which both have."""
    ours, theirs = (Counter(one.split("\n")) for one in (text, other.text() or ""))
    return _characters(ours & theirs) / max(_characters(ours), _characters(theirs), 1)


def _characters(lines: Counter[str]) -> int:
    return sum(len(line) * times for line, times in lines.items())
