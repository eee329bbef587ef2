"""What the index keeps of a thread of Codex."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import astuple

from ckpt_tui.store.agents.codex.layout import PACKED
from ckpt_tui.store.agents.codex.records import FileChange, Kind, Record
from ckpt_tui.store.agents.codex.rollouts import Rollout, is_begun
from ckpt_tui.store.agents.codex.tasks import Tasks
from ckpt_tui.store.agents.codex.threads import Part, Thread
from ckpt_tui.store.index.summary import Findings, Summarizer, Summary


class ThreadSummarizer(Summarizer):
    """The summary's offset is into the thread's last file. The others no longer grow, and are read first."""

    def __init__(self, thread: Thread, summary: Summary) -> None:
        super().__init__(thread.id, summary)
        self._thread, self._cwd = thread, thread.head.cwd

    def read(self, stop: int) -> Findings:
        summary, thread, self._findings = self.summary, self._thread, Findings()
        if thread.head.is_subagent:
            summary.offset = stop  # it is no session, and its parent has its edits
            return self._findings
        if not (summary.started or is_begun(thread.path)):
            return self._findings
        if not summary.started:
            self._begin()
        last, tasks = thread.own[-1], Tasks(*summary.task)
        if last.path.endswith(PACKED):
            if not summary.offset:
                self._read(last, Rollout(last.path), tasks)
            summary.offset = stop
        else:
            summary.offset = self._read(last, Rollout(last.path, summary.offset, stop), tasks)
        summary.task = list(astuple(tasks))
        if summary.has_subagents:
            self._read_subagents()
        return self._findings

    def _begin(self) -> None:
        summary, head, latest = self.summary, self._thread.head, self._thread.own[-1].head
        summary.started = summary.born = head.time or 1.0
        summary.root, summary.added = head.cwd, [folder for folder in head.folders if folder != head.cwd]
        summary.forked_from, summary.headless = head.forked_from, head.headless
        summary.branch, summary.release = latest.branch or head.branch, latest.release
        summary.last_activity = latest.time
        for part in self._thread.parts[:-1]:
            with suppress(OSError):
                self._read(part, Rollout(part.path), Tasks())

    def _read(self, part: Part, rollout: Rollout, tasks: Tasks) -> int:
        summary, latest = self.summary, None
        for record, opening in tasks.read(part, rollout):
            if opening:
                self._add_prompt(opening.id, opening.text, opening.time, is_inherited=part.end is not None)
            elif record.kind in (Kind.PROMPT, Kind.REPLY) and (text := record.text):
                summary.message_count += 1
                self._add_text(text, "prompt" if record.kind is Kind.PROMPT else "reply")
            elif record.kind is Kind.CONTEXT:
                self._cwd = record.cwd or self._cwd
                summary.root = summary.root or self._cwd
            summary.has_subagents |= record.starts_a_subagent
            self._note_work(record, part)
            latest = record
        summary.last_activity = max(summary.last_activity, latest.time if latest else 0)
        summary.unreadable += rollout.unreadable
        return rollout.offset

    def _note_work(self, record: Record, part: Part) -> None:
        """A request counts at once, because its outcome may be lost, or arrive only in a later pass."""
        if record.kind is Kind.PATCH:
            changes = record.changes(self._cwd)
            moved = [change.moved_to for change in changes.values() if change.moved_to]
            self._note_writes([(path, _new_text(change)) for path, change in changes.items()], record.time)
            self._note_edits(moved, record.time)
        elif record.kind is Kind.REQUEST:
            self._note_edits(record.requested_paths(self._cwd), record.time)
        tells_of_commands = Kind.REQUEST if part.head.is_legacy else Kind.COMMAND
        if record.kind is tells_of_commands and (command := record.command(self._cwd)):
            self._note_commands([command.text], record.started or record.time)

    def _read_subagents(self) -> None:
        """Only their work is indexed. It is credited to the prompt that was under way."""
        summary, latest = self.summary, self.summary.prompt
        for subagent in self._thread.subagents(summary.last_activity):
            part = subagent.own[-1]
            rollout = Rollout(part.path, summary.agents.get(subagent.id, 0))
            with suppress(OSError):
                for record, _ in Tasks().read(part, rollout):
                    summary.prompt = self._prompt_at(record.time, latest)
                    self._note_work(record, part)
                summary.agents[subagent.id] = rollout.offset
        summary.prompt = latest


def _new_text(change: FileChange) -> str:
    return change.added or "\n".join(line for line in (change.diff or "").split("\n") if line.startswith("+"))
