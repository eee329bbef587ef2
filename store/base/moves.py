"""Project folders that were renamed or moved. Sessions and snapshots name the old place, which this leads from."""

from __future__ import annotations

import os
from contextlib import suppress

from ckpt_tui.store.base.errors import Problem, TooNew
from ckpt_tui.store.base.files import load_document, save_document
from ckpt_tui.store.base.paths import inside, moved

VERSION = 1


class Moves:
    """A proven move is stored, since its proof fades as files change. It counts while the old place is gone."""

    def __init__(self, data: str | os.PathLike[str]) -> None:
        self._path = os.path.join(data, "moves.json")
        self._places: dict[str, str] = {}
        with suppress(TooNew):
            self._places = {old: new for old, new in self._stored().items() if not os.path.lexists(old)}

    def _stored(self) -> dict[str, str]:
        """A damaged file only means that the moves must be proven again. A later release's is left as it is."""
        try:
            return {str(old): str(new) for old, new in dict(load_document(self._path, VERSION)["moves"]).items()}
        except TooNew:
            raise
        except (Problem, OSError, KeyError, TypeError, ValueError):
            return {}

    def assume(self, old: str, new: str) -> None:
        """For this run alone, on the user's word."""
        self._places = self._places | {old: new}

    def record(self, old: str, new: str) -> None:
        self.assume(old, new)
        with suppress(OSError, TooNew):
            save_document(self._path, VERSION, {"moves": self._stored() | {old: new}})

    def today(self, path: str) -> str:
        """Through any number of moves."""
        if not self._places:
            return path
        unused = dict(self._places)
        while old := max((old for old in unused if inside(path, old)), key=len, default=""):
            path = moved(path, old, unused.pop(old))
        return path

    def spellings(self, path: str) -> list[str]:
        """Today's, and then each that it had before."""
        earlier = (moved(path, new, old) for old in self._places if inside(path, new := self.today(old)))
        return [path, *earlier]
