"""Planning a rewind: every file as it was at one of a session's checkpoints."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import cached_property

from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.content.disk import BEHIND_A_LINK
from ckpt_tui.store.evidence.journal import restored_since
from ckpt_tui.store.facts.doubts import Certainty
from ckpt_tui.store.facts.events import BEGINNING, NOW, Author
from ckpt_tui.store.facts.version import Evidence
from ckpt_tui.store.history.infer.transitions import Transition, is_by
from ckpt_tui.store.history.merging import without
from ckpt_tui.store.history.timeline import FileTimeline, Since
from ckpt_tui.store.plans.draft import Draft
from ckpt_tui.store.plans.items import item_of, merged_item, minding_hard_links, sparing_others
from ckpt_tui.store.plans.mentions import history_warnings, new_folder_warnings, outside_mentions, unreached_mentions
from ckpt_tui.store.plans.overwritten import Overwritten
from ckpt_tui.store.queries.alike import lines_of
from ckpt_tui.store.queries.answers import Answer, find, partial_text
from ckpt_tui.store.queries.checkpoints import Checkpoint
from ckpt_tui.store.queries.disposable import is_project_file, is_scratch
from ckpt_tui.store.queries.history import History, touched_since
from ckpt_tui.store.queries.project import Project
from ckpt_tui.store.restore.plan import Item, Plan, Purpose


def plan_rewind(
    project: Project, checkpoint: Checkpoint, still_wanted: StillWanted = lambda: True, *, merge: bool = False
) -> Plan:
    """With `merge`, a file that others changed too loses only the session's changes."""
    project.require_folder()
    with closing(History(project, [checkpoint.turn.time, checkpoint.time], still_wanted=still_wanted)) as history:
        return Rewind(history, checkpoint, merge=merge).plan()


def plan_changes(project: Project, still_wanted: StillWanted = lambda: True) -> Plan:
    """The rewind to the first prompt, less the files that only others changed."""
    project.require_folder()
    start = Checkpoint.before(project.session.turn("1"))
    with closing(History(project, [start.time], still_wanted=still_wanted)) as history:
        return Rewind(history, start, only_own=True).plan()


class Rewind:
    def __init__(
        self, history: History, checkpoint: Checkpoint, *, merge: bool = False, only_own: bool = False
    ) -> None:
        self._history, self._checkpoint, self._moment = history, checkpoint, checkpoint.time
        self._merge, self._only_own = merge, only_own or merge

    def plan(self) -> Plan:
        history, checkpoint, turn = self._history, self._checkpoint, self._checkpoint.turn
        draft, overwritten = Draft(history, self._moment), Overwritten(history, self._moment)
        paths = self._recorded | history.named(self._moment) | history.discovered(turn.time)
        for line, twins in lines_of(history, paths):
            since = line.since(self._moment)
            found = self._items(line, since)
            draft.add(found, since.steps)
            draft.add_twins(found, since.steps, twins)
            overwritten.add(line, found)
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
            warnings + overwritten.warnings(),
            unreached_mentions(history, turn, items, self._moment),
            outside_mentions(history.project, history.session.since(turn), self._moment),
        )
        return draft.finished(plan)

    @cached_property
    def _edited(self) -> set[str]:
        return self._history.transcript.edited(self._moment, NOW)

    @cached_property
    def _recorded(self) -> set[str]:
        """The files that the client or we keep copies of. They are listed whoever changed them."""
        history, moment = self._history, self._moment
        copied = history.transcript.backups.paths(moment) | history.snapshots.changed(moment, NOW)
        return self._edited | copied | restored_since(history.journal, history.session.id, moment) | self._work_so_far

    @property
    def _work_so_far(self) -> set[str]:
        """Whoever goes to a step or a prompt's end wants what the session had made by then."""
        history, root = self._history, self._history.project.root
        made = history.named(BEGINNING, self._moment) if self._checkpoint.part else ()
        return touched_since((path for path in made if is_project_file(path, root)), self._moment)

    def _is_own(self, step: Transition) -> bool:
        return is_by(step, self._history.session.id)

    def _items(self, line: FileTimeline, since: Since) -> list[Item]:
        items = [item for path in line.paths if (item := self._item(path, since))]
        if self._merge and any(item.mergeable for item in items):
            return list(self._merged(line, since))
        return items

    def _item(self, path: str, since: Since) -> Item | None:
        history, steps = self._history, since.by_path[path]
        theirs = since.by_others[path]
        own = [step for step in steps if self._is_own(step)]
        is_suspected = path in since.of_unknown_author or any(step.transfer for step in steps)
        went_unseen = not steps and history.suspected_remover(path, self._moment) is not None
        may_be_ours = own or went_unseen or is_suspected or path in self._edited
        if not may_be_ours and (self._only_own or path not in self._recorded):
            return None
        now, answer = history.now(path), find(history, path, self._moment)
        if not (went_unseen or self._is_worth_listing(path, answer, since)):
            return None
        author = (own or steps)[-1].actor if steps else None
        was_moved_here = any(step.is_move and step.link and step.link.arrives for step in own)
        goes_back = was_moved_here and answer.state is not None and not answer.state.exists
        item = item_of(path, now, answer, author, replaces_nothing=goes_back)
        if answer.doubt and not now.exists:
            item = replace(item, partial=partial_text(history, path, self._moment))
        if answer.state == now:
            return self._unchanged(item, answer, since)
        return item if item.blocked else minding_hard_links(sparing_others(item, theirs, own, history))

    def _is_worth_listing(self, path: str, answer: Answer, since: Since) -> bool:
        now, root, steps = self._history.now(path), self._history.project.root, since.by_path[path]
        if answer.state is None and not (steps or path in since.of_unknown_author or path in self._recorded):
            return False
        if now.obstacle and answer.state and not answer.state.exists:
            return answer.evidence != Evidence.SNAPSHOT and path in self._edited
        if answer.certainty is Certainty.UNCERTAIN and not now.exists and is_scratch(steps):
            return False
        if path in self._recorded or any(step.is_move for step in steps):
            return True
        is_lost_original = not now.exists and len(self._history.line(path).paths) > 1
        return is_lost_original or is_project_file(path, root)

    def _unchanged(self, item: Item, answer: Answer, since: Since) -> Item:
        """One whose bytes are right stays among the items for now, because its spelling may not be."""
        is_behind_link = self._history.disk.folder_trouble(item.path) == BEHIND_A_LINK
        if is_behind_link and answer.evidence != Evidence.SNAPSHOT and item.path in self._edited:
            return replace(item, target=None, blocked=BEHIND_A_LINK)
        was_written = bool(since.by_path[item.path]) or item.path in self._edited
        if (answer.doubt and was_written) or (answer.why and item.path in since.of_unknown_author):
            return Item(
                item.path, item.now, None, blocked=answer.why, certainty=Certainty.UNCERTAIN, author=item.author
            )
        return Item(item.path, item.now, item.now, item.evidence)

    def _merged(self, line: FileTimeline, since: Since) -> Iterator[Item]:
        for path, outcome in without(line.resolution, since.steps, self._is_own).items():
            item = merged_item(path, self._history.now(path), outcome)
            if any(step.actor.author is Author.UNKNOWN for step in since.by_others[path]) and not item.blocked:
                item = replace(item, note="A change whose author is not known stays in it.")
            yield item
