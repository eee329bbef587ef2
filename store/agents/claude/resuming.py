"""Reading a transcript from where an earlier run stopped, provided that it has only been appended to since."""

from __future__ import annotations

import os
import zlib
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, NamedTuple, Protocol, TypeVar

from ckpt_tui.store.agents.claude.lines import Transcript, records_at
from ckpt_tui.store.agents.claude.records import Record
from ckpt_tui.store.base.cached import UNUSABLE, Cache, CacheEntry
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.system import change_time

# A smaller transcript is read about as quickly as its entry in the cache.
SMALLEST_KEPT = 200_000
_BLOCK = 1 << 18
# Saving again takes about as long as reading this share of the transcript.
_WORTH_SAVING_AGAIN = 0.02
_RECORDS_BETWEEN_LOOKS = 64


class Gatherer(Protocol):
    """Is fed the records of `reader`. `restore` is given the values of `state`, which must be plain."""

    reader: Transcript

    def feed(self, record: Record) -> None: ...
    def state(self) -> Iterator[object]: ...
    def restore(self, values: Iterator[Any]) -> None: ...


Some = TypeVar("Some", bound=Gatherer)


class _Prefix(NamedTuple):
    """A transcript's first `size` bytes had this checksum, while the system gave it this `stamp`."""

    stamp: list[float]
    size: int
    checksum: int


_NO_PREFIX = _Prefix([], 0, 0)


class SessionReader:
    """Reads a session's transcripts. With no `cache`, it reads each one whole.

    `progress` is given the share of their `size` that is done.
    """

    def __init__(
        self, size: int, cache: Cache | None, still_wanted: StillWanted, progress: Callable[[float], object]
    ) -> None:
        self._cache = cache
        self._size, self._still_wanted, self._progress = size, still_wanted, progress
        self._done = 0

    def read(self, begin: Callable[[], Some]) -> Some:
        """`begin` makes a gatherer that has been fed nothing."""
        gatherer = begin()
        path = gatherer.reader.path
        if self._cache and os.path.getsize(path) >= SMALLEST_KEPT:
            entry = self._cache(path, "state")
            prefix = _resume(gatherer, entry)
            if prefix is None:
                gatherer, prefix = begin(), _NO_PREFIX
            self._feed_and_save(gatherer, entry, prefix)
        else:
            self._feed(gatherer)
        for record in gatherer.reader.held:
            gatherer.feed(record)
        self._done += gatherer.reader.offset
        return gatherer

    def _feed(self, gatherer: Gatherer) -> bool:
        """Returns False if the reading was given up."""
        for number, record in enumerate(gatherer.reader.settled(), 1):
            gatherer.feed(record)
            if number % _RECORDS_BETWEEN_LOOKS == 0:
                self._progress(min(1.0, (self._done + gatherer.reader.offset) / max(self._size, 1)))
                if not self._still_wanted():
                    return False
        return True

    def _feed_and_save(self, gatherer: Gatherer, entry: CacheEntry, prefix: _Prefix) -> None:
        reader = gatherer.reader
        status = os.stat(reader.path)
        if status.st_size - prefix.size < _WORTH_SAVING_AGAIN * status.st_size:
            self._feed(gatherer)
            return
        # The stamp and checksum are taken first. If the bytes change before they are read, neither will match again.
        stamp = _stamp(reader.path, status)
        with open(reader.path, "rb", buffering=0) as transcript:
            checksum = _checksum_of(transcript, prefix.size, status.st_size, prefix.checksum)
        reader.stop = status.st_size
        if self._feed(gatherer) and reader.offset <= status.st_size:
            entry.save(_values(gatherer, _Prefix(stamp, status.st_size, checksum)))


def _stamp(path: str, status: os.stat_result) -> list[float]:
    return [status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, change_time(path, status)]


def _values(gatherer: Gatherer, prefix: _Prefix) -> Iterator[object]:
    reader = gatherer.reader
    yield tuple(prefix)
    yield reader.offset, reader.unreadable, [record.spot for record in reader.held]
    yield from gatherer.state()


def _resume(gatherer: Gatherer, entry: CacheEntry) -> _Prefix | None:
    """After None the gatherer may be half restored."""
    reader = gatherer.reader
    try:
        with entry.values() as values:
            prefix = _Prefix(*next(values))
            if not _still_begins_with(reader.path, prefix):
                return None
            reader.offset, reader.unreadable, held = next(values)
            reader.held = list(records_at(reader.path, held))
            gatherer.restore(values)
            return prefix
    except UNUSABLE:
        return None


def _still_begins_with(path: str, prefix: _Prefix) -> bool:
    """If the file's stamp has changed, every byte is checked: a sample would miss a word overwritten in place."""
    with open(path, "rb", buffering=0) as transcript:
        status = os.fstat(transcript.fileno())
        if _stamp(path, status) == prefix.stamp:
            return True
        return status.st_size >= prefix.size and _checksum_of(transcript, 0, prefix.size) == prefix.checksum


def _checksum_of(file: BinaryIO, start: int, stop: int, so_far: int = 0) -> int:
    file.seek(start)
    for offset in range(start, stop, _BLOCK):
        so_far = zlib.crc32(file.read(min(_BLOCK, stop - offset)), so_far)
    return so_far
