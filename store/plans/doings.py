"""What a session's calls say of where a file came from."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.facts.effects import Replace, Transfer, Unrecorded
from ckpt_tui.store.facts.events import NOW, Actor
from ckpt_tui.store.facts.version import Evidence
from ckpt_tui.store.history.infer.resolver import Link
from ckpt_tui.store.queries.history import History

if TYPE_CHECKING:
    from ckpt_tui.store.evidence.carriers import Carrier


@dataclass(frozen=True, slots=True)
class Period:
    start: float
    end: float = NOW

    def overlaps(self, actor: Actor) -> bool:
        return self.start <= actor.ended and actor.started <= self.end


class _Done(NamedTuple):
    made: bool
    edited: bool
    arrivals: list[Link]


class Doings:
    """The calls from `moment` on."""

    def __init__(self, history: History, moment: float) -> None:
        self._history, self._moment = history, moment
        self._done: dict[str, _Done] = {}
        self._during: dict[Period, list[Carrier]] = {}

    @cached_property
    def _carriers(self) -> list[Carrier]:
        runs = [run for run in self._history.runs if run.actor.ended >= self._moment]
        if not runs:
            return []
        # The parser is slow to import, and many sessions run no command.
        from ckpt_tui.store.evidence.carriers import Carrier

        return [Carrier(run, self._history.placing.place) for run in runs]

    def _commands(self, period: Period) -> list[Carrier]:
        if period not in self._during:
            self._during[period] = [carrier for carrier in self._carriers if period.overlaps(carrier.actor)]
        return self._during[period]

    @cached_property
    def may_have_moved_files(self) -> bool:
        return any(command.does.may_remove for command in self._carriers)

    def only_copied(self, period: Period) -> bool:
        """Whether a command such as `tar` accounts for a new file with an old time, and took nothing away."""
        commands = [command.does for command in self._commands(period)]
        return any(command.copies for command in commands) and not any(command.may_remove for command in commands)

    def made(self, path: str) -> bool:
        """Whether the session wrote the file from its start."""
        return self._to(path).made

    def edited(self, path: str) -> bool:
        return self._to(path).edited or any(command.does.edits for command in self._carriers)

    def moved_unnamed(self, path: str, period: Period) -> bool:
        """Whether a command moved files that it does not name, to a place that takes this one in."""
        named = {link.change.actor for link in self._to(path).arrivals if link.change}
        for command in self._commands(period):
            places = command.landings if command.actor in named else [*command.landings, *command.destinations]
            if any(place is None or inside(path, place) for place in places):
                return True
        return False

    def sources(self, path: str, period: Period) -> list[str]:
        """Where a recorded move took the file from. A copy counts as one if its original has gone."""
        links = (link for link in self._to(path).arrivals if link.change and period.overlaps(link.change.actor))
        transfers = (link.effect for link in links if isinstance(link.effect, Transfer))
        return [transfer.source for transfer in transfers if transfer.moves or not os.path.lexists(transfer.source)]

    def _to(self, path: str) -> _Done:
        if path not in self._done:
            links = list(self._changes(path))
            edited = any(not isinstance(link.effect, Transfer) for link in links)
            self._done[path] = _Done(any(map(_makes, links)), edited, [link for link in links if link.arrives])
        return self._done[path]

    def _changes(self, path: str) -> Iterator[Link]:
        for link in self._history.line(path).resolution.lines[path]:
            if link.change and link.time > self._moment and not (link.change.restore or link.never_happened):
                yield link


def _makes(link: Link) -> bool:
    effect, before = link.effect, link.forward_before
    if isinstance(effect, Replace) and effect.version.evidence is Evidence.PATCH:
        return effect.version.exists
    if link.change and not link.change.actor.command:
        return isinstance(effect, Replace) and before is not None and not before.exists
    if isinstance(effect, Replace):
        return effect.version.exists and effect.version.evidence is not Evidence.SHELL_DIFF
    return isinstance(effect, Unrecorded) and effect.whole
