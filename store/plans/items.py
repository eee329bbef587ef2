"""One file's place in a plan: the policy's decision about it, in words."""

from __future__ import annotations

from dataclasses import replace

from ckpt_tui.store.content.state import State
from ckpt_tui.store.facts.doubts import Certainty, Doubt
from ckpt_tui.store.facts.events import Actor
from ckpt_tui.store.facts.version import Evidence
from ckpt_tui.store.history.answers import Answer, answer_of
from ckpt_tui.store.history.merging import Obstacle, Outcome
from ckpt_tui.store.history.policy import Stake, reasons_to_hold
from ckpt_tui.store.history.project import History
from ckpt_tui.store.history.stakes import Cost
from ckpt_tui.store.history.timeline import FileTimeline, just_before
from ckpt_tui.store.history.transition import Transition
from ckpt_tui.store.restore.holds import Hold, Reason
from ckpt_tui.store.restore.plan import LIKELY, Item

FROM_ELSEWHERE = "it may have been moved here from a place that can't be restored"
_OBSTACLES = {
    Obstacle.UNKNOWN: "what it held on both sides of that change is not known",
    Obstacle.EXISTENCE: "it conflicts: that change or a later one created or removed it",
    Obstacle.NOT_TEXT: "it changed again later, and is binary or too large to merge",
    Obstacle.DAMAGED: "it changed again later, and a copy that a merge needs is damaged or gone",
    Obstacle.SAME_LINES: "it conflicts with another change to the same lines",
}


def item_of(path: str, now: State, answer: Answer, author: Actor | None) -> Item:
    """For a file with nothing at stake, until `at_stake` says otherwise."""
    reasons = reasons_to_hold(answer.certainty if answer.state else None, Stake.NOTHING)
    is_noted = answer.certainty is Certainty.LIKELY and bool(answer.warning)
    return Item(
        path,
        now,
        answer.state,
        answer.evidence,
        answer.rebuilt,
        tuple(Hold(reason, answer.why) for reason in reasons),
        note=f"{LIKELY}: {answer.why}." if is_noted else "",
        certainty=answer.certainty,
        author=author,
        mode_is_assumed=answer.mode_is_assumed,
    )


def at_stake(item: Item, stake: Stake, words: str) -> Item:
    """With any reason that the policy gives for that stake, and that it does not have yet."""
    known = {hold.reason for hold in item.holds}
    reasons = () if item.blocked else reasons_to_hold(item.certainty, stake)
    return replace(item, holds=(*item.holds, *(Hold(reason, words) for reason in reasons if reason not in known)))


def at_cost(item: Item, cost: Cost, history: History, last_own: Transition | None = None) -> Item:
    """`last_own` is the session's last change to it."""
    cause = cost.cause
    if cause is None or cost.stake is Stake.ONLY_COPY:
        return at_stake(item, cost.stake, FROM_ELSEWHERE)
    if cost.stake is Stake.MAYBE_OTHERS_WORK:
        who = cause.actor.label if cause.actor.command else "this session"
        words = f"{who} or someone else changed it, and it may hold their lines"
    elif last_own and last_own.time > cause.time:
        words = f"also changed by {_who_made(cause, history)}"
    else:
        words = f"changed since, by {_who_made(cause, history)}"
    return replace(at_stake(item, cost.stake, words), author=cause.actor)


def _who_made(transition: Transition, history: History) -> str:
    session_id = transition.actor.session_id
    if not session_id and transition.writer and transition.writer.session_id:
        return f'"{history.title_of(transition.writer.session_id)}" or someone else'
    if not session_id:
        return outsider_of(transition, history)
    return f'{"a restore of " if transition.is_restore else ""}"{history.title_of(session_id)}"'


def outsider_of(transition: Transition, history: History) -> str:
    """In words, for a change that no session is known to have made."""
    running = None if transition.change else history.left_running(transition.path, transition.earliest, transition.time)
    return (
        f"{running.label} (which was left running) or someone else" if running else "something other than this session"
    )


def merged_item(history: History, timeline: FileTimeline, path: str, outcome: Outcome) -> Item:
    now, taken_out = history.now(path), outcome.transition
    version = timeline.checked(path, just_before(taken_out), outcome.version) if taken_out else outcome.version
    author = taken_out.actor if taken_out else None
    item = item_of(path, now, answer_of(version, now), author)
    if outcome.obstacle is None:
        may_not_fit = Doubt.ADJACENT in outcome.version.doubts
        return (
            at_stake(replace(item, note=""), Stake.MAYBE_OTHERS_WORK, outcome.version.why_unsure)
            if may_not_fit
            else item
        )
    holds = (Hold(Reason.NO_MERGE, _OBSTACLES[outcome.obstacle]),)
    if outcome.obstacle is Obstacle.SAME_LINES:
        return replace(item, holds=holds, note="", partial=outcome.version.data(), certainty=Certainty.UNCERTAIN)
    return Item(path, now, None, holds=holds, certainty=Certainty.UNCERTAIN, author=author)


def replaceable(item: Item) -> bool:
    """Whether a link there may be replaced: a snapshot shows what it was, and that it shared no bytes."""
    shared_then = bool(item.target and item.target.hard_linked and item.now.hard_linked)
    return item.evidence == Evidence.SNAPSHOT and not shared_then


def minding_hard_links(item: Item) -> Item:
    if item.now.hard_linked and replaceable(item):
        return item.held(Reason.HARD_LINK, "it is now a hard link, which this would break")
    return item
