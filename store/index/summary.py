"""What the index keeps of one transcript. It can be saved, and carried on when more is appended."""

from __future__ import annotations

import os
import re
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ckpt_tui.store.agents.claude import layout
from ckpt_tui.store.agents.claude.lines import Transcript
from ckpt_tui.store.agents.claude.records import Kind, Record
from ckpt_tui.store.agents.titles import title_of_prompt
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.wording import one_line
from ckpt_tui.store.index.database import storable
from ckpt_tui.store.index.names import NamesInCode
from ckpt_tui.store.index.summaries import TAIL

MAX_SEARCHED = 100_000
KEPT_OF_A_COMMAND = 1000
_ONLY_LOOKS = re.compile(r"(ls|cat|head|tail|grep|rg|wc|pwd|which|git (status|log|diff|show))\b[^;&|>`$\n]*")
_REPLY, _RESULT = Kind.REPLY, Kind.RESULT  # an enum's members are slow to look up


@dataclass(slots=True)
class Summary:
    """`born` is when the file was begun, which in a fork is later than its first messages."""

    offset: int = 0
    fingerprint: str = ""
    title: str = ""
    title_rank: int = 0
    root: str = ""
    relocated: str = ""
    branch: str = ""
    release: str = ""
    last_activity: float = 0.0
    message_count: int = 0
    headless: bool = False
    background: bool = False
    added: list[str] = field(default_factory=list)
    unreadable: int = 0
    prompt: str = ""
    has_summary: bool = False
    started: float = 0.0
    born: float = 0.0
    leading_snapshots: int = 0
    leading_snapshot_time: float = 0.0
    leading_snapshot_id: str = ""
    forked_from: str = ""
    foreign_id: str = ""
    first_mark: str = ""
    marks: int = 0
    prompts: int = 0
    commands: int = 0
    texts: int = 0
    agents: dict[str, int] = field(default_factory=dict)
    has_subagents: bool = False
    task: list[Any] = field(default_factory=list)


class Mark(NamedTuple):
    """A prompt, or a summary, which has no `number`. Forks are recognised by them."""

    place: int
    uuid: str
    time: float
    inherited: bool
    number: int | None
    text: str


@dataclass(slots=True)
class Findings:
    """The rows that one pass adds."""

    texts: list[tuple[int, str, str, str]] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    commands: list[tuple[int, float, str]] = field(default_factory=list)
    edits: dict[str, tuple[float, str]] = field(default_factory=dict)
    summaries: list[tuple[str, str]] = field(default_factory=list)
    tails: str = ""


class Summarizer(ABC):
    def __init__(self, session_id: str, summary: Summary) -> None:
        self.id, self.summary = session_id, summary
        self._findings = Findings()
        self._edited_in_turn: set[str] = set()
        # Each is indexed once a pass.
        self._commands: set[str] = set()
        self._names = NamesInCode()

    @abstractmethod
    def read(self, stop: int) -> Findings:
        """From the summary's offset to about `stop`."""

    def _add_prompt(self, uuid: str, text: str, time: float, *, is_inherited: bool) -> None:
        summary = self.summary
        summary.prompt, summary.title = storable(uuid), summary.title or title_of_prompt(text)
        summary.message_count += 1
        summary.last_activity = max(summary.last_activity, time)
        self._edited_in_turn.clear()
        self._add_text(text, "prompt")
        summary.prompts += 1
        self._add_mark(uuid, time, is_inherited, summary.prompts, storable(title_of_prompt(text)))

    def _add_mark(self, uuid: str, time: float, is_inherited: bool, number: int | None = None, text: str = "") -> None:
        summary, uuid = self.summary, storable(uuid)
        summary.first_mark, summary.marks = summary.first_mark or uuid, summary.marks + 1
        self._findings.marks.append(Mark(summary.marks, uuid, time, is_inherited, number, text))

    def _prompt_at(self, time: float, otherwise: str) -> str:
        return next((mark.uuid for mark in reversed(self._findings.marks) if mark.time <= time), otherwise)

    def _add_text(self, text: str, kind: str) -> None:
        summary = self.summary
        summary.texts += 1
        self._findings.texts.append((summary.texts, storable(text[:MAX_SEARCHED]), kind, summary.prompt))

    def _note_commands(self, commands: list[str], time: float) -> None:
        for command in commands:
            if command not in self._commands:
                self._commands.add(command)
                self._add_text(command, "command")
            if not _ONLY_LOOKS.fullmatch(command):
                self.summary.commands += 1
                kept = storable(command[:KEPT_OF_A_COMMAND])
                self._findings.commands.append((self.summary.commands, time, kept))

    def _note_writes(self, writes: list[tuple[str, str]], time: float) -> None:
        """Paths, each with the text that it is given."""
        self._note_edits([path for path, _ in writes], time)
        for path, text in writes:
            if names := self._names.new_in(path, text):
                self._add_text(names, "code")

    def _note_edits(self, paths: list[str], time: float) -> None:
        """A call counts at once, because its result may only arrive in a later pass."""
        for path in paths:
            self._findings.edits[storable(path)] = time, self.summary.prompt
            if path not in self._edited_in_turn:
                self._edited_in_turn.add(path)
                self._add_text(shown(path, self.summary.root), "file")


class TranscriptSummarizer(Summarizer):
    def __init__(self, transcript: str, summary: Summary) -> None:
        super().__init__(layout.session_id(transcript), summary)
        self._transcript = transcript
        self._seen: set[int] = set()

    def read(self, stop: int) -> Findings:
        summary, self._findings = self.summary, Findings()
        reader, latest, seen = Transcript(self._transcript, summary.offset, stop), None, self._seen
        tails = []
        for record in reader:
            if not record.uuid:
                self._feed_other(record)
            elif (key := hash(record.uuid)) not in seen and not record.sidechain:
                seen.add(key)
                tails.append(record.uuid[-TAIL:])
                self._feed_message(record)
                latest = record
        self._findings.tails = storable("\n".join(tails))
        if latest:
            summary.last_activity = max(summary.last_activity, latest.time)
            summary.branch, summary.release = latest.branch or summary.branch, latest.release or summary.release
        summary.offset, summary.unreadable = reader.offset, summary.unreadable + reader.unreadable
        self._read_agents()
        return self._findings

    def _feed_other(self, record: Record) -> None:
        summary = self.summary
        if record.kind is Kind.TITLE:
            rank, title = record.title
            if title and record.summarized_message:
                leaf = storable(record.summarized_message[-TAIL:])
                self._findings.summaries.append((leaf, storable(one_line(title))))
            elif title and rank >= summary.title_rank:
                summary.title_rank, summary.title = rank, one_line(title)
        elif record.kind is Kind.RELOCATED:
            summary.relocated = record.cwd
        elif not summary.started and record.kind is Kind.SNAPSHOT:
            summary.leading_snapshots += 1
            summary.leading_snapshot_id, summary.leading_snapshot_time, *_ = record.snapshot
        elif not summary.started and record.is_queueing:
            summary.born = summary.born or record.time

    def _feed_message(self, record: Record) -> None:
        summary, kind = self.summary, record.kind
        if not summary.started:
            summary.started = record.time or 1.0
            # `--fork-session` writes all of the inherited snapshots, and its own first one, before any message.
            copied_at = summary.leading_snapshot_time if summary.leading_snapshots > 1 else 0
            summary.born = max(summary.born, summary.started, copied_at)
        if not summary.root and (cwd := record.cwd):
            summary.root = layout.start_folder(self._transcript, cwd)
        if parent := record.forked_from:
            summary.forked_from, summary.born = parent, max(summary.born, record.time + 0.001)
        if kind is _REPLY:
            text, writes, commands = record.words_edits_and_commands
            if commands:
                self._note_commands(commands, record.time)
            if writes:
                self._note_writes(writes, record.time)
            if text:
                summary.message_count += 1
                self._add_text(text, "reply")
        elif kind is _RESULT:
            if record.tells_of_other_edits:
                self._note_edits(record.shell_changed_paths, record.time)
                if record.agent_id and (found := layout.find_agent(self._transcript, record.agent_id)):
                    summary.agents.setdefault(found, 0)
            if summary.marks < 2 and record.session_id not in (self.id, ""):
                summary.foreign_id = record.session_id
        elif kind is Kind.PROMPT:
            self._feed_prompt(record)
        elif kind is Kind.TYPED_SHELL:
            self._note_commands([record.text], record.time)
        elif kind is Kind.SUMMARY:
            summary.has_summary = True
            self._add_mark(record.uuid, record.time, bool(record.forked_from))
        elif kind is Kind.COMMAND_OUTPUT and (folder := record.added_folder) and folder not in summary.added:
            summary.added.append(folder)

    def _feed_prompt(self, record: Record) -> None:
        summary, time = self.summary, record.time
        summary.headless, summary.background = record.headless, record.background
        # A later queueing shows that this prompt was inherited too.
        if record.uuid == summary.leading_snapshot_id and summary.born <= summary.leading_snapshot_time:
            summary.born = max(summary.started, min(summary.born, time))
        self._add_prompt(record.uuid, record.text, time, is_inherited=bool(record.forked_from))

    def _read_agents(self) -> None:
        """Only their edits are indexed. Each is credited to the prompt that was under way."""
        summary, latest = self.summary, self.summary.prompt
        for path in {*summary.agents, *layout.own_agents(self._transcript)}:
            with suppress(OSError):
                if os.path.getsize(path) <= summary.agents.get(path, 0):
                    continue
                reader = Transcript(path, summary.agents.get(path, 0))
                for record in (record for record in reader if record.kind is Kind.REPLY):
                    summary.prompt = self._prompt_at(record.time, latest)
                    _, writes, commands = record.words_edits_and_commands
                    self._note_commands(commands, record.time)
                    self._note_writes(writes, record.time)
                summary.agents[path] = reader.offset
        summary.prompt = latest
