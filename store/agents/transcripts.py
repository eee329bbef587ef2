"""What a transcript's path tells, whichever agent wrote it."""

from __future__ import annotations

from pathlib import Path

from ckpt_tui.store.agents.claude import layout as claude
from ckpt_tui.store.agents.codex import layout as codex
from ckpt_tui.store.agents.kinds import Agent, agent_of
from ckpt_tui.store.base.places import Places


def session_id_of(transcript: str) -> str:
    return codex.thread_id(transcript) if agent_of(transcript) is Agent.CODEX else claude.session_id(transcript)


def store_of_log(places: Places, session_id: str) -> Path:
    """Skips go to Claude Code's own debug log. We write nothing among Codex's files, so its sessions' are with ours."""
    return places.data if session_id in codex.threads_in(places.codex) else places.client
