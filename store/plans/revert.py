"""Planning to take back the changes of one prompt or step, and to keep all that came later."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from ckpt_tui.store.base.wording import one_line
from ckpt_tui.store.content.state import ABSENT
from ckpt_tui.store.facts.doubts import Certainty
from ckpt_tui.store.facts.events import Author
from ckpt_tui.store.history.infer.transitions import Transition
from ckpt_tui.store.history.merging import Obstacle, Outcome, without
from ckpt_tui.store.history.timeline import FileTimeline
from ckpt_tui.store.plans.draft import Draft
from ckpt_tui.store.plans.items import merged_item, minding_hard_links, outsider_of
from ckpt_tui.store.plans.mentions import history_warnings, new_folder_warnings, outside_mentions, unreached_mentions
from ckpt_tui.store.plans.moves import FROM_ELSEWHERE
from ckpt_tui.store.plans.overwritten import Overwritten
from ckpt_tui.store.queries.alike import lines_of
from ckpt_tui.store.queries.answers import find
from ckpt_tui.store.queries.checkpoints import Checkpoint, subject_of, summary_of
from ckpt_tui.store.queries.disposable import is_project_file, is_scratch
from ckpt_tui.store.queries.history import History
from ckpt_tui.store.queries.project import Project
from ckpt_tui.store.queries.work import is_work_of, may_be_work_of, paths_of
from ckpt_tui.store.restore.plan import Item, Plan, Purpose


def plan_revert(project: Project, checkpoint: Checkpoint, *later: Checkpoint) -> Plan:
    """Takes back the checkpoint's step, with any `later` steps of the same prompt, or else its whole prompt."""
    project.require_folder()
    with closing(History(project, [checkpoint.turn.time])) as history:
        return _Revert(history, [checkpoint, *later]).plan()


class _Revert:
    def __init__(self, history: History, checkpoints: list[Checkpoint]) -> None:
        self._history, self._checkpoints = history, checkpoints
        self._start, self._end = checkpoints[0].span[0], checkpoints[-1].span[1]
        self._edited = history.transcript.edited(self._start, self._end)
        self._saved = history.snapshots.changed_beyond(self._start, self._end)

    def plan(self) -> Plan:
        history, project = self._history, self._history.project
        turn, draft = self._checkpoints[0].turn, Draft(history, self._start)
        overwritten = Overwritten(history, self._start, self._end)
        paths = {path for checkpoint in self._checkpoints for path in paths_of(history, checkpoint)}
        for line, twins in lines_of(history, paths):
            steps = [step for step in line.steps if step.time > self._start]
            items = [item for item in self._items(line, steps) if self._is_worth_listing(item, line, steps)]
            own = list(filter(self._is_own, steps))
            draft.add(items, own)
            draft.add_twins(items, own, twins)
            overwritten.add(line, items)
        checked = draft.checked()
        warnings = history_warnings(history, turn) + new_folder_warnings(history, checked, self._start, self._end)
        plan = Plan(
            Purpose.REVERT,
            self._title(),
            project.root,
            checked,
            project.session.id,
            turn.id,
            warnings + overwritten.warnings(),
            unreached_mentions(history, turn, checked, self._start, self._end),
            outside_mentions(project, [turn], self._start, self._end),
        )
        return draft.finished(plan)

    def _title(self) -> str:
        """A step's number tells nobody what it was."""
        title, call = f"Revert only {subject_of(self._checkpoints)}", self._checkpoints[0].call
        summary = summary_of(call, self._history.session.root) if call else ""
        return f"{title}: {one_line(summary, 40)}" if summary else title

    def _is_own(self, step: Transition) -> bool:
        return any(is_work_of(step, self._history, checkpoint) for checkpoint in self._checkpoints)

    def _may_be_own(self, step: Transition) -> bool:
        return any(may_be_work_of(step, self._history, checkpoint) for checkpoint in self._checkpoints)

    def _items(self, line: FileTimeline, steps: list[Transition]) -> Iterator[Item]:
        """A change during the prompt that may not be its work is offered too, but not taken back unasked."""
        history = self._history
        own, suspects = list(filter(self._is_own, steps)), list(filter(self._may_be_own, steps))
        outsiders = [] if own or suspects else [step for step in steps if self._is_by_an_outsider_meanwhile(step)]
        unwanted = {id(step) for step in (*own, *suspects, *outsiders)}
        for path, outcome in without(line.resolution, steps, lambda step: id(step) in unwanted).items():
            item = merged_item(path, history.now(path), outcome)
            if outcome.obstacle is Obstacle.UNKNOWN:
                item = replace(item, blocked=find(history, path, self._start).doubt or item.blocked)
            elif self._would_stop_halfway(item, outcome):
                item = replace(item, conflict=FROM_ELSEWHERE)
            elif suspects:
                item = replace(item, unproven=f"{suspects[0].actor.label} or someone else made that change")
            elif outsiders:
                item = replace(item, conflict=f"{outsider_of(outsiders[0], history)} changed it while this prompt ran")
            yield minding_hard_links(item)

    def _would_stop_halfway(self, item: Item, outcome: Outcome) -> bool:
        """Whether a move would go back to a place where the file had only arrived during the prompt."""
        if not (outcome.step and outcome.step.transfer and item.action == "create"):
            return False
        then = find(self._history, item.path, self._start)
        return then.state == ABSENT and then.certainty is Certainty.EXACT

    def _is_by_an_outsider_meanwhile(self, step: Transition) -> bool:
        is_outsider = step.actor.author is Author.OUTSIDE and step.link is None
        return is_outsider and self._start <= step.actor.started and step.time <= self._end

    def _is_worth_listing(self, item: Item, line: FileTimeline, steps: list[Transition]) -> bool:
        if item.reason and not item.now.exists and is_scratch([step for step in steps if step.path == item.path]):
            return False
        if item.path in self._edited or item.path in self._saved:
            return True
        if item.now.obstacle and item.action == "delete":
            return False
        return len(line.paths) > 1 or is_project_file(item.path, self._history.project.root)
