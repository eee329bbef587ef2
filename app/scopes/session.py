"""The rewind screen's scope: a session's prompts, and what going back to each would do."""

from __future__ import annotations

import os
import time
from functools import partial
from typing import NamedTuple

from textual.content import Content

from ckpt_tui.app import requests
from ckpt_tui.app.dialogs.questions import Ask
from ckpt_tui.app.pages.diff_page import DiffPage
from ckpt_tui.app.requests import Origin
from ckpt_tui.app.scopes.changes import row_of, sides_of
from ckpt_tui.app.scopes.plan import PlanScope
from ckpt_tui.app.shared import Stamp, stamp_of
from ckpt_tui.store.agents.claude import releases
from ckpt_tui.store.agents.claude.cleared import previous_session
from ckpt_tui.store.agents.kinds import Agent, agent_of
from ckpt_tui.store.agents.session import Turn
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.errors import FolderMoved, Problem, explain
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.wording import ago, count, one_line
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.facts.events import Actor, Author
from ckpt_tui.store.plans.revert import plan_revert
from ckpt_tui.store.plans.rewind import plan_rewind
from ckpt_tui.store.queries.checkpoints import Checkpoint, steps_in
from ckpt_tui.store.queries.summary import turn_facts
from ckpt_tui.store.queries.wipes import Wipe, last_wipe
from ckpt_tui.store.queries.work import Did, Work, uncounted, what_it_did, work_of
from ckpt_tui.store.restore.plan import Plan
from ckpt_tui.widgets.file_list import FileRow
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
    did: list[Did]


class SessionScope(PlanScope):
    keys = "rewind unfold fold tick revert merge help_me pane did undo review palette back"
    labels = {"rewind": "Rewind", "unfold": "Steps"}

    def __init__(self, page: DiffPage, transcript: str, prompt: str = "", at: float = 0.0) -> None:
        super().__init__(page)
        self.moments = self.timeline = Timeline()
        self._did: dict[str, Did] = {}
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

    def start(self) -> None:
        self.timeline.show_message("Reading the session…")
        self.page.set_interval(_FOLLOW_SECONDS, self._follow)

    def resume(self) -> None:
        """Coming back from a dialog keeps the plan; coming back from another screen looks at the disk again."""
        if self.plan is None and not self.page.is_busy("plan"):
            self.reload()

    def suspend(self) -> None:
        self.whole_plan = None

    def transcript(self) -> str:
        return self._transcript

    def moved_root(self) -> str:
        return self._new_root or super().moved_root()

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
        root, self.whole_plan = self.moved_root(), None

        def load(wanted: StillWanted) -> _Loaded:
            began, stamp = time.monotonic(), stamp_of(self._transcript)
            session = self.shared.load(self._transcript, wanted)
            previous = previous_session(self.places.client, session)
            return _Loaded(Project(self.places, session, root), previous, stamp, time.monotonic() - began)

        self.page.background("session", load, self._loaded, lambda error: self.timeline.show_message(explain(error)))

    def _follow(self) -> None:
        """A long session is read again less often, so following it never takes over."""
        if (
            self.page.is_active
            and self.project
            and time.monotonic() > self._next_look
            and not self.page.is_busy("session")
        ):
            self.page.background("follow", lambda wanted: stamp_of(self._transcript), self._looked, lambda error: None)

    def _looked(self, stamp: Stamp) -> None:
        if stamp != self._stamp:
            self.reload()

    def _loaded(self, loaded: _Loaded) -> None:
        self.project, self._stamp, self.root = loaded.project, loaded.stamp, loaded.project.cwd
        self._next_look = time.monotonic() + 10 * loaded.seconds
        self.timeline.show_session(loaded.project.session, loaded.previous, self.shared.settings.commands_outside)
        if self._sought:
            self.timeline.go_to(*self._sought)
            self._sought = None
        self._plan_selected()

    def go_to(self, prompt: str, at: float) -> None:
        self._sought = (prompt, at)
        self.reload()

    def moment_moved(self) -> None:
        self._plan_selected()

    def file_moved(self) -> None:
        did = self._did.get(self.selected_file() or "") if self.showing_did else None
        if did and self.project:
            author = Actor(Author.AGENT, 0, 0, self.project.session.id)
            title, name = f"What this {self._unit} did to", shown(did.path, self.project.root)
            self.page.show_diff(title, name, lambda: sides_of(did.before, did.after, author=author), did.path)
        else:
            super().file_moved()

    def awaited_jobs(self, only_moving: bool) -> tuple[str, ...]:
        if not only_moving:
            return ("session", "plan")
        return () if self.project else ("session",)

    @property
    def _unit(self) -> str:
        return "step" if self.timeline.checkpoint and self.timeline.checkpoint.call else "prompt"

    def _way_on(self, plan: Plan) -> str:
        """For when there is nothing to restore."""
        checkpoint = self.timeline.checkpoint
        if plan.unreached:
            return f" {self.page.key_for('audit')} shows what differs, and what can still come back."
        if checkpoint and not checkpoint.part and len(steps_in(checkpoint.turn)) > 1:
            return f" {self.page.key_for('unfold')} shows the steps inside this prompt."
        return " Move up to an earlier prompt." if checkpoint and checkpoint.turn.parent else ""

    def _plan_selected(self) -> None:
        checkpoint, project = self.timeline.checkpoint, self.project
        self.whole_plan, self._why_no_plan = None, ""
        assert project
        session = project.session
        self.page.refresh_bindings()
        if checkpoint is None:
            self.page.cancel("plan")
            self.page.set_heading((one_line(session.title, 50), STRONG))
            hint = "Press enter to open the session that /clear ended." if self.timeline.previous_selected else ""
            self._show_no_plan(
                hint or "This is how the files are now. Move up to a prompt to go back to just before it."
            )
            return
        turn = checkpoint.turn
        marks = [ago(checkpoint.time)]
        if self.merging:
            marks.append("keeping others' lines")
        if turn.abandoned:
            marks.append("abandoned by a /rewind")
        if turn.compacted:
            marks.append("compacted")
        self.page.set_heading(
            (one_line(session.title, 28), STRONG),
            f" › {checkpoint.words}",
            (f"  {' · '.join(marks)}", MUTED),
        )
        self.page.background("plan", partial(self._make_plan, project, checkpoint), self._planned, self._not_planned)

    def _make_plan(self, project: Project, checkpoint: Checkpoint, wanted: StillWanted) -> _Planned | None:
        time.sleep(0.03)  # a cursor that is only passing by plans nothing
        if not wanted():
            return None
        did = what_it_did(project, checkpoint) if self.showing_did else []
        if self.showing_did and not os.path.isdir(project.root):
            return _Planned(None, did)
        return _Planned(plan_rewind(project, checkpoint, wanted, merge=self.merging), did)

    def _planned(self, planned: _Planned | None) -> None:
        if planned is None or self.timeline.turn is None or self.project is None:
            return
        plan, did = planned
        if plan and not self.showing_did:
            self.show_plan(plan, self._way_on(plan))
        else:
            self.whole_plan, self._why_no_plan = plan, "" if plan else "the project's folder is gone"
            self._did, self.files.tickable = {one.path: one for one in did}, False
            remarks = uncounted(self._did, self.project)
            rows = [row_of(one.path, one.before, one.after)._replace(remark=remarks.get(one.path, "")) for one in did]
            rows.sort(key=lambda row: row.remark)
            if_none = self._why_it_did_nothing(self.timeline.turn)
            self.files.show_files(rows, self.project.root, f"This {self._unit} changed", if_none)
            self.count_lines([(one.path, one.before.state, one.after.state) for one in did])
            self.file_moved()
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
            self.page.background("work", partial(_work_and_wipe, project), lambda found: self._show_work(*found))

    def _show_work(self, work: Work, wipe: Wipe | None) -> None:
        self.timeline.show_work(work)
        self._wipe, self.has_a_wipe = wipe, wipe is not None
        self._show_advice()

    def _show_advice(self) -> None:
        rows, wipe = [], self._wipe
        if wipe:
            first, *others = wipe.steps
            who = f"Git in prompt {first.turn.number}" if others else f"{first.name} {one_line(wipe.command, 22)}"
            what = f"{who} threw away work in {count(wipe.files, 'file')}."
            rows.append(line((f"⚠ {what} ", WARN), (f"{self.page.key_for('help_me')} gets it back.", ACCENT)))
        if shared := self._shared_files():
            how = f"{self.page.key_for('merge')} takes out only this session's."
            rows.append(line((f"⚠ Someone else has lines in {count(shared, 'file')}. ", WARN), (how, ACCENT)))
        self.page.set_notice("#advice", rows)

    def _shared_files(self) -> int:
        return sum(item.mergeable and not item.blocked for item in self.whole_plan.items) if self.whole_plan else 0

    def _not_planned(self, error: Problem | OSError) -> None:
        if not isinstance(error, FolderMoved):
            self._why_no_plan = explain(error)
            self._show_no_plan(self._why_no_plan)
            return
        self._why_no_plan = error.message
        ways = [
            f"{self.page.key_for('root')} to give its new place",
            f"{self.page.key_for('did')} to see what each prompt did",
        ]
        ways.append(f"{self.page.key_for('recover')} to bring it back as last known")
        self._show_no_plan(f"{error.message}\n\nPress {', or '.join(ways)}.")
        if self.project and self.project.root != self._last_missing_root and self.page.is_active:
            self._last_missing_root = self.project.root
            self.action_root()

    def _show_no_plan(self, message: str) -> None:
        self._menu_wanted = False
        self.files.show_files((), "", "", message)
        self.file_moved()
        self._show_advice()
        self.page.set_notice("#cautions", [])

    def more_cautions(self) -> list[Content]:
        release = self.timeline.turn.release if self.timeline.turn else ""
        agent = agent_of(self.transcript())
        notes = releases.cautions(release) if agent is Agent.CLAUDE else []
        rows = [f"{agent.product} {release} wrote this.", *(f"  {note}" for note in notes)]
        return [line(""), *(line((row, MUTED)) for row in rows)] if release else []

    def can(self, action: str) -> bool:
        if action in ("unfold", "fold"):
            return (
                self.is_on_a_moment
                and self.timeline.turn is not None
                and self.timeline.is_unfolded == (action == "fold")
            )
        if action == "merge":
            return self.merging or bool(self._shared_files())
        if action in ("tick", "tick_all"):
            return self.files.tickable or (action == "tick" and self.is_on_a_moment)
        return action != "apply" or (self.showing_did and not self.is_on_a_moment)

    def action_tick(self) -> None:
        if self.is_on_a_moment:
            self.page.request_on_moment(requests.Tick)
        else:
            super().action_tick()

    def action_unfold(self) -> None:
        self.timeline.unfold()
        self.page.refresh_bindings()

    def action_fold(self) -> None:
        self.timeline.fold()
        self.page.refresh_bindings()

    def action_merge(self) -> None:
        self.merging, self.showing_did = not self.merging, False
        self._plan_selected()

    def action_rewind(self) -> None:
        self._menu_wanted = False
        if not self.page.is_active:
            return
        if self.timeline.previous_selected:
            self.page.request(requests.FindSession(self.timeline.previous))
        elif self.project and not self.origin:
            self.page.complain("Move up to the prompt that you want to go back to.")
        elif self.project and self.timeline.checkpoint and (self.plan or self._why_no_plan):
            ticked = self.plan.chosen() if self.plan and self.showing_did else self.files.ticked
            checkpoint = self.timeline.checkpoint
            self.page.request(requests.Rewind(self.project, checkpoint, self.plan, set(ticked), self._why_no_plan))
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
            self.page.run_flow(self._ask_for_root)

    async def _ask_for_root(self) -> None:
        if self.project:
            about = f"This session ran in {self.project.session.root}. Where is that folder now?"
            folder = await self.page.ask(Ask("The project has moved", about, self.shared.folder, "use it"))
            if folder:
                self._move_to(folder)

    def _move_to(self, folder: str) -> None:
        self._new_root = os.path.expanduser(folder)
        self.reload()

    def _selected(self) -> Origin | None:
        if not self.origin:
            self.page.complain("That needs a prompt; move to one first.")
        return self.origin

    def action_revert(self) -> None:
        if not self.is_on_a_moment and self.showing_did:
            self.take_side(is_new=False)
        elif not self.is_on_a_moment:
            super().action_revert()
        elif origin := self._selected():
            self.page.request(requests.OpenPreview(lambda wanted: plan_revert(*origin), origin))

    def action_apply(self) -> None:
        self.take_side(is_new=True)

    def take_whole(self, file: FileRow | None, *, is_new: bool) -> None:
        if file and (origin := self._selected()):
            if is_new:
                end = f"{origin.project.session.id}:{Checkpoint.after(origin.turn).name}"
                self.page.request(requests.Recover(self.root, file.path, end, verb="Apply"))
            else:
                self.page.request(requests.Revert(self._transcript, origin.checkpoint.name, file.path))

    def action_audit(self) -> None:
        self.page.request(requests.OpenAudit(self.origin, self.root))

    def action_read(self) -> None:
        if self.project:
            prompt = self.timeline.turn.id if self.timeline.turn else ""
            call = self.timeline.checkpoint and self.timeline.checkpoint.call
            at = call.ended if call else 0.0
            self.page.request(requests.OpenReader(self._transcript, self.project.session.title, prompt, at))

    def action_copy_text(self) -> None:
        if origin := self._selected():
            self.page.copy(origin.project.session.full_text(origin.turn), "the prompt")


def _work_and_wipe(project: Project, wanted: StillWanted) -> tuple[Work, Wipe | None]:
    work = work_of(project, wanted)
    return work.as_logged(project.session), last_wipe(project.session, work)
