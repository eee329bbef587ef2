"""A very long session is put out of the collector's sight, or each full collection would go through all of it."""

from __future__ import annotations

import gc

from ckpt_tui.store.agents.session import Session

_MANY_CALLS = 20_000


def set_aside(session: Session) -> None:
    if sum(len(turn.calls) for turn in session.turns) >= _MANY_CALLS:
        gc.freeze()


def take_back() -> None:
    """Before another session is read, since whatever was set aside with the last one may be garbage by now."""
    if gc.get_freeze_count():
        gc.unfreeze()
        gc.collect()
