"""Bytes kept as one small change to others, so that a long run of a file's versions takes little memory."""

from __future__ import annotations

from dataclasses import dataclass

_SMALL = 8000
# Reading takes one copy for each splice on the way to whole bytes.
_LONGEST_CHAIN = 16


@dataclass(frozen=True, slots=True)
class Splice:
    """The first `head` and the last `tail` bytes of `base`, with `middle` between them."""

    base: bytes | Splice
    head: int
    middle: bytes
    tail: int
    depth: int

    def __bytes__(self) -> bytes:
        base = memoryview(bytes(self.base))
        return b"".join((base[: self.head], self.middle, base[len(base) - self.tail :]))


def spliced(data: bytes, base: bytes | Splice) -> bytes | Splice:
    """`data`, as a change to `base` if that saves much."""
    depth = base.depth + 1 if isinstance(base, Splice) else 1
    if len(data) < _SMALL or depth > _LONGEST_CHAIN:
        return data
    head, tail = shared_ends(bytes(base), data)
    middle = data[head : len(data) - tail]
    return Splice(base, head, middle, tail, depth) if len(middle) < len(data) // 2 else data


def shared_ends(one: bytes, other: bytes) -> tuple[int, int]:
    """How many bytes the two share at the start, and how many more at the end."""
    most, view = min(len(one), len(other)), memoryview(other)
    head, step = 0, 1 << most.bit_length()
    while step := step // 2:
        if head + step <= most and one.startswith(view[head : head + step], head):
            head += step
    tail, step = 0, 1 << most.bit_length()
    while step := step // 2:
        end = len(other) - tail
        if head + tail + step <= most and one.endswith(view[end - step : end], 0, len(one) - tail):
            tail += step
    return head, tail
