"""Reading a session, whichever agent wrote it."""

from __future__ import annotations

from collections.abc import Callable

from ckpt_tui.store.agents.claude import loader as claude
from ckpt_tui.store.agents.codex import layout
from ckpt_tui.store.agents.kinds import Agent, agent_of
from ckpt_tui.store.agents.session import Session
from ckpt_tui.store.base.cached import Cache
from ckpt_tui.store.base.cancelling import StillWanted


def load_session(
    transcript: str,
    still_wanted: StillWanted = lambda: True,
    *,
    cache: Cache | None = None,
    progress: Callable[[float], object] = lambda share: None,
    threads_in: Callable[[str], dict[str, list[str]]] = layout.threads_in,
) -> Session:
    """If `still_wanted` turns false, the session comes back cut short. `progress` is given the share that is done.

    Whoever reads many of Codex's threads gives a `threads_in` that lists its store only once.
    """
    if agent_of(transcript) is Agent.CLAUDE:
        return claude.load_session(transcript, still_wanted, cache=cache, progress=progress)
    # Whoever has no Codex does not wait for its reader.
    from ckpt_tui.store.agents.codex.loader import load_thread

    return load_thread(transcript, still_wanted, progress, cache, threads_in(layout.store_of(transcript)))
