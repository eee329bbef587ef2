"""The shapes of the client's records. Nothing outside this module and `tools` names a field of theirs.

The format is internal to the client and moves, so a field of the wrong type reads as missing.
msgspec structs decode a third faster, but refuse a whole record for one such field, or for a lone surrogate.
"""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import NamedTuple

from ckpt_tui.store.agents.claude.tools import EDITING_TOOLS, SHELL_TOOLS, ToolResult, ToolUse, numbered_lines, text_of
from ckpt_tui.store.agents.fields import Json, as_dict, as_list, as_text, as_time
from ckpt_tui.store.agents.titles import SUMMARY_RANK
from ckpt_tui.store.base.paths import normal
from ckpt_tui.store.base.wording import timestamp


class Kind(Enum):
    PROMPT = auto()
    REPLY = auto()
    RESULT = auto()
    COMMAND = auto()
    COMMAND_OUTPUT = auto()
    TYPED_SHELL = auto()
    SUMMARY = auto()
    BOUNDARY = auto()
    NOTE = auto()  # any other link of the chain
    SNAPSHOT = auto()
    TITLE = auto()
    RELOCATED = auto()
    OTHER = auto()


class BackupEntry(NamedTuple):
    """`name` is None for a file that did not exist."""

    tracked_path: str
    name: str | None
    time: float
    real_parent: str


class SnapshotRecord(NamedTuple):
    """`late` marks a record that adds a file at its first edit."""

    message_id: str
    time: float
    entries: list[BackupEntry]
    late: bool


class Preserved(NamedTuple):
    """The messages that a compaction kept, and the record that they follow."""

    anchor: str
    uuids: list[str]
    head: str
    tail: str


_TITLE_FIELDS = {"summary": (SUMMARY_RANK, "summary"), "ai-title": (2, "aiTitle"), "custom-title": (3, "customTitle")}
_RESULT, _RELOCATED = Kind.RESULT, Kind.RELOCATED  # an enum's members are slow to look up
_BY_TYPE = {
    "assistant": Kind.REPLY,
    "attachment": Kind.NOTE,
    "progress": Kind.NOTE,
    "file-history-snapshot": Kind.SNAPSHOT,
    "file-history-delta": Kind.SNAPSHOT,
    "relocated": Kind.RELOCATED,
} | dict.fromkeys(_TITLE_FIELDS, Kind.TITLE)
_BY_OPENING = (
    (("<command-name>",), Kind.COMMAND),
    (("<local-command-stdout>", "<local-command-stderr>"), Kind.COMMAND_OUTPUT),
    (("<bash-input>",), Kind.TYPED_SHELL),
    (("<local-command-", "<bash-std", "<task-notification>", "[Request interrupted"), Kind.NOTE),
)
_CONTEXT_OPENING = re.compile(r"\s*<(ide_\w+|system-reminder)>")
_ADDED_FOLDER = re.compile(r"<local-command-stdout>Added (.+?) as a working directory")
_REFORMATTED = re.compile(r"PostToolUse hook modified (.+?) after your edit")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def _tagged(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def _without_context(text: str) -> str:
    """Drops what an editor or the client put in front of the user's words."""
    while opening := _CONTEXT_OPENING.match(text):
        _, closed, rest = text.partition(f"</{opening[1]}>")
        if not closed:
            break
        text = rest
    return text.strip()


class Record:
    """One record. Fields are read on demand, because most records of a big store are only glanced at."""

    __slots__ = ("_content", "_raw", "kind", "sidechain", "spot", "uuid")

    def __init__(self, raw: Json, spot: int = 0) -> None:
        # This runs for every line of the store, so it checks types in place of calling the helpers.
        name, uuid, message = raw.get("type"), raw.get("uuid"), raw.get("message")
        self._raw, self.spot, self.sidechain = raw, spot, raw.get("isSidechain") is True
        self.uuid: str = uuid if type(uuid) is str else ""
        self._content = content = message.get("content") if type(message) is dict else None
        if name == "user" and type(content) is list and content and type(content[0]) is dict:
            kind = _RESULT if content[0].get("type") == "tool_result" else None
        else:
            kind = _BY_TYPE.get(name) if type(name) is str else None
        self.kind: Kind = kind or self._classify()

    def _classify(self) -> Kind:
        raw = self._raw
        if not self.uuid:
            return Kind.OTHER
        if raw.get("type") != "user":
            if raw.get("subtype") == "compact_boundary":
                return Kind.BOUNDARY
            return Kind.COMMAND_OUTPUT if as_text(raw.get("content")).startswith("<local-command-") else Kind.NOTE
        if self._blocks("tool_result"):
            return Kind.RESULT
        if raw.get("isCompactSummary"):
            return Kind.SUMMARY
        if raw.get("isMeta") or as_dict(raw.get("origin")).get("kind") == "task-notification":
            return Kind.NOTE
        words = self._words()
        for openings, kind in _BY_OPENING:
            if words.startswith(openings):
                return kind
        return Kind.PROMPT if words or self._blocks("image") or self._blocks("document") else Kind.NOTE

    def _blocks(self, name: str) -> list[Json]:
        return [block for block in as_list(self._content) if type(block) is dict and block.get("type") == name]

    def _words(self) -> str:
        return _without_context(text_of(self._content))

    @property
    def text(self) -> str:
        """What was typed or said, as a person would quote it."""
        if self.kind is Kind.REPLY:
            return text_of(self._content)
        words = self._words()
        if words.startswith(("<command-name>", "<command-message>")):
            return f"{_tagged(words, 'command-name')} {_tagged(words, 'command-args')}".strip()
        if self.kind is Kind.TYPED_SHELL:
            return _tagged(words, "bash-input")
        return "[image]" if self.kind is Kind.PROMPT and not words else words

    @property
    def parent(self) -> str:
        return as_text(self._raw.get("parentUuid"))

    @property
    def time(self) -> float:
        return as_time(self._raw.get("timestamp"))

    @property
    def cwd(self) -> str:
        folder = self._raw.get("relocatedCwd" if self.kind is _RELOCATED else "cwd")
        return normal(folder) if folder and type(folder) is str else ""

    @property
    def branch(self) -> str:
        return as_text(self._raw.get("gitBranch"))

    @property
    def release(self) -> str:
        return as_text(self._raw.get("version"))

    @property
    def headless(self) -> bool:
        return as_text(self._raw.get("entrypoint")).startswith("sdk")

    @property
    def background(self) -> bool:
        return self._raw.get("sessionKind") in ("bg", "background")

    @property
    def session_id(self) -> str:
        return as_text(self._raw.get("sessionId"))

    @property
    def forked_from(self) -> str:
        return as_text(as_dict(self._raw["forkedFrom"]).get("sessionId")) if "forkedFrom" in self._raw else ""

    @property
    def reply_id(self) -> str:
        """Shared by the records that make up one reply."""
        return as_text(as_dict(self._raw.get("message")).get("id"))

    @property
    def is_queueing(self) -> bool:
        return self._raw.get("type") == "queue-operation"

    @property
    def title(self) -> tuple[int, str]:
        """A title record's rank, higher being better, and its text."""
        rank, field = _TITLE_FIELDS[self._raw["type"]]
        return rank, as_text(self._raw.get(field)).strip()

    @property
    def summarized_message(self) -> str:
        """A summary is of the session that holds this uuid, wherever the record stands."""
        return as_text(self._raw.get("leafUuid")) if self._raw.get("type") == "summary" else ""

    @property
    def tool_uses(self) -> list[ToolUse]:
        return [ToolUse(block) for block in self._blocks("tool_use")]

    @property
    def tool_results(self) -> list[ToolResult]:
        blocks = self._blocks("tool_result")
        details = self._raw.get("toolUseResult") if len(blocks) == 1 else None
        return [ToolResult(block, as_dict(details), self.release) for block in blocks]

    @property
    def tells_of_other_edits(self) -> bool:
        """Whether a result names a subagent or carries a shell diff. Few do."""
        details = self._raw.get("toolUseResult")
        return type(details) is dict and ("agentId" in details or "bashEditDiff" in details)

    @property
    def words_edits_and_commands(self) -> tuple[str, list[tuple[str, str]], list[str]]:
        """A reply's text, the paths that it asks to edit with their new text, and its commands, in one pass."""
        if type(self._content) is not list:
            return as_text(self._content), [], []
        said, edits, commands = [], [], []
        for block in self._content:
            if type(block) is not dict:
                continue
            name = block.get("name")
            if block.get("type") == "text":
                said.append(as_text(block.get("text")))
            elif name in SHELL_TOOLS:
                commands.append(ToolUse(block).command)
            elif type(name) is str and name in EDITING_TOOLS and (path := (use := ToolUse(block)).path):
                edits.append((normal(path, as_text(self._raw.get("cwd"))), use.new_text))
            elif type(name) is str and name.startswith("mcp__") and (written := ToolUse(block).written_by_a_server):
                edits.append((normal(written[0]), written[1]))
        return "\n".join(said), edits, commands

    @property
    def agent_id(self) -> str:
        """The subagent that a result comes from."""
        return as_text(as_dict(self._raw.get("toolUseResult")).get("agentId"))

    @property
    def shell_changed_paths(self) -> list[str]:
        return [path for result in self.tool_results for path in result.shell_changes(self.cwd)]

    @property
    def added_folder(self) -> str:
        """The folder that `/add-dir` reports."""
        added = _ADDED_FOLDER.match(_COLOUR.sub("", self._words() or as_text(self._raw.get("content"))))
        return normal(added[1], self.cwd) if added else ""

    @property
    def touched_file(self) -> str:
        """A file that the client noticed had been changed by something other than its own tools."""
        attachment = as_dict(self._raw.get("attachment"))
        if attachment.get("type") == "edited_text_file":
            return as_text(attachment.get("filename"))
        if attachment.get("type") == "hook_additional_context":
            found = (_REFORMATTED.match(as_text(line)) for line in as_list(attachment.get("content")))
            return next((match[1] for match in found if match), "")
        return ""

    @property
    def blames_a_hook(self) -> bool:
        """For a notice of a touched file."""
        return as_dict(self._raw.get("attachment")).get("type") == "hook_additional_context"

    @property
    def stop_hooks(self) -> list[tuple[str, float]]:
        """Each one's command, and how many seconds before this record they all began."""
        hooks = [as_dict(hook) for hook in as_list(self._raw.get("hookInfos"))]
        lengths = [length for hook in hooks if type(length := hook.get("durationMs")) is int]
        return [(as_text(hook.get("command")), max(lengths) / 1000) for hook in hooks if lengths]

    @property
    def was_stopped(self) -> bool:
        """Whether a result is of a call that Esc stopped while it ran. It reads like a refusal."""
        return self._raw.get("toolCallEnded") == "stopped_during_run"

    @property
    def snippet(self) -> list[str]:
        """The lines that a notice of a touched file shows."""
        shown = as_text(as_dict(self._raw.get("attachment")).get("snippet"))
        return [text for line in shown.split("\n") for text in numbered_lines(line)]

    @property
    def git_status(self) -> str:
        attachment = as_dict(self._raw.get("attachment"))
        context = attachment.get("context") if attachment.get("type") == "session_context" else None
        return as_text(as_dict(context).get("gitStatus"))

    @property
    def started_call(self) -> str:
        """The id of the tool call that began at this record's time, after any question about permission."""
        return as_text(self._raw.get("toolUseId")) if self._raw.get("type") == "call-started" else ""

    @property
    def finished_call(self) -> str:
        """The id of the tool call whose command, in the background, ended at this record's time."""
        text = as_text(self._raw.get("content")) if self._raw.get("operation") == "enqueue" else ""
        return _tagged(text, "tool-use-id") if _tagged(text, "status") else ""

    @property
    def ends_typed_shell(self) -> bool:
        return as_text(self._content).startswith("<bash-std")

    @property
    def queued_text(self) -> str:
        """A message typed during a turn. It joins that turn, and is no checkpoint."""
        attachment = as_dict(self._raw.get("attachment"))
        text = text_of(attachment.get("prompt")) if attachment.get("type") == "queued_command" else ""
        return "" if text.startswith("<task-notification>") else text

    @property
    def preserved(self) -> Preserved:
        metadata = as_dict(self._raw.get("compactMetadata"))
        listed, segment = as_dict(metadata.get("preservedMessages")), as_dict(metadata.get("preservedSegment"))
        return Preserved(
            as_text(listed.get("anchorUuid") or segment.get("anchorUuid")),
            [as_text(uuid) for uuid in as_list(listed.get("uuids"))],
            as_text(segment.get("headUuid")),
            as_text(segment.get("tailUuid")),
        )

    @property
    def snapshot(self) -> SnapshotRecord:
        raw = self._raw
        if raw["type"] == "file-history-delta":
            entries = _entries({as_text(raw.get("trackingPath")): raw.get("backup")})
            return SnapshotRecord(as_text(raw.get("snapshotMessageId")), self.time, entries, late=True)
        inner = as_dict(raw.get("snapshot"))
        entries = _entries(as_dict(inner.get("trackedFileBackups")))
        late = raw.get("isSnapshotUpdate") is True
        return SnapshotRecord(as_text(inner.get("messageId")), as_time(inner.get("timestamp")), entries, late)

    def copied(self, session_id: str, source_id: str, parent: str) -> Json:
        """This record as it stands in a fork, whose chain is straight and so needs no relinking."""
        if self.kind is Kind.SNAPSHOT:
            return self._raw
        copy = self._raw | {"parentUuid": parent or None, **_fork_fields(session_id, source_id, self.uuid)}
        if self.kind is Kind.BOUNDARY:
            metadata = as_dict(copy.get("compactMetadata"))
            copy["compactMetadata"] = {key: metadata[key] for key in metadata if not key.startswith("preserved")}
            copy.pop("logicalParentUuid", None)
        return copy

    def successor(self, uuid: str, moment: float, fields: Json) -> Record:
        """A new record, written in the same folder and by the same release as this one."""
        context: Json = {key: self._raw[key] for key in ("userType", "cwd", "version", "gitBranch") if key in self._raw}
        stamp = {"uuid": uuid, "timestamp": timestamp(moment)}
        return Record({"parentUuid": None, "isSidechain": False, **fields, **stamp, **context})


def _entries(backups: Json) -> list[BackupEntry]:
    """An entry with no readable name says nothing; only an explicit null means that there was no file."""
    return [
        BackupEntry(path, name, as_time(entry.get("backupTime")), as_text(entry.get("realParentDir")))
        for path, entry in backups.items()
        if path and type(entry) is dict and isinstance(name := entry.get("backupFileName", 0), str | None)
    ]


def _fork_fields(session_id: str, source_id: str, uuid: str) -> Json:
    return {"sessionId": session_id, "forkedFrom": {"sessionId": source_id, "messageUuid": uuid}}


def title_record(session_id: str, title: str) -> Json:
    return {"type": "custom-title", "customTitle": title, "sessionId": session_id}


def notice_fields(text: str) -> Json:
    """A link of the chain that the model is never sent."""
    return {"type": "system", "subtype": "informational", "content": text, "level": "info", "isMeta": False}


def summary_fields(text: str) -> Json:
    return {"type": "user", "message": {"role": "user", "content": text}, "isCompactSummary": True}


def relocation_record(session_id: str, folder: str) -> Json:
    return {"type": "relocated", "relocatedCwd": folder, "sessionId": session_id}
