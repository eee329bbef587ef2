"""What a reader needs of the cache. The index keeps it, and an entry that is in any doubt counts as missing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any, Protocol

# What an entry that is missing, damaged or of another shape raises while it is read.
UNUSABLE = (OSError, ValueError, TypeError, LookupError, AttributeError, StopIteration)


class CacheEntry(Protocol):
    """One kind of knowledge about one file or folder, as a series of plain values."""

    def values(self) -> AbstractContextManager[Iterator[Any]]:
        """They are decoded one at a time, which bounds memory. Raises one of `UNUSABLE`."""

    def save(self, values: Iterable[Any]) -> None:
        """Never raises: a cache that can't be written only costs time."""


# Given the path and the kind.
Cache = Callable[[str, str], CacheEntry]
