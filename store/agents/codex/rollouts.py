"""Reading one rollout's records, whether it is plain or packed."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from functools import lru_cache
from threading import Lock
from typing import IO

from ckpt_tui.store.agents.codex.layout import PACKED
from ckpt_tui.store.agents.codex.records import Head, Kind, Record
from ckpt_tui.store.base.jsonl import Lines

_RECORD_START = re.compile(r'\{\s*"timestamp"\s*:')
# Small, because a little can unpack to very much.
_PACKED_AT_ONCE = 4096
_HELD_IN_MEMORY = 4_000_000
_ONE_READER = Lock()


class Rollout(Lines[Record]):
    """Offsets count unpacked bytes."""

    def __init__(self, path: str, offset: int = 0, stop: float = float("inf")) -> None:
        super().__init__(path, Record, _RECORD_START, offset, stop)
        self._breaks_off = False

    def records(self) -> Iterator[Record]:
        """A packed file that is damaged gives what came before the damage."""
        yield from super().records()
        self.unreadable += self._breaks_off

    def _open(self) -> AbstractContextManager[IO[bytes]]:
        if not self.path.endswith(PACKED):
            return super()._open()
        file, self._breaks_off = _unpack(self.path, self.stop)
        return file


def _unpack(path: str, stop: float = float("inf")) -> tuple[IO[bytes], bool]:
    """A private copy up to the first line's end after `stop`, and whether the packed file breaks off."""
    # Few stores have a packed rollout.
    from tempfile import SpooledTemporaryFile

    import zstandard

    copy, frame = SpooledTemporaryFile(_HELD_IN_MEMORY), zstandard.ZstdDecompressor().decompressobj()  # noqa: SIM115
    with open(path, "rb") as packed, suppress(zstandard.ZstdError):
        while piece := frame.unused_data or packed.read(_PACKED_AT_ONCE):
            if frame.eof:
                frame = zstandard.ZstdDecompressor().decompressobj()
            start, data = copy.tell(), frame.decompress(piece)
            copy.write(data)
            if start + data.rfind(b"\n") >= max(stop, start):
                return copy, False
    return copy, not frame.eof


@lru_cache(maxsize=8)
def _kept_unpacked(path: str, *stamp: int) -> IO[bytes]:
    """A packed file can only be read from its start."""
    return _unpack(path)[0]


def record_at(path: str, spot: int) -> Record:
    """One that is no longer there comes back empty."""
    if not path.endswith(PACKED):
        with open(path, "rb") as file:
            return Rollout(path).record_in(file, spot)
    status = os.stat(path)
    with _ONE_READER:
        return Rollout(path).record_in(_kept_unpacked(path, status.st_size, status.st_mtime_ns), spot)


def head_of(path: str) -> Head:
    """An empty one if the first line is lost, or the file can't be read."""
    with suppress(OSError):
        for record in Rollout(path, stop=1).records():
            if record.kind is Kind.HEAD:
                return record.head
    return Head()


def is_begun(path: str) -> bool:
    """False while Codex is still writing the first line."""
    rollout = Rollout(path, stop=1)
    return bool(list(rollout.records()) or rollout.unreadable or rollout.offset)
