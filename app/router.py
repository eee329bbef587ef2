"""The one place that knows every screen and flow. Each is imported when it is first asked for."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ckpt_tui.app import requests
from ckpt_tui.app.pages.page import Page
from ckpt_tui.app.requests import Request
from ckpt_tui.app.shared import Shared

if TYPE_CHECKING:
    from ckpt_tui.app.pages.diff_page import DiffPage
    from ckpt_tui.app.scopes.scope import Scope


async def follow(page: Page, request: Request | None) -> None:
    """Carries out what `page` asked for, and then whatever that leads to."""
    # A double click asks twice, and by the second time the page is covered. A crash is told of on any screen.
    if not page.is_active and not isinstance(request, requests.OfferRollBack):
        return
    while request is not None:
        request = await _carry_out(page, request)


async def _carry_out(page: Page, request: Request) -> Request | None:
    if isinstance(request, requests.RestoreRequest):
        return await _restore_flow(page, request)
    if isinstance(request, requests.SessionRequest):
        return await _session_flow(page, request)
    if isinstance(request, requests.ProjectRequest):
        return await _project_flow(page, request)
    if isinstance(request, requests.TroubleRequest):
        return await _trouble_flow(page, request)
    if isinstance(request, requests.StorageRequest):
        return await _storage_flow(page, request)
    if isinstance(request, requests.BackToPicker):
        while len(page.app.screen_stack) > 1:
            page.app.pop_screen()
        return None
    if isinstance(request, requests.SayDone):
        _say_done(page, request)
        return None
    if isinstance(request, requests.OpenRewind) and _go_back_to_rewind(page, request):
        return None
    if isinstance(request, requests.OpenResult):
        _close_what_is_outdated(page, results_too=True)
    page.app.push_screen(_screen_for(page.shared, request))
    return None


def _go_back_to_rewind(page: Page, request: requests.OpenRewind) -> bool:
    """Whether that session's screen was open already, and is now on top."""
    from ckpt_tui.app.scopes.session import SessionScope

    for screen in page.app.screen_stack:
        if (
            isinstance(scope := getattr(screen, "scope", None), SessionScope)
            and scope.transcript() == request.transcript
        ):
            scope.go_to(request.prompt, request.at)
            while page.app.screen is not screen:
                page.app.pop_screen()
            return True
    return False


def _close_what_is_outdated(page: Page, *, results_too: bool) -> None:
    """After a write: its preview, and perhaps the results of earlier ones."""
    from ckpt_tui.app.scopes.preview import PreviewScope
    from ckpt_tui.app.screens.result import ResultScreen

    while isinstance(getattr(page.app.screen, "scope", None), PreviewScope) or (
        results_too and isinstance(page.app.screen, ResultScreen)
    ):
        page.app.pop_screen()


def _say_done(page: Page, done: requests.SayDone) -> None:
    _close_what_is_outdated(page, results_too=done.is_an_undo)
    if isinstance(below := page.app.screen, Page):
        below.show_done(f"✔ {done.words}. {below.key_for('redo' if done.is_an_undo else 'undo')} takes that back.")


def _scope_for(request: requests.WorkspaceRequest) -> Callable[[DiffPage], Scope]:
    match request:
        case requests.OpenRewind(transcript, prompt, at):
            from ckpt_tui.app.scopes.session import SessionScope

            return lambda page: SessionScope(page, transcript, prompt, at)
        case requests.OpenPreview(make_plan, origin):
            from ckpt_tui.app.scopes.preview import PreviewScope

            return lambda page: PreviewScope(page, make_plan, origin)
        case requests.OpenReview(folder, since):
            from ckpt_tui.app.scopes.review import ReviewScope

            return lambda page: ReviewScope(page, folder, since)
        case requests.OpenLog(folder):
            from ckpt_tui.app.scopes.timeline import ProjectScope

            return lambda page: ProjectScope(page, folder)
        case requests.OpenFileLog(path):
            from ckpt_tui.app.scopes.versions import FileScope

            return lambda page: FileScope(page, path)
        case requests.OpenDeleted(folder):
            from ckpt_tui.app.scopes.deleted import DeletedScope

            return lambda page: DeletedScope(page, folder)
        case requests.OpenCompare(old, new):
            from ckpt_tui.app.scopes.compare import CompareScope

            return lambda page: CompareScope(page, old, new)


def _screen_for(shared: Shared, request: requests.ScreenRequest) -> Page:
    if isinstance(request, requests.WorkspaceRequest):
        from ckpt_tui.app.screens.workspace import WorkspaceScreen

        return WorkspaceScreen(shared, _scope_for(request))
    match request:
        case requests.OpenReader(transcript, title, prompt, at):
            from ckpt_tui.app.screens.reader import ReaderScreen

            return ReaderScreen(shared, transcript, title, prompt, at)
        case requests.OpenAudit(origin, folder):
            from ckpt_tui.app.screens.result import ResultScreen

            return ResultScreen(shared, None, origin, folder)
        case requests.OpenResult(report, origin):
            from ckpt_tui.app.screens.result import ResultScreen

            return ResultScreen(shared, report, origin, report.plan.root)
        case requests.OpenDebugLog(session_id):
            from ckpt_tui.app.screens.debug_log import DebugLogScreen

            return DebugLogScreen(shared, session_id)
        case requests.OpenPoints(folder):
            from ckpt_tui.app.screens.points import PointsScreen

            return PointsScreen(shared, folder)
        case requests.OpenHistory():
            from ckpt_tui.app.screens.history import HistoryScreen

            return HistoryScreen(shared)
        case requests.OpenUsage():
            from ckpt_tui.app.screens.usage import UsageScreen

            return UsageScreen(shared)
        case requests.OpenBlame(path):
            from ckpt_tui.app.screens.blame import BlameScreen

            return BlameScreen(shared, path)
        case requests.OpenBisect(session, command, since):
            from ckpt_tui.app.screens.bisect import BisectScreen

            return BisectScreen(shared, session, command, since)


async def _restore_flow(page: Page, request: requests.RestoreRequest) -> Request | None:
    from ckpt_tui.app.flows import restore, rewind

    match request:
        case requests.Rewind(project, checkpoint, plan, ticked, why_no_plan):
            return await rewind.offer_actions(page, project, checkpoint, plan, ticked, why_no_plan)
        case requests.Restore(plan, chosen, origin):
            return await restore.confirm_and_apply(page, plan, chosen, origin)
        case requests.RestorePiece():
            return await restore.restore_piece(page, request)
        case requests.Undo():
            return await restore.undo(page, request)
        case requests.OfferRollBack():
            return await restore.offer_roll_back(page)


async def _session_flow(page: Page, request: requests.SessionRequest) -> Request | None:
    from ckpt_tui.app.flows import sessions

    match request:
        case requests.FindSession(reference):
            return await sessions.find(page, reference)
        case requests.Branch(session, name):
            return await sessions.branch(page, session, name)
        case requests.Resume(project):
            await sessions.resume(page, project)
        case requests.CopyCommand(project):
            await sessions.copy_command(page, project)
        case requests.Rename(session, name):
            await sessions.rename(page, session, name)
        case requests.Export(session, path):
            await sessions.export(page, session, path)
        case requests.CopyReply(session, latest):
            await sessions.copy_reply(page, session, latest)
        case requests.CopyMessage(message):
            await sessions.copy_message(page, message)
    return None


async def _project_flow(page: Page, request: requests.ProjectRequest) -> Request | None:
    from ckpt_tui.app.flows import project

    match request:
        case requests.Recover():
            return project.recover(page, request)
        case requests.GoToPoint(folder, point_id):
            return project.go_to_point(page, folder, point_id)
        case requests.Revert(transcript, checkpoint, path):
            return await project.revert(page, transcript, checkpoint, path)
        case requests.FindFile(title, folder, typed, then):
            found = await project.which_file(page, title, folder, typed)
            return then(found) if found else None
        case requests.Tick(place):
            return project.tick(page, place)
        case requests.CopyNote(folder):
            await project.copy_note(page, folder)
        case requests.CheckOut(place, folder):
            return await project.check_out(page, place, folder)
        case requests.Bisect(session, command):
            return await project.bisect(page, session, command)
        case requests.Commits(of, branch):
            await project.commits(page, of, branch)
    return None


async def _trouble_flow(page: Page, request: requests.TroubleRequest) -> Request | None:
    from ckpt_tui.app.flows import troubles

    match request:
        case requests.WhatHappened():
            return await troubles.ask_what_happened(page, request)
        case requests.TakeOut(transcript, path):
            return await troubles.take_out(page, transcript, path)


async def _storage_flow(page: Page, request: requests.StorageRequest) -> Request | None:
    from ckpt_tui.app.flows import storage

    match request:
        case requests.Purge(session):
            return await storage.purge(page, session)
        case requests.SwitchHooks(folder):
            await storage.switch_hooks(page, folder)
        case requests.TogglePin(session):
            await storage.toggle_pin(page, session)
    return None
