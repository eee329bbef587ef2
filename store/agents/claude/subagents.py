"""Finding a session's subagents, and reading their calls."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ckpt_tui.store.agents.claude import layout
from ckpt_tui.store.agents.claude.calls import CallCollector
from ckpt_tui.store.agents.claude.lines import Transcript
from ckpt_tui.store.agents.claude.records import Record
from ckpt_tui.store.agents.claude.resuming import SessionReader
from ckpt_tui.store.agents.fields import as_dict, as_text
from ckpt_tui.store.agents.session import TICK, Call, Source


class Subagent(NamedTuple):
    transcript: str
    description: str
    use_id: str
    parent_id: str


def _describe(transcript: str) -> Subagent:
    try:
        meta = as_dict(json.loads(Path(layout.agent_notes(transcript)).read_bytes()))
    except (OSError, ValueError):
        meta = {}
    description = as_text(meta.get("description") or meta.get("agentType")) or layout.agent_id(transcript)
    return Subagent(transcript, description, as_text(meta.get("toolUseId")), as_text(meta.get("parentAgentId")))


def subagents_of(transcript: str, named_ids: list[str]) -> list[Subagent]:
    """The session's own subagents, those that its results name elsewhere, and any that those started."""
    agents = {layout.agent_id(path): _describe(path) for path in layout.own_agents(transcript)}
    wanted = list(named_ids)
    while wanted:
        agent_id = wanted.pop()
        if agent_id not in agents and (path := layout.find_agent(transcript, agent_id)):
            agents[agent_id] = _describe(path)
            if Path(path).parent.name == "subagents":
                neighbours = [_describe(str(other)) for other in Path(path).parent.glob("agent-*.jsonl")]
                wanted += [layout.agent_id(other.transcript) for other in neighbours if other.parent_id == agent_id]
    return list(agents.values())


def subagent_calls(agent: Subagent, session_reader: SessionReader) -> tuple[list[Call], list[float]]:
    """Its calls, and the times at which lines could not be read."""
    try:
        gatherer = session_reader.read(lambda: _SubagentGatherer(agent))
    except OSError:
        return [], [0.0]
    gatherer.note_damage()
    return gatherer.collector.calls(), gatherer.unreadable_at


class _SubagentGatherer:
    def __init__(self, agent: Subagent) -> None:
        self.reader = Transcript(agent.transcript)
        self.collector = CallCollector(Source(agent.transcript, agent.description))
        self.unreadable_at: list[float] = []
        self._seen: set[str] = set()
        self._time = 0.0

    def feed(self, record: Record) -> None:
        if not record.uuid:
            self.collector.note_time(record)
        elif record.uuid not in self._seen:
            self._seen.add(record.uuid)
            self._time = max(self._time + TICK, record.time)
            self.note_damage()
            self.collector.feed(record, self._time, record.cwd)

    def note_damage(self) -> None:
        self.unreadable_at += [self._time] * (self.reader.unreadable - len(self.unreadable_at))

    def state(self) -> Iterator[object]:
        yield self._time, self.unreadable_at, list(self._seen)
        yield from self.collector.state()

    def restore(self, values: Iterator[Any]) -> None:
        self._time, self.unreadable_at, seen = next(values)
        self._seen = set(seen)
        self.collector.restore(values)
