"""`restore`, `revert`, `undo`, `history` and `audit`."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ckpt_tui.app.cli.plans import (
    MOST_ON_SCREEN,
    carry_out,
    narrowed,
    open_project,
    refuse_in_a_copy,
    resolve,
    with_its_title,
)
from ckpt_tui.app.cli.status_line import StatusLine, planning, reading_conversation
from ckpt_tui.app.cli.terminal import DONE, Terminal, table
from ckpt_tui.store.agents.kinds import Ability, require
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import inside, shown
from ckpt_tui.store.base.wording import ago, count, timestamp
from ckpt_tui.store.plans.mentions import with_git_warnings
from ckpt_tui.store.plans.rewind import plan_rewind
from ckpt_tui.store.queries.checkpoints import checkpoint_in, prompt_to_resend
from ckpt_tui.store.restore.apply import Progress
from ckpt_tui.store.restore.entries import Entry
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.restore.plan import Plan, Report

if TYPE_CHECKING:
    from ckpt_tui.store.audit.report import Audit


def restore(terminal: Terminal, options: Namespace) -> int:
    project = open_project(terminal, options)
    session, checkpoint = project.session, checkpoint_in(project.session, options.checkpoint)
    turn = checkpoint.turn
    resent = turn
    if options.conversation or options.both:
        require(session.transcript, Ability.CONVERSATION)
        resent = prompt_to_resend(session, checkpoint)

    def afterwards(report: Report) -> Iterator[str]:
        if report.session_id:
            from ckpt_tui.store.conversation.resuming import resume_command

            yield f"New session {report.session_id}. To carry on: {resume_command(report.session_id, project.cwd)}"
            yield f"The prompt, ready to edit and resend:\n{session.full_text(resent)}"
        if not options.conversation and sys.stdout.isatty() and not report.stopped:
            from ckpt_tui.store.audit.report import audit_checkpoint

            with StatusLine("Asking git…"):
                found = audit_checkpoint(project, checkpoint)
            yield from _audit_lines(found, MOST_ON_SCREEN)

    if not options.conversation:
        refuse_in_a_copy(terminal, options, project)
        with planning():
            plan = narrowed(plan_rewind(project, checkpoint, merge=options.merge), options.path)
            plan = with_git_warnings(plan, project, turn)
        if not options.both:
            return carry_out(terminal, options, plan, afterwards=afterwards)

    from ckpt_tui.store.conversation.fork import apply_with_fork, conversation_plan, rewound

    with_its_title(terminal, session)
    with reading_conversation():
        fork = rewound(session, resent)
    if options.conversation:
        plan = conversation_plan(session, fork.title, project.root, turn.id)

    def writer(plan: Plan, chosen: set[str], progress: Progress) -> Report:
        return apply_with_fork(terminal.places, plan, chosen, fork, progress)

    extra: dict[str, object] = {"prompt": session.full_text(resent)}
    return carry_out(terminal, options, plan, writer=writer, afterwards=afterwards, extra=extra)


def revert(terminal: Terminal, options: Namespace) -> int:
    from ckpt_tui.store.plans.revert import plan_revert

    project = open_project(terminal, options)
    refuse_in_a_copy(terminal, options, project)
    checkpoint = checkpoint_in(project.session, options.checkpoint)
    with planning():
        plan = with_git_warnings(plan_revert(project, checkpoint), project, checkpoint.turn)
    return carry_out(terminal, options, narrowed(plan, options.path))


def undo(terminal: Terminal, options: Namespace) -> int:
    from ckpt_tui.app.cli.chronicle import take_root
    from ckpt_tui.store.queries.moved import follow_to
    from ckpt_tui.store.restore.recovery import interrupted_restore
    from ckpt_tui.store.restore.undo import plan_undo

    with planning():
        interrupted_restore(terminal.places)
        root = Journal(terminal.places).find(options.id).root
        follow_to(terminal.places, take_root(terminal, options, root), [root])
        plan = narrowed(plan_undo(terminal.places, options.id), options.path)
    return carry_out(terminal, options, replace(plan, session=None) if options.path else plan)


def history(terminal: Terminal, options: Namespace) -> int:
    journal = Journal(terminal.places)
    # One at a time, because each may hold many thousands of files.
    entries = filter(None, map(journal.recorded, reversed(journal.headings)))
    document = list(map(_entry_fields, entries)) if terminal.json else []
    rows = [] if terminal.json else list(map(_entry_row, entries))
    terminal.warn(*map(str, journal.unreadable))
    if not (document or rows):
        terminal.warn("No restores yet.")
    return terminal.result(document, table(rows))


def _entry_fields(entry: Entry) -> dict[str, object]:
    return {
        "id": entry.id,
        "timestamp": timestamp(entry.time),
        "kind": entry.purpose,
        "title": entry.title,
        "root": entry.root,
        "session": entry.session_id or None,
        "checkpoint": entry.checkpoint_id or None,
        "session_id": entry.new_session_id or None,
        "undoes": entry.undoes or None,
        "interrupted": entry.interrupted,
        "restored": [change.path for change in entry.code if change.after.exists],
        "deleted": [change.path for change in entry.code if not change.after.exists],
        "skipped": [skip._asdict() for skip in entry.skipped],
    }


def _entry_row(entry: Entry) -> tuple[str, ...]:
    title = f"{entry.title} (interrupted)" if entry.interrupted else entry.title
    return entry.id, ago(entry.time), count(len(entry.code), "file"), f"{title}  {entry.root}"


def _audit_lines(found: Audit, most: int | None = None) -> list[str]:
    rows = [
        ("!" if left.standing.needs_attention else " ", left.status, f"{shown(left.path, found.root)}  ({left.why})")
        for left in found.leftovers
    ]
    lines = [found.verdict, found.headline, *table(rows[:most])]
    if most is not None and len(rows) > most:
        lines.append(f"  … and {len(rows) - most:,} more; `ckpt-tui audit` lists them all")
    return lines


def audit(terminal: Terminal, options: Namespace) -> int:
    from ckpt_tui.store.audit.report import audit_checkpoint, audit_folder

    project = open_project(terminal, options) if options.session else None
    with StatusLine("Asking git…"):
        if project:
            checkpoint = checkpoint_in(project.session, options.checkpoint)
            found = audit_checkpoint(project, checkpoint, against_head=options.head)
        else:
            found = audit_folder(terminal.places, options.root or terminal.folder)
    if options.put_back:
        if project:
            refuse_in_a_copy(terminal, options, project)
        paths = [resolve(typed, found.root, (left.path for left in found.leftovers)) for typed in options.put_back]
        for path in paths:
            if not any(inside(left.path, path) for left in found.leftovers):
                raise Problem(found.problem or f"{path} does not differ from the commit.")
        chosen = [left for left in found.leftovers if any(inside(left.path, path) for path in paths)]
        session_id = project.session.id if project else ""
        with planning():
            plan = found.put_back(terminal.places, chosen, session_id)
        return carry_out(terminal, options, plan)
    document = {
        "baseline": (found.baseline and found.baseline.commit) or None,
        "baseline_is": found.baseline and found.baseline.meaning,
        "root": found.root,
        "problem": found.problem or None,
        "needs_attention": found.needs_attention,
        "verdict": found.verdict,
        "differs": [
            {
                "path": left.path,
                "status": left.status,
                "cause": left.cause,
                "standing": left.standing,
                "needs_attention": left.standing.needs_attention,
            }
            for left in found.leftovers
        ],
    }
    terminal.result(document, _audit_lines(found))
    if options.diff and not terminal.json:
        items = map(found.item, found.leftovers)
        from ckpt_tui.app.cli.patches import show_diffs

        show_diffs(terminal, found.root, ((item.path, item.target, item.now) for item in items if item.target))
    return DONE
