"""The audit: what still differs from a commit, and the likely cause of each leftover."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass

from ckpt_tui.store.client.session import Call
from ckpt_tui.store.git.baseline import Baseline, baseline_at, baseline_now
from ckpt_tui.store.git.differences import differences
from ckpt_tui.store.git.repository import NoGit, Repository
from ckpt_tui.store.paths import inside
from ckpt_tui.store.places import Places
from ckpt_tui.store.restore.guards import current, guarded
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.restore.plan import Item, Plan, Purpose, Skip
from ckpt_tui.store.restore.rewind import Checkpoint
from ckpt_tui.store.state import Shape
from ckpt_tui.store.wording import count, one_line

LOST = "lost"
_UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Leftover:
    """`status` is modified, deleted or added; or lost, for a removed file that git never had."""

    path: str
    status: str
    cause: str
    snapshots_would_help: bool = False
    partial: bytes | None = None


@dataclass(frozen=True, slots=True)
class Audit:
    """With no `baseline`, `problem` says why git could not be asked."""

    root: str
    baseline: Baseline | None
    leftovers: tuple[Leftover, ...]
    problem: str = ""

    @property
    def headline(self) -> str:
        if self.baseline is None:
            return f"No audit against git: {self.problem}"
        differ = f"{count(len(self.leftovers), 'path')} still {'differs' if len(self.leftovers) == 1 else 'differ'}"
        return f"Against {self.baseline.label}: {differ if self.leftovers else 'nothing differs'}"

    def item(self, leftover: Leftover) -> Item:
        """Putting this leftover back as the baseline has it."""
        now = current(leftover.path)
        if leftover.status == LOST or self.baseline is None:
            return Item(leftover.path, now, None, blocked="git never had it")
        try:
            target = Repository(self.root).committed(self.baseline.commit, leftover.path)
        except NoGit as problem:
            return Item(leftover.path, now, None, blocked=problem.message)
        if target.shape is now.shape is Shape.FILE:
            # Git knows only whether a file is executable; the rest of its mode stays.
            executable = (now.mode & 0o444) >> 2 if target.mode & 0o100 else 0
            same = (now.mode ^ target.mode) & 0o100 == 0
            target = target.of_bytes(target.read(), now.mode if same else now.mode & ~0o111 | executable)
        return Item(
            leftover.path, now, target, f"git {self.baseline.commit[:7]}".strip(), note=f"Cause: {leftover.cause}"
        )

    def put_back(self, places: Places, leftovers: Iterable[Leftover], session_id: str = "") -> Plan:
        items = [self.item(leftover) for leftover in leftovers]
        title = f"Put back {count(len(items), 'file')} from {self.baseline.commit[:7] if self.baseline else 'git'}"
        links = {item.path for item in items if item.now.shape is Shape.LINK}
        return Plan(Purpose.PUT_BACK, title, self.root, guarded(items, places, replaceable=links), session_id)


def audit(places: Places, folder: str, checkpoint: Checkpoint | None, *, against_head: bool = False) -> Audit:
    causes = _Causes(places, checkpoint)
    try:
        repository = Repository(folder)
        if checkpoint and not against_head:
            baseline = baseline_at(repository, checkpoint.project.session, checkpoint.turn)
        else:
            baseline = baseline_now(repository)
        differing = differences(repository, baseline.commit)
    except NoGit as problem:
        return Audit(folder, None, tuple(causes.lost(set())), problem.message)
    leftovers = [causes.of(path, status) for path, status in differing.items()]
    return Audit(repository.root, baseline, (*leftovers, *causes.lost(set(differing))))


class _Causes:
    def __init__(self, places: Places, checkpoint: Checkpoint | None) -> None:
        self._checkpoint, self._journal = checkpoint, Journal(places)
        entries = [e for e in self._journal.entries if checkpoint and e.checkpoint_id == checkpoint.turn.id]
        self._skipped: list[Skip] = entries[-1].skipped if entries and entries[-1].purpose != Purpose.UNDO else []

    def lost(self, known_to_git: set[str]) -> list[Leftover]:
        """Files that a command removed since the checkpoint, and that are still gone."""
        if not self._checkpoint:
            return []
        project, turn = self._checkpoint.project, self._checkpoint.turn
        found = {}
        for call, writes in project.events.writers:
            for path in map(project.here, writes.removed if call.ended >= turn.time else ()):
                gone = inside(path, project.root) and not os.path.lexists(path)
                if gone and not any(inside(other, path) for other in known_to_git) and not self._was_new(path, call):
                    cause = f"{self._describe(call)}; git never had it"
                    found[path] = Leftover(path, LOST, cause, True, self._checkpoint.partial_text(path))
        return list(found.values())

    def _was_new(self, path: str, removal: Call) -> bool:
        """Whether the path only came into being after the checkpoint."""
        assert self._checkpoint
        project, turn = self._checkpoint.project, self._checkpoint.turn
        state = self._checkpoint.find(path, current(path)).state
        earlier = [writes for call, writes in project.events.writers if turn.time <= call.ended < removal.ended]
        return not state.exists if state else any(writes.names(project.recorded(path)) for writes in earlier)

    def of(self, path: str, status: str) -> Leftover:
        if reason := next((skip.reason for skip in self._skipped if skip.path == path), ""):
            return Leftover(path, status, f"skipped: {reason}", "`" in reason)
        now, by_restore = self._journal.origin(path, current(path))
        if by_restore:
            return Leftover(path, status, "restored; it differed from the commit then too")
        if not self._checkpoint:
            return Leftover(path, status, _UNKNOWN)
        project, turn = self._checkpoint.project, self._checkpoint.turn
        recorded, events = project.recorded(path), project.events
        edits = [call for call in events.calls.get(recorded, []) if call.changes_file]
        named = [call for call, writes in events.writers if writes.names(recorded)]
        running = [call for call, _ in events.writers if call.started <= now.modified <= call.ended]
        ours = max((c for c in edits + named + running if c.ended >= turn.time), key=lambda c: c.ended, default=None)
        changed_later = now.modified > (ours.ended if ours else turn.time) + 0.02
        if changed_later and (rival := self._checkpoint.rivals.last_to_edit(recorded, turn.time)):
            return Leftover(path, status, f'another session: "{rival}"')
        if ours:
            return Leftover(path, status, self._describe(ours), not ours.changes_file)
        if 0 < now.modified < turn.time:
            return Leftover(path, status, "it differed already, before this prompt")
        if removal := next((call for call in reversed(named) if not now.exists), None):
            return Leftover(path, status, f"before this prompt: {self._describe(removal)}", True)
        return Leftover(path, status, _UNKNOWN, True)

    def _describe(self, call: Call) -> str:
        assert self._checkpoint
        prompt = f"(prompt {self._checkpoint.project.events.turn_at(call.ended)})"
        who = f'subagent "{one_line(call.source.agent, 30)}"' if call.source.agent else ""
        if call.changes_file:
            return f"{who or 'edited by this session'} {prompt}"
        return f"{who}{', ' if who else ''}shell: {one_line(call.subject, 60)} {prompt}"
