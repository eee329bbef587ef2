"""A plan as a patch, for `diff` and `point diff`."""

from __future__ import annotations

import sys

from ckpt_tui.app.cli.hunks import diff_fields, patch_with_ids
from ckpt_tui.app.cli.patches import is_for_a_person, print_patch
from ckpt_tui.app.cli.plans import caution_lines, file_lines, report_fields
from ckpt_tui.app.cli.terminal import DONE, Terminal
from ckpt_tui.store.base.wording import count
from ckpt_tui.store.content.diff import CONTEXT
from ckpt_tui.store.restore.apply import rehearse
from ckpt_tui.store.restore.plan import Plan, Report


def show_plan(
    terminal: Terminal, plan: Plan, *, raw: bool, force: bool, uncertain: bool = False, context: int = CONTEXT
) -> int:
    """It is what a restore with the same flags would write."""
    report = rehearse(plan, plan.chosen(force=force, uncertain=uncertain))
    if terminal.json:
        return terminal.result(report_fields(report, lambda item: diff_fields(item, plan.root, context)), ())
    held_back = []
    for item in plan.items:
        if item.target and item.is_allowed(force=force, uncertain=uncertain):
            patch = patch_with_ids(item, plan.root, context, exact=not is_for_a_person(raw))
            print_patch(terminal, item.path, patch, raw=raw)
        elif item.target and item.needs:
            held_back.append(item)
    sys.stdout.flush()
    terminal.warn(*file_lines(Report(plan, skipped=report.skipped), ("", "", "skip")), *caution_lines(plan))
    if held_back:
        flags = " ".join(sorted({flag for item in held_back for flag in item.needs}))
        terminal.warn(f"To see {count(len(held_back), 'skipped file')} in this patch, add {flags}. Nothing is written.")
    if not plan.items:
        terminal.warn(f"No code to restore: {plan.why_nothing_to_write()}.")
    return DONE
