"""Pairing the tool calls of one transcript with their results."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter
from typing import Any

from ckpt_tui.store.agents.changes import Change, Edit, Reading, Write
from ckpt_tui.store.agents.claude.lines import record_at, records_at
from ckpt_tui.store.agents.claude.records import Kind, Record
from ckpt_tui.store.agents.claude.tools import EDITING_TOOLS, ToolResult, ToolUse
from ckpt_tui.store.agents.packing import Converters, pack, unpack
from ckpt_tui.store.agents.session import TICK, Act, Call, Source
from ckpt_tui.store.base.paths import normal

_SHORTEST_COMMAND = 0.002
_ACTS_ON_A_FILE = dict.fromkeys(EDITING_TOOLS, Act.EDIT) | {"Read": Act.READ}
_HOOK = "hook"
_OUR_HOOK = re.compile(r"ckpt[-_]tui")
_HOOK_REPORTED_LATE = 0.1


class ClaudeCall(Call):
    __slots__ = ()

    def _exchange(self) -> tuple[ToolUse, ToolResult] | None:
        if self.result_spot < 0:
            return None
        asked, answered = records_at(self.source.transcript, [self.use_spot, self.result_spot])
        uses = {use.id: use for use in asked.tool_uses}
        pairs = [(uses[result.use_id], result) for result in answered.tool_results if result.use_id in uses]
        # Several calls in one record can't be told apart by their spots, and a guess could be the wrong edit.
        if len(pairs) > 1:
            pairs = [pair for pair in pairs if pair[0].path == self.subject]
        return pairs[0] if len(pairs) == 1 else None

    def change(self) -> Change | None:
        if not (exchange := self._exchange()):
            return None
        use, result = exchange
        return result.change(use) if self.act is Act.EDIT else result.shell_changes(self.cwd).get(self.subject)

    def reading(self) -> Reading | None:
        exchange = self._exchange()
        return exchange[1].reading(exchange[0]) if exchange else None

    def output(self) -> str:
        exchange = self._exchange()
        return exchange[1].text if exchange else ""

    def snippet(self) -> list[str]:
        return record_at(self.source.transcript, self.use_spot).snippet if self.act is Act.TOUCHED else []


class CallCollector:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._waiting: dict[str, tuple[ToolUse, Call]] = {}
        self._done: list[Call] = []
        self._began: dict[str, float] = {}
        self._finished: dict[str, float] = {}
        self.agents: dict[str, float] = {}

    def note_time(self, record: Record) -> None:
        """The records of a command's start and end have no uuid, and may come earlier in the file than its call."""
        if use_id := record.started_call:
            self._began[use_id] = record.time
        elif use_id := record.finished_call:
            self._finished[use_id] = record.time

    def feed(self, record: Record, time: float, cwd: str) -> None:
        if record.kind is Kind.REPLY:
            for use in record.tool_uses:
                self._start(use, record, time, sys.intern(cwd))
        elif record.kind is Kind.RESULT:
            if record.agent_id:
                self.agents[record.agent_id] = time
            for result in record.tool_results:
                self._finish(result, record, time)
        elif record.kind is Kind.TYPED_SHELL:
            self._done.append(ClaudeCall(Act.SHELL, record.text, self._source, time, time, cwd))
        elif record.kind is Kind.NOTE:
            if path := record.touched_file:
                path = normal(path, cwd)
                self._done.append(ClaudeCall(Act.TOUCHED, path, self._source, time, time, use_spot=record.spot))
                self._done[-1].tool = _HOOK if record.blames_a_hook else ""
            elif record.ends_typed_shell and self._done and self._done[-1].act is Act.SHELL:
                self._done[-1].ended = time
            for command, seconds in record.stop_hooks:
                if not _OUR_HOOK.search(command):
                    started, cwd = time - seconds - _HOOK_REPORTED_LATE, sys.intern(cwd)
                    self._done.append(ClaudeCall(Act.HOOK, sys.intern(command), self._source, started, time, cwd))

    def calls(self) -> list[Call]:
        """A call with no result may still have happened: the client was stopped, or the line is lost."""
        for use_id, (_, call) in self._waiting.items():
            call.started = call.ended = max(call.started, self._began.get(use_id, 0.0))
        for call in self._done if self._finished else ():
            call.finished = self._finished.get(call.use_id, 0.0)
        return self._done + [call for _, call in self._waiting.values() if call.act is not Act.READ]

    def state(self) -> Iterator[object]:
        yield self._began, self._finished, self.agents, [use.block for use, _ in self._waiting.values()]
        converters: Converters = {"act": attrgetter("name"), "source": lambda source: None}
        yield from pack([call for _, call in self._waiting.values()], converters)
        yield from pack(self._done, converters)

    def restore(self, values: Iterator[Any]) -> None:
        self._began, self._finished, self.agents, blocks = next(values)
        converters: Converters = {
            "act": dict(Act.__members__).__getitem__,
            "source": lambda _: self._source,
            **dict.fromkeys(("subject", "cwd", "tool"), sys.intern),
        }
        waiting = zip(map(ToolUse, blocks), unpack(ClaudeCall, values, converters), strict=True)
        self._waiting = {use.id: (use, call) for use, call in waiting}
        self._done = list(unpack(ClaudeCall, values, converters))

    def _start(self, use: ToolUse, record: Record, time: float, cwd: str) -> None:
        if use.name in _ACTS_ON_A_FILE and (path := use.path):
            act, subject = _ACTS_ON_A_FILE[use.name], sys.intern(normal(path, cwd))
        elif command := use.command:
            act, subject = Act.SHELL, command
        elif use.name.startswith("mcp__"):
            act, subject = Act.REMOTE, sys.intern(use.name)
        else:
            return
        call = ClaudeCall(act, subject, self._source, time, time, cwd, record.spot, tool=sys.intern(use.name))
        call.use_id = "" if use.name in _ACTS_ON_A_FILE else use.id
        self._waiting[use.id] = use, call

    def _after_its_batch(self, call: Call, time: float) -> float:
        """Calls that are asked for together run in turn, unless they only read. Older releases record no start."""
        for earlier in reversed(self._done):
            if earlier.ended <= call.started:
                break
            is_ahead = earlier.act in (Act.EDIT, Act.SHELL) and 0 <= earlier.use_spot <= call.use_spot
            if is_ahead and earlier.ended + _SHORTEST_COMMAND < time:
                return earlier.ended + TICK / 2
        return call.started

    def _finish(self, result: ToolResult, record: Record, time: float) -> None:
        began = self._began.pop(result.use_id, 0.0)
        if result.use_id not in self._waiting:
            return
        use, call = self._waiting.pop(result.use_id)
        is_a_command = call.act is Act.SHELL
        if result.failed and (use.name in _ACTS_ON_A_FILE or (result.never_ran and not record.was_stopped)):
            return
        if call.started < began < time:
            call.started = began
        elif is_a_command:
            call.started = self._after_its_batch(call, time)
        call.ended, call.result_spot = time, record.spot
        call.went_on = is_a_command and result.went_on(use)
        call.succeeded = not call.went_on and result.ended_well(use)
        self._done.append(call)
        if call.act is Act.EDIT:
            call.added, call.removed = _signs_in(result.patch_lines) or _line_counts(result.change(use))
        elif call.act is Act.REMOTE and call.succeeded and (written := use.written_by_a_server):
            edit = replace(call, act=Act.EDIT, subject=normal(written[0]), use_id="")
            edit.added, edit.removed = _line_counts(result.change(use))
            self._done.append(edit)
        for path, change in result.shell_changes(call.cwd).items():
            changed = ClaudeCall(Act.SHELL_CHANGE, path, self._source, call.started, time, call.cwd, call.use_spot)
            changed.result_spot, changed.use_id = record.spot, call.use_id
            changed.added, changed.removed = _line_counts(change)
            self._done.append(changed)


def _signs_in(lines: list[str]) -> tuple[int, int] | None:
    signs = [line[:1] for line in lines]
    return (signs.count("+"), signs.count("-")) if signs else None


def _line_counts(change: Change) -> tuple[int, int]:
    if counts := _signs_in([line for hunk in change.hunks or () for line in hunk.lines]):
        return counts
    if isinstance(change, Edit):
        pairs = [(edit.new.splitlines(), edit.old.splitlines()) for edit in change.replacements]
    elif isinstance(change, Write):
        pairs = [((change.content or "").splitlines(), (change.original or "").splitlines())]
    else:
        return 0, 0
    return sum(_lines_only_in(new, old) for new, old in pairs), sum(_lines_only_in(old, new) for new, old in pairs)


def _lines_only_in(lines: list[str], others: list[str]) -> int:
    shared = set(others)
    return sum(line not in shared for line in lines)
