"""The rewind screen: a session's prompts, and what going back to each would do."""

from __future__ import annotations

import os
import time
from functools import partial
from typing import NamedTuple

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from ckpt_tui.app import requests
from ckpt_tui.app.dialogs.questions import Ask
from ckpt_tui.app.keys import bind
from ckpt_tui.app.pages.files_page import FilesPage, as_item
from ckpt_tui.app.requests import Origin
from ckpt_tui.app.shared import Shared, Stamp, stamp_of
from ckpt_tui.store.agents.claude import releases
from ckpt_tui.store.agents.claude.cleared import previous_session
from ckpt_tui.store.agents.kinds import Agent, agent_of
from ckpt_tui.store.agents.session import Turn
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.errors import FolderMoved, Problem, explain
from ckpt_tui.store.base.wording import ago, count, one_line
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.plans.revert import plan_revert
from ckpt_tui.store.plans.rewind import plan_rewind
from ckpt_tui.store.queries.checkpoints import Checkpoint, steps_in
from ckpt_tui.store.queries.summary import turn_facts
from ckpt_tui.store.queries.wipes import Wipe, last_wipe
from ckpt_tui.store.queries.work import Work, what_it_did, work_of
from ckpt_tui.store.restore.plan import Item, Plan
from ckpt_tui.widgets.lines import RowList
from ckpt_tui.widgets.panes import Panes
from ckpt_tui.widgets.text import ACCENT, MUTED, STRONG, WARN, line
from ckpt_tui.widgets.timeline import Timeline

_FOLLOW_SECONDS = 1


class _Loaded(NamedTuple):
    project: Project
    previous: str
    stamp: Stamp
    seconds: float


class _Planned(NamedTuple):
    """There is no plan if the project's folder is gone."""

    plan: Plan | None
    did: list[Item]


class RewindScreen(FilesPage):
    BINDINGS = [
        *bind("rewind steps fold_steps tick merge help_me pane did revert undo project palette back help"),
        *bind("", "tick_all audit view versions changes resume blame bisect"),
        *bind("", "compare checkout commits recover deleted"),
        *bind("", "read warnings save history debug copy_command copy_prompt rename branch export pin hooks root quit"),
    ]

    def __init__(self, shared: Shared, transcript: str, prompt: str = "", at: float = 0.0) -> None:
        super().__init__(shared)
        self.timeline = Timeline()
        self.project: Project | None = None
        self.showing_did = self.merging = False
        self._counted_for: Project | None = None
        self._transcript = transcript
        self._sought: tuple[str, float] | None = (prompt, at) if prompt else None
        self._new_root: str | None = None
        self._stamp: Stamp | None = None
        self._next_look = 0.0
        self._why_no_plan = ""
        self._last_missing_root: str | None = None
        self._menu_wanted = False
        self._wipe: Wipe | None = None

    def body(self) -> ComposeResult:
        yield Panes(self.timeline, self.files, self.diff, id="rewind")
        yield Static(id="advice", classes="notice")
        yield Static(id="cautions", classes="notice")

    def on_mount(self) -> None:
        self.timeline.show_message("Reading the session…")
        self.set_notice("#advice", [])
        self.set_notice("#cautions", [])
        self.set_interval(_FOLLOW_SECONDS, self._follow)

    def on_screen_resume(self) -> None:
        """Coming back from a dialog keeps the plan; coming back from another screen looks at the disk again."""
        if self.plan is None and not self.is_busy("plan"):
            self.reload()

    def on_screen_suspend(self) -> None:
        if not self.app.screen.is_modal:
            self.plan = None

    def transcript(self) -> str:
        return self._transcript

    def moved_root(self) -> str:
        return self._new_root or super().moved_root()

    def project_folder(self) -> str:
        return self.project.cwd if self.project else super().project_folder()

    @property
    def origin(self) -> Origin | None:
        checkpoint = self.timeline.checkpoint
        return Origin(self.project, checkpoint) if self.project and checkpoint else None

    def selected_moment(self) -> requests.Place | None:
        project, checkpoint = self.project, self.timeline.checkpoint
        if project is None or checkpoint is None:
            return None
        return requests.Place(project.cwd, f"{project.session.id}:{checkpoint.name}", checkpoint.words)

    def reload(self) -> None:
        root = self.moved_root()

        def load(wanted: StillWanted) -> _Loaded:
            began, stamp = time.monotonic(), stamp_of(self._transcript)
            session = self.shared.load(self._transcript, wanted)
            previous = previous_session(self.places.client, session)
            return _Loaded(Project(self.places, session, root), previous, stamp, time.monotonic() - began)

        self.background("session", load, self._loaded, lambda error: self.timeline.show_message(explain(error)))

    def _follow(self) -> None:
        """A long session is read again less often, so following it never takes over."""
        if self.is_active and self.project and time.monotonic() > self._next_look and not self.is_busy("session"):
            self.background("follow", lambda wanted: stamp_of(self._transcript), self._looked, lambda error: None)

    def _looked(self, stamp: Stamp) -> None:
        if stamp != self._stamp:
            self.reload()

    def _loaded(self, loaded: _Loaded) -> None:
        self.project, self._stamp = loaded.project, loaded.stamp
        self._next_look = time.monotonic() + 10 * loaded.seconds
        self.timeline.show_session(loaded.project.session, loaded.previous, self.shared.settings.commands_outside)
        if self._sought:
            self.timeline.go_to(*self._sought)
            self._sought = None
        self._plan_selected()

    def go_to(self, prompt: str, at: float) -> None:
        self._sought = (prompt, at)
        self.reload()

    def on_row_list_moved(self, message: RowList.Moved) -> None:
        if message.rows is self.timeline:
            self._plan_selected()

    def awaited_jobs(self, only_moving: bool) -> tuple[str, ...]:
        if not only_moving:
            return ("session", "plan")
        return () if self.project else ("session",)

    def files_title(self) -> str:
        if self.showing_did:
            return f"This {self._unit} changed"
        return "A merge would change" if self.merging else "A restore would change"

    @property
    def _unit(self) -> str:
        return "step" if self.timeline.checkpoint and self.timeline.checkpoint.call else "prompt"

    def why_no_files(self, plan: Plan) -> str:
        checkpoint = self.timeline.checkpoint
        if checkpoint and not (checkpoint.part or plan.unreached) and len(steps_in(checkpoint.turn)) > 1:
            advice = f"Press {self.key_for('steps')} to go to a step inside this prompt."
            return f"{super().why_no_files(plan)}\n\n{advice}"
        if checkpoint and checkpoint.turn.parent and not plan.unreached:
            return f"{super().why_no_files(plan)}\n\nMove up to an earlier prompt."
        if not plan.unreached:
            return super().why_no_files(plan)
        advice = f"\n\nPress {self.key_for('audit')} to see what differs, and what can still come back."
        return super().why_no_files(plan) + advice

    def _plan_selected(self) -> None:
        checkpoint, project = self.timeline.checkpoint, self.project
        self.plan, self._why_no_plan = None, ""
        assert project
        session = project.session
        self.refresh_bindings()
        self.files.tickable = not self.showing_did
        self.diff_title = f"What this {self._unit} did to" if self.showing_did else "What the restore does to"
        if checkpoint is None:
            self.cancel("plan")
            self.set_heading((one_line(session.title, 50), STRONG))
            hint = "Press enter to open the session that /clear ended." if self.timeline.previous_selected else ""
            self._show_no_plan(
                hint or "This is how the files are now. Move up to a prompt to go back to just before it."
            )
            return
        turn = checkpoint.turn
        marks = [ago(checkpoint.time)]
        if turn.abandoned:
            marks.append("abandoned by a /rewind")
        if turn.compacted:
            marks.append("compacted")
        self.set_heading(
            (one_line(session.title, 28), STRONG),
            f" › {checkpoint.words}",
            (f"  {' · '.join(marks)}", MUTED),
        )
        self.background("plan", partial(self._make_plan, project, checkpoint), self._planned, self._not_planned)

    def _make_plan(self, project: Project, checkpoint: Checkpoint, wanted: StillWanted) -> _Planned | None:
        time.sleep(0.03)  # a cursor that is only passing by plans nothing
        if not wanted():
            return None
        done = what_it_did(project, checkpoint) if self.showing_did else []
        did = [
            as_item(one.path, one.before.state, one.after.state, one.before.doubt or one.after.doubt) for one in done
        ]
        if self.showing_did and not os.path.isdir(project.root):
            return _Planned(None, did)
        return _Planned(plan_rewind(project, checkpoint, wanted, merge=self.merging), did)

    def _planned(self, planned: _Planned | None) -> None:
        if planned is None or self.timeline.turn is None or self.project is None:
            return
        plan, did = planned
        if plan and not self.showing_did:
            self.show_plan(plan)
        else:
            self.plan, self._why_no_plan = plan, "" if plan else "the project's folder is gone"
            self.show_items(did, self.project.root, set(), self._why_it_did_nothing(self.timeline.turn))
            if plan:
                self.show_cautions(plan)
        self._show_advice()
        self._count_files()
        if self._menu_wanted:
            self.action_rewind()

    def _why_it_did_nothing(self, turn: Turn) -> str:
        commands = turn_facts(turn, ()).commands
        if self._unit == "step":
            return "No change by this step is known."
        if commands:
            return f"No edit was recorded, but it ran {count(commands, 'shell command')} that may have changed files."
        return "This prompt edited no files."

    def _count_files(self) -> None:
        """What commands changed takes the whole history to tell, so it waits for the first plan."""
        project = self.project
        if project and project is not self._counted_for:
            self._counted_for = project
            self.background("work", partial(_work_and_wipe, project), lambda found: self._show_work(*found))

    def _show_work(self, work: Work, wipe: Wipe | None) -> None:
        self.timeline.show_work(work)
        self._wipe = wipe
        self._show_advice()

    def _show_advice(self) -> None:
        rows, wipe = [], self._wipe
        if wipe:
            first, *others = wipe.steps
            who = f"Git in prompt {first.turn.number}" if others else f"{first.name} {one_line(wipe.command, 22)}"
            what = f"{who} threw away work in {count(wipe.files, 'file')}."
            rows.append(line((f"⚠ {what} ", WARN), (f"{self.key_for('help_me')} gets it back.", ACCENT)))
        shared = sum(item.mergeable and not item.blocked for item in self.files.items)
        if shared:
            how = f"{self.key_for('merge')} takes out only this session's."
            rows.append(line((f"⚠ Someone else has lines in {count(shared, 'file')}. ", WARN), (how, ACCENT)))
        self.set_notice("#advice", rows)

    def action_help_me(self) -> None:
        self.request(requests.WhatHappened(self._transcript, self.project_folder(), self._wipe is not None))

    def _not_planned(self, error: Problem | OSError) -> None:
        if not isinstance(error, FolderMoved):
            self._why_no_plan = explain(error)
            self._show_no_plan(self._why_no_plan)
            return
        self._why_no_plan = error.message
        ways = [f"{self.key_for('root')} to give its new place", f"{self.key_for('did')} to see what each prompt did"]
        ways.append(f"{self.key_for('recover')} to bring it back as last known")
        self._show_no_plan(f"{error.message}\n\nPress {', or '.join(ways)}.")
        if self.project and self.project.root != self._last_missing_root and self.is_active:
            self._last_missing_root = self.project.root
            self.action_root()

    def _show_no_plan(self, message: str) -> None:
        self._menu_wanted = False
        self.show_items((), "", set(), message)
        self._show_advice()
        self.set_notice("#cautions", [])

    def more_cautions(self) -> list[Content]:
        release = self.timeline.turn.release if self.timeline.turn else ""
        agent = agent_of(self.transcript())
        notes = releases.cautions(release) if agent is Agent.CLAUDE else []
        rows = [f"{agent.product} {release} wrote this.", *(f"  {note}" for note in notes)]
        return [line(""), *(line((row, MUTED)) for row in rows)] if release else []

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("steps", "fold_steps"):
            is_at_a_prompt = self.focused is self.timeline and self.timeline.turn is not None
            return is_at_a_prompt and self.timeline.is_unfolded == (action == "fold_steps")
        if action == "merge":
            return self.merging or any(item.mergeable for item in self.files.items)
        return self.focused is not self.files if action == "read" else super().check_action(action, parameters)

    def action_steps(self) -> None:
        self.timeline.unfold()
        self.refresh_bindings()

    def action_fold_steps(self) -> None:
        self.timeline.fold()
        self.refresh_bindings()

    def action_merge(self) -> None:
        self.merging, self.showing_did = not self.merging, False
        self._plan_selected()

    def on_row_list_picked(self) -> None:
        self.action_rewind()

    def action_rewind(self) -> None:
        self._menu_wanted = False
        if not self.is_active:
            return
        if self.timeline.previous_selected:
            self.request(requests.FindSession(self.timeline.previous))
        elif self.project and not self.origin:
            self.complain("Move up to the prompt that you want to go back to.")
        elif self.project and self.timeline.checkpoint and (self.plan or self._why_no_plan):
            ticked = self.plan.chosen() if self.plan and self.showing_did else self.files.ticked
            checkpoint = self.timeline.checkpoint
            self.request(requests.Rewind(self.project, checkpoint, self.plan, set(ticked), self._why_no_plan))
        else:
            self._menu_wanted = True

    def action_did(self) -> None:
        if self.project:
            self.showing_did = not self.showing_did
            self._plan_selected()

    def action_root(self, folder: str = "") -> None:
        if folder:
            self._move_to(folder)
        else:
            self.run_flow(self._ask_for_root)

    async def _ask_for_root(self) -> None:
        if self.project:
            about = f"This session ran in {self.project.session.root}. Where is that folder now?"
            folder = await self.ask(Ask("The project has moved", about, self.shared.folder, "use it"))
            if folder:
                self._move_to(folder)

    def _move_to(self, folder: str) -> None:
        self._new_root = os.path.expanduser(folder)
        self.reload()

    def _selected(self) -> Origin | None:
        if not self.origin:
            self.complain("That needs a prompt; move to one first.")
        return self.origin

    def action_revert(self) -> None:
        if origin := self._selected():
            self.request(requests.OpenPreview(lambda wanted: plan_revert(origin.project, origin.checkpoint), origin))

    def action_audit(self) -> None:
        self.request(requests.OpenAudit(self.origin, self.project_folder()))

    def action_versions(self) -> None:
        if self.project and self.files.item:
            self.request(requests.OpenVersions(self.project, self.files.item.path))
        else:
            self.complain("That needs a file, and none is selected.")

    def action_read(self) -> None:
        if self.project:
            prompt = self.timeline.turn.id if self.timeline.turn else ""
            self.request(requests.OpenReader(self._transcript, self.project.session.title, prompt))

    def action_copy_prompt(self) -> None:
        if origin := self._selected():
            self.copy(origin.project.session.full_text(origin.turn), "the prompt")


def _work_and_wipe(project: Project, wanted: StillWanted) -> tuple[Work, Wipe | None]:
    work = work_of(project, wanted)
    return work, last_wipe(project.session, work)
