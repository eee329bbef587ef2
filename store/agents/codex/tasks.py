"""Telling a rollout's prompts from its other records. Codex calls all that one prompt sets off a task."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ckpt_tui.store.agents.codex.records import Kind, Record
from ckpt_tui.store.agents.codex.rollouts import Rollout
from ckpt_tui.store.agents.codex.threads import Part, id_time

NO_PROMPT = "(went on without a prompt)"
NO_WORDS = "(a prompt without text)"
_WORK = (Kind.REQUEST, Kind.PATCH, Kind.COMMAND, Kind.REMOTE)


class Opening(NamedTuple):
    """A turn begins. `spot` is that of its prompt, or -1."""

    id: str
    text: str
    time: float
    spot: int


@dataclass(slots=True)
class Tasks:
    """How far one pass has come, so that another can go on from there."""

    current: str = ""
    began: float = 0.0
    is_open: bool = False
    is_copied: bool = False
    heads: int = 0

    def read(self, part: Part, rollout: Rollout) -> Iterator[tuple[Record, Opening | None]]:
        """The records that mean something, each with the turn that it opens."""
        other = Kind.OTHER
        for record in rollout.records():
            if part.end is not None and record.ordinal >= part.end:
                return
            if record.kind is not other:
                self._follow(record, part)
                if not self.is_copied:
                    yield record, self._opening(record)

    def _follow(self, record: Record, part: Part) -> None:
        if record.kind is Kind.HEAD:
            self.heads += 1
        elif record.kind is Kind.TASK_START:
            self.current, self.began, self.is_open = record.task, record.time, False
            # A legacy fork, or a subagent that is given the context, copies its parent's records under new times.
            self.is_copied = self.heads > 1 and 0 < id_time(record.task) < part.head.time
        elif record.kind is Kind.TASK_END:
            self.current, self.began, self.is_open = "", 0.0, False

    def _opening(self, record: Record) -> Opening | None:
        """A message that is typed while a task runs only steers it."""
        if record.kind is Kind.PROMPT and not (self.is_open and self.current):
            self.is_open = True
            name = record.task or self.current or f"{int(record.time * 1000):x}"
            return Opening(name, record.text.strip() or NO_WORDS, self.began or record.time, record.spot)
        if self.is_open or record.kind not in _WORK or record.is_typed:
            return None
        if not self.current or record.task not in ("", self.current):
            return None  # a command of an earlier task has ended
        self.is_open = True
        return Opening(self.current, NO_PROMPT, self.began, -1)
