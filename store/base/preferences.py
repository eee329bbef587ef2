"""Choices made in the app, remembered for next time."""

from __future__ import annotations

from contextlib import suppress

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.files import load_document, save_document
from ckpt_tui.store.base.places import Places

VERSION = 1


class Preferences:
    """Nothing here is worth an error: if the file can't be read or written, the defaults serve."""

    def __init__(self, places: Places) -> None:
        self._path, fields = places.data / "preferences.json", {}
        with suppress(Problem, OSError):
            fields = load_document(self._path, VERSION)
        self.theme, self.side_by_side = str(fields.get("theme", "")), fields.get("side_by_side") is True
        self.wrap = fields.get("wrap") is True

    def save(self) -> None:
        fields = {"theme": self.theme, "side_by_side": self.side_by_side, "wrap": self.wrap}
        with suppress(OSError):
            save_document(self._path, VERSION, fields)
