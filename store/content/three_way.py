"""A three-way merge by lines."""

from __future__ import annotations

import codecs
from collections.abc import Iterator
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from ckpt_tui.store.content.comparison import differing_runs
from ckpt_tui.store.content.text import split_lines

_WIDE_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class Fit(Enum):
    CLEAN = auto()
    # No line was changed by both, but two changes meet. Git calls that a conflict, since one may depend on the other.
    ADJACENT = auto()
    CONFLICT = auto()


class _Edit(NamedTuple):
    """One side puts `lines` in the place of the base's from `start` up to `end`."""

    start: int
    end: int
    is_ours: bool
    lines: list[str]


def merge_texts(ours: bytes, base: bytes, theirs: bytes) -> tuple[bytes, Fit] | None:
    """None for binary files. UTF-16 is merged by its own lines, if all three have the same byte order."""
    encoding = _WIDE_ENCODINGS.get(ours[:2]) if ours[:2] == base[:2] == theirs[:2] else None
    if encoding is None:
        return None if b"\0" in ours + base + theirs else merge_lines(ours, base, theirs)
    try:
        merged, fit = merge_lines(*(data[2:].decode(encoding).encode() for data in (ours, base, theirs)))
    except UnicodeDecodeError:
        return None
    return ours[:2] + merged.decode().encode(encoding), fit


def merge_lines(ours: bytes, base: bytes, theirs: bytes) -> tuple[bytes, Fit]:
    """In the merged text, each conflict stands between markers."""
    common, mine, yours = (split_lines(data.decode("latin-1")) for data in (base, ours, theirs))
    edits = [
        _Edit(start, end, side is mine, side[new_start:new_end])
        for side in (mine, yours)
        for start, end, new_start, new_end in differing_runs(common, side)
    ]
    merged: list[str] = []
    done, fit = 0, Fit.CLEAN
    for group in _touching(sorted(edits, key=lambda edit: (edit.start, edit.end))):
        start, end = group[0].start, max(edit.end for edit in group)
        sides = [[edit for edit in group if edit.is_ours is is_ours] for is_ours in (True, False)]
        texts = [_applied(common, side, start, end) for side in sides if side]
        merged += common[done:start]
        if texts[0] == texts[-1]:
            merged.append(texts[0])
        elif all(_can_follow(first, second) for first, second in pairwise(group)):
            merged.append(_applied(common, group, start, end))
            fit = Fit.ADJACENT if fit is Fit.CLEAN else fit
        else:
            merged += ["<<<<<<< now\n", _ended(texts[0]), "=======\n", _ended(texts[1]), ">>>>>>> taken back\n"]
            fit = Fit.CONFLICT
        done = end
    return "".join(merged + common[done:]).encode("latin-1"), fit


def _touching(edits: list[_Edit]) -> Iterator[list[_Edit]]:
    group: list[_Edit] = []
    end = 0
    for edit in edits:
        if group and edit.start > end:
            yield group
            group = []
        group.append(edit)
        end = max(end, edit.end)
    if group:
        yield group


def _can_follow(first: _Edit, second: _Edit) -> bool:
    """They share no line, their order is known, and the first leaves no line open for the second to run into."""
    is_ended = not first.lines or first.lines[-1].endswith("\n")
    return first.end <= second.start and first.start < second.end and is_ended


def _applied(base: list[str], edits: list[_Edit], start: int, end: int) -> str:
    lines: list[str] = []
    for edit in edits:
        lines += base[start : edit.start] + edit.lines
        start = edit.end
    return "".join(lines + base[start:end])


def _ended(text: str) -> str:
    return text if text.endswith("\n") or not text else text + "\n"
