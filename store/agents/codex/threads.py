"""Which files hold a thread: its own, those that it was forked from, and its subagents'."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ckpt_tui.store.agents.codex import layout
from ckpt_tui.store.agents.codex.records import Head
from ckpt_tui.store.agents.codex.rollouts import head_of, record_at
from ckpt_tui.store.agents.session import Session, Turn

# A subagent may start one of its own after its parent's last record.
_SUBAGENTS_OUTLAST = 3600


class Part(NamedTuple):
    """A rollout. With an `end`, only its records with lower ordinals belong to the thread."""

    path: str
    head: Head
    end: int | None = None


@dataclass(slots=True, eq=False)
class ThreadSession(Session):
    """`rollouts` has the file that holds each turn's prompt."""

    rollouts: dict[Turn, str] = field(default_factory=dict)

    def _recorded_text(self, turn: Turn) -> str:
        return record_at(self.rollouts[turn], turn.spot).text.strip()


class Thread:
    """`rollout` is any of the thread's files, even one that has been archived, packed or rewound since."""

    def __init__(self, rollout: str, known: dict[str, list[str]] | None = None) -> None:
        self.id, self.store = layout.thread_id(rollout), layout.store_of(rollout)
        self._known = layout.threads_in(self.store) if known is None else known
        self.own = [Part(path, head_of(path)) for path in self._known.get(self.id) or [rollout]]
        self.path, self.head = self.own[-1].path, self.own[0].head

    @cached_property
    def inherited(self) -> list[Part]:
        """Oldest first. A fork copies nothing, and points into its parent's file."""
        if not self.head.base:
            return []
        paths = {layout.rollout_id(path): path for paths in self._known.values() for path in paths}
        for part in self.own:
            paths.pop(layout.rollout_id(part.path), None)
        parts, head = [], self.head
        while path := paths.pop(head.base, None):
            parts.append(Part(path, head_of(path), head.base_end))
            head = parts[-1].head
        return parts[::-1]

    @property
    def parts(self) -> list[Part]:
        return [*self.inherited, *self.own]

    def path_of(self, other_thread: str) -> str:
        """Empty if it is gone."""
        return self._known.get(other_thread, [""])[-1]

    def subagents(self, last_activity: float) -> Iterator[Thread]:
        """Those begun by this thread, by one that it was forked from, or by a subagent of theirs."""
        until = last_activity + _SUBAGENTS_OUTLAST
        family = {layout.thread_id(part.path) for part in self.parts}
        eldest = min(family)
        for thread, paths in sorted(self._known.items()):
            is_in_time = thread > eldest and id_time(thread) <= until
            if is_in_time and thread not in family and head_of(paths[0]).parent in family:
                family.add(thread)
                yield Thread(paths[0], self._known)


def id_time(uuid: str) -> float:
    """When a version 7 uuid was made, and zero for any other."""
    try:
        return int(uuid[:8] + uuid[9:13], 16) / 1000 if uuid[14:15] == "7" else 0.0
    except ValueError:
        return 0.0
