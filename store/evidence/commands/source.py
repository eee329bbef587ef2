"""What recorded shell commands say about files. They are modelled, and never run."""

from __future__ import annotations

import math
import os
import posixpath
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from operator import attrgetter, itemgetter

from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.evidence.calls import CommandRun, GitRun
from ckpt_tui.store.evidence.commands.existing import Existing
from ckpt_tui.store.evidence.commands.locating import Locator
from ckpt_tui.store.evidence.commands.playback import Player, Timed
from ckpt_tui.store.facts.events import NOW, Actor, Change, Gap, Reach, Scope
from ckpt_tui.store.facts.gaps import covers
from ckpt_tui.store.shell.actions import (
    Action,
    Alter,
    Carry,
    ChangeMode,
    Git,
    MakeFolder,
    Remove,
    RemoveFolder,
    Unnamed,
)
from ckpt_tui.store.shell.budget import Budget, OverBudget
from ckpt_tui.store.shell.kinds import UNKNOWN
from ckpt_tui.store.shell.model import folders_worked_in, operations_of, steps_in, writes
from ckpt_tui.store.shell.placing import CACHE_ENDINGS, endings_of
from ckpt_tui.store.shell.words import is_pattern

# Most commands stay where they are, and need not be parsed again.
_GOES_ELSEWHERE = re.compile(r"\b(?:cd|pushd|tar|unzip|Set-Location|Push-Location)\b", re.IGNORECASE)


class PlayedCommands:
    """Each file's changes by commands, and what else those may have written."""

    def __init__(self, changes: dict[str, list[Change]], gaps: list[Gap]) -> None:
        self._changes, self.gaps = changes, gaps

    def changes(self, path: str) -> list[Change]:
        """In time order."""
        return self._changes.get(path, [])

    def paths(self, since: float, until: float = NOW, session_id: str = "") -> set[str]:
        """Those with a change in that time, both ends included; with an id, by that session or by its user."""
        start = bisect_left(self._by_time, since, key=itemgetter(0))
        end = bisect_right(self._by_time, until, key=itemgetter(0))
        found = self._by_time[start:end]
        return {path for _, path, owner in found if not session_id or owner in (session_id, None)}

    @cached_property
    def _by_time(self) -> list[tuple[float, str, str | None]]:
        found = ((one.time, path, one.actor.session_id) for path, changes in self._changes.items() for one in changes)
        return sorted(found, key=itemgetter(0))


class Commands:
    """What their texts alone say. Those of several sessions or subagents may overlap."""

    def __init__(self, runs: list[CommandRun]) -> None:
        self._runs = {run.actor: run for run in runs}
        self._by_actor: dict[Actor, tuple[Timed, ...]] = {}
        for run in runs:
            self._by_actor[run.actor] = (*self._by_actor.get(run.actor, ()), *_timed(run))
        self._timed = sorted((one for some in self._by_actor.values() for one in some), key=attrgetter("time"))
        self.git_runs = [
            _git_run(one, one.operation.action) for one in self._timed if isinstance(one.operation.action, Git)
        ]

    @cached_property
    def gaps(self) -> list[Gap]:
        gaps = [Gap(actor, Reach.NAMED_FILES) for actor, operations in self._by_actor.items() if operations]
        for _, operation, actor, locator in self._timed:
            action, run = operation.action, self._runs[actor]
            if isinstance(action, Unnamed):
                # Most hooks only check something, or ring a bell.
                reach = Reach.USERS_HOOK if run.is_hook and action.reach is not Reach.EXISTING_FILES else action.reach
                gaps.append(Gap(actor, reach, _scope(action, locator, run.root)))
            gaps += [Gap(actor, Reach.UNLISTED_FILES, scope) for scope in _unlisted(action, locator)]
        return list(dict.fromkeys(gaps))

    def gaps_elsewhere(self, since: float) -> list[Gap]:
        """Outside the project."""
        unbounded = {gap.actor for gap in self.gaps if gap.reach is Reach.ANY_FILE and gap.actor.ended > since}
        return [Gap(actor, Reach.ANY_FILE, Scope(folder)) for actor in unbounded for folder in self.strays(actor)]

    def unnamed(self, since: float, session_id: str) -> list[Gap]:
        """Of the session's commands that may have written files which they don't name, git's among them."""
        gaps = [gap for gap in self.gaps if gap.reach is not Reach.NAMED_FILES]
        gaps += [
            Gap(run.actor, Reach.ANY_FILE if run.subcommand == "clean" else Reach.TRACKED_FILES)
            for run in self.git_runs
        ]
        return [gap for gap in gaps if gap.actor.ended > since and gap.actor.session_id in (session_id, None)]

    def played_on(self, known: Callable[[], Mapping[str, float]]) -> PlayedCommands:
        """`known` gives the time from which each file that other sources know of may have existed. It is called only
        for a pattern, a possible folder, or a step that may have failed unnoticed.
        """
        too_costly: list[Actor] = []
        known = cache(known)
        while isinstance(played := self._play_without(too_costly, known), Actor):
            too_costly.append(played)
        return played

    def _play_without(
        self, too_costly: list[Actor], known: Callable[[], Mapping[str, float]]
    ) -> PlayedCommands | Actor:
        """Gives up at the first other command that goes over its budget, and returns that."""
        changes: dict[str, list[Change]] = {}
        lost, existing = list(too_costly), Existing(known)
        budgets: dict[Actor, Budget] = defaultdict(Budget)
        for one in self._timed:
            action = one.operation.action
            names_no_file = isinstance(action, Git) or (isinstance(action, Unnamed) and action.folder is None)
            if names_no_file or one.actor in too_costly:
                continue
            player = Player(changes, existing, one, budgets[one.actor])
            try:
                player.play()
            except OverBudget:
                return one.actor
            if player.is_lost and writes(action):
                lost.append(one.actor)  # it may have written in another folder than it meant to
        anywhere = [Gap(actor, Reach.ANY_FILE, Scope(self._runs[actor].root)) for actor in dict.fromkeys(lost)]
        return PlayedCommands(changes, [*self.gaps, *anywhere])

    def named_by(self, actor: Actor) -> list[str]:
        """Every path, folder or pattern that the command names for writing."""
        operations = self._by_actor.get(actor, ())
        named = (one.locator.target(word).spelled() for one in operations for word in _named(one.operation.action))
        return list(dict.fromkeys(named))

    def may_reach(self, actor: Actor, path: str) -> bool:
        """Whether the command may have written the file, by name or not."""
        root = self._runs[actor].root
        for _, operation, _, locator in self._by_actor.get(actor, ()):
            action = operation.action
            if isinstance(action, Unnamed) and covers(_scope(action, locator, root), path):
                return True
            if isinstance(action, Git) and writes(action) and inside(path, root):
                return True
            if any(inside(path, locator.path(word)) for word in _named(action)):
                return True
        return False

    def strays(self, actor: Actor) -> set[str]:
        """The folders outside the project in which it may have written files that it does not name."""
        run, command = self._runs[actor], actor.command or ""
        if inside(run.locate(run.cwd), run.root) and not _GOES_ELSEWHERE.search(command):
            return set()
        folders = map(Locator(run.cwd, run.locate).path, folders_worked_in(steps_in(command, run.shell)))
        return {folder for folder in folders if not inside(folder, run.root)}

    def folders_taken(self, since: float) -> set[str]:
        """Those that commands since then have gone through, whatever was in them."""
        gaps = (gap for gap in self.gaps if gap.reach is Reach.UNLISTED_FILES and gap.actor.ended > since)
        return {gap.scope.folder for gap in gaps if gap.scope}

    def cleared_by(self, actor: Actor) -> list[str]:
        """The folders and patterns that it removed, whatever was in them."""
        removals = ((one.operation.action, one.locator) for one in self._by_actor.get(actor, ()))
        targets = ((action, locator.target(action.path)) for action, locator in removals if isinstance(action, Remove))
        return [
            target.spelled()
            for action, target in targets
            if (target.names or action.recursive) and not (action.tracked_only or action.path.endswith(CACHE_ENDINGS))
        ]

    def removed_by(self, actor: Actor) -> list[str]:
        """What it told `rm` to remove, but for patterns."""
        return [
            locator.path(operation.action.path)
            for _, operation, _, locator in self._by_actor.get(actor, ())
            if isinstance(operation.action, Remove) and not is_pattern(operation.action.path)
        ]


def _timed(run: CommandRun) -> Iterator[Timed]:
    actor, locator = run.actor, Locator(run.cwd, run.locate)
    operations = operations_of(actor.command or "", run.shell)
    length = actor.ended - actor.started if math.isfinite(actor.ended) else 1.0
    time = actor.started
    for number, operation in enumerate(operations, 1):
        # Each leaves room for one more moment, for an operation of two steps.
        time = max(actor.started + length * number / (len(operations) + 1), time + 2 * math.ulp(time))
        yield Timed(time, operation if run.succeeded else operation._replace(certain=False), actor, locator)


def _unlisted(action: Action, locator: Locator) -> Iterator[Scope]:
    """Where it acts on whatever is there: under a folder, or by a pattern."""
    is_whole = isinstance(action, Remove | Carry | ChangeMode) and action.recursive
    if isinstance(action, Carry):
        is_whole = is_pattern(action.source) or (is_whole and not posixpath.splitext(action.source)[1])
    for word in _named(action):
        target = locator.target(word)
        if target.names or is_whole:
            yield Scope(
                target.path,
                endings_of(word) if target.names and not isinstance(action, Carry) and not is_whole else (),
                only_below=True,
            )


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
