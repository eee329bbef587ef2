"""A screen that has a session at hand. The commands live in `app.flows`, which is imported only when one is used."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ckpt_tui.app.screens.page import Page

if TYPE_CHECKING:
    from ckpt_tui.store.client.session import Session
    from ckpt_tui.store.restore.project import Project


class SessionPage(Page):
    def transcript(self) -> str:
        """Empty if no session is selected."""
        return ""

    def moved_root(self) -> str:
        return self.ckpt.start.root

    def project_folder(self) -> str:
        return self.ckpt.folder

    def reload(self) -> None:
        """Called after a command has changed the store or the disk."""

    def with_session(self, then: Callable[[Session], object]) -> None:
        if transcript := self.transcript():
            self.background("command", lambda wanted: self.ckpt.load(transcript), then)
        else:
            self.complain("That needs a session, and none is selected.")

    def with_project(self, then: Callable[[Project], object]) -> None:
        from ckpt_tui.store.restore.project import Project

        self.with_session(lambda session: then(Project(self.places, session, self.moved_root())))

    def action_resume(self, reference: str = "") -> None:
        from ckpt_tui.app.flows.sessions import open_named, resume

        if reference:
            open_named(self, reference)
        else:
            self.with_project(lambda project: resume(self, project))

    def action_copy_command(self) -> None:
        from ckpt_tui.app.flows.sessions import copy_command

        self.with_project(lambda project: copy_command(self, project))

    def action_rename(self, name: str = "") -> None:
        from ckpt_tui.app.flows.sessions import rename

        self.with_session(lambda session: rename(self, session, name))

    def action_branch(self, name: str = "") -> None:
        from ckpt_tui.app.flows.sessions import branch

        self.with_session(lambda session: branch(self, session, name))

    def action_export(self, path: str = "") -> None:
        from ckpt_tui.app.flows.sessions import export

        self.with_session(lambda session: export(self, session, path))

    def action_copy(self, latest: str = "1") -> None:
        from ckpt_tui.app.flows.sessions import copy_reply

        self.with_session(lambda session: copy_reply(self, session, latest))

    def action_debug(self) -> None:
        from ckpt_tui.app.screens.debug_log import DebugLogScreen

        self.with_session(lambda session: self.app.push_screen(DebugLogScreen(session.id)))

    def action_changes(self) -> None:
        from ckpt_tui.app.screens.preview import ChangesScreen

        self.with_project(lambda project: self.app.push_screen(ChangesScreen(project)))

    def action_pin(self) -> None:
        from ckpt_tui.app.flows.keeping import toggle_pin

        self.with_session(lambda session: toggle_pin(self, session))

    def action_purge(self) -> None:
        from ckpt_tui.app.flows.keeping import purge

        self.with_session(lambda session: purge(self, session))

    def action_hooks(self) -> None:
        from ckpt_tui.app.flows.keeping import switch_hooks

        switch_hooks(self, self.project_folder())

    def action_usage(self) -> None:
        from ckpt_tui.app.screens.usage import UsageScreen

        self.app.push_screen(UsageScreen())

    def action_points(self) -> None:
        from ckpt_tui.app.screens.points import PointsScreen

        self.app.push_screen(PointsScreen(self.project_folder()))

    def action_history(self) -> None:
        from ckpt_tui.app.screens.history import HistoryScreen

        self.app.push_screen(HistoryScreen())

    def action_undo(self) -> None:
        from ckpt_tui.app.flows.restoring import undo

        undo(self)
