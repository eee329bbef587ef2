"""A plan's items as they are gathered, and the checks that they all go through."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ckpt_tui.store.base.paths import folders_above
from ckpt_tui.store.content.state import ABSENT, Shape, State
from ckpt_tui.store.facts.version import Evidence
from ckpt_tui.store.history.infer.transitions import Transition
from ckpt_tui.store.history.others import others_work
from ckpt_tui.store.plans.doings import Doings
from ckpt_tui.store.plans.folders import with_folder_modes, with_folders
from ckpt_tui.store.plans.items import in_a_removed_worktree, replaceable, sparing_others
from ckpt_tui.store.plans.modes import UnrecordedModes, narrowed_by_a_session
from ckpt_tui.store.plans.moves import Past, spare_only_copies
from ckpt_tui.store.queries.answers import find
from ckpt_tui.store.queries.history import History
from ckpt_tui.store.restore.groups import share_reasons, tie
from ckpt_tui.store.restore.guards import guarded
from ckpt_tui.store.restore.plan import Item, Plan
from ckpt_tui.store.restore.spellings import one_for_each_file


class Draft:
    def __init__(self, history: History, moment: float) -> None:
        self._history, self._moment = history, moment
        # For a moment inside a prompt, that of the prompt's start.
        self._copy = history.snapshots.copy_at(history.since)
        self._unrecorded_modes = UnrecordedModes(history, moment)
        self._items: dict[str, Item] = {}
        self._moves: list[tuple[str, str]] = []
        self._restored: set[str] = set()
        # Renames that no record shows: the paths that bytes left and came to, by digest and by who was at work.
        self._left: dict[tuple[str, float], list[str]] = {}
        self._came: dict[tuple[str, float], list[str]] = {}
        # Other people's work that was in a file as it left.
        self._took_along: dict[str, tuple[Transition, ...]] = {}

    def add(self, items: Iterable[Item], steps: Sequence[Transition]) -> None:
        """`steps` are those of the items' line since the moment."""
        for item in items:
            self._items.setdefault(item.path, item)
        for place, step in enumerate(steps):
            if step.transfer and (step.transfer.moves or not self._history.now(step.transfer.source).exists):
                self._moves.append((step.transfer.source, step.transfer.destination))
            elif step.link is None and step.before and step.after and step.before.exists != step.after.exists:
                side, paths = (step.after, self._came) if step.after.exists else (step.before, self._left)
                if side.state.size:
                    paths.setdefault((side.state.digest, step.actor.started), []).append(step.path)
                if step.leaves_no_file and step.actor.session_id == self._history.session.id:
                    self._took_along[step.path] = others_work(steps[:place], self._history.session.id)[step.path]
            if step.is_restore:
                self._restored.add(step.path)
            else:
                self._restored.discard(step.path)

    def add_twins(self, items: Sequence[Item], steps: Sequence[Transition], twins: Mapping[str, State]) -> None:
        """`items` and `steps` are those of a removed file, and hold for its `twins` too."""
        for path, state in twins.items():
            for item in items:
                self._items[path] = replace(item, path=path, target=state if item.action == "create" else item.target)
            if steps and steps[-1].is_restore:
                self._restored.add(path)
        for step in (step for step in steps if step.link is None):
            for path, state in twins.items():
                self._left.setdefault((state.digest, step.actor.started), []).append(path)

    def checked(self) -> tuple[Item, ...]:
        """Sorted, with every reason not to take them back."""
        history, copy = self._history, self._copy
        unrecorded = self._unrecorded_moves()
        for source, destination in unrecorded:
            if (theirs := self._took_along.get(source)) and destination in self._items:
                self._items[destination] = sparing_others(self._items[destination], theirs, (), history)
        items = [self._in_its_worktree(item) for item in _without_linked_folders(self._items)]
        from_listings = {item.path for item in items if item.evidence in (Evidence.SNAPSHOT, Evidence.GIT)}
        doings = Doings(history, history.since)
        moves = [move for move in self._moves if not self._was_a_draft(move[0], doings)]
        items = one_for_each_file(tie(items, moves + unrecorded), history.disk, from_listings)
        checked = guarded(
            self._unrecorded_modes.of_files(items),
            history.project.places,
            history.project.root,
            since=self._moment,
            earlier=copy.state if copy and self._moment == history.since else None,
            replaceable={item.path for item in items if replaceable(item)},
            ours=self._restored,
            may_widen=lambda path: narrowed_by_a_session(history, path, self._moment),
        )
        # A file is new if the snapshot lacks it, and that was taken a little before or after the prompt's stamp.
        start = min(history.since, copy.manifest.time) if copy else history.since
        past = Past(start, history.project.root, history.journal, copy, self._was_absent, doings)
        return spare_only_copies(share_reasons(list(checked)), past)

    def finished(self, plan: Plan) -> Plan:
        plan = replace(plan, knew_of=self._history.last_restore)
        plan = with_folders(plan, self._copy) if self._copy else plan
        plan = with_folder_modes(plan, self._history.snapshots.named.folder_modes())
        return self._unrecorded_modes.of_folders(plan)

    def _was_a_draft(self, source: str, doings: Doings) -> bool:
        """The session wrote all that it then moved away, so that need not stay for what the source may have held."""
        item = self._items.get(source)
        return bool(item and item.blocked and not item.now.exists) and doings.made(source)

    def _unrecorded_moves(self) -> list[tuple[str, str]]:
        pairs = ((self._left.get(key, []), came) for key, came in self._came.items())
        return [(left[0], came[0]) for left, came in pairs if len(left) == len(came) == 1]

    def _in_its_worktree(self, item: Item) -> Item:
        is_homeless = item.target != item.now and in_a_removed_worktree(item.path, self._history)
        return replace(item, blocked="its worktree has been removed") if is_homeless else item

    def _was_absent(self, path: str) -> bool:
        answer = find(self._history, path, self._moment)
        return answer.state == ABSENT and not answer.doubt


def _without_linked_folders(items: dict[str, Item]) -> list[Item]:
    """A link in a folder's place stays unless a snapshot shows the folder, and the files behind it say so."""
    links = {path for path, item in items.items() if item.now.shape is Shape.LINK and not replaceable(item)}
    staying = links & folders_above(items) if links else links
    return [item for path, item in items.items() if path not in staying]
