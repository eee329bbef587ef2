"""Which sessions are running now, of either agent."""

from __future__ import annotations

import os

from ckpt_tui.store.agents.claude.running import running_clients
from ckpt_tui.store.agents.codex.layout import writer_locks
from ckpt_tui.store.agents.kinds import Agent, RunningClient
from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.base.places import Places


def _of_codex(places: Places) -> list[RunningClient]:
    locks = set(map(os.path.realpath, writer_locks(places.codex)))
    if not locks:
        return []
    # Whoever has no Codex does not wait for its reader.
    from ckpt_tui.store.agents.codex.running import running_threads

    return running_threads(places.codex, locks)


def running_sessions(places: Places) -> dict[str, RunningClient]:
    return {client.session_id: client for client in (*running_clients(places.client), *_of_codex(places))}


def running_warnings(places: Places, folder: str) -> tuple[str, ...]:
    """None is about the chat that we were started from, which is waiting for us."""
    own = os.environ.get("CLAUDE_CODE_SESSION_ID")
    warnings = (
        f"{agent.product} is running in this folder (process {client.pid}), and may write over restored files."
        for agent, clients in ((Agent.CLAUDE, running_clients(places.client)), (Agent.CODEX, _of_codex(places)))
        for client in clients
        if client.session_id != own and client.cwd and (inside(client.cwd, folder) or inside(folder, client.cwd))
    )
    return tuple(dict.fromkeys(warnings))
