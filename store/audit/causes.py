"""A leftover, and its likely cause."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ckpt_tui.store.audit.standing import Standing
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.wording import one_line
from ckpt_tui.store.content.disk import current
from ckpt_tui.store.content.state import Shape
from ckpt_tui.store.facts.events import Actor, Author
from ckpt_tui.store.git.differences import UNCHECKED
from ckpt_tui.store.git.remnants import Remnant
from ckpt_tui.store.history.project import History
from ckpt_tui.store.plans.rewind import Rewind
from ckpt_tui.store.queries.checkpoints import Checkpoint
from ckpt_tui.store.restore.holds import Reason
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.restore.plan import Item, Plan, Purpose

LOST = "lost"
_UNKNOWN = "unknown"


class Audited(NamedTuple):
    history: History
    at: Checkpoint


@dataclass(frozen=True, slots=True)
class Leftover:
    """`status` is modified, deleted or added; or lost, for a removed file that is not in git;
    or unchecked, for one that only a git filter could compare.

    A deleted file that the baseline lacks may have a `remnant` in git, or be `restorable` from the checkpoint.
    """

    path: str
    status: str
    cause: str
    snapshots_would_help: bool = False
    partial: bytes | None = None
    remnant: Remnant | None = None
    restorable: Item | None = None
    by_the_session: bool = False
    author: Actor | None = None
    standing: Standing = Standing.UNEXPLAINED

    @property
    def why(self) -> str:
        """The cause, after the standing where the cause alone would read like a failure."""
        if self.standing in (Standing.LEFT_OUT, Standing.KEPT):
            return f"{self.standing.words}; {self.cause.removeprefix('skipped: ')}"
        if self.cause == _UNKNOWN and not self.standing.needs_attention:
            return self.standing.words
        return self.cause


def describe(history: History, actor: Actor) -> str:
    turn = history.session.turn_at(actor.ended)
    prompt = f"(prompt {turn.number if turn else 0})"
    subagent = f'subagent "{one_line(actor.subagent, 30)}"' if actor.subagent else None
    if actor.command is None:
        return f"{subagent or 'edited by this session'} {prompt}"
    command = f"shell: {one_line(actor.command, 60)} {prompt}"
    return f"{subagent}, {command}" if subagent else command


class Causes:
    def __init__(self, places: Places, checkpoint: Audited | None) -> None:
        self._checkpoint = checkpoint
        self._journal = checkpoint.history.journal if checkpoint else Journal(places)
        checkpoint_id = checkpoint.at.turn.id if checkpoint else ""
        ours = [one for one in self._journal.headings if one.checkpoint_id == checkpoint_id]
        latest = self._journal.recorded(ours[-1]) if ours and ours[-1].purpose != Purpose.UNDO else None
        self._restored_at = latest.time if latest and checkpoint else None
        self._skipped = {skip.path: skip.reason for skip in latest.skipped} if latest else {}
        is_a_revert = latest is not None and latest.purpose == Purpose.REVERT
        self._reverted = {change.path: change.after for change in latest.code} if latest and is_a_revert else {}

    def of(self, path: str, status: str) -> Leftover:
        if status == UNCHECKED:
            cause = "it was touched, and comparing it would run the project's git filter"
            return Leftover(path, status, cause, standing=Standing.UNCHECKED)
        if reason := self._skipped.get(path):
            leftover = Leftover(path, status, f"skipped: {reason}", self._only_commands_changed(path))
            return replace(leftover, standing=self._of_a_skip(path))
        if self._journal.origin(path, current(path))[1]:
            return Leftover(path, status, "restored; it differed from the commit then too", standing=Standing.RESTORED)
        if path in self._reverted and self._reverted[path] == current(path):
            return Leftover(path, status, "reverted; its other changes stay", standing=Standing.RESTORED)
        if self._checkpoint is None:
            return Leftover(path, status, _UNKNOWN, standing=Standing.UNCOMMITTED)
        leftover = _by_history(self._checkpoint, path, status)
        if not leftover.standing.needs_attention and (item := self.of_the_session.get(path)):
            leftover = replace(leftover, cause=item.reason or leftover.cause, standing=Standing.BY_THE_SESSION)
        return self.after_the_restore(leftover)

    def after_the_restore(self, leftover: Leftover) -> Leftover:
        """A change that the restore offered to take back, and neither wrote nor skipped, was left out by the user."""
        if self._restored_at is None or leftover.standing is not Standing.BY_THE_SESSION:
            return leftover
        item = self.offered.get(leftover.path)
        author = leftover.author or (item and item.author)
        if author and author.ended > self._restored_at:
            return leftover
        was_left_out = item and item.target is not None and not item.blocked and leftover.path not in self._skipped
        return replace(leftover, standing=Standing.LEFT_OUT if was_left_out else Standing.NOT_RESTORED)

    def _of_a_skip(self, path: str) -> Standing:
        """A file that still holds the session's change needs attention, whoever else has changed it."""
        item = self.offered.get(path)
        if item is None or item.blocked or item.doubt or not item.is_held_for(Reason.OTHERS_WORK):
            return Standing.NOT_RESTORED
        return Standing.KEPT if path in self.of_the_session else Standing.BY_OTHERS

    @cached_property
    def offered(self) -> dict[str, Item]:
        return {item.path: item for item in Rewind(*self._checkpoint).plan().items} if self._checkpoint else {}

    @cached_property
    def own_plan(self) -> Plan | None:
        """The rewind, less the files that only others changed."""
        return Rewind(*self._checkpoint, only_own=True).plan() if self._checkpoint else None

    @cached_property
    def of_the_session(self) -> dict[str, Item]:
        """The files that hold a change of the session's since the checkpoint, or may."""
        return {item.path: item for item in self.own_plan.items} if self.own_plan else {}

    def _only_commands_changed(self, path: str) -> bool:
        if self._checkpoint is None:
            return False
        history, at = self._checkpoint
        steps = history.file(path).since(at.time, history.session.id).by_path[path]
        return bool(steps) and all(step.actor.command for step in steps)


def _by_history(checkpoint: Audited, path: str, status: str) -> Leftover:
    history, at = checkpoint
    line = history.file(path)
    since = line.since(at.time, history.session.id)
    own = [step.actor for step in since.by_path[path] if step.is_by(history.session.id)]
    theirs = [step.actor for step in since.by_others(path)]
    if rival := next((actor for actor in reversed(theirs) if actor.session_id), None):
        title = history.title_of(rival.session_id or "")
        standing = Standing.BY_THE_SESSION if own else Standing.BY_OTHERS
        return Leftover(path, status, f'another session: "{title}"', author=rival, standing=standing)
    if not (own or theirs):
        own = _commands_at_its_time(checkpoint, path)
    if own:
        by_a_command = own[-1].command is not None
        leftover = Leftover(path, status, describe(history, own[-1]), by_a_command, standing=Standing.BY_THE_SESSION)
        if theirs:
            return replace(leftover, cause=f"{leftover.cause}; touched again since", author=theirs[-1])
        return replace(leftover, by_the_session=True, author=own[-1])
    if theirs and theirs[-1].author is Author.UNKNOWN and theirs[-1].command:
        cause = f"{describe(history, theirs[-1])}, and perhaps someone else"
        return Leftover(path, status, cause, True, author=theirs[-1], standing=Standing.BY_THE_SESSION)
    return _not_since(checkpoint, path, status, theirs[-1] if theirs else None)


def _commands_at_its_time(checkpoint: Audited, path: str) -> list[Actor]:
    """A link has no line of states to show who made it, but its time does. The nearest command comes last."""
    history, at = checkpoint
    now = history.now(path)
    if now.shape is not Shape.LINK or now.modified < at.time:
        return []
    actors = [gap.actor for gap in reversed(history.gaps_of(path).at_work(now.modified))]
    return [actor for actor in actors if actor.command and actor.session_id == history.session.id]


def _not_since(checkpoint: Audited, path: str, status: str, outsider: Actor | None) -> Leftover:
    history, at = checkpoint
    now, commands = history.now(path), history.sources.played
    if 0 < now.modified < at.time:
        return Leftover(path, status, "it differed already, before this prompt", standing=Standing.EARLIER)
    earlier = [change.actor for change in commands.changes(path)] if commands and not now.exists else []
    if earlier and earlier[-1].ended < at.time:
        cause = f"before this prompt: {describe(history, earlier[-1])}"
        return Leftover(path, status, cause, True, author=earlier[-1], standing=Standing.EARLIER)
    is_a_persons = now.exists and outsider is not None and outsider.author is Author.OUTSIDE
    standing = Standing.BY_OTHERS if is_a_persons else Standing.UNEXPLAINED
    return Leftover(path, status, _UNKNOWN, True, author=outsider, standing=standing)
