"""A recorded command as something that may have moved files in."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from ckpt_tui.store.base.system import open_to_read
from ckpt_tui.store.evidence.calls import CommandRun
from ckpt_tui.store.evidence.commands.locating import Locator
from ckpt_tui.store.shell.carrying import carrying_of
from ckpt_tui.store.shell.scripts import MOVING_CODE

_LONGEST_SCRIPT = 200_000


class Carrier:
    def __init__(self, run: CommandRun, locate: Callable[[str], str]) -> None:
        self.actor, self.does = run.actor, carrying_of(run.actor.command or "", run.shell)
        self._locator = Locator(run.cwd, locate)

    @cached_property
    def landings(self) -> list[str | None]:
        """The places that it may have moved files to. None stands for any."""
        if any(_moves_files(self._locator.path(script)) for script in self.does.scripts):
            return [None]
        return [self._locator.path(landing) if landing else None for landing in self.does.landings]

    @cached_property
    def destinations(self) -> list[str]:
        return [self._locator.path(destination) for destination in self.does.destinations]


def _moves_files(script: str) -> bool:
    try:
        with open(open_to_read(script), "rb") as file:
            return MOVING_CODE.search((file.read(_LONGEST_SCRIPT) or b"").decode(errors="replace")) is not None
    except OSError:
        return False
