"""A difference between two sightings of a file that the recorded changes don't account for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ckpt_tui.store.facts.clock import is_before
from ckpt_tui.store.facts.events import Actor
from ckpt_tui.store.facts.version import Version


class UnexplainedChange(NamedTuple):
    """The file was `expected` from `start` on, and `found` otherwise at `end`. None is an unknown text.

    In between, `recorded` made known changes, and `unrecorded` named it without saying what they did. `shown` are
    lines that the client saw in it straight after one of the session's calls. `was_free` says that the path had no
    file at `start`.
    """

    path: str
    start: float
    end: float
    expected: Version | None
    found: Version
    recorded: Sequence[Actor] = ()
    unrecorded: Sequence[Actor] = ()
    shown: frozenset[str] = frozenset()
    was_free: bool = False

    @property
    def makes_the_file(self) -> bool:
        return self.expected is not None and not self.expected.exists and self.found.exists

    @property
    def written(self) -> float | None:
        """When it was last written, if the file's time tells."""
        return self.found.written if time_is_telling(self.found, self.expected) else None


def time_is_telling(found: Version, expected: Version | None) -> bool:
    """A moved or unpacked file keeps an old time, so one from before the other bytes were seen proves nothing."""
    return found.written is not None and (expected is None or not is_before(found.written, expected.known_at))
