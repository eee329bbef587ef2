"""What recorded shell commands say about files. They are modelled, and never run."""

from __future__ import annotations

import math
import os
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from operator import attrgetter, itemgetter
from typing import NamedTuple

from ckpt_tui.store.base.paths import inside, lineage
from ckpt_tui.store.evidence.calls import CommandRun, GitRun
from ckpt_tui.store.evidence.commands.existing import Existing
from ckpt_tui.store.evidence.commands.locating import Locator
from ckpt_tui.store.evidence.commands.playback import FREE_CHANGES, Player, Timed
from ckpt_tui.store.facts.events import NOW, Actor, Change, Gap, Reach, Scope
from ckpt_tui.store.facts.gaps import covers
from ckpt_tui.store.shell.actions import Action, Alter, Carry, Git, MakeFolder, Remove, RemoveFolder, Unnamed, Write
from ckpt_tui.store.shell.budget import Budget, OverBudget
from ckpt_tui.store.shell.kinds import UNKNOWN
from ckpt_tui.store.shell.model import folders_worked_in, operations_of, steps_in, writes
from ckpt_tui.store.shell.words import is_pattern

# Most commands stay where they are, and need not be parsed again.
_GOES_ELSEWHERE = re.compile(r"\b(?:cd|pushd|tar|unzip|Set-Location|Push-Location)\b", re.IGNORECASE)


class _Played(NamedTuple):
    """`lost` are the calls that may have written in another folder than they meant to, or were too costly to play."""

    changes: dict[str, list[Change]]
    lost: list[Actor]


class Commands:
    """`locate` gives a recorded path's place today. `known` gives the time from which each file that
    other sources know of may have existed; it is called only for a pattern, a possible folder,
    or a step that may have failed unnoticed. It may use nothing of this that plays the commands.
    """

    def __init__(
        self, runs: list[CommandRun], root: str, locate: Callable[[str], str], known: Callable[[], Mapping[str, float]]
    ) -> None:
        self._root, self._known = root, known
        self._by_actor: dict[Actor, tuple[Timed, ...]] = {}
        self._locate = cache(locate)
        locators = {cwd: Locator(cwd, self._locate) for cwd in {run.cwd for run in runs}}
        for run in runs:
            self._by_actor[run.actor] = (*self._by_actor.get(run.actor, ()), *_timed(run, locators[run.cwd]))
        # Commands of several sessions or subagents may overlap.
        self._timed = sorted((one for some in self._by_actor.values() for one in some), key=attrgetter("time"))
        self.writers = [actor for actor, operations in self._by_actor.items() if operations]
        self.git_runs = [
            _git_run(one, one.operation.action) for one in self._timed if isinstance(one.operation.action, Git)
        ]

    @cached_property
    def gaps(self) -> list[Gap]:
        """In the order in which their calls began."""
        gaps = []
        for _, operation, actor, locator in self._timed:
            action = operation.action
            if isinstance(action, Unnamed):
                gaps.append(Gap(actor, action.reach, _scope(action, locator, self._root)))
        if any(one.operation.entered for one in self._timed) or any(map(_may_repeat, self._by_actor.values())):
            gaps += [Gap(actor, Reach.ANY_FILE, Scope(self._root)) for actor in self._played.lost]
        return sorted(dict.fromkeys(gaps), key=attrgetter("actor.started"))

    def changes(self, path: str) -> list[Change]:
        """In time order."""
        return self._played.changes.get(path, [])

    def paths(self, since: float, until: float = NOW) -> set[str]:
        """Those with a change in that time, both ends included."""
        start = bisect_left(self._by_time, since, key=itemgetter(0))
        end = bisect_right(self._by_time, until, key=itemgetter(0))
        return {path for _, paths in self._by_time[start:end] for path in paths}

    def named_by(self, actor: Actor) -> list[str]:
        """Every path, folder or pattern that the command names for writing."""
        operations = self._by_actor.get(actor, ())
        named = (one.locator.target(word).spelled() for one in operations for word in _named(one.operation.action))
        return list(dict.fromkeys(named))

    def may_reach(self, actor: Actor, path: str) -> bool:
        """Whether the command may have written the file, by name or not."""
        for _, operation, _, locator in self._by_actor.get(actor, ()):
            action = operation.action
            if isinstance(action, Unnamed) and covers(_scope(action, locator, self._root), path):
                return True
            if isinstance(action, Git) and writes(action) and inside(path, self._root):
                return True
            if any(inside(path, locator.path(word)) for word in _named(action)):
                return True
        return False

    def strays(self, run: CommandRun) -> set[str]:
        """The folders outside the project in which it may have written files that it does not name."""
        if inside(self._locate(run.cwd), self._root) and not _GOES_ELSEWHERE.search(run.actor.command or ""):
            return set()
        words = folders_worked_in(steps_in(run.actor.command or "", run.shell))
        folders = map(Locator(run.cwd, self._locate).path, words)
        return {folder for folder in folders if not inside(folder, self._root)}

    def written(self) -> dict[str, float]:
        """The files that were written by name, each with a time at which all of these commands were over."""
        over = max((actor.ended for actor in self.writers), default=NOW)
        return {
            locator.path(operation.action.path): over
            for _, operation, _, locator in self._timed
            if isinstance(operation.action, Write) and operation.action.data and operation.certain
            if not is_pattern(operation.action.path)
        }

    def removed_folders(self, since: float) -> set[str]:
        """What `rm -r` has been told to remove since then, but for patterns."""
        return {
            path
            for path, takers in self._taking.items()
            for time, operation, _, _ in takers
            if time > since and isinstance(operation.action, Remove) and operation.action.recursive
        }

    def removed_by(self, actor: Actor) -> list[str]:
        """What it told `rm` to remove, but for patterns."""
        return [
            locator.path(operation.action.path)
            for _, operation, _, locator in self._by_actor.get(actor, ())
            if isinstance(operation.action, Remove) and not is_pattern(operation.action.path)
        ]

    def taker_of_folder_above(self, path: str, since: float, until: float) -> Actor | None:
        """The first call that removed or moved one. It took along even the files that no source knows of."""
        taken = (one for folder in lineage(path)[1:] for one in self._taking.get(folder, ()))
        first = min((one for one in taken if since < one.time < until), key=attrgetter("time"), default=None)
        return first.actor if first else None

    @cached_property
    def _taking(self) -> dict[str, list[Timed]]:
        """By the path that each removes or moves away."""
        found: dict[str, list[Timed]] = {}
        for one in self._timed:
            action = one.operation.action
            if isinstance(action, Remove) or (isinstance(action, Carry) and action.moves):
                word = action.path if isinstance(action, Remove) else action.source
                if not is_pattern(word):
                    found.setdefault(one.locator.path(word), []).append(one)
        return found

    @cached_property
    def _played(self) -> _Played:
        too_costly: list[Actor] = []
        while isinstance(played := self._play_without(too_costly), Actor):
            too_costly.append(played)
        return played

    def _play_without(self, too_costly: list[Actor]) -> _Played | Actor:
        """Gives up at the first other command that goes over its budget, and returns that."""
        played, existing = _Played({}, list(too_costly)), Existing(self._known)
        budgets: dict[Actor, Budget] = defaultdict(Budget)
        for one in self._timed:
            action = one.operation.action
            names_no_file = isinstance(action, Git) or (isinstance(action, Unnamed) and action.folder is None)
            if names_no_file or one.actor in too_costly:
                continue
            player = Player(played.changes, existing, one, budgets[one.actor])
            try:
                player.play()
            except OverBudget:
                return one.actor
            if player.is_lost and writes(action):
                played.lost.append(one.actor)
        return played

    @cached_property
    def _by_time(self) -> list[tuple[float, list[str]]]:
        paths: dict[float, list[str]] = {}
        for path, changes in self._played.changes.items():
            for change in changes:
                paths.setdefault(change.time, []).append(path)
        return sorted(paths.items())


def _timed(run: CommandRun, locator: Locator) -> Iterator[Timed]:
    actor = run.actor
    operations = operations_of(actor.command or "", run.shell)
    length = actor.ended - actor.started if math.isfinite(actor.ended) else 1.0
    time = actor.started
    for number, operation in enumerate(operations, 1):
        # Each leaves room for one more moment, for an operation of two steps.
        time = max(actor.started + length * number / (len(operations) + 1), time + 2 * math.ulp(time))
        yield Timed(time, operation if run.succeeded else operation._replace(certain=False), actor, locator)


def _may_repeat(operations: tuple[Timed, ...]) -> bool:
    """Whether they could go over the same files often enough to use up their budget."""
    return sum(bool(_named(one.operation.action)) for one in operations) >= FREE_CHANGES


def _scope(action: Unnamed, locator: Locator, root: str) -> Scope:
    folder = root if action.folder is None else locator.path(action.folder)
    return Scope(root if action.project_wide and inside(folder, root) else folder, action.endings)


def _git_run(timed: Timed, action: Git) -> GitRun:
    time, operation, actor, locator = timed
    cwd = None if UNKNOWN in action.cwd else locator.path(action.cwd)
    arguments = tuple(map(locator.with_home, action.arguments))
    certain = operation.certain and all(os.path.isdir(locator.path(folder)) for folder in operation.entered)
    return GitRun(actor, time, cwd, action.subcommand, arguments, certain)


def _named(action: Action) -> list[str]:
    if isinstance(action, Git | Unnamed | MakeFolder | RemoveFolder):
        return []
    if isinstance(action, Carry):
        return [action.source, action.destination] if action.moves else [action.destination]
    if isinstance(action, Alter) and action.backup:
        return [action.path, action.path + action.backup]
    return [action.path]
