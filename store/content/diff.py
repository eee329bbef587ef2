"""A comparison laid out as hunks of lines, for a person or as a patch."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, zip_longest
from typing import NamedTuple

from ckpt_tui.store.content.comparison import MODE_PART, Comparison, Run, comparison_of, differing_runs
from ckpt_tui.store.content.state import State

CONTEXT = 3
_MAX_MARKED_LINE = 1000
_WORD = re.compile(r"\w+|\s+|.")
_UNDECODED = re.compile("[\ud800-\udfff]")
_COUNTED: dict[tuple[str, str], tuple[int, int]] = {}


class Line(NamedTuple):
    """`sign` is one of " -+@". `partner` is the line that a changed one replaces, or is replaced by.

    A changed line belongs to a `part` of the comparison.
    """

    sign: str
    text: str
    old: int = 0
    new: int = 0
    partner: str | None = None
    part: int | None = None


class Hunk(NamedTuple):
    """Its `lines` are places in the diff's, from its heading on. A mode or a binary file has none."""

    parts: range
    lines: range = range(0)


@dataclass(slots=True, eq=False)
class Diff:
    """`summary` stands in for the lines of a file that can't be shown, and tells of a changed mode.

    The lines of one that is `exact` keep undecodable bytes in a patch.
    """

    lines: list[Line] = field(default_factory=list)
    summary: str = ""
    added: int = 0
    removed: int = 0
    failed: bool = False
    hunks: list[Hunk] = field(default_factory=list)
    exact: bool = False


def compare(old: State, new: State, *, exact: bool = False, context: int = CONTEXT) -> Diff:
    """`exact` keeps undecodable bytes as they are, for a patch; otherwise the text is for a person."""
    return laid_out(comparison_of(old, new, utf_16=not exact), context, exact=exact)


def laid_out(comparison: Comparison, context: int, *, exact: bool = False) -> Diff:
    diff = Diff([], comparison.summary, *_counts(comparison.runs), comparison.failed, exact=exact)
    for parts in grouped_parts(comparison, context):
        start = len(diff.lines)
        if comparison.runs and MODE_PART not in parts:
            diff.lines += _lines(comparison, parts, context)
        diff.hunks.append(Hunk(parts, range(start, len(diff.lines))))
    return diff


def grouped_parts(comparison: Comparison, context: int) -> list[range]:
    """The parts of each hunk. Runs share one if their context would touch."""
    if comparison.old == comparison.new:
        return []
    runs, parts = comparison.runs, comparison.parts
    starts = [MODE_PART, 1] if MODE_PART in parts else [1]
    starts += [n + 1 for n in range(1, len(runs)) if runs[n].old_start - runs[n - 1].old_end > 2 * context]
    return list(map(range, starts, [*starts[1:], parts.stop]))


def lines_changed(old: State, new: State) -> tuple[int, int]:
    """Added and removed. Remembered by digest, because a state can hold a whole file."""
    counts = _COUNTED.get((old.digest, new.digest))
    if counts is None:
        comparison = comparison_of(old, new)
        counts = _counts(comparison.runs)
        if not comparison.failed:
            _COUNTED[old.digest, new.digest] = counts
    return counts


def _counts(runs: Sequence[Run]) -> tuple[int, int]:
    return sum(run.new_end - run.new_start for run in runs), sum(run.old_end - run.old_start for run in runs)


def _lines(comparison: Comparison, parts: range, context: int) -> Iterator[Line]:
    before, after, runs = comparison.before, comparison.after, comparison.runs[parts.start - 1 : parts.stop - 1]
    lead, trail = min(context, runs[0].old_start), min(context, len(before) - runs[-1].old_end)
    old, new = runs[0].old_start - lead, runs[0].new_start - lead
    end_old, end_new = runs[-1].old_end + trail, runs[-1].new_end + trail
    yield Line("@", f"@@ -{_extent(old, end_old)} +{_extent(new, end_new)} @@\n")
    for part, run in enumerate([*runs, Run(end_old, end_old, end_new, end_new)], parts.start):
        for n in range(run.old_start - old):
            yield Line(" ", before[old + n], old + n + 1, new + n + 1)
        gone, come = before[run.old_start : run.old_end], after[run.new_start : run.new_end]
        for number, (text, partner) in enumerate(zip_longest(gone, come[: len(gone)]), run.old_start + 1):
            yield Line("-", text, number, 0, partner, part)
        for number, (text, partner) in enumerate(zip_longest(come, gone[: len(come)]), run.new_start + 1):
            yield Line("+", text, 0, number, partner, part)
        old, new = run.old_end, run.new_end


def _extent(start: int, end: int) -> str:
    """Lines count from 1, and an empty side names the line before it."""
    return f"{start + 1},{end - start}" if end > start else f"{start},0"


def changed_words(text: str, partner: str) -> list[tuple[int, int]]:
    """The spans of `text` that its partner lacks; none if the two have little in common."""
    if max(len(text), len(partner)) > _MAX_MARKED_LINE:
        return []
    words = _WORD.findall(text)
    offsets = [0, *accumulate(map(len, words))]
    spans = [(offsets[start], offsets[end]) for start, end, _, _ in differing_runs(words, _WORD.findall(partner))]
    changed = sum(end - start for start, end in spans)
    return [(start, end) for start, end in spans if start < end] if changed < 0.8 * len(text) else []


def unified(name: str, old: State, new: State, diff: Diff, labels: Mapping[Hunk, str] | None = None) -> str:
    """As `git apply` and `patch -p1` take it. Each hunk's label stands where they ignore it."""
    labels = labels or {}
    lineless = [f" ({labels[hunk]})" for hunk in diff.hunks if not hunk.lines and hunk in labels]
    heading = f"# {name}: {diff.summary}{''.join(lineless)}\n" if diff.summary else ""
    if not diff.lines:
        return heading
    name = name.replace(os.sep, "/").lstrip("/")
    tab = "\t" if " " in name else ""
    heading += f"--- {f'a/{name}{tab}' if old.exists else '/dev/null'}\n"
    heading += f"+++ {f'b/{name}{tab}' if new.exists else '/dev/null'}\n"
    return heading + "".join(hunk_text(diff, hunk, labels.get(hunk, "")) for hunk in diff.hunks if hunk.lines)


def hunk_text(diff: Diff, hunk: Hunk, label: str = "") -> str:
    heading, *body = diff.lines[hunk.lines.start : hunk.lines.stop]
    unended = "\n\\ No newline at end of file\n"
    text = f"{heading.text.strip()} {label}".strip() + "\n"
    text += "".join(line.sign + line.text + ("" if line.text.endswith("\n") else unended) for line in body)
    return text if diff.exact else _UNDECODED.sub("\ufffd", text)
