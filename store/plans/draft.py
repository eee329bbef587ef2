"""A plan's items as they are gathered, and the checks that they all go through."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from ckpt_tui.store.base.paths import folders_above, inside, shown
from ckpt_tui.store.content.state import ABSENT, Shape, State
from ckpt_tui.store.facts.doubts import Certainty
from ckpt_tui.store.facts.events import Actor
from ckpt_tui.store.facts.version import Evidence
from ckpt_tui.store.history.answers import answer_at
from ckpt_tui.store.history.policy import Stake
from ckpt_tui.store.history.project import History
from ckpt_tui.store.history.since import Since
from ckpt_tui.store.history.stakes import Cost, UnrecordedMoves, holds_the_last_of_another, outlives_its_original
from ckpt_tui.store.history.timeline import FileTimeline
from ckpt_tui.store.plans.folders import with_folder_modes, with_folders
from ckpt_tui.store.plans.items import FROM_ELSEWHERE, at_cost, at_stake, replaceable
from ckpt_tui.store.plans.mentions import search_warnings
from ckpt_tui.store.plans.modes import UnrecordedModes, narrowed_by_a_session
from ckpt_tui.store.restore.groups import share_reasons, tie
from ckpt_tui.store.restore.guards import guarded
from ckpt_tui.store.restore.holds import Reason
from ckpt_tui.store.restore.plan import Item, Plan, goes_with
from ckpt_tui.store.restore.spellings import one_for_each_file

_BORROWED = "a command gave it lines of another file, which no longer has them"


class Draft:
    def __init__(self, history: History, moment: float) -> None:
        self._history, self._moment = history, moment
        # For a moment inside a prompt, that of the prompt's start.
        self._copy = history.snapshots.copy_at(history.since)
        self._unrecorded_modes = UnrecordedModes(history, moment)
        self._items: dict[str, Item] = {}
        self._moves: list[tuple[str, str]] = []
        self._unrecorded_moves = UnrecordedMoves()
        self._borrowers: list[str] = []
        # Those that a command may have given a file from a place where nothing shows one.
        self._from_nowhere: set[str] = set()
        self._restored: set[str] = set()
        # By command: the files that it wrote unrecorded, and those in which its change is in doubt.
        self._written: dict[Actor, list[str]] = defaultdict(list)
        self._in_doubt: dict[Actor, list[str]] = defaultdict(list)

    def add(self, items: Iterable[Item], timeline: FileTimeline, since: Since, twins: Mapping[str, State]) -> None:
        """`since` has the changes that the items take back. Those of a removed file hold for its `twins` too."""
        for item in items:
            self._items.setdefault(item.path, item)
            for path, state in twins.items():
                self._items[path] = replace(item, path=path, target=state if item.action == "create" else item.target)
        self._unrecorded_moves.add(since, twins)
        for one in since.transitions:
            transfer = one.transfer
            is_a_move = transfer and one.arrives and (transfer.moves or outlives_its_original(self._history, one))
            # The session wrote all of a scratch file, so what it became need not stay for what that may have held.
            if transfer and is_a_move and not self._is_lost_scratch(transfer.source, timeline):
                self._moves.append((transfer.source, transfer.destination))
            if transfer and transfer.found_a_file and not one.arrives and one.before and not one.before.exists:
                self._from_nowhere.update(timeline.paths)
            if one.path in self._items and holds_the_last_of_another(self._history, one, self._moment):
                self._borrowers.append(one.path)
            if one.writer and one.writer.command and not one.is_only_layout:
                self._written[one.writer].append(one.path)
                if one.actor != one.writer:
                    self._in_doubt[one.writer].append(one.path)
        for path, theirs in since.by_path.items():
            if theirs and theirs[-1].is_restore:
                self._restored.update([path, *twins])

    def add_strays(self, paths: Callable[[], Iterable[str]]) -> None:
        """Those that have the bytes of a file that went unrecorded. A renamed folder leaves no other trace in them."""
        gone = self._unrecorded_moves.departed_by_digest()
        for path in [path for path in paths() if path not in self._items] if gone else ():
            now = self._history.now(path)
            source = gone.get(now.digest, "")
            if source in self._items and answer_at(self._history, path, self._moment).certainty is not Certainty.EXACT:
                name = shown(source, self._history.project.root)
                self._items[path] = Item.not_known(path, now, f"it may have been moved here from {name}")

    def _is_lost_scratch(self, path: str, timeline: FileTimeline) -> bool:
        item = self._items.get(path)
        return bool(item and item.blocked and not item.now.exists) and timeline.began_whole(path, self._moment)

    def checked(self) -> tuple[Item, ...]:
        """Sorted, with every reason not to take them back."""
        history, copy = self._history, self._copy
        self._follow_unrecorded_moves()
        self._keep_only_copies()
        self._keep_each_command_together()
        items = [self._in_its_worktree(item) for item in _without_needless_folders(self._items)]
        from_listings = {item.path for item in items if item.evidence in (Evidence.SNAPSHOT, Evidence.GIT)}
        items = one_for_each_file(tie(items, self._moves), history.disk, from_listings)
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
        return _keeping_spare_copies(share_reasons(list(checked)), history.project.root)

    def finished(self, plan: Plan) -> Plan:
        plan = replace(plan, knew_of=self._history.last_restore, warnings=plan.warnings + search_warnings(plan.items))
        plan = with_folders(plan, self._copy) if self._copy else plan
        plan = with_folder_modes(plan, self._history.snapshots.named.folder_modes())
        return self._unrecorded_modes.of_folders(plan)

    def _follow_unrecorded_moves(self) -> None:
        # A file that went with no copy may be any that a program seems to have made.
        has_lost_one = any(
            item.target is None and not item.now.exists and item.author is None for item in self._items.values()
        )
        for path, origin in self._unrecorded_moves.origins():
            item = self._items.get(path)
            if item and item.now.exists and item.target != item.now:
                self._moves += [(source, path) for source in origin.sources]
                costs = [*origin.costs, Cost(Stake.ONLY_COPY)] if has_lost_one and origin.untraced else origin.costs
                for cost in costs:
                    item = self._items[path] = at_cost(item, cost, self._history)

    def _keep_only_copies(self) -> None:
        """A file that was moved may go only if the plan brings it back where it was, or if it was not there."""
        for path in self._borrowers:
            if self._items[path].now.exists:
                self._items[path] = at_stake(self._items[path], Stake.ONLY_COPY, _BORROWED)
        for path in self._from_nowhere & self._items.keys():
            if self._items[path].now.exists and self._items[path].target != self._items[path].now:
                self._items[path] = at_stake(self._items[path], Stake.ONLY_COPY, FROM_ELSEWHERE)
        for source, path in self._moves:
            item = self._items.get(path)
            if item and item.target != item.now and self._stays_gone(source):
                self._items[path] = at_stake(item, Stake.ONLY_COPY, FROM_ELSEWHERE)

    def _stays_gone(self, path: str) -> bool:
        """Whether a file that was there at the moment is not even in the plan."""
        return path not in self._items and answer_at(self._history, path, self._moment).state != ABSENT

    def _keep_each_command_together(self) -> None:
        """Half of a generator's work is worse than none or all."""
        for command, doubtful in self._in_doubt.items():
            items = (self._items[path] for path in doubtful if path in self._items)
            held = next((item for item in items if item.is_held_for(Reason.MAYBE_OTHERS_WORK)), None)
            for path in self._written[command] if held else ():
                item = self._items.get(path)
                if held and item and not item.holds and item.now.exists and item.target != item.now:
                    self._items[path] = item.held(Reason.NEEDED, goes_with(path, held.path, held.reason))

    def _in_its_worktree(self, item: Item) -> Item:
        project = self._history.project
        is_in_it = item.target != item.now and project.cwd != project.root and inside(item.path, project.cwd)
        is_homeless = is_in_it and not os.path.isdir(project.cwd)
        return item.held(Reason.UNSAFE, "its worktree has been removed") if is_homeless else item


def _keeping_spare_copies(items: list[Item], root: str) -> tuple[Item, ...]:
    """A spare copy stays while the file that it was made of does not get those bytes back."""
    held = {item.target.digest: item.path for item in items if item.target and item.holds}
    written = {item.target.digest for item in items if item.target and not item.holds}

    def minded(item: Item) -> Item:
        original = held.get(item.now.digest) if item.now.size and item.now.digest not in written else None
        if original is None or item.action != "delete" or item.holds or item.together:
            return item
        return item.held(Reason.NEEDED, f"it holds the earlier bytes of {shown(original, root)}, which is held back")

    return tuple(map(minded, items))


def _without_needless_folders(items: dict[str, Item]) -> list[Item]:
    """A folder comes back with its files. A link in its place stays unless a snapshot shows the folder."""
    links = {path for path, item in items.items() if item.now.shape is Shape.LINK and not replaceable(item)}
    missing = {
        path for path, item in items.items() if item.action == "create" and item.target and not item.target.digest
    }
    coming = (path for path, item in items.items() if item.action == "create" and not item.holds)
    needless = (links & folders_above(items) if links else links) | (
        missing & folders_above(coming) if missing else missing
    )
    return [item for path, item in items.items() if path not in needless]
