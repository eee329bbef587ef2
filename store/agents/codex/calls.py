"""A thread's patches and commands as calls."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ckpt_tui.store.agents.changes import Patched
from ckpt_tui.store.agents.codex.diffs import hunks_of
from ckpt_tui.store.agents.codex.records import PATCH_TOOL, SCRIPT_TOOL, FileChange, Kind, Record
from ckpt_tui.store.agents.codex.rollouts import record_at
from ckpt_tui.store.agents.session import TICK, Act, Call, PatchCall, Source
from ckpt_tui.store.content.text import split_at_any_end

# Codex notes a command's start only after it has waited to see whether it ends at once.
_START_NOTED_LATE = 1.0


@dataclass(slots=True, eq=False)
class ThreadPatchCall(PatchCall):
    def change(self) -> Patched | None:
        if self.result_spot < 0:
            return None
        status = os.stat(self.source.transcript)
        changes = _changes_at(self.source.transcript, self.result_spot, self.cwd, status.st_size, status.st_mtime_ns)
        change = changes.get(self.moved_from or self.subject)
        if change is None:
            return None
        return Patched(change.added, change.deleted, None if change.diff is None else hunks_of(change.diff))


class FinishedCall(Call):
    """A command, or a tool of an MCP server, whose outcome is recorded."""

    __slots__ = ()

    def output(self) -> str:
        return record_at(self.source.transcript, self.result_spot).output


@lru_cache(maxsize=2)
def _changes_at(path: str, spot: int, cwd: str, *stamp: int) -> dict[str, FileChange]:
    """A patch of many files is asked about once for each."""
    return record_at(path, spot).changes(cwd)


class _Asked(NamedTuple):
    """`calls` stand for the request, unless a record of what happened comes."""

    time: float
    task: str
    calls: list[Call]


class CallCollector:
    """Takes one thread's records, each with a later time than the last."""

    def __init__(self) -> None:
        self.source, self.cwd, self.is_legacy = Source(""), "", False
        self._done: list[Call] = []
        self._asked: dict[str, _Asked] = {}
        self._task, self._time, self._last_request = "", 0.0, 0.0
        self._ends: dict[str, float] = {}

    def feed(self, record: Record, time: float) -> None:
        kind = record.kind
        if kind is Kind.TASK_START:
            self._ends.setdefault(self._task, self._time)
            self._task, self._last_request = record.task, time
        elif kind is Kind.TASK_END:
            self._ends[self._task] = time
        elif kind is Kind.CONTEXT:
            self.cwd = record.cwd or self.cwd
        elif kind is Kind.REQUEST:
            self._asked[record.call_id] = _Asked(time, self._task, self._requested(record, time))
            self._last_request = time
        elif kind is Kind.ANSWER:
            self._answer(record, time)
        elif kind in (Kind.PATCH, Kind.COMMAND, Kind.REMOTE):
            self._finish(record, time)
        self._time = time

    def calls(self) -> list[Call]:
        """A call with no outcome may still have happened: Codex was stopped, or the line is lost."""
        for asked in self._asked.values():
            ended = self._end_of(asked.task) if asked.calls else 0.0
            for call in asked.calls:
                if call.act is Act.SHELL:
                    call.ended = max(call.ended, ended)
            self._done += asked.calls
        self._asked.clear()
        return self._done

    def _end_of(self, task: str) -> float:
        """When the task ended. Each answer is a little later than the last, as no two steps may end together."""
        if not (task and self._ends.get(task)):
            self._ends[task] = self._time
        self._ends[task] += TICK / 8
        return self._ends[task]

    def _requested(self, record: Record, time: float) -> list[Call]:
        source, cwd, spot = self.source, self.cwd, record.spot
        if command := record.command(cwd):
            call = Call(Act.SHELL, command.text, source, time, time, command.cwd, spot)
            call.tool, call.use_id = command.tool, record.call_id
            return [call]
        if record.tool == SCRIPT_TOOL and self.is_legacy:
            # The commands that a script ran left no record.
            return [Call(Act.REMOTE, SCRIPT_TOOL, source, time, time, cwd, spot, tool=SCRIPT_TOOL)]
        paths = record.requested_paths(cwd)
        return [ThreadPatchCall(Act.EDIT, path, source, time, time, cwd, spot, tool=PATCH_TOOL) for path in paths]

    def _answer(self, record: Record, time: float) -> None:
        asked = self._asked.get(record.call_id)
        if asked is None:
            return
        has_ended = record.exit_code is not None
        for call in asked.calls:
            call.ended, call.succeeded = time, record.succeeded
        if not has_ended and any(call.act is Act.SHELL for call in asked.calls):
            return  # it goes on in the background
        del self._asked[record.call_id]
        # A patch that was refused has no exit code.
        self._done += [call for call in asked.calls if has_ended or call.act is not Act.EDIT]

    def _finish(self, record: Record, time: float) -> None:
        asked = self._asked.pop(record.call_id, None)
        if record.never_ran:
            return
        requested = asked.time if asked else min(self._last_request, record.started or time)
        noted = min(max(record.started, requested), time - TICK / 2)
        if record.kind is Kind.PATCH:
            self._done += self._patch_calls(record, noted, time)
            return
        call = FinishedCall(Act.REMOTE, record.tool, self.source, noted, time, self.cwd, record.spot, record.spot)
        call.tool, call.use_id = record.tool, record.call_id
        if record.kind is Kind.COMMAND:
            call.started = min(noted, max(requested, noted - _START_NOTED_LATE, self._last_end_before(noted)))
            self._make_a_command(call, record)
        self._done.append(call)

    def _make_a_command(self, call: Call, record: Record) -> None:
        command = record.command(self.cwd)
        assert command
        call.act, call.succeeded = Act.SHELL, record.succeeded
        call.subject, call.cwd, call.tool = command
        if record.is_typed:
            call.use_spot = -1
        elif record.task and record.task in self._ends:
            # It outlived its turn, as a server does. What was written since may be anyone's.
            call.ended, call.succeeded = self._end_of(record.task), False
            call.started = min(call.started, call.ended)

    def _last_end_before(self, time: float) -> float:
        return next((call.ended + TICK / 4 for call in reversed(self._done) if call.ended < time), 0.0)

    def _patch_calls(self, record: Record, started: float, ended: float) -> list[Call]:
        """One for each path. The record does not keep the order of changes, so those that share a path are unknown."""
        changes = record.changes(self.cwd)
        uses = Counter([*changes, *(change.moved_to for change in changes.values() if change.moved_to)])
        calls: dict[str, ThreadPatchCall] = {}
        for path, change in changes.items():
            paths = [path, change.moved_to] if change.moved_to else [path]
            is_clear = all(uses[one] == 1 for one in paths)
            for one in paths:
                calls[one] = ThreadPatchCall(Act.EDIT, one, self.source, started, ended, self.cwd, record.spot)
                calls[one].tool, calls[one].succeeded = PATCH_TOOL, record.succeeded
                calls[one].result_spot = record.spot if is_clear else -1
            calls[paths[-1]].added, calls[paths[-1]].removed = _line_counts(change)
            if change.moved_to and is_clear:
                calls[path].moved_to, calls[change.moved_to].moved_from = change.moved_to, path
        return list(calls.values())


def _line_counts(change: FileChange) -> tuple[int, int]:
    if change.diff is None:
        return len(split_at_any_end(change.added or "")), len(split_at_any_end(change.deleted or ""))
    signs = [line[0] for line in split_at_any_end(change.diff)]
    return signs.count("+"), signs.count("-")
