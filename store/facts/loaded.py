"""A fact about one path, with its contents loaded."""

from __future__ import annotations

from dataclasses import dataclass

from ckpt_tui.store.facts.effects import Effect, Transfer
from ckpt_tui.store.facts.events import Change
from ckpt_tui.store.facts.gaps import FileGaps
from ckpt_tui.store.facts.version import Version


@dataclass(slots=True, eq=False)
class LoadedFact:
    """Either an observation, with what was `seen`, or a `change` with its `effect`. `gaps` are the path's."""

    path: str
    time: float
    gaps: FileGaps
    seen: Version | None = None
    firm: bool = True
    is_repeated: bool = False
    change: Change | None = None
    effect: Effect | None = None

    @property
    def arrives(self) -> bool:
        return isinstance(self.effect, Transfer) and self.effect.destination == self.path

    @property
    def leaves(self) -> bool:
        return isinstance(self.effect, Transfer) and self.effect.moves and not self.arrives
