"""A history's steps as a log tells them: which file, what became of it, and by whom. They hold no contents."""

from __future__ import annotations

from bisect import insort
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.evidence.disk import last_change_above
from ckpt_tui.store.facts.doubts import Certainty
from ckpt_tui.store.facts.events import BEGINNING, INSTANT, NOW, Actor, Author
from ckpt_tui.store.history.alike import timelines_of
from ckpt_tui.store.history.answers import Answer, answer_at, answer_of
from ckpt_tui.store.history.last_known import listed_removal, removal_of
from ckpt_tui.store.history.project import History
from ckpt_tui.store.history.timeline import FileTimeline
from ckpt_tui.store.history.transition import Transition
from ckpt_tui.store.snapshots.disposable import is_project_file

CREATED, CHANGED, DELETED, MOVED = "created", "changed", "deleted", "moved"
_MOVED_AWAY = "moved away"


class Touch(NamedTuple):
    """`first` is the time of the first of the steps that it sums up, and `time` that of the last.

    The log lists it at `when`, under the prompt or the restore whose id is `owner`.

    Before it, the file was last known at `known_until`. Its other changes nearest to this one are at `changed_last`
    and `changed_next`. Of a deleted file, `comes_back` says how surely it would, and `why_not` what is wrong.
    """

    path: str
    action: str
    actor: Actor
    first: float
    time: float
    is_restore: bool = False
    moved_from: str | None = None
    known_until: float = BEGINNING
    changed_last: float = BEGINNING
    changed_next: float = NOW
    comes_back: Certainty | None = None
    why_not: str = ""
    when: float = NOW
    owner: str = ""

    @property
    def outlook(self) -> str:
        if self.comes_back is None:
            return f"lost: {self.why_not}" if self.why_not else ""
        return f"uncertain: {self.why_not}" if self.comes_back is Certainty.UNCERTAIN else "can come back"


def _action_of(transition: Transition, root: str) -> str | None:
    """None for a step that changed nothing."""
    was_absent = transition.before is not None and not transition.before.exists
    if transition.leaves_no_file:
        return (
            None
            if was_absent or (transition.before is None and transition.change is None)
            else _way_of_leaving(transition, root)
        )
    if transition.is_move and not (transition.before and transition.before.exists):
        return MOVED
    return CREATED if was_absent else CHANGED


def _way_of_leaving(transition: Transition, root: str) -> str:
    """A file that is moved out of the project is gone from it."""
    return _MOVED_AWAY if transition.transfer and inside(transition.transfer.destination, root) else DELETED


def _touches(history: History, timeline: FileTimeline) -> list[Touch]:
    """Oldest first."""
    root = history.project.root
    touches = list(_touches_of_steps(timeline, root))
    left = {touch.path for touch in touches if touch.action in (DELETED, _MOVED_AWAY)}
    for path in timeline.paths - left:
        if removal := listed_removal(history, timeline, path):
            action, found = _way_of_leaving(removal, root), removal.time
            touch = Touch(path, action, removal.actor, found, found, removal.is_restore, known_until=removal.earliest)
            insort(touches, touch, key=lambda touch: touch.time)
    return [_placed(history, touch) for touch in touches]


def _placed(history: History, touch: Touch) -> Touch:
    owner = (touch.is_restore and history.restores.get(touch.time)) or history.turn_of(touch.actor)
    return touch._replace(when=touch.time, owner=owner.id) if owner else touch._replace(when=_time_of(history, touch))


def _time_of(history: History, touch: Touch) -> float:
    """A change that was only found later is put at the latest time at which a person could have made it."""
    if touch.actor.author is Author.UNKNOWN and touch.actor.command:
        return min(touch.time, max(touch.known_until, touch.actor.ended))
    if touch.time == NOW:
        today = history.today.version(touch.path)
        return max(touch.known_until, (today and today.placed) or last_change_above(touch.path))
    turn = history.turn_at(touch.time)
    was_only_found = touch.actor.started < touch.actor.ended and not touch.actor.command
    if was_only_found and turn and touch.known_until < turn.time and touch.time <= turn.ended:
        return turn.time - INSTANT
    return touch.time


def _touches_of_steps(timeline: FileTimeline, root: str) -> Iterator[Touch]:
    by_path: dict[str, list[float]] = defaultdict(list)
    for transition in timeline.transitions:
        by_path[transition.path].append(transition.time)
    places: dict[str, int] = defaultdict(int)
    for transition in timeline.transitions:
        times, place = by_path[transition.path], places[transition.path]
        places[transition.path] += 1
        action = _action_of(transition, root)
        if action is None:
            continue
        yield Touch(
            transition.path,
            action,
            transition.actor,
            transition.time,
            transition.time,
            transition.is_restore,
            moved_from=transition.transfer.source if transition.transfer and action == MOVED else None,
            known_until=timeline.last_fact_before(transition.path, transition.time),
            changed_last=times[place - 1] if place else BEGINNING,
            changed_next=times[place + 1] if place + 1 < len(times) else NOW,
        )


def _is_worth_telling(history: History, touch: Touch) -> bool:
    return not touch.actor.command or is_project_file(touch.path, history.project.root)


def touches_in(history: History, timeline: FileTimeline) -> list[Touch]:
    """Oldest first, and without what commands wrote beside the project or into its caches."""
    return [touch for touch in _touches(history, timeline) if _is_worth_telling(history, touch)]


def net_touches(touches: Iterable[Touch]) -> list[Touch]:
    """One a file. A move is told by its destination alone."""
    by_path: dict[str, list[Touch]] = defaultdict(list)
    for touch in touches:
        by_path[touch.path].append(touch)
    found = []
    for _, theirs in sorted(by_path.items()):
        first, last = theirs[0], theirs[-1]
        if last.action == _MOVED_AWAY:
            continue
        action = first.action if first.action in (CREATED, MOVED) else CHANGED
        if last.action == DELETED:
            action = DELETED
        found.append(first._replace(action=action, time=last.time, changed_next=last.changed_next))
    return found


def touches_of_file(history: History, path: str) -> list[Touch]:
    """Oldest first, under whichever name the file had."""
    touches = _touches(history, history.file(path))
    name, found = _latest_name(touches, path), []
    for touch in reversed(touches):
        if touch.path == name and touch.action != _MOVED_AWAY:
            found.append(touch)
            name = touch.moved_from or name
    return found[::-1]


def _latest_name(touches: list[Touch], path: str) -> str:
    own = [touch for touch in touches if touch.path == path]
    if not own or own[-1].action != _MOVED_AWAY:
        return path
    for touch in touches:
        if touch.time >= own[-1].time and touch.moved_from == path:
            path = touch.path
    return path


def deletions(history: History, paths: Iterable[str], still_wanted: StillWanted) -> Iterator[Touch]:
    """Of the files that are gone today, and not just moved."""
    gone = {path for path in paths if not history.now(path).exists}
    for timeline, _ in timelines_of(history, gone):
        if not still_wanted():
            return
        last = {touch.path: touch for touch in _touches(history, timeline) if touch.path in gone}
        for path, touch in last.items():
            is_missed = touch.action == DELETED and _is_worth_telling(history, touch)
            if is_missed and (removal := removal_of(history, timeline, path)):
                answer = removal.last
                yield touch._replace(comes_back=answer.certainty if answer.state else None, why_not=answer.why)


def sides_of_touch(history: History, touch: Touch) -> tuple[Answer, Answer]:
    """The file before it and after it."""
    timeline, now = history.file(touch.path), history.now(touch.path)
    transitions = [transition for transition in timeline.transitions if touch.first <= transition.time <= touch.time]
    own = [transition for transition in transitions if transition.path == touch.path]
    removal = removal_of(history, timeline, touch.path) if touch.action == DELETED else None
    if removal and removal.transition.time == touch.time:
        return removal.last, answer_of(timeline.sides_of(removal.transition)[1], now)
    if not own:
        return answer_of(None, now), answer_of(None, now)
    first = next((transition for transition in transitions if transition.path == touch.moved_from), own[0])
    before, after = timeline.sides_of(first)[0], timeline.sides_of(own[-1])[1]
    if before is None:
        return answer_at(history, first.path, first.earliest - INSTANT), answer_of(after, now)
    return answer_of(before, now), answer_of(after, now)
