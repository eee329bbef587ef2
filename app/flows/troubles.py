"""From what went wrong, in the user's words, to the screen that mends it."""

from __future__ import annotations

from contextlib import closing

from ckpt_tui.app import requests
from ckpt_tui.app.dialogs.questions import Choice, Menu
from ckpt_tui.app.pages.page import Page
from ckpt_tui.app.requests import OpenPreview, Origin, Request
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.plans.revert import plan_revert
from ckpt_tui.store.plans.rewind import plan_rewind
from ckpt_tui.store.queries.checkpoints import Checkpoint
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.queries.log import Log
from ckpt_tui.store.queries.wipes import DISCARDING, last_wipe
from ckpt_tui.store.queries.work import work_of
from ckpt_tui.store.restore.plan import Plan

BROKEN, WIPED, GONE, TESTS, ONE_FILE, WHY, RESTORE = range(7)
_MOST_SESSIONS = 5


async def ask_what_happened(page: Page, asked: requests.WhatHappened) -> Request | None:
    transcript, folder = asked.transcript, asked.folder
    no_session = "" if transcript else "no session is selected"
    choices = [
        Choice("It broke my code", "choose a prompt, and go back to just before it", no_session),
        Choice("It threw good work away", "take back its last git reset --hard, checkout or clean", no_session),
        Choice("A file is gone", "list the deleted files, and bring one back"),
        Choice("The tests used to pass", "find the step that broke them, and take back only that", no_session),
        Choice("It spoiled a file that I typed in too", "take out its changes, and keep mine"),
        Choice("Why is this line here?", "see which prompt wrote each line of a file"),
        Choice("A restore went wrong", "undo the last one"),
    ]
    choice = await page.ask(Menu("What happened?", choices, WIPED if asked.is_wiped else BROKEN))
    if choice == BROKEN:
        return requests.OpenRewind(transcript)
    if choice == WIPED:
        return await page.work(lambda wanted: _revert_of_the_wipe(page, asked, wanted))
    if choice == GONE:
        return requests.OpenDeleted(folder)
    if choice == TESTS:
        return requests.Bisect(await page.work(lambda wanted: page.shared.load(transcript)), "")
    if choice == ONE_FILE:
        title = "Take out its changes, and keep mine"
        return requests.FindFile(title, folder, "", lambda path: requests.TakeOut(transcript, path))
    if choice == WHY:
        return requests.FindFile("Who wrote each line", folder, "", requests.OpenBlame)
    return requests.Undo() if choice == RESTORE else None


def _revert_of_the_wipe(page: Page, asked: requests.WhatHappened, wanted: StillWanted) -> OpenPreview:
    """In the selected session, or else in one of the last that ran such a command."""
    commands = Chronicle(page.places, asked.folder).activity.commands_with(DISCARDING)
    suspects = [command.session.transcript for command in sorted(commands, key=lambda command: -command.time)]
    for transcript in list(dict.fromkeys([asked.transcript, *suspects]))[:_MOST_SESSIONS]:
        project = Project(page.places, page.shared.load(transcript))
        if wipe := last_wipe(project.session, work_of(project, wanted)):
            break
    else:
        raise Problem("No recent git command is known to have thrown work away.", 'Try "A file is gone".')
    return OpenPreview(lambda wanted: plan_revert(project, *wipe.steps), Origin(project, wipe.steps[0]))


async def take_out(page: Page, preferred: str, path: str) -> OpenPreview:
    """All that one session did to the file: the preferred one if it changed the file, or else the last that did."""
    transcript = await page.work(lambda wanted: _changer_of(Chronicle(page.places, path), path, preferred))
    session = await page.work(lambda wanted: page.shared.load(transcript))
    project, start = Project(page.places, session), Checkpoint.before(session.turns[0])

    def make_plan(wanted: StillWanted) -> Plan:
        plan = plan_rewind(project, start, wanted, merge=True)
        if all(path not in (item.path, item.found_as) for item in plan.items):
            raise Problem(f'{shown(path, project.root)} holds no change by "{session.title}" any more.')
        return plan.only([path])

    return OpenPreview(make_plan, Origin(project, start))


def _changer_of(chronicle: Chronicle, path: str, preferred: str) -> str:
    with closing(Log(chronicle)) as log:
        transcripts = [entry.transcript for entry in log.of_file(path) if entry.transcript]
    if not transcripts:
        raise Problem(f"No session is known to have changed {shown(path, chronicle.root)}.")
    return preferred if preferred in transcripts else transcripts[0]
