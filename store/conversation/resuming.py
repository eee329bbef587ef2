"""Handing the terminal to the agent that a session belongs to."""

from __future__ import annotations

import os
import subprocess
from contextlib import suppress

from ckpt_tui.store.agents.codex.layout import is_archived
from ckpt_tui.store.agents.kinds import Agent
from ckpt_tui.store.agents.session import Session
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.system import find_program, line_to_type, require_plain_arguments


def program_of(agent: Agent) -> str:
    if found := find_program(agent):
        return found
    raise Problem(f"There is no `{agent}` on PATH.", f"Install {agent.product}, or add it to PATH.")


def _arguments(agent: Agent, session_id: str) -> list[str]:
    return ["resume" if agent is Agent.CODEX else "--resume", session_id]


def _refuse_archived(session: Session) -> None:
    if session.agent is Agent.CODEX and is_archived(session.transcript):
        raise Problem("This session is archived.", f"`codex unarchive {session.id}` lets Codex resume it.")


def resume_command(session_id: str, folder: str, agent: Agent = Agent.CLAUDE) -> str:
    return line_to_type(folder, [agent, *_arguments(agent, session_id)])


def command_for(session: Session, folder: str) -> str:
    _refuse_archived(session)
    return resume_command(session.id, folder, session.agent)


def require_resumable(session: Session, folder: str) -> None:
    program_of(session.agent)
    if not os.path.isdir(folder):
        product = session.agent.product
        raise Problem(f"{folder} no longer exists, and {product} can only resume a session in its own folder.")
    _refuse_archived(session)


def resume(session: Session, folder: str, *more: str) -> int:
    """Hands over the terminal, and returns the agent's exit status. `more` are further arguments."""
    require_resumable(session, folder)
    command = [program_of(session.agent), *_arguments(session.agent, session.id), *more]
    require_plain_arguments(command)
    with subprocess.Popen(command, cwd=folder) as agent:
        while agent.returncode is None:
            with suppress(KeyboardInterrupt):  # Ctrl+C is meant for the agent
                agent.wait()
    return agent.returncode
