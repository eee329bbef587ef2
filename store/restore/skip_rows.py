"""A report's skips for a reader, with a flood of equal ones summed up."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.wording import count
from ckpt_tui.store.restore.plan import Report, Skip

_FLOOD = 50
_NAMED_OF_A_FLOOD = 3


class SkipRow(NamedTuple):
    """`subject` is the file's name, or how many more share the reason."""

    skip: Skip
    subject: str


def skip_rows(report: Report) -> list[SkipRow]:
    totals = Counter(skip.reason for skip in report.skipped)
    seen: Counter[str] = Counter()
    rows = []
    for skip in report.skipped:
        seen[skip.reason] += 1
        if totals[skip.reason] <= _FLOOD or seen[skip.reason] <= _NAMED_OF_A_FLOOD:
            rows.append(SkipRow(skip, shown(skip.path, report.plan.root)))
        elif seen[skip.reason] == _NAMED_OF_A_FLOOD + 1:
            rows.append(SkipRow(skip, f"… and {count(totals[skip.reason] - _NAMED_OF_A_FLOOD, 'more file')}"))
    return rows
