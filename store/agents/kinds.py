"""The programs whose sessions we read."""

from __future__ import annotations

import os
from enum import Enum, StrEnum

from ckpt_tui.store.base.errors import Problem

ROLLOUT_PREFIX = "rollout-"


class Agent(StrEnum):
    CLAUDE = "claude"
    CODEX = "codex"

    @property
    def product(self) -> str:
        return "Codex" if self is Agent.CODEX else "Claude Code"


class RunningClient:
    def __init__(self, pid: int, session_id: str, cwd: str, background: bool) -> None:
        self.pid, self.session_id, self.cwd, self.background = pid, session_id, cwd, background


def agent_of(transcript: str) -> Agent:
    return Agent.CODEX if os.path.basename(transcript).startswith(ROLLOUT_PREFIX) else Agent.CLAUDE


def marked(words: str, transcript: str) -> str:
    """A session's title, or one of its prompts, among those of other sessions. Claude Code's need no mark."""
    agent = agent_of(transcript)
    return words if agent is Agent.CLAUDE else f"{agent}: {words}"


class Ability(Enum):
    """What we can do only with a session of Claude Code. Each value says why not with one of Codex."""

    CONVERSATION = "only Codex can rewind or fork its conversations (Esc Esc, or `codex fork`)"
    RENAME = "only Codex can rename its sessions (/rename)"
    PIN = "Codex does not clean up its sessions, so they need no pin"
    PURGE = "only Codex can delete its sessions (`codex delete`)"


def why_unable(transcript: str, ability: Ability) -> str:
    return ability.value if agent_of(transcript) is Agent.CODEX else ""


def refusal(reason: str) -> str:
    return f"{reason[0].upper()}{reason[1:]}."


def require(transcript: str, ability: Ability) -> None:
    if reason := why_unable(transcript, ability):
        raise Problem(refusal(reason))
