"""The records of a transcript that have been seen, each with a number."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections.abc import Iterator
from hashlib import blake2b
from typing import Any

from ckpt_tui.store.agents.packing import next_pieces, pieces


def key_of(uuid: str) -> int:
    """The key takes a third of the uuid's memory, and unlike `hash` is the same in every run."""
    return int.from_bytes(blake2b(uuid.encode("utf-8", "surrogatepass")).digest()[:8]) >> 4


class Seen:
    """Keys from an earlier run stay in sorted arrays, which take a tenth of a dictionary's memory."""

    def __init__(self) -> None:
        self._new: dict[int, int] = {}
        self._keys, self._numbers = array("q"), array("q")

    def add(self, key: int, number: int) -> None:
        self._new[key] = number

    def get(self, key: int) -> int | None:
        if key in self._new or not self._keys:
            return self._new.get(key)
        place = bisect_left(self._keys, key)
        return self._numbers[place] if place < len(self._keys) and self._keys[place] == key else None

    def state(self) -> Iterator[object]:
        for keys in pieces(sorted([*self._keys, *self._new])):
            yield keys and (keys, [self.get(key) for key in keys])

    def restore(self, values: Iterator[Any]) -> None:
        for keys, numbers in next_pieces(values):
            self._keys.extend(keys)
            self._numbers.extend(numbers)
