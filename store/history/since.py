"""What going back to some moment takes back, and whose work in each file would go with it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping

from ckpt_tui.store.content.comparison import differing_runs
from ckpt_tui.store.content.state import Shape, State
from ckpt_tui.store.facts.events import Author
from ckpt_tui.store.facts.version import Evidence, Version
from ckpt_tui.store.history.transition import Transition

Work = tuple[Transition, ...]


class Since:
    """For one timeline and one session. Work follows a file through moves and copies.

    A file that returns to an earlier state, by a restore or otherwise, holds the same work as it did then.
    """

    def __init__(self, transitions: list[Transition], session_id: str) -> None:
        self.transitions, self.session_id = transitions, session_id
        self.by_path: Mapping[str, list[Transition]] = defaultdict(list)
        for transition in transitions:
            self.by_path[transition.path].append(transition)
        # For each file that went unrecorded, the work that was in it.
        self.departures: dict[Transition, Work] = {}
        self._today = self._follow(transitions)

    def own(self, path: str) -> list[Transition]:
        return [one for one in self.by_path[path] if one.is_by(self.session_id)]

    def by_others(self, path: str) -> list[Transition]:
        return self.others_among(self._today[path])

    def arrivals(self, path: str) -> list[Transition]:
        """The changes that may have brought in bytes of another file, which it holds today."""
        return [one for one in self._today[path] if one.is_arrival]

    def others_among(self, work: Iterable[Transition]) -> list[Transition]:
        return list(filter(self._is_by_others, work))

    def _is_by_others(self, transition: Transition) -> bool:
        """A restore point or a put-back writes nobody's lines. An undo, or another session's rewind, may."""
        if transition.is_restore and transition.actor.author is Author.UNKNOWN:
            return transition.actor.session_id not in (self.session_id, None)
        return not transition.is_by(self.session_id)

    def _follow(self, transitions: list[Transition]) -> dict[str, Work]:
        live: dict[str, Work] = defaultdict(tuple)
        held_by: dict[tuple[str, Shape, str], Work] = {}
        everyones: list[Transition] = []
        moving: Work = ()
        first: dict[str, Version | None] = {}
        for one in transitions:
            path, transfer = one.path, one.transfer
            first.setdefault(path, one.before)
            if one.before:
                held_by.setdefault(_key(path, one.before), live[path])
            if one.is_departure:
                self.departures[one] = live[path]
            if transfer and path == transfer.source:
                moving, live[path] = live[path], ()
            elif transfer:
                live[path] = moving if transfer.moves else live[transfer.source]
            elif one.after and _key(path, one.after) in held_by:
                live[path] = held_by[_key(path, one.after)]
                continue
            elif one.starts_afresh:
                # A restore of some hunks may keep a line that someone repeated or moved, and drop their new ones.
                gained = _written(first[path], one.after) if one.is_restore and everyones else set()
                live[path] = tuple(other for other in everyones if _is_in(other, one.after) or _wrote(other, gained))
            if self._is_by_others(one) or one.is_arrival:
                live[path] += (one,)
                everyones.append(one)
        return live


def costs_no_line(transition: Transition, target: State) -> bool:
    """Whether the change was only one of mode, or only took out lines that the target lacks too."""
    if transition.changes_only_the_mode:
        return True
    if transition.transfer or transition.leaves_no_file or not target.exists:
        return False
    old, new, then = map(lines_of, (transition.before, transition.after, Version(target, Evidence.MERGE)))
    if old is None or new is None or then is None or _written(transition.before, transition.after):
        return False
    return bool(old - new) and then.isdisjoint(line for line in old - new if line.strip())


def _key(path: str, version: Version) -> tuple[str, Shape, str]:
    return path, version.state.shape, version.state.digest


def _is_in(transition: Transition, version: Version | None) -> bool:
    """Whether a line that it wrote is in the version, or one that it only removed is missing."""
    if version and not version.exists:
        return False
    old, new, now = map(lines_of, (transition.before, transition.after, version))
    if old is None or new is None or now is None:
        return True
    added, removed = new - old, old - new
    if added:
        return not added.isdisjoint(now)
    return not removed or not removed <= now


def _wrote(transition: Transition, lines: set[str]) -> bool:
    return bool(lines) and not lines.isdisjoint(_written(transition.before, transition.after))


def _written(before: Version | None, after: Version | None) -> set[str]:
    """The lines that a diff of the two would add."""
    old_text, new_text = (version.text() if version else None for version in (before, after))
    if old_text is None or new_text is None:
        return set()
    new = new_text.split("\n")
    return {line for run in differing_runs(old_text.split("\n"), new) for line in new[run.new_start : run.new_end]}


def lines_of(version: Version | None) -> set[str] | None:
    if version and not version.exists:
        return set()
    text = version.text() if version else None
    return None if text is None else set(text.split("\n"))
