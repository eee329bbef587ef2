"""The steps at which a session had git throw uncommitted work away."""

from __future__ import annotations

from typing import NamedTuple

from ckpt_tui.store.agents.session import Act, Call, Session
from ckpt_tui.store.queries.checkpoints import Checkpoint, steps_in
from ckpt_tui.store.queries.work import Work
from ckpt_tui.store.shell.actions import Git
from ckpt_tui.store.shell.kinds import shell_of
from ckpt_tui.store.shell.model import operations_of

# Without one of these words, the command only moves between branches, or leaves the files alone.
_DISCARDS_WITH = {"reset": {"--hard"}, "checkout": {"--", ".", "-f", "--force"}}
_ALWAYS_DISCARDS = ("clean", "restore")
DISCARDING = (*_DISCARDS_WITH, *_ALWAYS_DISCARDS, "stash")
_DROPS_A_STASH, _APPLIES_A_STASH = {"drop", "clear"}, {"pop", "apply", "branch"}


class Wipe(NamedTuple):
    """The steps are all of one prompt, as `git checkout .` and then `git clean`. `command` is the first one's."""

    steps: list[Checkpoint]
    command: str
    files: int


def last_wipe(session: Session, work: Work) -> Wipe | None:
    for turn in reversed(session.turns):
        wipes = [call for call in turn.calls if work.by_command.get(call.ended) and _discards(call, session)]
        steps = [step for step in steps_in(turn) if step.call in wipes] if wipes else []
        if steps:
            return Wipe(steps, wipes[0].subject, len({path for step in steps for path in work.of_step(step)}))
    return None


def _git_in(call: Call) -> list[Git]:
    actions = (operation.action for operation in operations_of(call.subject, shell_of(call.tool, call.cwd)))
    return [action for action in actions if isinstance(action, Git)]


def _discards(call: Call, session: Session) -> bool:
    return any(
        git.subcommand in _ALWAYS_DISCARDS
        or _DISCARDS_WITH.get(git.subcommand, set()).intersection(git.arguments)
        or (_stash_verb(git) in ("push", "save") and _is_dropped(call, session))
        for git in _git_in(call)
    )


def _stash_verb(git: Git) -> str | None:
    if git.subcommand != "stash":
        return None
    return git.arguments[0] if git.arguments and not git.arguments[0].startswith("-") else "push"


def _is_dropped(stashing: Call, session: Session) -> bool:
    """Whether the session dropped a stash before it applied one."""
    later = (call for turn in session.turns for call in turn.calls if call.ended >= stashing.ended)
    commands = (call for call in later if call.act is Act.SHELL and "stash" in call.subject)
    verbs = (_stash_verb(git) for call in commands for git in _git_in(call))
    return next((verb for verb in verbs if verb in _DROPS_A_STASH | _APPLIES_A_STASH), None) in _DROPS_A_STASH
