"""Plans and reports in words."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from textual.content import Content

from ckpt_tui.store.base.paths import inside, shown
from ckpt_tui.store.base.wording import count, one_line, some
from ckpt_tui.store.restore.plan import ROLL_FORWARD, Item, Mention, Plan, Purpose, Report
from ckpt_tui.widgets.text import ACCENT, BAD, GOOD, MUTED, STRONG, WARN, line

Thing = TypeVar("Thing")
_MOST_LISTED = 200
_MOST_NAMED = 20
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
    if not inside(item.path, root):
        notes.append(line((f"Outside the project: {item.path}", WARN)))
    if item.evidence and item.target and not item.blocked:
        source = f"{'Rebuilt from' if item.rebuilt else 'From'}: {item.evidence}"
        notes.append(
            line(
                (f"{source}. " if item.note or item.doubt else f"{source}; {item.certainty.value}.", MUTED),
                (item.note, WARN),
            )
        )
    elif item.note:
        notes.append(line((item.note, WARN)))
    return notes


def by_words(pairs: Iterable[tuple[str, str]], root: str) -> dict[str, list[str]]:
    """Takes paths with something to say of each, and gives each saying once, with the names of its files."""
    names: dict[str, list[str]] = {}
    for path, words in pairs:
        names.setdefault(words, []).append(shown(path, root))
    return names


def report_rows(report: Report) -> list[Content]:
    plan = report.plan
    rows = some_rows(
        list(by_words(report.skipped, plan.root).items()),
        lambda skips: line("  ", ("skipped ", BAD), " ", some(skips[1], _MOST_NAMED), (f": {skips[0]}", MUTED)),
    )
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
