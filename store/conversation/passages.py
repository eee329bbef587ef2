"""A conversation as a person reads it. A passage's body is fetched only when it is shown."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from ckpt_tui.store.agents.claude import layout
from ckpt_tui.store.agents.claude.lines import record_at, records_at
from ckpt_tui.store.agents.claude.records import Kind, Record
from ckpt_tui.store.agents.claude.subagents import Subagent, subagents_of
from ckpt_tui.store.agents.claude.tools import EDITING_TOOLS
from ckpt_tui.store.base.wording import one_line
from ckpt_tui.store.conversation.outline import Node, Outline

_MAX_AGENT_DEPTH = 6
# A subagent that runs in the background may still be at work when later ones have begun.
_AGENTS_LOOKED_INTO = 4
_OUTLINE_SHARE = 0.5
Progress = Callable[[float], object]


class Voice(StrEnum):
    USER = "You"
    CLAUDE = "Claude"
    CODEX = "Codex"
    TOOL = "Tool"
    SUMMARY = "Summary"
    COMMAND = "Command"

    @property
    def is_an_agent(self) -> bool:
        return self in (Voice.CLAUDE, Voice.CODEX)

    def name_at(self, depth: int) -> str:
        """Below the top, it is a subagent that is asked and that answers."""
        if depth and self.is_an_agent:
            return "Subagent"
        return "Task" if depth and self is Voice.USER else self.value


_VOICES = {
    Kind.PROMPT: Voice.USER,
    Kind.REPLY: Voice.CLAUDE,
    Kind.SUMMARY: Voice.SUMMARY,
    Kind.COMMAND: Voice.COMMAND,
    Kind.TYPED_SHELL: Voice.COMMAND,
}


@dataclass(slots=True, eq=False)
class Passage:
    """`heading` names a tool call. `agent` is the transcript of a subagent that it started.

    It lasted from `time` until `ended`, in the turn of `prompt`. `folder` is where the conversation began.
    """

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
    time: float = 0.0
    ended: float = 0.0
    prompt: str = ""
    folder: str = ""
    is_edit: bool = False
    changes_files: bool = False

    @property
    def short_heading(self) -> str:
        return self.heading.replace(f" {self.folder}{os.sep}", " ") if self.folder else self.heading

    def seconds_from(self, moment: float) -> float:
        return max(self.time - moment, moment - max(self.time, self.ended), 0)

    def body(self) -> str:
        record = record_at(self.transcript, self.spot)
        if self.voice is not Voice.TOOL:
            return record.queued_text or record.text
        arguments = next((use.arguments for use in record.tool_uses if use.id == self.use_id), {})
        lines = [
            f"{name}: {v if isinstance(v, str) else json.dumps(v, ensure_ascii=False)}" for name, v in arguments.items()
        ]
        return "\n".join([*lines, "", self.output()])

    def output(self) -> str:
        results = record_at(self.transcript, self.result_spot).tool_results if self.result_spot >= 0 else []
        return next((result.text for result in results if result.use_id == self.use_id), "(no result)")

    def subagent(self) -> Conversation:
        outline = Outline(self.agent, of_agent=True)
        return conversation_of(self.agent, outline.history(outline.leaf))


@dataclass(slots=True)
class Conversation:
    transcript: str
    passages: list[Passage] = field(default_factory=list)

    def walk(self, depth: int = 0) -> Iterator[tuple[int, Passage]]:
        """With each subagent's passages after the call that started it, one level deeper."""
        for passage in self.passages:
            yield depth, passage
            if passage.agent and depth < _MAX_AGENT_DEPTH:
                yield from passage.subagent().walk(depth + 1)

    def nearest_call(self, moment: float, depth: int = 0) -> list[Passage]:
        """The way to the tool call nearest in time: the calls that started its subagents, then the call itself."""
        calls = [passage for passage in self.passages if passage.voice is Voice.TOOL]
        begun = [call for call in calls if call.agent and call.time <= moment and depth < _MAX_AGENT_DEPTH]
        ways = [[call] for call in calls if not call.agent]
        for call in begun[-_AGENTS_LOOKED_INTO:]:
            ways.append([call, *call.subagent().nearest_call(moment, depth + 1)])
        return min(ways, key=lambda way: way[-1].seconds_from(moment), default=[])


def read_transcript(transcript: str, through: str, progress: Progress) -> Conversation:
    outline = Outline(transcript, progress=lambda share: progress(share * _OUTLINE_SHARE))
    spots = _spots_of_branch(outline, through)
    del outline  # it is as large as the conversation
    return _read(transcript, spots, lambda share: progress(_OUTLINE_SHARE + share * (1 - _OUTLINE_SHARE)))


def _spots_of_branch(outline: Outline, through: str) -> list[int]:
    end = outline.end_of_branch(outline.node(through)) if through else outline.leaf
    return [node.spot for node in outline.history(end)]


def conversation_of(transcript: str, nodes: list[Node]) -> Conversation:
    return _read(transcript, [node.spot for node in nodes], lambda share: None)


def _read(transcript: str, spots: list[int], progress: Progress) -> Conversation:
    conversation = Conversation(transcript)
    calls: dict[str, Passage] = {}
    agents = {agent.use_id: agent.transcript for agent in _agents_near(transcript)}
    prompt = folder = ""
    for number, record in enumerate(records_at(transcript, spots)):
        progress(number / len(spots))
        folder = folder or record.cwd
        if record.kind is Kind.PROMPT:
            prompt = record.uuid
        for passage in _passages(transcript, record):
            passage.time, passage.prompt, passage.folder = record.time, prompt, folder
            conversation.passages.append(passage)
            if passage.use_id:
                calls[passage.use_id], passage.agent = passage, agents.get(passage.use_id, "")
        for result in record.tool_results if record.kind is Kind.RESULT else ():
            if call := calls.pop(result.use_id, None):
                call.result_spot, call.failed, call.ended = record.spot, result.failed, record.time
                call.changes_files = call.is_edit or (record.tells_of_other_edits and bool(record.shell_changed_paths))
                if record.agent_id and not call.agent:
                    call.agent = layout.find_agent(transcript, record.agent_id)
    return conversation


def _agents_near(transcript: str) -> list[Subagent]:
    """A subagent's own subagents lie beside it, in the session's folder."""
    session, nested, _ = transcript.rpartition(f"{os.sep}subagents{os.sep}")
    return subagents_of(session + layout.SUFFIX if nested else transcript, [])


def _passages(transcript: str, record: Record) -> Iterator[Passage]:
    voice = Voice.USER if record.queued_text else _VOICES.get(record.kind)
    if voice and (text := record.queued_text or record.text).strip():
        yield Passage(voice, record.uuid, one_line(text, 80), transcript, record.spot, len(text))
    for use in record.tool_uses:
        heading = f"{use.name} {one_line(use.subject, 160)}".strip()
        is_edit = use.name in EDITING_TOOLS
        yield Passage(
            Voice.TOOL, record.uuid, sys.intern(heading), transcript, record.spot, use_id=use.id, is_edit=is_edit
        )
