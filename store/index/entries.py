"""The part of the index that questions fill: what was read from a transcript, or worked out about a project."""

from __future__ import annotations

import marshal
import os
import sqlite3
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from typing import Any

from ckpt_tui.store.base.files import private_folder
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.index.database import connect, path_in

_LONGEST_WAIT_MILLISECONDS = 200


class IndexEntry:
    """A `CacheEntry`. Each value is a row, with a checksum that ties it to its place and to this code."""

    def __init__(self, places: Places, path: str, kind: str) -> None:
        self._index, self._path = path_in(places), path
        self._key = os.fsencode(path), kind

    def _checksum(self, place: int, data: bytes) -> int:
        return zlib.crc32(data, zlib.crc32(repr((self._key, place)).encode(), _code_version()))

    @contextmanager
    def values(self) -> Iterator[Iterator[Any]]:
        query = "SELECT checksum, data FROM entries WHERE path = ? AND kind = ? ORDER BY place"
        try:
            with closing(connect(self._index)) as database:
                yield self._decoded(database.execute(query, self._key))
        except sqlite3.Error as error:
            raise ValueError("the index is damaged") from error

    def _decoded(self, rows: Iterable[tuple[int, bytes]]) -> Iterator[Any]:
        """An empty row marks the end."""
        for place, (checksum, data) in enumerate(rows):
            if checksum != self._checksum(place, data):
                break
            if not data:
                return
            yield marshal.loads(data)
        raise ValueError("the entry is missing or damaged, or is another release's")

    def save(self, values: Iterable[Any]) -> None:
        with suppress(OSError, sqlite3.Error):
            private_folder(os.path.dirname(self._index))
            with closing(connect(self._index)) as database, database:
                database.execute(f"PRAGMA busy_timeout = {_LONGEST_WAIT_MILLISECONDS}")
                database.execute("BEGIN IMMEDIATE")
                database.execute("DELETE FROM entries WHERE path = ? AND kind = ?", self._key)
                # It may have been purged while it was read.
                if os.path.exists(self._path):
                    database.executemany("INSERT INTO entries VALUES (?, ?, ?, ?, ?)", self._rows(values))

    def _rows(self, values: Iterable[Any]) -> Iterator[tuple[object, ...]]:
        place = -1
        for place, data in enumerate(map(marshal.dumps, values)):
            yield *self._key, place, self._checksum(place, data), data
        yield *self._key, place + 1, self._checksum(place + 1, b""), b""


@contextmanager
def held_open(places: Places) -> Iterator[None]:
    """For many entries in a row. SQLite tidies its log each time that the last connection closes."""
    with ExitStack() as connections:
        with suppress(OSError, sqlite3.Error):
            connections.enter_context(closing(connect(path_in(places))))
        yield


@cache
def _code_version() -> int:
    """What is kept is the outcome of this code, so any change to the code retires it, with no number to forget."""
    store = os.path.dirname(os.path.dirname(__file__))
    folders = (found for found in os.walk(store) if not found[0].endswith("__pycache__"))
    statuses = [os.stat(os.path.join(folder, name)) for folder, _, names in folders for name in names]
    return zlib.crc32(repr([sys.version, sorted((one.st_size, one.st_mtime_ns) for one in statuses)]).encode())
