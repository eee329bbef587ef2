"""Planning a rewind: every file as it was at one of a session's checkpoints."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import cached_property

from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.content.disk import BEHIND_A_LINK
from ckpt_tui.store.evidence.disk import touched_since
from ckpt_tui.store.evidence.journal import restored_since
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.facts.doubts import Certainty
from ckpt_tui.store.facts.events import BEGINNING, NOW, Author
from ckpt_tui.store.facts.version import Evidence
from ckpt_tui.store.history.alike import timelines_of
from ckpt_tui.store.history.answers import Answer, answer_at, partial_text, suspected_remover
from ckpt_tui.store.history.changed_paths import discovered, touched_unseen
from ckpt_tui.store.history.project import History
from ckpt_tui.store.history.since import Since
from ckpt_tui.store.history.stakes import cost_of_going_back
from ckpt_tui.store.history.timeline import FileTimeline
from ckpt_tui.store.plans.draft import Draft
from ckpt_tui.store.plans.items import at_cost, item_of, merged_item, minding_hard_links
from ckpt_tui.store.plans.mentions import history_warnings, new_folder_warnings, outside_mentions
from ckpt_tui.store.plans.unreached import unreached_mentions
from ckpt_tui.store.queries.checkpoints import Checkpoint
from ckpt_tui.store.restore.holds import Reason
from ckpt_tui.store.restore.plan import Item, Plan, Purpose
from ckpt_tui.store.snapshots.disposable import is_project_file

_GONE_AGAIN = "it may have had someone's change then, which is gone again"


def plan_rewind(
    project: Project, checkpoint: Checkpoint, still_wanted: StillWanted = lambda: True, *, merge: bool = False
) -> Plan:
    """With `merge`, a file that others changed too loses only the session's changes."""
    project.require_folder()
    moments = [checkpoint.turn.time, checkpoint.time]
    with closing(History(project, moments, still_wanted=still_wanted, for_its_session=not merge)) as history:
        return Rewind(history, checkpoint, merge=merge).plan()


def plan_changes(project: Project, still_wanted: StillWanted = lambda: True) -> Plan:
    """The rewind to the first prompt, less the files that only others changed."""
    project.require_folder()
    start = Checkpoint.before(project.session.turn("1"))
    with closing(History(project, [start.time], still_wanted=still_wanted, for_its_session=True)) as history:
        return Rewind(history, start, only_own=True).plan()


class Rewind:
    def __init__(
        self, history: History, checkpoint: Checkpoint, *, merge: bool = False, only_own: bool = False
    ) -> None:
        self._history, self._checkpoint, self._moment = history, checkpoint, checkpoint.time
        self._merge, self._only_own = merge, only_own

    def plan(self) -> Plan:
        history, checkpoint, turn = self._history, self._checkpoint, self._checkpoint.turn
        draft = Draft(history, self._moment)
        paths = self._recorded | history.named(self._moment) | discovered(history, turn.time)
        for timeline, twins in timelines_of(history, paths):
            since = timeline.since(self._moment, history.session.id)
            draft.add(self._items(timeline, since), timeline, since, twins)
        draft.add_strays(lambda: paths | touched_unseen(history, turn.time))
        items = draft.checked()
        warnings = history_warnings(history, turn) + new_folder_warnings(history, items, self._moment)
        aim = "Take out this session's changes, back to" if self._merge else "Rewind to"
        plan = Plan(
            Purpose.REWIND,
            f"{aim} {checkpoint.words}",
            history.project.root,
            items,
            history.session.id,
            turn.id,
            warnings,
            unreached_mentions(history, items, self._moment),
            outside_mentions(history.project, history.session.since(turn), self._moment),
        )
        return draft.finished(plan)

    @cached_property
    def _edited(self) -> set[str]:
        return self._history.transcript.edited(self._moment, NOW)

    @cached_property
    def _recorded(self) -> set[str]:
        """The files that the client or we keep copies of."""
        history, moment = self._history, self._moment
        copied = history.transcript.backups.paths(moment) | history.snapshots.changed(moment, NOW)
        return self._edited | copied | self._restored | self._work_so_far

    @cached_property
    def _restored(self) -> set[str]:
        """By rewinds of this session. A merge takes those back too, since one may have moved someone's lines."""
        return restored_since(self._history.journal, self._history.session.id, self._moment)

    @property
    def _work_so_far(self) -> set[str]:
        """Whoever goes to a step or a prompt's end wants what the session had made by then."""
        history, root = self._history, self._history.project.root
        made = history.named(BEGINNING, self._moment) if self._checkpoint.part else ()
        return touched_since((path for path in made if is_project_file(path, root)), self._moment)

    def _items(self, timeline: FileTimeline, since: Since) -> list[Item]:
        ours = {path for path in timeline.paths if self._may_be_ours(path, timeline, since)}
        # Whoever moved a file of the session's, it can go back only from where it is now.
        moved = {one.path for one in since.transitions if one.is_move} if ours else set()
        others = self._listed_whoever_changed_them()
        paths = [path for path in timeline.paths if path in ours or path in moved or path in others]
        items = [item for path in paths if (item := self._item(path, timeline, since, is_ours=path in ours))]
        if self._merge and any(item.mergeable for item in items):
            return list(self._merged(timeline, since))
        return items

    def _listed_whoever_changed_them(self) -> set[str]:
        if self._only_own:
            return set()
        return self._restored if self._merge else self._recorded

    def _may_be_ours(self, path: str, timeline: FileTimeline, since: Since) -> bool:
        history, moment = self._history, self._moment
        if since.own(path) or path in self._edited or timeline.suspect(path, moment, history.session.id):
            return True
        return not since.by_path[path] and suspected_remover(history, path, moment) is not None

    def _item(self, path: str, timeline: FileTimeline, since: Since, *, is_ours: bool) -> Item | None:
        history, transitions, own = self._history, since.by_path[path], since.own(path)
        now, answer = history.now(path), answer_at(history, path, self._moment)
        if not self._is_worth_listing(path, answer, timeline, since):
            return None
        item = item_of(path, now, answer, (own or transitions)[-1].actor if transitions else None)
        if answer.doubt and not now.exists:
            item = replace(item, partial=partial_text(history, path, self._moment))
        if answer.state is None:
            return item
        if answer.state == now:
            return self._unchanged(item, answer, since, is_ours=is_ours)
        cost = cost_of_going_back(history, since, path, answer.state, self._moment, is_ours=is_ours)
        item = at_cost(item, cost, history, own[-1] if own else None)
        return minding_hard_links(replace(item, mergeable=bool(own and cost.cause)))

    def _is_worth_listing(self, path: str, answer: Answer, timeline: FileTimeline, since: Since) -> bool:
        now, root = self._history.now(path), self._history.project.root
        if now.obstacle and answer.state and not answer.state.exists:
            return answer.evidence != Evidence.SNAPSHOT and path in self._edited
        if answer.doubt and not now.exists and timeline.is_scratch(path, self._moment):
            return False
        if path in self._recorded or any(one.is_move for one in since.by_path[path]):
            return True
        is_lost_original = not now.exists and len(timeline.paths) > 1
        return is_lost_original or is_project_file(path, root)

    def _unchanged(self, item: Item, answer: Answer, since: Since, *, is_ours: bool) -> Item:
        """One whose bytes are right stays among the items for now, because its spelling may not be."""
        is_behind_link = self._history.disk.folder_trouble(item.path) == BEHIND_A_LINK
        if is_behind_link and answer.evidence != Evidence.SNAPSHOT and item.path in self._edited:
            return replace(item, target=None).held(Reason.UNSAFE, BEHIND_A_LINK)
        changes = since.by_path[item.path]
        if answer.doubt and (changes or is_ours):
            return Item.not_known(item.path, item.now, answer.why, item.author)
        undated = [one for one in since.others_among(changes) if one.change is None and one.earliest < self._moment]
        undated = [one for one in undated if item.now.exists or not one.leaves_no_file]
        if undated and since.own(item.path) and answer.certainty is not Certainty.EXACT:
            return Item.not_known(item.path, item.now, _GONE_AGAIN, item.author)
        return Item(item.path, item.now, item.now, item.evidence)

    def _merged(self, timeline: FileTimeline, since: Since) -> Iterator[Item]:
        outcomes = timeline.without(since.transitions, lambda one: one.is_by(since.session_id))
        for path, outcome in outcomes.items():
            item = merged_item(self._history, timeline, path, outcome)
            if any(one.actor.author is Author.UNKNOWN for one in since.by_others(path)) and not item.blocked:
                item = replace(item, note="A change whose author is not known stays in it.")
            yield item
