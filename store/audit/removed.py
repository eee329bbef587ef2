"""Files that a command removed and that the baseline lacks, with whatever copy is left of each."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator

from ckpt_tui.store.audit.causes import LOST, Audited, Leftover, describe
from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.facts.events import Actor
from ckpt_tui.store.git.remnants import remnants
from ckpt_tui.store.git.repository import Repository
from ckpt_tui.store.history.answers import answer_at, partial_text
from ckpt_tui.store.plans.rewind import Rewind
from ckpt_tui.store.snapshots.disposable import is_project_file


def removed_files(checkpoint: Audited, repository: Repository | None, listed: Collection[str]) -> list[Leftover]:
    """`listed` are the paths that the audit has already."""
    history, at = checkpoint
    removals = {path: actor for path, actor in _removals(checkpoint) if path not in listed}
    if not removals:
        return []
    items = Rewind(history, at).plan().items
    restorable = [item for item in items if item.action == "create" and not item.reason and item.path not in listed]
    found: dict[str, Leftover] = {}
    for path, actor in removals.items():
        cause = f"{describe(history, actor)}; a restore brings it back"
        found |= {i.path: Leftover(i.path, "deleted", cause, restorable=i) for i in restorable if inside(i.path, path)}
        partly = {item.path: item.partial for item in items if item.partial is not None and inside(item.path, path)}
        for leftover in _what_is_left(checkpoint, repository, path, actor, {*listed, *found, *partly}):
            found.setdefault(leftover.path, leftover)
        for file, text in partly.items():
            found.setdefault(file, Leftover(file, LOST, f"{describe(history, actor)}; not in git", True, text))
    return [leftover for path, leftover in found.items() if path not in listed]


def _removals(checkpoint: Audited) -> Iterator[tuple[str, Actor]]:
    history, at = checkpoint
    commands, root = history.sources.commands, history.project.root
    for run in history.transcript.runs:
        for path in commands.removed_by(run.actor) if commands and run.actor.ended >= at.time else ():
            if is_project_file(path, root) and not os.path.lexists(path):
                yield path, run.actor


def _what_is_left(
    checkpoint: Audited, repository: Repository | None, path: str, removal: Actor, listed: Collection[str]
) -> Iterator[Leftover]:
    """The best copy of each file comes first. `path` may be a folder."""
    history, at = checkpoint
    cause = describe(history, removal)
    in_git = remnants(repository, path) if repository and inside(path, repository.root) else {}
    for file, remnant in in_git.items():
        if not _was_new(checkpoint, file):
            yield Leftover(file, "deleted", f"{cause}; git has a copy in {remnant.where}", True, remnant=remnant)
    is_new = _was_new(checkpoint, path)
    if not is_new and path not in in_git and (seen_here := partial_text(history, path, at.time)) is not None:
        yield Leftover(path, LOST, f"{cause}; not in git", True, seen_here)
    if not (is_new or in_git or any(inside(other, path) for other in listed)):
        yield Leftover(path, LOST, f"{cause}; not in git", True)


def _was_new(checkpoint: Audited, path: str) -> bool:
    """Whether the path only came into being after the checkpoint."""
    history, at = checkpoint
    answer = answer_at(history, path, at.time)
    if answer.state and not answer.doubt:
        return not answer.state.exists
    return history.file(path).is_scratch(path, at.time)
