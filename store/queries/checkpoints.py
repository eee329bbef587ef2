"""The moments of one session: before a prompt, before a step inside it, and at its end."""

from __future__ import annotations

import re
from typing import NamedTuple

from ckpt_tui.store.agents.session import Act, Call, PatchCall, Session, Turn
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.wording import count, one_line, short_id
from ckpt_tui.store.evidence.actors import end_of
from ckpt_tui.store.facts.events import INSTANT, Actor
from ckpt_tui.store.shell.kinds import shell_of

END = "end"
_OUR_COMMANDS = "/ckpt-tui:"
_LAST = re.compile(r"last(?:~(\d{1,6}))?")
_ONLY_READS = re.compile(r"__(?:\w+?[_-])?(?:get|list|search|read|find|query|fetch|describe|view|resolve)[_A-Z-]")


class Checkpoint(NamedTuple):
    """`part` is empty before the prompt, `END` after it, and otherwise the number of the step that `call` made."""

    turn: Turn
    time: float
    part: str = ""
    call: Call | None = None

    @classmethod
    def before(cls, turn: Turn) -> Checkpoint:
        return cls(turn, turn.time)

    @classmethod
    def after(cls, turn: Turn) -> Checkpoint:
        return cls(turn, end_of(turn), END)

    @property
    def name(self) -> str:
        return f"{self.turn.number}.{self.part}" if self.part else str(self.turn.number)

    @property
    def subject(self) -> str:
        """The prompt or the step, as a title names it."""
        prompt = f'"{one_line(self.turn.text, 50)}"'
        return f"step {self.part} of {prompt}" if self.call else prompt

    @property
    def words(self) -> str:
        return f"the end of {self.subject}" if self.part == END else f"before {self.subject}"

    @property
    def span(self) -> tuple[float, float]:
        """When the step, or else the whole prompt, was at work."""
        return (self.time, self.call.ended) if self.call else (self.turn.time, end_of(self.turn))

    @property
    def edits(self) -> list[Call]:
        """The step's edits: one, or one for each path of a patch."""
        call = self.call
        if not isinstance(call, PatchCall):
            return [call] if call and call.act is Act.EDIT else []
        return [other for other in self.turn.calls if other.act is Act.EDIT and other.ended == call.ended]

    def is_work_of(self, actor: Actor) -> bool:
        """Whether an actor of this session is the step, or else any call of the prompt."""
        return actor.ended == self.call.ended if self.call else actor.prompt_number == self.turn.number


def subject_of(checkpoints: list[Checkpoint]) -> str:
    """One prompt or step, or several steps of one prompt."""
    *earlier, last = checkpoints
    if not earlier:
        return last.subject
    return f"steps {', '.join(step.part for step in earlier)} and {last.part} of {Checkpoint.before(last.turn).subject}"


def steps_in(turn: Turn) -> list[Checkpoint]:
    """Its calls that may write, subagents' too, in order of time."""
    with_a_diff = {call.ended for call in turn.calls if call.act is Act.SHELL_CHANGE}
    calls = [call for call in turn.calls if _may_write(call, has_a_diff=call.ended in with_a_diff)]
    first_of_patch = {call.ended: call for call in reversed(calls) if isinstance(call, PatchCall)}
    calls = [call for call in calls if first_of_patch.get(call.ended, call) is call]
    calls.sort(key=_just_before)
    return [Checkpoint(turn, _just_before(call), str(number), call) for number, call in enumerate(calls, 1)]


def _may_write(call: Call, *, has_a_diff: bool) -> bool:
    if call.act is Act.REMOTE:
        return _ONLY_READS.search(call.subject) is None
    if call.act is not Act.SHELL or call.is_typed:
        return call.act is Act.EDIT
    # The parser is slow to import, and many sessions run no command.
    from ckpt_tui.store.shell.model import may_write

    return has_a_diff or may_write(call.subject, shell_of(call.tool, call.cwd))


def _just_before(call: Call) -> float:
    """An edit is made at the end of its call, after any wait for permission."""
    return call.ended - INSTANT / 2 if call.act is Act.EDIT else call.started


def checkpoint_before(actor: Actor, turn: Turn, steps: list[Checkpoint]) -> Checkpoint:
    """The actor's among the turn's steps; or the whole prompt, for a call that was not expected to write."""
    return next((step for step in steps if step.is_work_of(actor)), Checkpoint.before(turn))


def summary_of(call: Call, root: str) -> str:
    """What the call was given: a file, a command, or nothing more than its tool's name."""
    if isinstance(call, PatchCall) and call.moved_to:
        return one_line(f"{shown(call.subject, root)} → {shown(call.moved_to, root)}")
    return one_line(shown(call.subject, root) if call.act is Act.EDIT else call.subject)


def checkpoint_in(session: Session, reference: str) -> Checkpoint:
    prompt, _, part = reference.partition(".")
    turn = _turn_in(session, prompt)
    if not part:
        return Checkpoint.before(turn)
    if part == END:
        return Checkpoint.after(turn)
    steps = steps_in(turn)
    for step in steps:
        if step.part == part:
            return step
    first_to_last = " to ".join(step.name for step in steps if step in (steps[0], steps[-1]))
    choices = f"{first_to_last}, or {turn.number}.{END}" if steps else f"{turn.number}.{END}"
    raise Problem(
        f'Prompt {turn.number} has no step "{part}". It has {count(len(steps), "step")}.',
        f"Try {choices}; `ckpt-tui checkpoints {short_id(session.id)} --steps` lists them.",
    )


def _turn_in(session: Session, reference: str) -> Turn:
    counted_back = _LAST.fullmatch(reference)
    if counted_back is None:
        return session.turn(reference)
    back = int(counted_back[1] or 0)
    # Our own slash commands don't count, or a preview from the chat would itself be the last prompt.
    turns = [turn for turn in session.turns if not turn.text.startswith(_OUR_COMMANDS)]
    if back >= len(turns):
        raise Problem(f'"{reference}" is before the first prompt: this session has {count(len(turns), "prompt")}.')
    return turns[-1 - back]


def prompt_to_resend(session: Session, checkpoint: Checkpoint) -> Turn:
    """A conversation can only be cut just before a prompt."""
    turn = checkpoint.turn
    if not checkpoint.part:
        return turn
    if checkpoint.call:
        raise Problem("A conversation can't end inside a prompt.", f"Restore only the code, or go to {turn.number}.")
    following = [later for later in session.since(turn) if later.parent is turn]
    if following:
        return following[-1]
    raise Problem("The conversation ends there already.", "Restore only the code, or copy the session with `branch`.")
