"""What the screens share. Each is given this, and knows nothing of the app."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from ckpt_tui.app.keys import checked_keymap
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.preferences import Preferences
from ckpt_tui.store.base.settings import load_settings
from ckpt_tui.store.index.catalog import Catalog

if TYPE_CHECKING:
    from ckpt_tui.app.requests import Place
    from ckpt_tui.store.agents.session import Session
    from ckpt_tui.store.base.errors import Problem
    from ckpt_tui.store.restore.plan import Report


@dataclass(frozen=True, slots=True)
class Start:
    """What the command line asked for."""

    session: str = ""
    latest: bool = False
    root: str = ""
    demo: bool = False
    test_command: str = ""


class Stamp(NamedTuple):
    """Differs once a transcript has been written to."""

    path: str
    size: int
    modified: int


def stamp_of(transcript: str) -> Stamp:
    status = os.stat(transcript)
    return Stamp(transcript, status.st_size, status.st_mtime_ns)


class Shared:
    def __init__(self, places: Places, folder: str, start: Start) -> None:
        self.places = places
        self.folder = folder
        self.start = start
        self.settings = load_settings(places.settings)
        self.keymap = checked_keymap(self.settings.keys, places.settings)
        self.catalog = Catalog(places)
        self.preferences = Preferences(places)
        # How the last write ended, until a screen has shown it.
        self.unseen_outcome: Report | Problem | OSError | None = None
        # The id of a session that was just made, until the picker has put its cursor there.
        self.new_session: str | None = None
        # How much of a transcript has been read, while that goes on.
        self.share_read: float | None = None
        # The moment to compare with, and the test that was last bisected with.
        self.marked: Place | None = None
        self.test_command = start.test_command
        self._last_loaded: dict[Stamp, Session] = {}

    @contextmanager
    def reading(self) -> Iterator[Callable[[float], None]]:
        """For workers: what to call with the share that is done, so that a screen that waits can show it."""

        def progress(share: float) -> None:
            self.share_read = share

        try:
            yield progress
        finally:
            self.share_read = None

    def load(self, transcript: str, still_wanted: Callable[[], bool] = lambda: True) -> Session:
        """For workers. The last session is kept, so opening the one that was just previewed costs nothing."""
        from ckpt_tui.store.evidence.opening import open_session, take_title_from_index

        stamp = stamp_of(transcript)
        session = self._last_loaded.get(stamp)
        if session is None:
            self._last_loaded = {}  # two large sessions are never held at once
            with self.reading() as progress:
                session = open_session(self.places, transcript, still_wanted, progress)
            take_title_from_index(self.catalog, session)
            if still_wanted():
                self._last_loaded = {stamp: session}
        return session
