"""Leaving a note of a restore for the sessions that would otherwise believe in the work that went."""

from __future__ import annotations

from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.wording import one_line
from ckpt_tui.store.notes.outbox import Note, post, told_of, withdraw
from ckpt_tui.store.notes.wording import restore_words
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.restore.plan import Purpose, Report


def leave_notes(places: Places, report: Report) -> None:
    """Needs the journal's lock. Notes are staged beside its entries, where the next start clears up after a crash."""
    plan, written = report.plan, {*report.restored, *report.deleted}
    if plan.purpose is Purpose.CHECKOUT or not written:
        return
    authors = (item.author.session_id for item in plan.items if item.author and item.path in written)
    sessions = {plan.session_id, *authors}
    if plan.undoes:
        sessions |= told_of(places.data, plan.undoes)
        if _undid_all(places, report):
            sessions -= withdraw(places.data, plan.undoes)
    if report.skipped or plan.outside:
        sessions.add(report.session_id)  # a rewound conversation knows nothing of what stays
    portions = {item.path: f" (only {item.portion})" for item in plan.items if item.portion}
    text = restore_words(
        plan.title,
        [shown(path, plan.root) + portions.get(path, "") for path in report.restored],
        [shown(path, plan.root) for path in report.deleted],
        [shown(skip.path, plan.root) for skip in report.skipped],
        [one_line(mention.command, 120) for mention in plan.outside],
    )
    for session in filter(None, sessions):
        post(places.data, Note(session, report.entry_id, plan.root, text), via=places.unfinished)


def _undid_all(places: Places, report: Report) -> bool:
    undone = Journal(places).find(report.plan.undoes)
    return len(undone.code) == len(report.restored) + len(report.deleted)
