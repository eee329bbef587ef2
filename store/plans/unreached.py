"""Commands that may have changed files which a plan can't even name. There must be a sign of that, or a removal."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property

from ckpt_tui.store.base.paths import folder_of, folders_above, inside
from ckpt_tui.store.facts.clock import during
from ckpt_tui.store.facts.events import NOW, Actor, Reach
from ckpt_tui.store.history.project import History
from ckpt_tui.store.restore.plan import Item, Mention
from ckpt_tui.store.snapshots.disposable import is_disposable


def unreached_mentions(
    history: History, items: Sequence[Item], since: float, until: float = NOW
) -> tuple[Mention, ...]:
    reach = _Reach(history, items)
    actors = (run.actor for run in history.transcript.runs if since < run.actor.ended <= until and not run.is_hook)
    turns = ((actor, history.session.turn_at(actor.ended)) for actor in actors if reach.falls_short_of(actor))
    return tuple(Mention(turn.number, actor.command or "", agent=actor.subagent or "") for actor, turn in turns if turn)


def writing_anywhere(history: History) -> set[Actor]:
    """A formatter is not among them: the files that it wrote are still there, and their times give them away."""
    commands = history.sources.commands
    gaps = commands.unnamed(history.since, history.session.id) if commands else []
    return {gap.actor for gap in gaps if gap.reach is Reach.ANY_FILE}


class _Reach:
    def __init__(self, history: History, items: Sequence[Item]) -> None:
        self._history, self._root = history, history.project.root
        self._files = {item.path for item in items}
        self._planned = self._files | folders_above(self._files)
        copy = history.snapshots.copy_at(history.since)
        self._copy = copy if copy and not copy.manifest.shortfall else None
        self._anywhere = writing_anywhere(history)

    def falls_short_of(self, actor: Actor) -> bool:
        history, commands = self._history, self._history.sources.commands
        assert commands
        if any(map(self._is_out_of_reach, commands.named_by(actor))):
            return True
        strays = commands.strays(actor) if actor in self._anywhere else ()
        if any(not (is_disposable(one, self._root) or history.snapshots.watched(one, actor)) for one in strays):
            return True
        if self._copy:
            return False
        # Nothing lists what a folder held, or what a pattern matched.
        if any(not (one in self._files or is_disposable(one, self._root)) for one in commands.cleared_by(actor)):
            return True
        return actor in self._anywhere and self._may_have_removed_files(actor)

    def _is_out_of_reach(self, path: str) -> bool:
        if path in self._planned or is_disposable(path, self._root):
            return False
        return not inside(path, self._root) or bool(self._copy and isinstance(self._copy.state(path), str))

    def _may_have_removed_files(self, actor: Actor) -> bool:
        """Whatever else a program did shows in files' times. What it removed shows only if git knew the file."""
        history = self._history
        if history.gaps_of(self._root).details_of(actor).removes or not history.git.is_there:
            return True
        folders = (folder for folder, time in history.today.folders if during(actor, time))
        return any(
            folder not in self._explained and not history.today.got_an_entry(folder, actor) for folder in folders
        )

    @cached_property
    def _explained(self) -> set[str]:
        """The folders whose times the plan's own files account for."""
        return {folder_of(path) for path in self._planned if path in self._files or not os.path.isdir(path)}
