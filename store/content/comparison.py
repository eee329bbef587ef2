"""Two states of a file, split into lines without loss. What is shown and what is written both come from this split."""

from __future__ import annotations

import codecs
import os
from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ckpt_tui.store.base.errors import cause_of
from ckpt_tui.store.base.wording import size
from ckpt_tui.store.content.state import Shape, State
from ckpt_tui.store.content.text import split_lines

MAX_BYTES = 8_000_000
MAX_LINES = 100_000
MODE_PART = 0
# The shortest diff needs a table of one bit for each pair of lines; past this, a leaner method is used.
_MAX_TABLE = 100_000_000
_BINARY_PROBE = 8000


class Run(NamedTuple):
    """Lines that differ, from a start up to an end on each side."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


class _Codec(NamedTuple):
    """Its error handler gives back the very bytes that it could not decode."""

    name: str
    errors: str


_UTF_8 = _Codec("utf-8", "surrogateescape")
_UTF_16 = {
    codecs.BOM_UTF16_LE: _Codec("utf-16-le", "surrogatepass"),
    codecs.BOM_UTF16_BE: _Codec("utf-16-be", "surrogatepass"),
}


@dataclass(frozen=True, slots=True, eq=False)
class Comparison:
    """A change is made of numbered parts: a changed mode is `MODE_PART`, and the runs count from 1.

    `summary` stands in for lines that can't be shown, and tells of a changed mode. `codec` is None
    unless both sides are text in the same one.
    """

    old: State
    new: State
    summary: str = ""
    before: Sequence[str] = ()
    after: Sequence[str] = ()
    runs: Sequence[Run] = ()
    codec: _Codec | None = None
    failed: bool = False

    @property
    def is_divisible(self) -> bool:
        return self.codec is not None and bool(self.runs)

    @property
    def parts(self) -> range:
        has_mode_part = self.is_divisible and self.old.mode != self.new.mode
        return range(MODE_PART if has_mode_part else 1, max(len(self.runs), 1) + 1)

    def with_only(self, parts: Container[int]) -> State:
        """The old state with these parts of the change made."""
        assert self.codec
        lines: list[str] = []
        done = 0
        for part, run in enumerate(self.runs, 1):
            if part in parts:
                lines += self.before[done : run.old_start]
                lines += self.after[run.new_start : run.new_end]
                done = run.old_end
        lines += self.before[done:]
        mode = self.new.mode if MODE_PART in parts else self.old.mode
        return State.of_bytes("".join(lines).encode(*self.codec), mode)


def comparison_of(old: State, new: State, *, utf_16: bool = True) -> Comparison:
    """Without `utf_16` such a file is binary, as it is to a patch."""
    sizes = f"{_describe(old)} → {_describe(new)}"
    if {old.shape, new.shape} - {Shape.FILE, Shape.ABSENT}:
        return Comparison(old, new, sizes)
    both_exist = old.exists and new.exists
    mode = f"mode {old.mode:o} → {new.mode:o}" if both_exist and old.mode != new.mode else ""
    if old.digest == new.digest:
        return Comparison(old, new, mode or "no difference")
    if max(old.size, new.size) > MAX_BYTES:
        return Comparison(old, new, f"Too large to compare (over {size(MAX_BYTES)}): {sizes}")
    try:
        old_data, new_data = old.read(), new.read()
    except OSError as error:
        return Comparison(old, new, f"It can't be read: {cause_of(error)}", failed=True)
    old_codec, new_codec = _codec_of(old_data, utf_16), _codec_of(new_data, utf_16)
    if old_codec is None or new_codec is None:
        return Comparison(old, new, f"Binary: {sizes}")
    before, after = split_lines(old_data.decode(*old_codec)), split_lines(new_data.decode(*new_codec))
    if max(len(before), len(after)) > MAX_LINES:
        return Comparison(old, new, f"Too long to compare (over {MAX_LINES:,} lines): {sizes}")
    runs = differing_runs(before, after)
    if not runs:
        return Comparison(old, new, f"The text is the same, the bytes are not: {sizes}" if before else sizes)
    shared_codec = old_codec if both_exist and old_codec == new_codec else None
    return Comparison(old, new, mode, before, after, runs, shared_codec)


def _codec_of(data: bytes, utf_16: bool) -> _Codec | None:
    if utf_16 and data[:2] in _UTF_16 and len(data) % 2 == 0:
        return _UTF_16[data[:2]]
    return None if b"\0" in data[:_BINARY_PROBE] else _UTF_8


def _describe(state: State) -> str:
    if state.shape is Shape.LINK:
        return f"a link to {os.fsdecode(state.read())}" if isinstance(state.source, bytes) else "a link"
    if state.shape is Shape.FOLDER:
        return f"a folder with mode {state.mode:o}"
    if state.shape is Shape.FILE:
        return size(state.size) if state.size else "an empty file"
    return state.obstacle or "no file"


def differing_runs(before: Sequence[str], after: Sequence[str]) -> list[Run]:
    if set(before).isdisjoint(after):
        return [Run(0, len(before), 0, len(after))] if before or after else []
    numbers: dict[str, int] = {}
    old, new = ([numbers.setdefault(part, len(numbers)) for part in side] for side in (before, after))
    # It is slow to import, and a plain restore compares nothing.
    from rapidfuzz.distance import Indel, Levenshtein

    steps = (Indel if len(old) * len(new) <= _MAX_TABLE else Levenshtein).opcodes(old, new)
    runs: list[Run] = []
    for tag, old_start, old_end, new_start, new_end in steps.as_list():
        if tag != "equal":
            if runs and (runs[-1].old_end, runs[-1].new_end) == (old_start, new_start):
                old_start, _, new_start, _ = runs.pop()
            runs.append(Run(old_start, old_end, new_start, new_end))
    return runs


def line_after(runs: Sequence[Run], number: int) -> int:
    """Where a line of the old side is on the new one, or what stands in its place. Both count from 1."""
    shift = 0
    for run in runs:
        if number <= run.old_start:
            break
        if number <= run.old_end:
            return max(min(run.new_start + number - run.old_start, run.new_end), run.new_start + 1)
        shift = run.new_end - run.old_end
    return number + shift
