"""What a restore will not take back: shell changes with no evidence, and effects beyond the working tree."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from ckpt_tui.store.client.session import Act, Call, Turn
from ckpt_tui.store.paths import inside
from ckpt_tui.store.restore.plan import Item, Mention, Plan
from ckpt_tui.store.settings import load_settings
from ckpt_tui.store.wording import count, some

if TYPE_CHECKING:
    from ckpt_tui.store.restore.project import Project
    from ckpt_tui.store.shell.writes import Writes
    from ckpt_tui.store.snapshots.evidence import FolderCopy

ROLL_FORWARD = "A restore can't take these back; roll forward in git instead. The list is a best effort."


def unreached_mentions(
    project: Project, turn: Turn, copy: FolderCopy | None, items: Iterable[Item]
) -> tuple[Mention, ...]:
    """Commands that may have changed files which no snapshot, recorded diff or item of the plan covers."""
    events, planned = project.events, {project.recorded(item.path) for item in items if item.target and not item.reason}
    if not any(call.act is Act.SHELL for later in project.session.since(turn) for call in later.calls):
        return ()

    def covered(call: Call, writes: Writes) -> bool:
        if not writes.unknown and planned.issuperset(writes.named):
            return True
        if copy:
            return not any(isinstance(copy.state(project.here(path)), str) for path in writes.named)
        changed = events.diffed.get((call.source.transcript, call.result_spot), [])
        return bool(changed) and all(any(inside(path, named) for path in changed) for named in writes.named)

    return tuple(
        Mention(events.turn_at(call.ended), call.subject, agent=call.source.agent)
        for call, writes in events.writers
        if call.ended >= turn.time and not covered(call, writes)
    )


def left_out_warnings(project: Project, turn: Turn, copy: FolderCopy) -> list[str]:
    """A program that can write anywhere can also write where a snapshot does not look."""
    commands = sum(writes.unknown and call.ended >= turn.time for call, writes in project.events.writers)
    folders = copy.unseen_folders(copy.then) if commands else []
    if not folders:
        return []
    return [f"{count(commands, 'shell command')} may also have changed what snapshots leave out: {some(folders)}."]


def outside_mentions(project: Project, turns: Iterable[Turn]) -> tuple[Mention, ...]:
    calls = [(turn, call) for turn in turns for call in turn.calls if call.act in (Act.SHELL, Act.REMOTE)]
    if not calls:
        return ()
    from ckpt_tui.store.shell.outside import outside_effects

    patterns = load_settings(project.places.settings).commands_outside
    return tuple(
        Mention(turn.number, call.subject, ", ".join(labels), call.source.agent)
        for turn, call in calls
        if (labels := outside_effects(call, patterns))
    )


def with_git_warnings(plan: Plan, project: Project, turn: Turn) -> Plan:
    from ckpt_tui.store.git.baseline import git_warnings

    return replace(plan, warnings=plan.warnings + git_warnings(project.cwd, project.session, turn))


class TurnFacts(NamedTuple):
    """`commands` counts those that may have changed files."""

    files: int
    added: int
    removed: int
    commands: int
    outside: tuple[str, ...]

    @property
    def summary(self) -> str:
        parts = [f"{count(self.files, 'file')} +{self.added} −{self.removed}"] if self.files else []
        return ", ".join(parts + [count(self.commands, "shell command")] * bool(self.commands)) or "no edits"


def turn_facts(turn: Turn, patterns: tuple[str, ...]) -> TurnFacts:
    counts = turn.changed_files().values()
    calls = [call for call in turn.calls if call.act in (Act.SHELL, Act.REMOTE)]
    commands, labels = 0, []
    if calls:
        from ckpt_tui.store.shell.outside import outside_effects
        from ckpt_tui.store.shell.writes import writes_of

        commands = sum(call.act is Act.SHELL and bool(writes_of(call.subject, call.cwd)) for call in calls)
        labels = [label for call in calls for label in outside_effects(call, patterns)]
    added, removed = sum(n[0] for n in counts), sum(n[1] for n in counts)
    return TurnFacts(len(counts), added, removed, commands, tuple(dict.fromkeys(labels)))
