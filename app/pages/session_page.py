"""A screen that has a session at hand, and so offers the commands on one."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from ckpt_tui.app import requests
from ckpt_tui.app.pages.page import Page
from ckpt_tui.store.agents.kinds import Ability, refusal, why_unable

if TYPE_CHECKING:
    from ckpt_tui.store.agents.session import Session
    from ckpt_tui.store.evidence.project import Project


class SessionPage(Page):
    def transcript(self) -> str:
        """Empty if no session is selected."""
        return ""

    def moved_root(self) -> str:
        return self.shared.start.root

    def project_folder(self) -> str:
        return self.shared.folder

    def folder_of_interest(self) -> str:
        """For questions about a project's history."""
        return self.project_folder()

    def selected_file(self) -> str | None:
        return None

    def selected_moment(self) -> requests.Place | None:
        return None

    def _request_on_session(self, make: Callable[[Session], requests.Request], needs: Ability | None = None) -> None:
        transcript = self.transcript()
        if needs and (reason := why_unable(transcript, needs)):
            self.complain(refusal(reason))
        elif transcript:
            self.background(
                "command", lambda wanted: self.shared.load(transcript), lambda session: self.request(make(session))
            )
        else:
            self.complain("That needs a session, and none is selected.")

    def _request_on_project(self, make: Callable[[Project], requests.Request]) -> None:
        from ckpt_tui.store.evidence.project import Project

        self._request_on_session(lambda session: make(Project(self.places, session, self.moved_root())))

    def action_help_me(self) -> None:
        self.request(requests.WhatHappened(self.transcript(), self.folder_of_interest()))

    def action_resume(self, reference: str = "") -> None:
        if reference:
            self.request(requests.FindSession(reference))
        else:
            self._request_on_project(requests.Resume)

    def action_copy_command(self) -> None:
        self._request_on_project(requests.CopyCommand)

    def action_rename(self, name: str = "") -> None:
        self._request_on_session(lambda session: requests.Rename(session, name), Ability.RENAME)

    def action_branch(self, name: str = "") -> None:
        self._request_on_session(lambda session: requests.Branch(session, name), Ability.CONVERSATION)

    def action_export(self, path: str = "") -> None:
        self._request_on_session(lambda session: requests.Export(session, path))

    def action_copy(self, latest: str = "1") -> None:
        self._request_on_session(lambda session: requests.CopyReply(session, latest))

    def action_debug(self) -> None:
        self._request_on_session(lambda session: requests.OpenDebugLog(session.id))

    def action_changes(self) -> None:
        self._request_on_session(lambda one: requests.OpenRewind(one.transcript, one.turns[0].id if one.turns else ""))

    def action_review(self, since: str = "") -> None:
        self.request(requests.OpenReview(self.folder_of_interest(), since))

    def action_note(self) -> None:
        self.request(requests.CopyNote(self.folder_of_interest()))

    def action_project(self) -> None:
        self.request(requests.OpenLog(self.folder_of_interest()))

    def action_deleted(self) -> None:
        self.request(requests.OpenDeleted(self.folder_of_interest()))

    def action_recover(self, path: str = "") -> None:
        folder = self.folder_of_interest()
        if path:
            self.request(requests.FindFile("Recover", folder, path, lambda found: requests.Recover(folder, found)))
        else:
            self.request(requests.Recover(folder, os.curdir))

    def action_file_log(self, path: str = "") -> None:
        path = path or self.selected_file() or ""
        self.request(requests.FindFile("Every change to a file", self.folder_of_interest(), path, requests.OpenFileLog))

    def action_blame(self, path: str = "") -> None:
        path = path or self.selected_file() or ""
        self.request(requests.FindFile("Who wrote each line", self.folder_of_interest(), path, requests.OpenBlame))

    def request_on_moment(self, make: Callable[[requests.Place], requests.Request]) -> None:
        if place := self.selected_moment():
            self.request(make(place))
        else:
            self.complain(f"That needs a moment. Choose one on the project's timeline: {self.key_for('project')}.")

    def action_compare(self) -> None:
        self.request_on_moment(lambda place: requests.OpenCompare(place, place._replace(moment="now", words="now")))

    def action_checkout(self, folder: str = "") -> None:
        self.request_on_moment(lambda place: requests.CheckOut(place, folder))

    def action_bisect(self, command: str = "") -> None:
        self._request_on_session(lambda session: requests.Bisect(session, command))

    def action_commits(self, branch: str = "") -> None:
        self._request_on_project(lambda project: requests.Commits(project, branch))

    def action_pin(self) -> None:
        self._request_on_session(requests.TogglePin, Ability.PIN)

    def action_purge(self) -> None:
        self._request_on_session(requests.Purge, Ability.PURGE)

    def action_hooks(self) -> None:
        self.request(requests.SwitchHooks(self.project_folder()))

    def action_usage(self) -> None:
        self.request(requests.OpenUsage())

    def action_points(self) -> None:
        self.request(requests.OpenPoints(self.project_folder()))

    def action_history(self) -> None:
        self.request(requests.OpenHistory())
