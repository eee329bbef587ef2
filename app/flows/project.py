"""Commands on a project's history: recover, revert, compare, check out, bisect, commits and notes."""

from __future__ import annotations

import os
import time
from dataclasses import replace

from ckpt_tui.app import requests
from ckpt_tui.app.dialogs.choosers import FileChooser
from ckpt_tui.app.dialogs.questions import Ask, Choice, Confirm, Menu
from ckpt_tui.app.flows.restore import confirm_and_apply
from ckpt_tui.app.pages.page import Page
from ckpt_tui.app.requests import OpenPreview, Origin, Place, RestorePiece, SayDone
from ckpt_tui.store.agents.session import Session
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.base.wording import ago, count, one_line, short_id
from ckpt_tui.store.bisecting.starts import starts_for, tests_run_in
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.git.worktrees import project_of
from ckpt_tui.store.notes import outbox
from ckpt_tui.store.plans.checkout import plan_checkout
from ckpt_tui.store.plans.points import plan_point
from ckpt_tui.store.plans.recover import plan_recover
from ckpt_tui.store.plans.revert import plan_revert
from ckpt_tui.store.queries.checkpoints import checkpoint_in
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.queries.moments import moment_of
from ckpt_tui.store.restore.plan import Plan
from ckpt_tui.store.snapshots.points import find_point
from ckpt_tui.widgets.text import MUTED, WARN, line, lines


def recover(page: Page, request: requests.Recover) -> OpenPreview | RestorePiece:
    def make_plan(wanted: StillWanted) -> Plan:
        chronicle = Chronicle(page.places, request.folder)
        moment = moment_of(page.places, request.moment, chronicle.root) if request.moment else None
        plan = plan_recover(chronicle, os.path.normpath(os.path.join(chronicle.root, request.path)), moment, wanted)
        return _narrowed(plan, request.only)

    return RestorePiece(make_plan, request.verb) if request.verb else OpenPreview(make_plan)


def _narrowed(plan: Plan, paths: tuple[str, ...]) -> Plan:
    """With none of the paths in it, the plan is empty and says so."""
    present = {item.path for item in plan.items}.intersection(paths)
    if not paths:
        return plan
    return plan.only(present) if present else replace(plan, items=())


def go_to_point(page: Page, folder: str, point_id: str) -> OpenPreview:
    return OpenPreview(lambda wanted: plan_point(page.places, find_point(page.places, folder, point_id)))


async def revert(page: Page, transcript: str, name: str, path: str | None) -> OpenPreview | RestorePiece:
    session = await page.work(lambda wanted: page.shared.load(transcript))
    project, checkpoint = Project(page.places, session), checkpoint_in(session, name)
    origin = Origin(project, checkpoint)
    if path:
        return RestorePiece(lambda wanted: _narrowed(plan_revert(project, checkpoint), (path,)), origin=origin)
    return OpenPreview(lambda wanted: plan_revert(project, checkpoint), origin)


async def which_file(page: Page, title: str, folder: str, typed: str) -> str | None:
    """The end of a path that a session edited is enough."""
    chronicle = await page.work(lambda wanted: Chronicle(page.places, folder))
    if typed:
        return await page.work(lambda wanted: chronicle.path_meant_by(typed, page.shared.folder))
    names = await page.work(lambda wanted: chronicle.file_names())
    chosen = await page.ask(FileChooser(title, names))
    return await page.work(lambda wanted: chronicle.path_meant_by(chosen, chronicle.root)) if chosen else None


def tick(page: Page, place: Place) -> requests.OpenCompare | None:
    first, page.shared.marked = page.shared.marked, None
    if first == place:
        page.say("Unticked.")
    elif first and (inside(first.folder, place.folder) or inside(place.folder, first.folder)):
        return requests.OpenCompare(first, place)
    else:
        page.shared.marked = place
        page.say(f"Ticked {place.words}. Tick another moment or session to compare the two.")
    return None


async def copy_note(page: Page, folder: str) -> None:
    """With nothing new, the last one again."""
    data, root = page.places.data, project_of(folder)

    def is_here(note: outbox.Note) -> bool:
        return inside(note.root, root)

    if note := await page.change(lambda wanted: outbox.take(data, is_here)):
        page.copy(note, f"the note for your next prompt; {page.key_for('note')} copies it again")
        page.reload()
    elif note := await page.work(lambda wanted: outbox.last_taken(data, is_here)):
        page.copy(note, "the last note again")
    else:
        page.say("The model has nothing to be told.")


async def check_out(page: Page, place: Place, typed: str) -> requests.OpenResult | SayDone | None:
    about = f"A new folder for the whole project as of {place.words}. The project itself stays as it is."
    folder = typed or await page.ask(Ask("Check out", about, f"{place.folder}-then", "check out"))
    if not folder:
        return None

    def make_plan(wanted: StillWanted) -> Plan:
        chronicle = Chronicle(page.places, place.folder)
        moment = moment_of(page.places, place.moment, chronicle.root)
        return plan_checkout(chronicle, moment, os.path.join(page.shared.folder, os.path.expanduser(folder)), wanted)

    plan = await page.work(make_plan)
    return await confirm_and_apply(page, plan, plan.chosen(), None)


async def bisect(page: Page, session: Session, typed: str) -> requests.OpenBisect | None:
    if not session.turns:
        page.complain("This session has no prompt yet.")
        return None
    about = (
        "Your test command, such as `npm test`. It is run several times in a scratch copy, "
        "so nothing in the project changes."
    )
    offered = "" if typed else page.shared.test_command or await _choose_a_test(page, session)
    if offered is None:
        return None
    command = typed or await page.ask(Ask("Find what broke it", about, offered, "run"))
    if not command:
        return None
    page.shared.test_command = command
    starts = await page.work(lambda wanted: starts_for(Chronicle(page.places, session.cwd), session, time.time()))
    choices = [Choice(start.words, f'before "{one_line(start.prompt, 40)}", {ago(start.time)}') for start in starts]
    place = await page.ask(Menu("When did it last pass?", choices)) if len(starts) > 1 else 0
    return None if place is None else requests.OpenBisect(session, command, starts[place].time)


async def _choose_a_test(page: Page, session: Session) -> str | None:
    """It is only offered: what runs is what the user then confirms."""
    tests = await page.work(lambda wanted: tests_run_in(Chronicle(page.places, session.cwd)))
    if len(tests) < 2:
        return "".join(tests)
    place = await page.ask(Menu("Which test? The sessions ran these", [*map(Choice, tests), Choice("Another")]))
    return None if place is None else [*tests, ""][place]


async def commits(page: Page, project: Project, typed: str) -> None:
    from ckpt_tui.store.plans.commits import plan_branch  # its scanner is slow to load

    about = "A new branch, with one commit for each prompt. HEAD, the index and your files stay as they are."
    name = typed or await page.ask(Ask("Commits", about, f"session-{short_id(project.session.id)}", "go on"))
    if not name:
        return
    branch = await page.work(lambda wanted: plan_branch(project, name))
    rows = [line((remark, WARN)) for remark in branch.remarks]
    for one in branch.commits:
        rows += [line(one.subject), *(line((f"  {row}", MUTED)) for row in one.contents)]
    body = lines(*rows)
    if await page.ask(Confirm(f"Make the branch {name}?", body, "Make it")):
        made = await page.change(lambda wanted: branch.make())
        page.say(f"Made the branch {name}, with {count(len(made), 'commit')}.")
