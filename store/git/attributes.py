"""What git does to a file's bytes between the disk and a blob."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache, partial
from typing import NamedTuple

from ckpt_tui.store.git.pipe import Pipe
from ckpt_tui.store.git.program import Git

_ASKED = ("filter", "text", "crlf", "eol", "ident", "working-tree-encoding")
_OFF = (b"unspecified", b"unset")


class Treatment(NamedTuple):
    """`driver` names a filter. `recoded` means that git changes the encoding, or fills in `$Id$`."""

    driver: str | None
    line_ends: bool
    recoded: bool

    @property
    def converted(self) -> bool:
        return self.line_ends or self.recoded


class Attributes:
    """By the rules on disk, or with `staged` by those in the index."""

    def __init__(self, git: Git, *, staged: bool = False) -> None:
        source = ["--cached"] if staged else []
        self._pipe = Pipe(partial(git.open, "check-attr", *source, "-z", "--stdin", *_ASKED))
        self._autocrlf = git.is_on("core.autocrlf", default=False)
        self._drivers = frozenset(git.filters)
        self.known: dict[str, Treatment] = {}
        # How often a caller has asked about one file of each folder.
        self.asked_in: Counter[str] = Counter()

    def close(self) -> None:
        self._pipe.close()

    def of(self, name: str) -> Treatment:
        if name not in self.known:
            self.learn([name])
        return self.known[name]

    def learn(self, names: Iterable[str]) -> None:
        """Much quicker than asking for each."""
        new = [name for name in names if name not in self.known]
        values = self._pipe.fields([os.fsencode(name) for name in new], 3 * len(_ASKED))[2::3]
        for name, start in zip(new, range(0, len(values), len(_ASKED)), strict=True):
            self.known[name] = _treatment(tuple(values[start : start + len(_ASKED)]), self._autocrlf, self._drivers)


@lru_cache(maxsize=256)
def _treatment(values: tuple[bytes, ...], autocrlf: bool, drivers: frozenset[str]) -> Treatment:
    driver, text, crlf, eol, ident, encoding = values
    filtered = driver not in _OFF or os.fsdecode(driver) in drivers
    if text == b"unspecified":
        text = crlf  # its older name
    line_ends = text != b"unset" and (autocrlf or text not in _OFF or eol not in _OFF)
    recoded = ident not in _OFF or encoding not in _OFF
    return Treatment(os.fsdecode(driver) if filtered else None, line_ends, recoded)
