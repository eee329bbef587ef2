"""The states that a project went through in a session: the first, and one after each change."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ckpt_tui.store.agents.session import Session
from ckpt_tui.store.base.wording import short_id, some
from ckpt_tui.store.content.state import State
from ckpt_tui.store.facts.events import Actor
from ckpt_tui.store.history.alike import timelines_of
from ckpt_tui.store.history.answers import answer_of
from ckpt_tui.store.history.last_known import best_of
from ckpt_tui.store.history.project import History
from ckpt_tui.store.history.timeline import FileTimeline
from ckpt_tui.store.history.transition import Transition
from ckpt_tui.store.queries.checkpoints import Checkpoint, checkpoint_before, steps_in, summary_of
from ckpt_tui.store.queries.trees import of_the_project


class Stop(NamedTuple):
    """The project at `time`, just after `actor` changed `paths`. The first stop has no actor.

    `checkpoint` is just before that change, or before its prompt if the call was none of its steps.
    """

    time: float
    actor: Actor | None = None
    paths: tuple[str, ...] = ()
    session: Session | None = None
    checkpoint: Checkpoint | None = None
    is_of_another_session: bool = False
    is_restore: bool = False

    @property
    def tool(self) -> str | None:
        if self.checkpoint is None or self.actor is None:
            return None
        return next((call.tool for call in self.checkpoint.turn.calls if call.ended == self.actor.ended), None)

    @property
    def words(self) -> str:
        actor, checkpoint = self.actor, self.checkpoint
        if actor is None:
            return "the start"
        if self.session and checkpoint:
            name, call = checkpoint.name, checkpoint.call
            if self.is_of_another_session:
                name = f"another session's {short_id(self.session.id)}:{name}"
            return f"{name} {call.tool} {summary_of(call, self.session.root)}" if call else f"{name} {actor.label}"
        if actor.command:
            return f"{actor.label}, or someone else"
        names = some([os.path.basename(path) for path in self.paths], 2)
        return f"a restore of {names}" if self.is_restore else f"an outside change to {names}"


class Stops:
    def __init__(self, history: History, changed: set[str], start: float, end: float, session_id: str) -> None:
        self._history = history
        asked = history.session_of(session_id)
        self._own_prompts = {turn.id for turn in asked.turns} if asked else set()
        self._lines: dict[str, FileTimeline] = {}
        self._steps: dict[str, list[Transition]] = defaultdict(list)
        paths = set(of_the_project(history, changed))
        by_actor: dict[Actor, list[Transition]] = defaultdict(list)
        for line, twins in timelines_of(history, paths):
            for one in (line, *map(history.file, twins)):
                for step in (step for step in one.since(start, session_id).transitions if step.path in paths):
                    self._lines[step.path] = one
                    self._steps[step.path].append(step)
                    if step.time <= end and not _finds_nothing(step):
                        by_actor[step.actor].append(step)
        later = (self._stop(actor, steps) for actor, steps in by_actor.items())
        self.all = [Stop(start), *sorted(later, key=lambda stop: stop.time)]

    def _stop(self, actor: Actor, steps: list[Transition]) -> Stop:
        stop = Stop(max(step.time for step in steps), actor, tuple(sorted({step.path for step in steps})))
        turn = self._history.turn_of(actor)
        if turn is None:
            return stop._replace(is_restore=steps[0].is_restore)
        session, checkpoint = self._history.session_of(actor.session_id), checkpoint_before(actor, turn, steps_in(turn))
        return stop._replace(
            session=session, checkpoint=checkpoint, is_of_another_session=turn.id not in self._own_prompts
        )

    def files_at(self, stop: Stop) -> dict[str, State | None]:
        """Those that were ever different from today. None is a file that is not known."""
        return {path: self._state(path, stop.time) for path in self._steps}

    def not_yet_made(self, stop: Stop, paths: Iterable[str]) -> list[str]:
        """Those of the files that were absent then, and are there at the last stop."""
        changed = (path for path in paths if path in self._steps)
        states = ((path, self._state(path, stop.time), self._state(path, self.all[-1].time)) for path in changed)
        return [path for path, then, last in states if then and last and last.exists and not then.exists]

    def _state(self, path: str, time: float) -> State | None:
        """From the steps' own sides, so that two stops differ in one change and no more."""
        steps, timeline = self._steps[path], self._lines[path]
        place = bisect_right(steps, time, key=lambda step: step.time)
        version = timeline.sides_of(steps[place - 1])[1] if place else timeline.sides_of(steps[0])[0]
        now = self._history.now(path)
        state = answer_of(version, now).state if version else best_of(self._history, path, time).state
        return now if state is None and now.exists and self._history.git.ignores(path) else state


def _finds_nothing(step: Transition) -> bool:
    return bool(step.before and step.after and not step.before.exists and not step.after.exists)
