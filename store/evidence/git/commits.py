"""What the commits that HEAD has been on show of the working tree."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ckpt_tui.store.evidence.calls import GitRun
from ckpt_tui.store.evidence.git.absences import Absences
from ckpt_tui.store.evidence.git.commands import is_plain_commit, names_of, words_of
from ckpt_tui.store.evidence.git.times import Stop
from ckpt_tui.store.evidence.git.versions import Versions
from ckpt_tui.store.facts.events import Observation
from ckpt_tui.store.git.repository import Repository
from ckpt_tui.store.git.trees import TreeEntry, names_above

_PLAIN_ADD = "-A --all -u --update -v --verbose -f --force"
_COMMIT = re.compile(r"\bgit\b[^;&|\n]* commit\b")
_ADD_THEN_COMMIT = re.compile(r"\bgit +add\b[^;&|\n]*&&[\s\\]*git +commit\b")


class _Showing(NamedTuple):
    """A commit took the files under `names` from the disk at `time`; with `untracked`, every one that there was."""

    time: float
    names: frozenset[str]
    untracked: bool = False


class _Step(NamedTuple):
    """From the stop at `place` on, the file was this."""

    place: int
    entry: TreeEntry | None


class Commits:
    """`stops` begins with the session's start."""

    def __init__(
        self, repository: Repository, versions: Versions, absences: Absences, stops: list[Stop], runs: list[GitRun]
    ) -> None:
        self._repository, self._versions, self._absences = repository, versions, absences
        self.stops = stops
        self._times: dict[int, float] = {}
        # By name, the places of the stops that show every tracked file under it.
        self._shown: dict[str, list[int]] = defaultdict(list)
        # The places of the stops that show untracked files too, and so prove an absence.
        self._shown_whole: list[int] = []
        earlier = {later: run for run, later in pairwise(runs)}
        for place, stop in enumerate(stops):
            showing = self._showing(stop.run, earlier.get(stop.run)) if stop.run and stop.sure else None
            if showing:
                self._times[place] = showing.time
                for name in showing.names:
                    self._shown[name].append(place)
                if showing.untracked:
                    self._shown_whole.append(place)

        self.show_files = bool(self._times)

    def _showing(self, run: GitRun, before: GitRun | None) -> _Showing | None:
        if not is_plain_commit(run):
            return None
        added = self._added(before) if before and before.actor == run.actor else None
        if words_of(run).has("-a", "--all") and not (added and added.untracked):
            return _Showing(run.time, frozenset([""]))
        return added

    def _added(self, run: GitRun) -> _Showing | None:
        words = words_of(run)
        if run.subcommand != "add" or not run.certain or run.cwd is None or not words.only(_PLAIN_ADD):
            return None
        if not _commits_straight_after_adding(run.actor.command or ""):
            return None
        if not words.operands and not words.has("-A", "--all", "-u", "--update"):
            return None
        names = names_of(words.operands or [":/"], run.cwd, self._repository.root)
        if names is None:
            return None
        # Only then is every .gitignore in the commit as it was on disk.
        return _Showing(run.time, names, untracked="" in names and not words.has("-u", "--update"))

    @cached_property
    def steps(self) -> dict[str, list[_Step]]:
        """Only the files that changed from one stop to the next."""
        steps = defaultdict(list)
        for place, (old, new) in enumerate(pairwise(self.stops), 1):
            for name, entry in self._repository.objects.differences(old.commit, new.commit):
                steps[name].append(_Step(place, entry))
        return dict(steps)

    def place_at(self, time: float) -> int:
        """Of the stop at which HEAD was just before that time."""
        return max(bisect_left(self.stops, time, key=lambda stop: stop.time) - 1, 0)

    def observations(self, name: str, at_first: TreeEntry | None) -> Iterator[Observation]:
        """Of a stretch of commits with the same copy, only the first and the last that show it."""
        if len(self.stops) == 1:
            return
        steps = [_Step(0, at_first), *self.steps.get(name, ()), _Step(len(self.stops), None)]
        shown = self._places_showing(name)
        for (start, entry), (end, _) in pairwise(steps):
            places = _first_and_last(shown if entry else self._shown_whole, start, end)
            stop = self.stops[start]
            # A reset's files are a change, or were not written at all.
            if entry and start and start not in places and not (stop.run and stop.run.subcommand == "reset"):
                yield self._versions.observation(stop.time, stop.commit, name, entry, firm=False)
            for place in places:
                time, commit = self._times[place], self.stops[place].commit
                if entry:
                    yield self._versions.observation(time, commit, name, entry, firm=True)
                elif self._repository.objects.entry(commit, name) is None:
                    yield self._absences.observation(time, commit, name)

    def _places_showing(self, name: str) -> list[int]:
        found = [self._shown[above] for above in [name, *names_above(name)] if above in self._shown]
        return found[0] if len(found) == 1 else sorted(place for places in found for place in places)


def _commits_straight_after_adding(command: str) -> bool:
    """Only the text shows that nothing stood between the two, such as a `git mv`."""
    pairs = len(_ADD_THEN_COMMIT.findall(command))
    return pairs > 0 and pairs == len(_COMMIT.findall(command))


def _first_and_last(places: list[int], start: int, end: int) -> list[int]:
    first, last = bisect_left(places, start), bisect_right(places, end - 1) - 1
    return sorted({places[first], places[last]}) if first <= last else []
