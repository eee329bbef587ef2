"""What a plan warns of: evidence that is missing, and effects beyond the working tree."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from ckpt_tui.store.agents.running import running_warnings
from ckpt_tui.store.agents.session import Act, Turn
from ckpt_tui.store.base.paths import inside, name_of
from ckpt_tui.store.base.settings import load_settings
from ckpt_tui.store.base.wording import count, some
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.facts.events import NOW
from ckpt_tui.store.history.project import History
from ckpt_tui.store.plans.unreached import writing_anywhere
from ckpt_tui.store.queries.unknown import WHERE_ELSE
from ckpt_tui.store.restore.guards import emptied_by
from ckpt_tui.store.restore.holds import Reason
from ckpt_tui.store.restore.plan import Item, Mention, Plan


def history_warnings(history: History, turn: Turn) -> tuple[str, ...]:
    session, copy = history.session, history.snapshots.copy_at(turn.time)
    warnings = list(running_warnings(history.project.places, history.project.root))
    if history.snapshots.problems:
        warnings.append(f"A snapshot was not used. {history.snapshots.problems[0]}")
    if copy and copy.manifest.shortfall:
        warnings.append(f"This prompt's snapshot is incomplete: {copy.manifest.shortfall}.")
    for git in history.snapshots.lost_repositories():
        warnings.append(f"{git} is gone, and no rewind writes one. `ckpt-tui recover` with that path brings it back.")
    for git in history.snapshots.replaced_repositories():
        warnings.append(f"{git} is a new one. The earlier was saved: move this away, and `ckpt-tui recover` that path.")
    if refusal := history.sources.repositories.refusal:
        warnings.append(f"Git's copies were not used: {refusal}")
    if session.unreadable_at:
        lines = count(len(session.unreadable_at), "line")
        warnings.append(f"{lines} of the transcript could not be read, so this plan may lack evidence.")
    if lost := sum(time >= turn.time for time in session.agents_lost_at):
        warnings.append(f"The records of {count(lost, 'subagent')} are gone, so their edits are not known.")
    return (*warnings, *_left_out_warnings(history, turn))


def _left_out_warnings(history: History, turn: Turn) -> list[str]:
    """A program that can write anywhere can also write where a snapshot does not look."""
    copy = history.snapshots.copy_at(turn.time)
    commands = len(writing_anywhere(history)) if copy and not copy.manifest.shortfall else 0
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


def search_warnings(items: Iterable[Item]) -> tuple[str, ...]:
    """For a plan with a file that a call took away or wrote over, and of which no copy is known."""
    lost = (item for item in items if item.is_held_for(Reason.NOT_KNOWN) and (item.author or not item.now.exists))
    return (WHERE_ELSE,) if any(name_of(item.path) != ".git" for item in lost) else ()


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
