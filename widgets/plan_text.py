"""Plans and reports in words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import TypeVar

from textual.content import Content

from ckpt_tui.store.base.paths import inside, shown
from ckpt_tui.store.base.wording import count, one_line, some
from ckpt_tui.store.facts.doubts import Certainty
from ckpt_tui.store.restore.apply import rehearse
from ckpt_tui.store.restore.plan import ROLL_FORWARD, Item, Mention, Plan, Purpose, Report
from ckpt_tui.store.restore.skip_rows import SkipRow, skip_rows
from ckpt_tui.widgets.text import ACCENT, BAD, GOOD, MUTED, STRONG, WARN, line, lines

Thing = TypeVar("Thing")
_MOST_LISTED = 200
_MOST_NAMED = 40
_VERBS = {"change": ("restore ", WARN), "create": ("recreate", GOOD), "delete": ("delete  ", BAD)}
_PURPOSES = {Purpose.UNDO: "Undo", Purpose.RECOVER: "Recover", Purpose.REVERT: "Revert", Purpose.CHECKOUT: "Check out"}


def verb_of(plan: Plan) -> str:
    """One word for it, in the footer and on the button."""
    return "Redo" if plan.is_redo else _PURPOSES.get(plan.purpose, "Restore")


def some_rows(things: Sequence[Thing], draw: Callable[[Thing], Content], most: int = _MOST_LISTED) -> list[Content]:
    rows = [draw(thing) for thing in things[:most]]
    if len(things) > most:
        rows.append(line((f"  … and {len(things) - most:,} more", MUTED)))
    return rows


def brief_cautions(plan: Plan) -> list[Content]:
    """One line for each kind."""
    rows = [line((f"⚠ {warning}", WARN)) for warning in plan.warnings[:2]]
    if plan.outside:
        labels = ", ".join(dict.fromkeys(mention.label for mention in plan.outside))
        rows.append(line((f"⚠ Can't be taken back: {labels}", WARN)))
    if plan.unreached:
        commands = "; ".join(one_line(mention.command, 60) for mention in plan.unreached[:5])
        rows.append(line((f"$ Not reached, {count(len(plan.unreached), 'command')}: ", ACCENT), commands))
    return rows


def cautions(plan: Plan) -> list[Content]:
    rows = [line((f"⚠ {warning}", WARN)) for warning in plan.warnings]
    if plan.outside:
        rows.append(line((f"⚠ Effects beyond the working tree. {ROLL_FORWARD}", WARN)))
        rows += some_rows(
            plan.outside,
            lambda m: line((f"  prompt {m.prompt}  ", MUTED), (f"{m.label}: ", STRONG), one_line(m.command)),
        )
    if plan.unreached:
        rows.append(line(("$ Not reached: these commands may have changed more; see the audit.", ACCENT)))
        rows += some_rows(plan.unreached, _unreached_row)
    return rows


def _unreached_row(mention: Mention) -> Content:
    by = f"prompt {mention.prompt}, subagent" if mention.agent else f"prompt {mention.prompt}"
    return line((f"  {by}  ", MUTED), one_line(mention.command))


def item_notes(item: Item, root: str) -> list[Content]:
    """What stands above a file's diff."""
    notes = []
    if item.blocked:
        notes.append(line((f"Skipped: {item.blocked}.", BAD)))
    elif item.reason:
        notes.append(line((f"Left out unless you tick it: {item.reason}.", WARN)))
    if item.rebuilt and item.target and not item.blocked:
        notes.append(line((f"Rebuilt from: {item.evidence}.", MUTED)))
    if not inside(item.path, root):
        notes.append(line((f"Outside the project: {item.path}", WARN)))
    if item.note:
        notes.append(line((item.note, WARN)))
    return notes


def confirmation(plan: Plan, chosen: Collection[str], *, new_session: bool) -> Content:
    rows = [line((plan.title, STRONG)), line((f"in {plan.root}", MUTED))]
    writes = [item for item in plan.items if item.path in chosen]
    if plan.purpose is Purpose.CHECKOUT:
        rows.append(line(f"  {count(len(writes), 'file')}"))
        writes = [item for item in writes if item.certainty is not Certainty.EXACT]
    if len(writes) > _MOST_LISTED:
        totals = Counter(_VERBS[item.action][0].strip() for item in writes)
        rows.append(line("In all: ", ", ".join(f"{verb} {count(n, 'file')}" for verb, n in totals.items())))
    rows += some_rows(writes, lambda i: line("  ", _VERBS[i.action], " ", shown(i.path, plan.root), _remark(i)))
    rows += _skips(rehearse(plan, chosen), "skip    ")
    if any(item.needs and item.path not in chosen for item in plan.items):
        rows.append(line(("  To include a skipped file, press n, and tick it with Space.", ACCENT)))
    if new_session:
        rows.append(line("  A new session is written; the original stays as it is."))
    elif plan.session and not any(item.blocked for item in plan.session.items):
        going = any(item.action == "delete" for item in plan.session.items)
        rows.append(line(f"  The session {plan.session.id[:8]} is {'removed, unused' if going else 'written again'}."))
    warnings = cautions(plan)
    if plan.is_redo:
        warnings.append(line(("This takes back the last undo. The history can undo an earlier restore.", WARN)))
    if warnings:
        rows += [line(""), *warnings]
    return lines(*rows, "", ("Whatever this replaces is saved first, so it can be undone.", MUTED))


def _remark(item: Item) -> Content:
    remark = item.reason or item.note
    return line((f"  only {item.portion}" if item.portion else "", ACCENT), (f"  {remark}" if remark else "", WARN))


def _skips(report: Report, verb: str) -> list[Content]:
    def draw(row: SkipRow) -> Content:
        return line("  ", (verb, BAD), " ", row.subject, (f": {row.skip.reason}", MUTED))

    return some_rows(skip_rows(report), draw)


def report_rows(report: Report) -> list[Content]:
    plan = report.plan
    rows = _skips(report, "skipped ")
    portions = {item.path: item.portion for item in plan.items if item.portion}
    rows += some_rows(
        [path for path in report.restored if path in portions],
        lambda path: line("  ", ("restored", GOOD), " ", shown(path, plan.root), (f"  only {portions[path]}", ACCENT)),
    )
    whole = [path for path in report.restored if path not in portions]
    for verb, paths in (("restored", whole), ("deleted ", report.deleted)):
        if paths:
            names = some([shown(path, plan.root) for path in paths], _MOST_NAMED)
            rows.append(line("  ", (verb, GOOD), " ", names))
    if plan.purpose is Purpose.UNDO and plan.session and not report.session_id and report.entry_id:
        removed = not any(item.blocked for item in plan.session.items)
        if removed:
            rows.append(line("  ", ("removed ", GOOD), f" the session {plan.session.id[:8]}"))
    rows += some_rows(report.warnings, lambda warning: line((f"⚠ {warning}", WARN)))
    return rows + [
        line((f"⚠ {m.label} (prompt {m.prompt}) is not taken back; roll forward in git.", WARN))
        for m in plan.outside[:3]
    ]
