"""From a plan to its result: confirm, apply, and show what happened."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from textual.content import Content

from ckpt_tui.app.dialogs.progress import Writing
from ckpt_tui.app.dialogs.questions import Confirm
from ckpt_tui.app.pages.page import Page
from ckpt_tui.app.requests import OpenPreview, OpenResult, Origin, RestorePiece, SayDone, Undo
from ckpt_tui.app.shared import Shared
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.wording import ago, some
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.index.lookup import transcripts_starting
from ckpt_tui.store.plans.mentions import with_git_warnings
from ckpt_tui.store.queries.checkpoints import checkpoint_in
from ckpt_tui.store.restore.apply import Progress, apply
from ckpt_tui.store.restore.entries import Entry
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.restore.plan import Plan, Purpose, Report
from ckpt_tui.store.restore.recovery import interrupted_restore, keep_as_it_is
from ckpt_tui.store.restore.undo import plan_undo
from ckpt_tui.widgets.confirmation import confirmation
from ckpt_tui.widgets.plan_text import some_rows, verb_of
from ckpt_tui.widgets.text import line, lines

NONE_TICKED = "no file is ticked; Space ticks one in the list of files"
_PAST = {"Restore": "Restored", "Revert": "Reverted", "Recover": "Recovered", "Apply": "Applied"}
Writer = Callable[[Plan, set[str], Progress], Report]


async def confirm_and_apply(
    page: Page, plan: Plan, chosen: set[str], origin: Origin | None, writer: Writer | None = None, piece: str = ""
) -> OpenResult | SayDone | None:
    """`writer` replaces the plain one where a new session goes with the plan. `piece` is the verb for one."""
    if not (chosen or plan.session or writer):
        page.complain(f"Nothing to write: {plan.why_nothing_to_write() or NONE_TICKED}.")
        return None
    if origin is None:
        origin = await page.work(lambda wanted: _origin_of(page.shared, plan))
    body = await page.work(
        lambda wanted: _describe(plan, chosen, origin, page.shared.folder, new_session=writer is not None)
    )
    if not page.is_active:
        return None

    verb = piece or verb_of(plan)
    agreed = await page.ask(Confirm(f"{verb}?", body, verb))
    if agreed:
        writer = writer or partial(apply, page.places)
        result = await write(page, partial(writer, plan, chosen), origin)
        is_small = bool(piece) or plan.purpose not in (Purpose.REWIND, Purpose.CHECKOUT, Purpose.CONVERSATION)
        return _in_a_line(result.report, verb) if result and is_small and _went_well(result.report) else result
    if agreed is False:
        page.say("Nothing was written.")
    return None


def _went_well(report: Report) -> bool:
    has_more_to_tell = report.skipped or report.warnings or report.plan.unreached or report.plan.outside
    return bool(report.entry_id) and not (has_more_to_tell or report.stopped or report.session_id)


def _in_a_line(report: Report, verb: str) -> SayDone:
    plan = report.plan
    if plan.purpose is Purpose.UNDO:
        return SayDone(f"{report.headline}: {plan.title.partition(': ')[2]}", is_an_undo=not plan.is_redo)
    portions = {item.path: f"{item.portion} of " for item in plan.items if item.portion}
    names = [portions.get(path, "") + shown(path, plan.root) for path in (*report.restored, *report.deleted)]
    return SayDone(f"{_PAST[verb]} {some(names, 3)}")


async def restore_piece(page: Page, piece: RestorePiece) -> OpenResult | SayDone | None:
    plan = replace(await page.work(piece.make_plan), unreached=(), outside=(), session=None)
    if blocked := next((item.blocked for item in plan.items if item.blocked), ""):
        page.complain(f"It can't go back: {blocked}.")
        return None
    return await confirm_and_apply(page, plan, {item.path for item in plan.items}, piece.origin, piece=piece.verb)


def _describe(plan: Plan, chosen: set[str], origin: Origin | None, folder: str, *, new_session: bool) -> Content:
    if origin and chosen and plan.purpose in (Purpose.REWIND, Purpose.REVERT):
        plan = with_git_warnings(plan, origin.project, origin.turn)
    if origin and chosen and (copy := origin.project.copy_around(folder)):
        warning = f"This writes to {plan.root}, not to its copy {copy}, where you are. --root chooses the copy."
        plan = replace(plan, warnings=(warning, *plan.warnings))
    return confirmation(plan, chosen, new_session=new_session)


def _origin_of(shared: Shared, plan: Plan) -> Origin | None:
    """An undo that was begun outside its session is still audited against its checkpoint, if that is there."""
    if not plan.checkpoint_id:
        return None
    for transcript in transcripts_starting(shared.places, plan.session_id):
        with suppress(Problem, OSError):
            session = shared.load(transcript)
            return Origin(Project(shared.places, session, plan.root), checkpoint_in(session, plan.checkpoint_id))
    return None


async def write(page: Page, work: Callable[[Progress], Report], origin: Origin | None) -> OpenResult | None:
    """Keys wait until the write is over. If the app ends first, the outcome is left for the terminal."""
    shared = page.shared

    def remembered(progress: Progress) -> Report:
        try:
            report = work(progress)
        except (Problem, OSError) as error:
            shared.unseen_outcome = error
            raise
        shared.unseen_outcome = report
        return report

    outcome = await page.ask(Writing(remembered))
    shared.unseen_outcome = None
    if isinstance(outcome, Report):
        return OpenResult(outcome, origin)
    if outcome:
        page.complain(outcome)
    return None


async def undo(page: Page, asked: Undo) -> OpenPreview | OpenResult | SayDone | None:
    places, origin = page.places, asked.origin
    plan = await page.work(lambda wanted: plan_undo(places, asked.entry_id or _next_to_undo(places, asked.is_redo)))
    if any(item.reason for item in plan.items):
        return OpenPreview(lambda wanted: plan_undo(places, plan.undoes), origin)
    return await confirm_and_apply(page, plan, plan.chosen(), origin)


def _next_to_undo(places: Places, is_redo: bool) -> str:
    interrupted_restore(places)
    journal = Journal(places)
    stack = journal.stacks().to_redo if is_redo else journal.stacks().to_undo
    if journal.unreadable:
        journal.find(None)  # it raises if the damaged one is the latest
    if not stack:
        raise Problem("There is nothing to redo." if is_redo else "There is no restore to undo.")
    return stack[-1].id


async def offer_roll_back(page: Page) -> OpenResult | None:
    places = page.places
    entry = await page.work(lambda wanted: interrupted_restore(places), "recovery")
    if entry is None:
        return None

    body = lines(
        f"{entry.title}, {ago(entry.time)}, was cut short. It had written:",
        *some_rows(entry.code, lambda change: line(f"  {change.path}")),
        "",
        "Every file is whole, and its earlier bytes are saved. The history can undo it later too.",
    )
    agreed = await page.ask(Confirm("A restore was interrupted", body, "Roll it back", "Leave it"))
    if agreed:
        return await write(page, partial(_roll_back, places, entry), None)
    if agreed is False:
        await page.work(lambda wanted: keep_as_it_is(places, entry))
    return None


def _roll_back(places: Places, entry: Entry, progress: Progress) -> Report:
    plan = plan_undo(places, entry.id)
    report = apply(places, plan, plan.chosen(), progress)
    if not report.stopped:
        keep_as_it_is(places, entry)
    return report
