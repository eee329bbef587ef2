"""What a restore will not take back: shell changes with no evidence, and effects beyond the working tree."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ckpt_tui.store.agents.running import running_warnings
from ckpt_tui.store.agents.session import Act, Turn
from ckpt_tui.store.base.paths import folders_above, inside
from ckpt_tui.store.base.settings import load_settings
from ckpt_tui.store.base.wording import count, some
from ckpt_tui.store.evidence.calls import CommandRun
from ckpt_tui.store.facts.events import NOW, Actor, Reach
from ckpt_tui.store.queries.disposable import is_disposable
from ckpt_tui.store.queries.history import History
from ckpt_tui.store.queries.project import Project
from ckpt_tui.store.restore.guards import emptied_by
from ckpt_tui.store.restore.plan import Item, Mention, Plan
from ckpt_tui.store.snapshots.copies import FolderCopy


def _whole_copy(history: History, turn: Turn) -> FolderCopy | None:
    copy = history.snapshots.copy_at(turn.time)
    return copy if copy and not copy.manifest.shortfall else None


def _writing_anywhere(history: History, turn: Turn) -> set[Actor]:
    """A formatter is not among them: the files that it wrote are still there, and their times give them away."""
    gaps = history.unnamed_writers(turn.time)
    return {gap.actor for gap in gaps if gap.reach in (Reach.ANY_FILE, Reach.TRACKED_FILES)}


def unreached_mentions(
    history: History, turn: Turn, items: Sequence[Item], since: float, until: float = NOW
) -> tuple[Mention, ...]:
    """Commands that may have changed files which no snapshot, recorded diff or item of the plan covers."""
    commands, root = history.transcript.commands, history.project.root
    if commands is None:
        return ()
    copy, planned = _whole_copy(history, turn), {item.path for item in items}
    planned |= folders_above(planned)
    anywhere = _writing_anywhere(history, turn)

    def is_beyond_reach(path: str) -> bool:
        if path in planned or is_disposable(path, root):
            return False
        return not inside(path, root) or bool(copy and isinstance(copy.state(path), str))

    def writes_unseen(run: CommandRun) -> bool:
        if copy is None:
            return True
        folders = (folder for folder in commands.strays(run) if not is_disposable(folder, root))
        return not all(history.snapshots.watched(folder, run.actor) for folder in folders)

    mentions = []
    for run in history.transcript.runs:
        actor, during = run.actor, history.session.turn_at(run.actor.ended)
        if during is None or not since < actor.ended <= until:
            continue
        if (actor in anywhere and writes_unseen(run)) or any(map(is_beyond_reach, commands.named_by(actor))):
            mentions.append(Mention(during.number, actor.command or "", agent=actor.subagent or ""))
    return tuple(mentions)


def history_warnings(history: History, turn: Turn) -> tuple[str, ...]:
    session, copy = history.session, history.snapshots.copy_at(turn.time)
    warnings = list(running_warnings(history.project.places, history.project.root))
    if history.snapshots.problems:
        warnings.append(f"A snapshot was not used. {history.snapshots.problems[0]}")
    if copy and copy.manifest.shortfall:
        warnings.append(f"This prompt's snapshot is incomplete: {copy.manifest.shortfall}.")
    for git in history.snapshots.lost_repositories():
        warnings.append(f"{git} is gone, and no rewind writes one. `ckpt-tui recover` with that path brings it back.")
    if session.unreadable_at:
        lines = count(len(session.unreadable_at), "line")
        warnings.append(f"{lines} of the transcript could not be read, so this plan may lack evidence.")
    if lost := sum(time >= turn.time for time in session.agents_lost_at):
        warnings.append(f"The records of {count(lost, 'subagent')} are gone, so their edits are not known.")
    return (*warnings, *_left_out_warnings(history, turn))


def _left_out_warnings(history: History, turn: Turn) -> list[str]:
    """A program that can write anywhere can also write where a snapshot does not look."""
    copy = _whole_copy(history, turn)
    commands = len(_writing_anywhere(history, turn)) if copy else 0
    folders = copy.unseen_folders(copy.then) if copy and commands else []
    if not folders:
        return []
    return [f"{count(commands, 'shell command')} may also have changed what snapshots leave out: {some(folders)}."]


def new_folder_warnings(history: History, items: Iterable[Item], start: float, end: float = NOW) -> tuple[str, ...]:
    """No snapshot lists what arrives outside the project, so a copy that was made there stays."""
    deleted = {item.path for item in items if item.action == "delete"}
    made = (path for path in history.snapshots.named.new_folders(start, end) if not inside(path, history.project.root))
    staying = sorted(path for path in made if not emptied_by(path, deleted))
    return (f"Files stay in folders that were made outside the project: {some(staying)}.",) if staying else ()


def outside_mentions(project: Project, turns: Iterable[Turn], since: float, until: float = NOW) -> tuple[Mention, ...]:
    calls = [(turn, call) for turn in turns for call in turn.calls if call.act in (Act.SHELL, Act.REMOTE)]
    calls = [(turn, call) for turn, call in calls if since < call.ended <= until]
    if not calls:
        return ()
    # The parser is slow to import, and many sessions run no command.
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
