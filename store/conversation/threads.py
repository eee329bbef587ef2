"""A thread of Codex as a person reads it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from ckpt_tui.store.agents.codex.loader import load_thread
from ckpt_tui.store.agents.codex.records import PATCH_TOOL, FileChange, Kind, Record
from ckpt_tui.store.agents.codex.rollouts import Rollout, record_at
from ckpt_tui.store.agents.codex.tasks import Tasks
from ckpt_tui.store.agents.codex.threads import Part, Thread
from ckpt_tui.store.agents.session import Turn
from ckpt_tui.store.base.wording import one_line
from ckpt_tui.store.conversation.passages import Conversation, Passage, Progress, Voice

_VOICES = {Kind.PROMPT: Voice.USER, Kind.REPLY: Voice.CODEX, Kind.COMPACTION: Voice.SUMMARY}
_OUTCOMES = (Kind.PATCH, Kind.COMMAND, Kind.REMOTE, Kind.DELEGATION)
_TURNS_SHARE = 0.5


@dataclass(slots=True, eq=False)
class ThreadPassage(Passage):
    def body(self) -> str:
        record = record_at(self.transcript, self.spot)
        command = record.command(self.folder)
        if self.voice is not Voice.TOOL:
            return command.text if command else record.text
        return f"{command.text if command else record.request}\n\n{self.output()}"

    def output(self) -> str:
        return record_at(self.transcript, self.result_spot).output if self.result_spot >= 0 else "(no result)"

    def subagent(self) -> Conversation:
        return Conversation(self.agent, _passages_of(Thread(self.agent), lambda share: None))

    def changes(self) -> dict[str, FileChange]:
        return record_at(self.transcript, self.result_spot).changes(self.folder)


def read_thread(rollout: str, through: str, progress: Progress) -> Conversation:
    """The live branch; or the one that has the prompt `through`."""
    thread = Thread(rollout)
    is_straight = len(thread.parts) == 1 and not thread.head.is_legacy
    if is_straight:
        return Conversation(thread.path, _passages_of(thread, progress))
    turns = load_thread(rollout, progress=lambda share: progress(share * _TURNS_SHARE)).turns
    shown = {"", *(turn.id for turn in _branch(turns, through))}
    passages = _passages_of(thread, lambda share: progress(_TURNS_SHARE + share * (1 - _TURNS_SHARE)))
    return Conversation(thread.path, [passage for passage in passages if passage.prompt in shown])


def _branch(turns: list[Turn], through: str) -> Iterator[Turn]:
    """The turns of the branch that has the prompt `through`, last first."""
    below = {turn for turn in turns if turn.id == through and turn.abandoned}
    for turn in turns:
        if turn.parent in below:
            below.add(turn)
    branch = below or {turn for turn in turns if not turn.abandoned}
    last = max(branch, key=lambda turn: turn.number, default=None)
    while last:
        yield last
        last = last.parent


def _passages_of(thread: Thread, progress: Progress) -> list[Passage]:
    reader = _Reader(thread)
    for part in thread.inherited:
        with suppress(OSError):
            reader.read(part)
    for done, part in enumerate(thread.own):
        progress(done / len(thread.own))
        reader.read(part)
    return reader.passages


class _Reader:
    """A request and the record of what came of it make one passage."""

    def __init__(self, thread: Thread) -> None:
        self.passages: list[Passage] = []
        self._thread, self._folder = thread, thread.head.cwd
        self._calls: dict[str, Passage] = {}
        self._path = self._prompt = ""

    def read(self, part: Part) -> None:
        self._path, self._prompt = part.path, ""
        for record, opening in Tasks().read(part, Rollout(part.path)):
            self._prompt = opening.id if opening else self._prompt
            if record.kind in _VOICES and (text := record.text).strip():
                passage = self._add(record, _VOICES[record.kind], one_line(text, 80))
                passage.length, passage.uuid = len(text), opening.id if opening else ""
            elif record.kind is Kind.COMMAND and record.is_typed:
                self._add(record, Voice.COMMAND, self._heading(record))
            elif record.kind is Kind.REQUEST:
                self._calls[record.call_id] = self._add(record, Voice.TOOL, self._heading(record))
            elif record.kind in _OUTCOMES:
                self._settle(record)
            elif record.kind is Kind.ANSWER:
                self._answer(record)

    def _add(self, record: Record, voice: Voice, heading: str) -> Passage:
        time = record.started or record.time
        passage = ThreadPassage(voice, "", heading, self._path, record.spot, use_id=record.call_id, time=time)
        passage.prompt, passage.folder = self._prompt, self._folder
        self.passages.append(passage)
        return passage

    def _heading(self, record: Record) -> str:
        if command := record.command(self._folder):
            return f"{command.tool} {one_line(command.text, 160)}"
        paths = list(record.changes(self._folder)) or record.requested_paths(self._folder)
        if paths:
            return f"{PATCH_TOOL} {one_line(' '.join(paths), 400)}"
        return f"{record.tool} {one_line(record.text or record.request, 160)}".strip()

    def _settle(self, record: Record) -> None:
        passage = self._calls.pop(record.call_id, None) or self._add(record, Voice.TOOL, "")
        passage.heading, passage.ended = self._heading(record), record.time
        passage.failed = not record.succeeded
        if passage.transcript == self._path:
            passage.result_spot = record.spot
        passage.is_edit = passage.changes_files = record.kind is Kind.PATCH
        passage.agent = next(filter(None, map(self._thread.path_of, record.subagents)), "")

    def _answer(self, record: Record) -> None:
        """A command that is still running keeps its place, for the record that comes when it ends."""
        passage = self._calls.get(record.call_id)
        if passage and passage.transcript == self._path:
            passage.result_spot, passage.ended = record.spot, record.time
            was_refused = passage.heading.startswith(PATCH_TOOL) and record.exit_code is None
            passage.failed = was_refused or bool(record.exit_code)
