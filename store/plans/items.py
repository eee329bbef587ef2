"""One file's place in a plan: what is known of it, and whose work would go if it were written."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace

from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.content.state import Shape, State
from ckpt_tui.store.facts.doubts import Certainty
from ckpt_tui.store.facts.events import Actor, Author
from ckpt_tui.store.facts.version import Evidence
from ckpt_tui.store.history.infer.transitions import Transition
from ckpt_tui.store.history.merging import Obstacle, Outcome
from ckpt_tui.store.queries.answers import Answer, answer_of
from ckpt_tui.store.queries.history import History
from ckpt_tui.store.restore.plan import Item

_OBSTACLES = {
    Obstacle.UNKNOWN: "what it held on both sides of that change is not known",
    Obstacle.EXISTENCE: "it conflicts: that change or a later one created or removed it",
    Obstacle.NOT_TEXT: "it changed again later, and is binary or too large to merge",
    Obstacle.DAMAGED: "it changed again later, and a copy that a merge needs is damaged or gone",
    Obstacle.SAME_LINES: "it conflicts with another change to the same lines",
}


def item_of(path: str, now: State, answer: Answer, author: Actor | None, *, replaces_nothing: bool = False) -> Item:
    """What is only likely is written by default where it `replaces_nothing`, as where no file is."""
    if answer.state is None:
        return Item(path, now, None, blocked=answer.why, certainty=Certainty.UNCERTAIN, author=author)
    note = unproven = ""
    # A folder gives way only once it is empty.
    replaces_a_file = now.exists and now.shape is not Shape.FOLDER and not replaces_nothing
    if answer.certainty is Certainty.LIKELY and replaces_a_file and not answer.only_takes_back:
        unproven = answer.why
    elif answer.certainty is Certainty.LIKELY:
        note = f"Likely, not certain: {answer.why}."
    return Item(
        path,
        now,
        answer.state,
        answer.evidence,
        answer.rebuilt,
        doubt=answer.doubt,
        unproven=unproven,
        note=note,
        certainty=answer.certainty,
        author=author,
        mode_is_assumed=answer.mode_is_assumed,
    )


def merged_item(path: str, now: State, outcome: Outcome) -> Item:
    author = outcome.step.actor if outcome.step else None
    is_a_move_back = bool(outcome.step and outcome.step.transfer and not outcome.version.exists)
    item = item_of(path, now, answer_of(outcome.version, now), author, replaces_nothing=is_a_move_back)
    if outcome.obstacle is None:
        return item
    blocked = _OBSTACLES[outcome.obstacle]
    if outcome.obstacle is Obstacle.SAME_LINES:
        return replace(item, blocked=blocked, partial=outcome.version.data(), certainty=Certainty.UNCERTAIN)
    return Item(path, now, None, blocked=blocked, certainty=Certainty.UNCERTAIN, author=author)


def sparing_others(item: Item, theirs: Sequence[Transition], own: Sequence[Transition], history: History) -> Item:
    """`theirs` are the steps by others whose work is in the file."""
    if own:
        theirs = [step for step in theirs if not step.changes_only_the_mode]
    known = [step for step in theirs if step.actor.author is not Author.UNKNOWN or step.is_restore]
    if known:
        conflict = _changed_by(known[-1], own, history)
        return replace(item, conflict=conflict, author=known[-1].actor, mergeable=bool(own))
    if not theirs:
        return item
    actor = theirs[-1].actor
    who = actor.label if actor.command else "this session"
    reason = f"{who} or someone else changed it, and it may hold their lines"
    return replace(item, unproven=reason, author=actor, mergeable=bool(own))


def _changed_by(step: Transition, own: Sequence[Transition], history: History) -> str:
    session_id = step.actor.session_id
    who = f'"{history.title_of(session_id)}"' if session_id else outsider_of(step, history)
    if step.is_restore and session_id:
        who = f"a restore of {who}"
    return f"also changed by {who}" if own and own[-1].time > step.time else f"changed since, by {who}"


def outsider_of(step: Transition, history: History) -> str:
    """In words, for a change that no session is known to have made."""
    running = None if step.link else history.transcript.left_running(step.path, step.earliest, step.time)
    if running is None:
        return "something other than this session"
    return f"{running.label} (which was left running) or someone else"


def in_a_removed_worktree(path: str, history: History) -> bool:
    project = history.project
    return project.cwd != project.root and inside(path, project.cwd) and not os.path.isdir(project.cwd)


def replaceable(item: Item) -> bool:
    """Whether a link there may be replaced: a snapshot shows what it was, and that it shared no bytes."""
    shared_then = bool(item.target and item.target.hard_linked and item.now.hard_linked)
    return item.evidence == Evidence.SNAPSHOT and not shared_then


def minding_hard_links(item: Item) -> Item:
    if item.now.hard_linked and replaceable(item) and not item.conflict:
        return replace(item, conflict="it is now a hard link, which this would break")
    return item
