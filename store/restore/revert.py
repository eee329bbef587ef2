"""What one prompt did, taking only that back, and one file's versions through a session."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace

from ckpt_tui.store.client.running import running_warnings
from ckpt_tui.store.client.session import Turn
from ckpt_tui.store.errors import Problem
from ckpt_tui.store.evidence.finder import Finding
from ckpt_tui.store.evidence.history import MAX_REBUILT
from ckpt_tui.store.git.repository import merge
from ckpt_tui.store.restore.guards import current, guarded
from ckpt_tui.store.restore.mentions import outside_mentions, unreached_mentions
from ckpt_tui.store.restore.plan import Item, Plan, Purpose
from ckpt_tui.store.restore.rewind import Checkpoint, Project
from ckpt_tui.store.snapshots.trees import Tree
from ckpt_tui.store.state import Shape, State
from ckpt_tui.store.wording import one_line


@dataclass(frozen=True, slots=True)
class Did:
    """`shared` says that someone else changed the file during the turn."""

    path: str
    before: Finding
    after: Finding
    shared: bool


def what_prompt_did(project: Project, turn: Turn) -> list[Did]:
    start = Checkpoint(project, turn)
    end = Checkpoint(project, turn, after=True)
    paths = set(map(project.here, turn.changed_files()))
    if start.copy and end.copy:
        changed = start.copy.then.differences(Tree(project.places.data, end.copy.manifest))
        paths |= set(map(start.copy.absolute, changed))
    found = []
    for path in sorted(paths):
        now = current(path)
        before, after = start.find(path, now), end.find(path, now)
        if before.state != after.state or (before.state is None and not os.path.isdir(path)):
            found.append(
                Did(path, before, after, bool(end.copy and start.not_the_prompts_alone(path, end.copy.manifest.time)))
            )
    return found


def plan_revert(project: Project, turn: Turn) -> Plan:
    items = [item for did in what_prompt_did(project, turn) if (item := _reverted(did, turn))]
    copy = Checkpoint(project, turn).copy
    return Plan(
        Purpose.REVERT,
        f'Revert only "{one_line(turn.text, 50)}"',
        project.root,
        guarded(items, project.places),
        project.session.id,
        turn.id,
        running_warnings(project.places.client, project.root),
        tuple(mention for mention in unreached_mentions(project, turn, copy) if mention.prompt == turn.number),
        outside_mentions(project, [turn]),
    )


def _reverted(did: Did, turn: Turn) -> Item | None:
    now, before, after = current(did.path), did.before.state, did.after.state
    doubt = did.before.doubt or did.after.doubt
    conflict = "someone else changed it while this prompt ran" if did.shared else ""
    item = Item(did.path, now, before, did.before.evidence, did.before.rebuilt, conflict=conflict, doubt=doubt)
    if now == before:
        return None
    if before is None or after is None:
        return replace(item, target=None, blocked=doubt)
    if now == after:
        return item
    sides = (now, after, before)
    if any(side.shape is not Shape.FILE for side in sides):
        return replace(item, blocked="it conflicts: this prompt or a later change created or removed it")
    try:
        if any(side.size > MAX_REBUILT or b"\0" in side.read() for side in sides):
            return replace(item, blocked="it changed again later, and is binary or too large to merge")
        labels = ("now", f"after prompt {turn.number}", f"before prompt {turn.number}")
        merged, clean = merge(now.read(), after.read(), before.read(), labels)
    except (Problem, OSError) as error:
        return replace(item, blocked=f"it changed again later, and could not be merged: {error}")
    target = State.of_bytes(merged, before.mode if now.mode == after.mode else now.mode)
    item = replace(item, target=target, evidence="three-way merge", rebuilt=True)
    if not clean:
        return replace(item, blocked="it conflicts with a later change to the same lines", partial=merged)
    return None if target == now else item


@dataclass(frozen=True, slots=True)
class FileVersion:
    """The file just before `turn`."""

    turn: Turn
    finding: Finding


def file_versions(project: Project, path: str) -> list[FileVersion]:
    """Oldest first: one for each prompt that changed the file, or before which it had been changed."""
    recorded, now = project.recorded(path), current(path)
    backups = {snapshot.message_id for snapshot, _ in project.events.backups.get(recorded, [])}
    commands = {project.events.turn_at(call.ended) for call, _ in project.events.writers}
    versions: list[FileVersion] = []
    for turn in project.session.turns:
        edited = recorded in turn.changed_files()
        if not (edited or turn.id in backups or turn.number in commands):
            continue
        checkpoint = Checkpoint(project, turn)
        if not (edited or turn.id in backups or checkpoint.copy):
            continue
        finding = checkpoint.find(path, now)
        if versions and versions[-1].finding.state == finding.state and finding.state:
            if recorded in versions[-1].turn.changed_files() or not edited:
                continue
            versions.pop()
        versions.append(FileVersion(turn, finding))
    return versions
