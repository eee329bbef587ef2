"""Turning a file's lines of JSON into records, whatever state it is in."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import IO, Any, Generic, TypeVar

import orjson

MAX_LINE = 64_000_000
# A record's spot is its line's offset times this, plus its place on that line.
_PER_LINE = 64
_PADDING = re.compile("[\\s\0\ufeff]*")
_DECODER = json.JSONDecoder(strict=False)
Some = TypeVar("Some")


class Lines(Generic[Some]):
    """One pass over a file from `offset` to about `stop`. Afterwards `offset` is where the next pass starts.

    `make` is given each object and its spot. `record_start` finds a whole record after a torn one.
    """

    def __init__(
        self,
        path: str,
        make: Callable[[dict[str, Any], int], Some],
        record_start: re.Pattern[str],
        offset: int,
        stop: float,
    ) -> None:
        self.path, self.offset, self.stop = path, offset, stop
        self.unreadable = 0
        self._make, self._record_start = make, record_start

    def _open(self) -> AbstractContextManager[IO[bytes]]:
        return open(self.path, "rb", buffering=1 << 18)

    def records(self) -> Iterator[Some]:
        make, record_start = self._make, self._record_start
        with self._open() as file:
            file.seek(self.offset)
            while self.offset < self.stop and (line := file.readline(MAX_LINE)):
                spot, ended = self.offset * _PER_LINE, line[-1] == 0x0A
                if not ended and len(line) == MAX_LINE:
                    while line and not line.endswith(b"\n"):
                        line = file.readline(1 << 20)
                    self.offset = file.tell()
                    self.unreadable += 1
                    continue
                found, damaged = _parse(line, record_start)
                if damaged and not ended:
                    return  # the agent is still writing this line
                self.offset += len(line)
                self.unreadable += damaged
                for raw in found:
                    yield make(raw, spot)
                    spot += 1

    def record_in(self, file: IO[bytes], spot: int) -> Some:
        """Reads a record again. One that is no longer there comes back empty."""
        offset, place = divmod(spot, _PER_LINE)
        file.seek(offset)
        found = _parse(file.readline(MAX_LINE), self._record_start)[0]
        return self._make(found[place] if place < len(found) else {}, spot)


def _parse(line: bytes, record_start: re.Pattern[str]) -> tuple[list[dict[str, Any]], bool]:
    """The line's records, and whether part of it could not be read."""
    try:
        raw = orjson.loads(line)
    except orjson.JSONDecodeError:
        return _salvage(line.decode(errors="replace"), record_start)
    return [raw] if type(raw) is dict else [], False


def _salvage(text: str, record_start: re.Pattern[str]) -> tuple[list[dict[str, Any]], bool]:
    """Handles padding, lone surrogates, records that share a line, and a whole record after a torn one."""
    found: list[dict[str, Any]] = []
    damaged, position = False, _past_padding(text, 0)
    for _ in range(_PER_LINE):
        if position == len(text):
            return found, damaged
        try:
            raw, end = _DECODER.raw_decode(text, position)
        except (ValueError, RecursionError):
            raw, end = None, position
        end = _past_padding(text, end)
        # What is followed by a comma or a bracket was nested in a torn record.
        if isinstance(raw, dict) and text[end : end + 1] not in (",", "]", "}"):
            found.append(raw)
            position = end
        elif start := record_start.search(text, position + 1):
            damaged, position = True, start.start()
        else:
            break
    return found, True


def _past_padding(text: str, position: int) -> int:
    padding = _PADDING.match(text, position)
    return padding.end() if padding else position
