"""Ending slow work early, once nobody waits for it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Thing = TypeVar("Thing")
# Slow work asks this now and then, and ends early once it gives False.
StillWanted = Callable[[], bool]


class Cancelled(Exception):
    """The work ended where it had no partial result to give."""


def while_wanted(things: Iterable[Thing], still_wanted: StillWanted) -> Iterator[Thing]:
    for thing in things:
        if not still_wanted():
            raise Cancelled
        yield thing
