"""What the history says about modes: who made a file private, and what one gets if nothing recorded it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from ckpt_tui.store.base.paths import folders_above, inside, lineage, shown
from ckpt_tui.store.base.system import permissions
from ckpt_tui.store.content.state import Shape, look
from ckpt_tui.store.facts.clock import during
from ckpt_tui.store.facts.version import Evidence
from ckpt_tui.store.history.last_known import best_of
from ckpt_tui.store.history.project import History
from ckpt_tui.store.history.timeline import FileTimeline
from ckpt_tui.store.history.transition import Transition
from ckpt_tui.store.restore.modes import moved_from, no_wider, with_mode
from ckpt_tui.store.restore.plan import Item, Plan
from ckpt_tui.store.snapshots.patterns import patterns_of

# For a project that says nothing of what it keeps out of git.
_USUALLY_SECRET = (".env", ".env.*", "*.env", "*.pem", "*.key", ".netrc", ".npmrc", ".pypirc")


def narrowed_by_a_session(history: History, path: str, moment: float) -> bool:
    """Whether it was a session, or a restore, that last made the file more private since then."""
    timeline = history.file(path)
    last = next(
        (
            transition
            for transition in reversed(timeline.transitions)
            if transition.time > moment and _narrows(transition)
        ),
        None,
    )
    return last is not None and (last.is_restore or _is_surely_a_sessions(last, timeline))


def _narrows(transition: Transition) -> bool:
    before, after = transition.before and transition.before.mode, transition.after and transition.after.mode
    return before is not None and after is not None and no_wider(before, after) != before


def _is_surely_a_sessions(transition: Transition, timeline: FileTimeline) -> bool:
    """A `chmod` leaves the modification time alone, so the author and the time that came from that are not enough."""
    actor, before, after = transition.actor, transition.before, transition.after
    if transition.change:
        return bool(actor.session_id)
    if not (actor.session_id and actor.command and before and after):
        return False
    if not timeline.gaps_of(transition.path).paused(before.known_at, after.known_at):
        return True
    return transition.changes_only_the_mode and after.placed is not None and during(actor, after.placed)


class UnrecordedModes:
    """Whatever is kept out of git, or out of the project, may be a secret. With no mode on record it is private."""

    def __init__(self, history: History, moment: float) -> None:
        self._history, self._moment, self._root = history, moment, history.project.root
        self._rules: dict[str, tuple[str, ...]] = {}

    def of_files(self, items: Iterable[Item]) -> list[Item]:
        return [self.of_file(item, item.path) for item in items]

    def of_file(self, item: Item, path: str) -> Item:
        """`path` is its place in the project."""
        if not (item.target and item.mode_is_assumed) or item.evidence == Evidence.GIT:
            return item
        mode = permissions(item.target.mode & 0o700) if self._is_private(path) else item.target.mode
        return with_mode(item, mode, f"Its mode was not recorded, so it comes back as {mode:o}.")

    def of_folders(self, plan: Plan) -> Plan:
        """For those that the plan has to make. One that is moved back is no more open than it is in its new place."""
        modes = dict(plan.folder_modes)
        above = folders_above(item.path for item in plan.items if item.action == "create")
        missing = {folder for folder in above if not os.path.isdir(folder)}
        modes |= {folder: 0o700 for folder in missing - modes.keys() if self.is_private_folder(folder)}
        for path, today in moved_from(plan.items).items() if missing else ():
            for folder, present in _counterparts(path, today.path, missing):
                now = look(present)
                if now.shape is Shape.FOLDER and ~now.mode & 0o055:
                    modes[folder] = modes.get(folder, 0o755) & (0o7700 | now.mode)
        return replace(plan, folder_modes=tuple(modes.items()))

    def is_private_folder(self, folder: str) -> bool:
        return not inside(self._root, folder) and self._is_private(folder, "/")

    def _is_private(self, path: str, ending: str = "") -> bool:
        if not inside(path, self._root):
            return True
        git = self._history.git
        return path not in git.tracked() and (git.ignores(path + ending) or self._was_ignored(path, ending))

    def _was_ignored(self, path: str, ending: str) -> bool:
        """The rules may have gone with the file, or the whole repository may have."""
        for folder in (folder for folder in lineage(path)[1:] if inside(folder, self._root)):
            if folder not in self._rules:
                self._rules[folder] = self._rules_in(folder)
            name = shown(path, folder).replace(os.sep, "/") + ending
            if self._rules[folder] and patterns_of(self._rules[folder]).match_file(name):
                return True
        return False

    def _rules_in(self, folder: str) -> tuple[str, ...]:
        state = best_of(self._history, os.path.join(folder, ".gitignore"), self._moment).state
        rules: tuple[str, ...] = _USUALLY_SECRET if folder == self._root else ()
        with suppress(OSError):
            if state and state.shape is Shape.FILE:
                rules += tuple(state.read().decode("utf-8-sig", "replace").splitlines())
        return rules


def _counterparts(old: str, new: str, missing: set[str]) -> Iterator[tuple[str, str]]:
    """Each missing folder above a file's old path, with the folder as far above its new one."""
    while (old := os.path.dirname(old)) in missing:
        new = os.path.dirname(new)
        yield old, new
