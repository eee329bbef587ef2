"""Planning to bring back a file, a folder or a whole project: as last known, or as at some moment."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import folders_above, inside, shown
from ckpt_tui.store.base.wording import count
from ckpt_tui.store.content.disk import folder_trouble
from ckpt_tui.store.facts.events import BEGINNING, NOW
from ckpt_tui.store.history.alike import timelines_of
from ckpt_tui.store.history.answers import answer_at
from ckpt_tui.store.history.changed_paths import changed_by_anyone
from ckpt_tui.store.history.last_known import Removal, best_of, removal_of
from ckpt_tui.store.history.policy import Stake
from ckpt_tui.store.history.project import History
from ckpt_tui.store.history.stakes import cost_of_going_back
from ckpt_tui.store.history.timeline import FileTimeline
from ckpt_tui.store.plans.draft import Draft
from ckpt_tui.store.plans.folders import modes_in, with_folder_modes
from ckpt_tui.store.plans.items import at_cost, at_stake, item_of, minding_hard_links
from ckpt_tui.store.plans.mentions import search_warnings
from ckpt_tui.store.plans.modes import UnrecordedModes
from ckpt_tui.store.plans.repository import GIT, plan_repository, with_repository
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.queries.moments import Moment, name_of_time
from ckpt_tui.store.queries.trees import answer_for, history_for
from ckpt_tui.store.queries.unknown import unknown_path
from ckpt_tui.store.restore.guards import guarded
from ckpt_tui.store.restore.modes import kept_private
from ckpt_tui.store.restore.plan import Item, Plan, Purpose
from ckpt_tui.store.restore.spellings import one_for_each_file
from ckpt_tui.store.snapshots.disposable import is_disposable
from ckpt_tui.store.snapshots.extra_trees import trees_with

_ONLY_WHAT_WAS_SEEN = (
    "No snapshot lists what the folder held, so files that neither a session nor git shows may be missing."
)
_NOT_COMMITTED = "it differs from that commit, and may hold anyone's work"


def plan_recover(
    chronicle: Chronicle, target: str, at: Moment | None = None, wanted: StillWanted = lambda: True
) -> Plan:
    """With no moment, only files that are gone come back, so nothing is replaced."""
    name = os.path.basename(target) if target == chronicle.root else shown(target, chronicle.root)
    plan = Plan(Purpose.RECOVER, f"Recover {name}", chronicle.root)
    if os.path.basename(target) == GIT:
        return plan_repository(chronicle.places, target, plan, at.time if at else None)
    chronicle.activity.include({manifest.session for manifest, _ in trees_with(chronicle.places.data, target)})
    if at is None:
        if os.path.lexists(target) and not os.path.isdir(target) and not folder_trouble(target):
            raise Problem(f"{target} is there.", "`ckpt-tui log` lists its versions, and --at takes one of those.")
        with closing(chronicle.history()) as history:
            plan = _as_last_known(chronicle, history, target, plan, wanted)
        if _holds_no_file(target):
            plan = with_repository(chronicle.places, os.path.join(target, GIT), plan)
    elif at.time != NOW:
        history, changed = history_for(chronicle, at)
        with closing(history):
            plan = replace(plan, title=f"{plan.title} as of {at.words}", session_id=at.session_id or "")
            if at.commit:
                plan = _as_committed(history, {path for path in changed if inside(path, target)}, at, plan)
            else:
                plan = _as_at(history, _under(history, changed, target), at, plan, wanted)
        if not (plan.items or os.path.lexists(target)):
            raise Problem(f"{target} was not there {at.when}.", "`ckpt-tui log` lists when it was.")
    return replace(plan, warnings=(*plan.warnings, *chronicle.problems))


def _under(history: History, paths: set[str], target: str) -> set[str]:
    root = history.project.root
    paths = {path for path in paths if inside(path, target)} or {target}
    found = {path for path in paths if not (inside(path, root) and is_disposable(path, root))}
    # `rm -r` names a folder, which is no file of its own if anything is known of what it held.
    folders = folders_above(found)
    return {
        path
        for path in found
        if path not in folders or history.now(path).digest or history.file(path).was_ever_seen(path)
    }


def _as_last_known(chronicle: Chronicle, history: History, target: str, plan: Plan, wanted: StillWanted) -> Plan:
    changed = changed_by_anyone(history, BEGINNING)
    known = _under(history, changed, target)
    removals = dict(_removals(history, {path for path in known if not history.now(path).exists}, target, wanted))
    if not removals and not os.path.isdir(target):
        raise unknown_path(chronicle, target, changed)
    warnings, is_all_gone = [], _holds_no_file(target)
    if is_all_gone:
        last = _removed_last(removals)
        if earlier := len(removals) - len(last):
            warnings.append(f"Left out: {count(earlier, 'file')} removed earlier. `ckpt-tui log --deleted` lists them.")
        removals = last
    went = min((removal.transition.time for removal in removals.values()), default=NOW)
    copy = history.snapshots.copy_before(went - 0.001)
    if is_all_gone and removals and target not in removals and copy is None:
        warnings.append(_ONLY_WHAT_WAS_SEEN)
    unrecorded_modes = UnrecordedModes(history, went - 0.001)
    items = unrecorded_modes.of_files(_item(history, path, removal) for path, removal in removals.items())
    checked = guarded(one_for_each_file(items, history.disk, ()), chronicle.places, chronicle.root)
    modes = modes_in(copy, folders_above(item.path for item in checked)) if copy else {}
    plan = replace(
        plan,
        items=checked,
        if_empty="no file there is known to be gone",
        warnings=(*warnings, *search_warnings(checked)),
        folder_modes=tuple(modes.items()),
        knew_of=history.last_restore,
    )
    return unrecorded_modes.of_folders(with_folder_modes(plan, history.snapshots.named.folder_modes()))


def _removals(history: History, gone: set[str], target: str, wanted: StillWanted) -> Iterator[tuple[str, Removal]]:
    for timeline, _ in timelines_of(history, gone):
        if not wanted():
            return
        for path in gone.intersection(timeline.paths):
            removal = removal_of(history, timeline, path)
            if removal and (path == target or _is_missed(timeline, path, removal, target)):
                yield path, removal


def _is_missed(timeline: FileTimeline, path: str, removal: Removal, target: str) -> bool:
    """Not one that lives on under another name in the same folder, nor a scratch file that nothing recorded."""
    if removal.moved_to and inside(removal.moved_to, target):
        return False
    return bool(removal.last.state) or not timeline.is_scratch(path)


def _removed_last(removals: dict[str, Removal]) -> dict[str, Removal]:
    """What a folder held when it went: the files of the last prompt, or whatever else, that removed any."""

    def occasion(removal: Removal) -> object:
        actor = removal.transition.actor
        return (actor.session_id, actor.prompt_number) if actor.prompt_number else removal.transition.time

    if not removals:
        return {}
    # A file that went unseen and has no copy must not keep the others from coming back.
    telling = [removal for removal in removals.values() if removal.transition.change or removal.last.state]
    last = max(telling or removals.values(), key=lambda removal: removal.transition.time)
    # One that is only known to have gone at some time may have gone with the others.
    return {
        path: one for path, one in removals.items() if occasion(one) == occasion(last) or one.transition.time == NOW
    }


def _item(history: History, path: str, removal: Removal) -> Item:
    item = item_of(path, history.now(path), removal.last, removal.transition.actor)
    if removal.fuller_at is not None:
        hint = f"It was overwritten just before. `--at {name_of_time(removal.fuller_at)}` brings back what it had held."
        item = replace(item, note=f"{hint} {item.note}".strip())
    if removal.moved_to is None:
        return item
    item = kept_private(item, history.now(removal.moved_to))
    return replace(item, note=f"It was moved to {shown(removal.moved_to, history.project.root)}. {item.note}".strip())


def _holds_no_file(folder: str) -> bool:
    return not any(files for _, _, files in os.walk(folder))


def _as_committed(history: History, paths: set[str], at: Moment, plan: Plan) -> Plan:
    """A commit is no moment of the disk, so nothing shows whose work a file that is there would lose."""
    items = []
    for path in paths:
        item = item_of(path, history.now(path), answer_for(history, path, at), None)
        if item.target != item.now:
            items.append(at_stake(item, Stake.MAYBE_OTHERS_WORK, _NOT_COMMITTED) if item.now.exists else item)
    items = one_for_each_file(items, history.disk, paths)
    return replace(plan, items=guarded(items, history.project.places, plan.root))


def _as_at(history: History, paths: set[str], at: Moment, plan: Plan, wanted: StillWanted) -> Plan:
    draft = Draft(history, at.time)
    for timeline, twins in timelines_of(history, paths):
        if not wanted():
            break
        later = [transition for transition in timeline.transitions if transition.time > at.time]
        # Going back takes back one session's work unasked: the moment's own, or else the first to change the file.
        sessions = (transition.actor.session_id for transition in later if not transition.is_restore)
        ours = at.session_id or next(filter(None, sessions), "")
        since = timeline.since(at.time, ours)
        moved = {transition.path for transition in since.transitions if transition.is_move}
        items = []
        for path in (path for path in timeline.paths if path in paths or path in moved):
            now, transitions = history.now(path), since.by_path[path]
            answer = answer_at(history, path, at.time) if now.exists else best_of(history, path, at.time)
            if answer.state == now or (answer.state is None and not transitions):
                continue
            item = item_of(path, now, answer, transitions[-1].actor if transitions else None)
            if now.exists and answer.state:
                own = since.own(path)
                cost = cost_of_going_back(history, since, path, answer.state, at.time, is_ours=bool(own))
                item = at_cost(item, cost, history, own[-1] if own else None)
            items.append(minding_hard_links(item))
        draft.add(items, timeline, since, twins)
    return draft.finished(replace(plan, items=draft.checked()))
