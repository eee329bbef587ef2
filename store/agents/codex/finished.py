"""A long thread in the cache, for as long as none of its rollouts changes."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from ckpt_tui.store.agents.codex.calls import FinishedCall, ThreadPatchCall
from ckpt_tui.store.agents.codex.threads import ThreadSession
from ckpt_tui.store.agents.packing import Converters, pack, unpack
from ckpt_tui.store.agents.session import Act, Call, Source, Turn

_KINDS = (Call, FinishedCall, ThreadPatchCall)


def values_of(session: ThreadSession) -> Iterator[object]:
    """Of what only its records tell. It must have no subagents."""
    turns = session.turns
    yield session.root, session.release, session.size, session.unreadable_at
    yield [(turn.parent.number if turn.parent else 0, session.rollouts[turn]) for turn in turns]
    yield from pack(turns, {"parent": lambda parent: None, "calls": _kinds_of})
    converters: Converters = {"act": attrgetter("name"), "source": attrgetter("transcript", "agent")}
    for kind in _KINDS:
        yield from pack([call for turn in turns for call in turn.calls if type(call) is kind], converters)


def _kinds_of(calls: list[Call]) -> list[int]:
    return [_KINDS.index(type(call)) for call in calls]


def restore(session: ThreadSession, values: Iterator[Any]) -> None:
    session.root, session.release, session.size, session.unreadable_at = next(values)
    session.cwd, links = session.root, next(values)
    turns: list[Any] = unpack(Turn, values, {"branch": sys.intern, "release": sys.intern})
    sources: dict[tuple[str, str], Source] = {}
    converters: Converters = {
        "act": Act.__getitem__,
        "source": lambda fields: sources.setdefault(fields, Source(*fields)),
        **dict.fromkeys(("subject", "cwd", "tool"), sys.intern),
    }
    calls = [iter(unpack(kind, values, converters)) for kind in _KINDS]
    for turn, (parent, rollout) in zip(turns, links, strict=True):
        turn.parent, turn.calls = turns[parent - 1] if parent else None, [next(calls[kind]) for kind in turn.calls]
        session.rollouts[turn] = rollout
    session.turns = turns
