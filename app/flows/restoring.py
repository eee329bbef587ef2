"""From a plan to its result: confirm, apply, and show what happened."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from textual.content import Content

from ckpt_tui.app.dialogs.questions import Confirm
from ckpt_tui.app.dialogs.working import Writing
from ckpt_tui.app.pages.page import Page
from ckpt_tui.app.requests import OpenPreview, OpenResult, Origin
from ckpt_tui.app.shared import Shared
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.wording import ago
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.index.lookup import transcripts_starting
from ckpt_tui.store.plans.mentions import with_git_warnings
from ckpt_tui.store.queries.checkpoints import checkpoint_in
from ckpt_tui.store.restore.apply import Progress, apply
from ckpt_tui.store.restore.entries import Entry
from ckpt_tui.store.restore.plan import Plan, Purpose, Report
from ckpt_tui.store.restore.recovery import interrupted_restore, keep_as_it_is
from ckpt_tui.store.restore.undo import plan_undo
from ckpt_tui.widgets.plan_text import confirmation, some_rows, verb_of
from ckpt_tui.widgets.text import line, lines

NONE_TICKED = "no file is ticked; Space ticks one in the list of files"
Writer = Callable[[Plan, set[str], Progress], Report]


async def confirm_and_apply(
    page: Page, plan: Plan, chosen: set[str], origin: Origin | None, writer: Writer | None = None
) -> OpenResult | None:
    """`writer` replaces the plain one where a new session goes with the plan."""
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

    verb = verb_of(plan)
    agreed = await page.ask(Confirm(f"{verb}?", body, verb))
    if agreed:
        writer = writer or partial(apply, page.places)
        return await write(page, partial(writer, plan, chosen), origin)
    if agreed is False:
        page.say("Nothing was written.")
    return None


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


async def undo(page: Page, entry_id: str | None, origin: Origin | None) -> OpenPreview | OpenResult | None:
    places = page.places
    plan = await page.work(lambda wanted: plan_undo(places, entry_id))
    if any(item.reason for item in plan.items):
        return OpenPreview(lambda wanted: plan_undo(places, plan.undoes), origin)
    return await confirm_and_apply(page, plan, plan.chosen(), origin)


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
