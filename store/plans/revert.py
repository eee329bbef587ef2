"""Planning to take back the changes of one prompt or step, and to keep all that came later."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing

from ckpt_tui.store.base.wording import one_line
from ckpt_tui.store.content.state import ABSENT
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.facts.events import Author
from ckpt_tui.store.history.alike import timelines_of
from ckpt_tui.store.history.answers import answer_at, suspected_remover
from ckpt_tui.store.history.merging import Obstacle, Outcome
from ckpt_tui.store.history.policy import Stake
from ckpt_tui.store.history.project import History
from ckpt_tui.store.history.since import Since
from ckpt_tui.store.history.timeline import FileTimeline
from ckpt_tui.store.history.transition import Transition
from ckpt_tui.store.plans.draft import Draft
from ckpt_tui.store.plans.items import FROM_ELSEWHERE, at_stake, merged_item, minding_hard_links, outsider_of
from ckpt_tui.store.plans.mentions import history_warnings, new_folder_warnings, outside_mentions
from ckpt_tui.store.plans.unreached import unreached_mentions
from ckpt_tui.store.queries.checkpoints import Checkpoint, subject_of, summary_of
from ckpt_tui.store.queries.work import is_work_of, may_be_work_of, paths_of
from ckpt_tui.store.restore.plan import Item, Plan, Purpose
from ckpt_tui.store.snapshots.disposable import is_project_file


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
        paths = {path for checkpoint in self._checkpoints for path in paths_of(history, checkpoint)}
        for timeline, twins in timelines_of(history, paths):
            later = [one for one in timeline.transitions if one.time > self._start]
            items = [item for item in self._items(timeline, later) if self._is_worth_listing(item, timeline)]
            # A file that went at any time may be the original of one that these calls brought.
            taken_back = [one for one in later if self._is_own(one) or self._may_be_own(one) or one.is_departure]
            draft.add(items, timeline, Since(taken_back, project.session.id), twins)
        checked = draft.checked()
        warnings = history_warnings(history, turn) + new_folder_warnings(history, checked, self._start, self._end)
        plan = Plan(
            Purpose.REVERT,
            self._title(),
            project.root,
            checked,
            project.session.id,
            turn.id,
            warnings,
            unreached_mentions(history, checked, self._start, self._end),
            outside_mentions(project, [turn], self._start, self._end),
        )
        return draft.finished(plan)

    def _title(self) -> str:
        """A step's number tells nobody what it was."""
        title, call = f"Revert only {subject_of(self._checkpoints)}", self._checkpoints[0].call
        summary = summary_of(call, self._history.session.root) if call else ""
        return f"{title}: {one_line(summary, 40)}" if summary else title

    def _is_own(self, transition: Transition) -> bool:
        return any(is_work_of(transition, self._history, checkpoint) for checkpoint in self._checkpoints)

    def _may_be_own(self, transition: Transition) -> bool:
        return any(may_be_work_of(transition, self._history, checkpoint) for checkpoint in self._checkpoints)

    def _items(self, timeline: FileTimeline, later: list[Transition]) -> Iterator[Item]:
        """A change during the prompt that may not be its work is offered too, but not taken back unasked."""
        history = self._history
        own, suspects = list(filter(self._is_own, later)), list(filter(self._may_be_own, later))
        outsiders = [] if own or suspects else list(filter(self._is_by_an_outsider_meanwhile, later))
        outcomes = timeline.without(later, {*own, *suspects, *outsiders}.__contains__)
        for path, outcome in outcomes.items():
            item = merged_item(history, timeline, path, outcome)
            if outcome.obstacle is Obstacle.UNKNOWN and (why := answer_at(history, path, self._start).doubt):
                item = Item.not_known(path, item.now, why, item.author)
            elif self._would_stop_halfway(item, outcome):
                item = at_stake(item, Stake.ONLY_COPY, FROM_ELSEWHERE)
            elif suspects and item.now.exists:
                item = at_stake(
                    item, Stake.MAYBE_OTHERS_WORK, f"{suspects[0].actor.label} or someone else made that change"
                )
            elif outsiders:
                words = f"{outsider_of(outsiders[0], history)} changed it while this prompt ran"
                item = at_stake(item, Stake.OTHERS_WORK, words)
            yield minding_hard_links(item)
        for path in timeline.paths - outcomes.keys():
            suspect = timeline.suspect(path, self._start, history.session.id)
            if suspect and suspect.started < self._end and history.now(path).exists:
                why = f"it was written again later, which hides any change by {suspect.label}"
                yield Item.not_known(path, history.now(path), why, suspect)
            elif (remover := suspected_remover(history, path, self._start)) and remover.started < self._end:
                yield Item.not_known(path, ABSENT, answer_at(history, path, self._start).why)

    def _would_stop_halfway(self, item: Item, outcome: Outcome) -> bool:
        """Whether a move would go back to a place where the file had only arrived during the prompt."""
        if not (outcome.transition and outcome.transition.transfer and item.action == "create"):
            return False
        then = answer_at(self._history, item.path, self._start)
        return then.state == ABSENT and not then.doubt

    def _is_by_an_outsider_meanwhile(self, transition: Transition) -> bool:
        is_outsider = transition.actor.author is Author.OUTSIDE and transition.change is None
        return is_outsider and self._start <= transition.actor.started and transition.time <= self._end

    def _is_worth_listing(self, item: Item, timeline: FileTimeline) -> bool:
        if item.holds and not item.now.exists and timeline.is_scratch(item.path, self._start):
            return False
        if item.path in self._edited or item.path in self._saved:
            return True
        if item.now.obstacle and item.action == "delete":
            return False
        return len(timeline.paths) > 1 or is_project_file(item.path, self._history.project.root)
