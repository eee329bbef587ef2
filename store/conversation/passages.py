"""A conversation as a person reads it. A passage's body is fetched only when it is shown."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from ckpt_tui.store.client import layout
from ckpt_tui.store.client.calls import Agent, agents_of
from ckpt_tui.store.client.lines import record_at, records_at
from ckpt_tui.store.client.records import Kind, Record
from ckpt_tui.store.conversation.outline import Node, Outline
from ckpt_tui.store.wording import one_line

_MAX_AGENT_DEPTH = 6


class Voice(StrEnum):
    USER = "You"
    CLAUDE = "Claude"
    TOOL = "Tool"
    SUMMARY = "Summary"
    COMMAND = "Command"


@dataclass(slots=True, eq=False)
class Passage:
    """`heading` is all that a folded tool call shows. `agent` is the transcript of a subagent that it started."""

    voice: Voice
    uuid: str
    heading: str
    transcript: str
    spot: int
    length: int = 0
    use_id: str = ""
    result_spot: int = -1
    failed: bool = False
    agent: str = ""

    def body(self) -> str:
        record = record_at(self.transcript, self.spot)
        if self.voice is not Voice.TOOL:
            return record.queued_text or record.text
        arguments = next((use.arguments for use in record.tool_uses if use.id == self.use_id), {})
        lines = [
            f"{name}: {v if isinstance(v, str) else json.dumps(v, ensure_ascii=False)}" for name, v in arguments.items()
        ]
        results = record_at(self.transcript, self.result_spot).tool_results if self.result_spot >= 0 else []
        output = next((result.text for result in results if result.use_id == self.use_id), "(no result)")
        return "\n".join([*lines, "", output])


@dataclass(slots=True)
class Conversation:
    transcript: str
    passages: list[Passage] = field(default_factory=list)

    def walk(self, depth: int = 0) -> Iterator[tuple[int, Passage]]:
        """With each subagent's passages after the call that started it, one level deeper."""
        for passage in self.passages:
            yield depth, passage
            if passage.agent and depth < _MAX_AGENT_DEPTH:
                yield from read_agent(passage.agent).walk(depth + 1)


def read_conversation(transcript: str, through: str = "") -> Conversation:
    """The live branch with all that was compacted; or the branch that has the prompt `through`."""
    outline = Outline(transcript)
    end = outline.end_of_branch(outline.node(through)) if through else outline.leaf
    return conversation_of(transcript, outline.history(end))


def read_agent(transcript: str) -> Conversation:
    outline = Outline(transcript, of_agent=True)
    return conversation_of(transcript, outline.history(outline.leaf))


def conversation_of(transcript: str, nodes: list[Node]) -> Conversation:
    conversation = Conversation(transcript)
    calls: dict[str, Passage] = {}
    agents = {agent.use_id: agent.transcript for agent in _agents_near(transcript)}
    for record in records_at(transcript, [node.spot for node in nodes]):
        for passage in _passages(transcript, record):
            conversation.passages.append(passage)
            if passage.use_id:
                calls[passage.use_id], passage.agent = passage, agents.get(passage.use_id, "")
        for result in record.tool_results if record.kind is Kind.RESULT else ():
            if call := calls.pop(result.use_id, None):
                call.result_spot, call.failed = record.spot, result.failed
                if record.agent_id and not call.agent:
                    call.agent = layout.find_agent(transcript, record.agent_id)
    return conversation


def _agents_near(transcript: str) -> list[Agent]:
    """A subagent's own subagents lie beside it, in the session's folder."""
    session, nested, _ = transcript.rpartition(f"{os.sep}subagents{os.sep}")
    return agents_of(session + layout.SUFFIX if nested else transcript, [])


def _passages(transcript: str, record: Record) -> Iterator[Passage]:
    voices = {
        Kind.PROMPT: Voice.USER,
        Kind.REPLY: Voice.CLAUDE,
        Kind.SUMMARY: Voice.SUMMARY,
        Kind.COMMAND: Voice.COMMAND,
        Kind.TYPED_SHELL: Voice.COMMAND,
    }
    voice = Voice.USER if record.queued_text else voices.get(record.kind)
    if voice and (text := record.queued_text or record.text).strip():
        yield Passage(voice, record.uuid, one_line(text, 80), transcript, record.spot, len(text))
    for use in record.tool_uses:
        heading = f"{use.name} {one_line(use.subject, 160)}".strip()
        yield Passage(Voice.TOOL, record.uuid, heading, transcript, record.spot, use_id=use.id)
