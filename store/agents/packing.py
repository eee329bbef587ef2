"""Many records of one dataclass as plain values: a piece at a time, and by column, which is quick to read back."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Item = TypeVar("Item")
Packed = TypeVar("Packed", bound="DataclassInstance")
# By field, for those that are not plain.
Converters = Mapping[str, Callable[[Any], Any]]
_AT_A_TIME = 2000


def pieces(items: Sequence[Item]) -> Iterator[Sequence[Item] | None]:
    """Slices of `items`, and then None to mark their end."""
    for start in range(0, len(items), _AT_A_TIME):
        yield items[start : start + _AT_A_TIME]
    yield None


def next_pieces(values: Iterator[Any]) -> Iterator[Any]:
    return iter(values.__next__, None)


def pack(items: Sequence[DataclassInstance], converters: Converters) -> Iterator[object]:
    for piece in pieces(items):
        if piece is None:
            yield None
        else:
            names = [field.name for field in fields(piece[0])]
            columns = [list(map(attrgetter(name), piece)) for name in names]
            yield _converted(names, columns, converters)


def unpack(kind: type[Packed], values: Iterator[Any], converters: Converters) -> list[Packed]:
    names = [field.name for field in fields(kind)]
    items: list[Packed] = []
    for columns in next_pieces(values):
        items += map(kind, *_converted(names, columns, converters))
    return items


def _converted(names: list[str], columns: list[list[Any]], converters: Converters) -> list[list[Any]]:
    return [
        list(map(converters[name], column)) if name in converters else column
        for name, column in zip(names, columns, strict=True)
    ]
