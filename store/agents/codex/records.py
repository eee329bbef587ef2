"""The shapes of a rollout's records. A field of the wrong type reads as missing.

There are two generations. A paginated rollout has an item for all that happened. A legacy one has events for
messages and patches, and of a command only the model's request and the answer that it got.
"""

from __future__ import annotations

import json
import ntpath
import re
import shlex
from enum import Enum, auto
from typing import NamedTuple

from ckpt_tui.store.agents.codex.patch_text import names_in_patch
from ckpt_tui.store.agents.fields import Json, as_dict, as_list, as_text, as_time
from ckpt_tui.store.agents.session import skipped_a_part
from ckpt_tui.store.base.paths import normal

PATCH_TOOL, SHELL_TOOL, POWERSHELL, SCRIPT_TOOL = "apply_patch", "Bash", "PowerShell", "exec"


class Kind(Enum):
    HEAD = auto()
    TASK_START = auto()
    TASK_END = auto()
    CONTEXT = auto()
    PROMPT = auto()
    REPLY = auto()
    REQUEST = auto()  # the model asks for a tool
    ANSWER = auto()  # what it is told of the outcome
    PATCH = auto()
    COMMAND = auto()
    REMOTE = auto()
    DELEGATION = auto()
    COMPACTION = auto()
    ROLLBACK = auto()
    OTHER = auto()


class Head(NamedTuple):
    """The conversation begins with the records of the rollout `base` whose ordinals are below `base_end`.

    A subagent has a `parent`, unless Codex started it for its own ends.
    """

    time: float = 0.0
    cwd: str = ""
    release: str = ""
    branch: str = ""
    commit: str = ""
    headless: bool = False
    is_legacy: bool = False
    forked_from: str = ""
    base: str = ""
    base_end: int = 0
    is_subagent: bool = False
    parent: str = ""
    nickname: str = ""
    folders: tuple[str, ...] = ()


class FileChange(NamedTuple):
    """One of `added`, `deleted` and `diff` is set, unless the change is of a kind that we don't know."""

    added: str | None
    deleted: str | None
    diff: str | None
    moved_to: str


class Command(NamedTuple):
    text: str
    cwd: str
    tool: str


_BY_TYPE = {"session_meta": Kind.HEAD, "turn_context": Kind.CONTEXT, "compacted": Kind.COMPACTION}
_BY_NAME = {
    "task_started": Kind.TASK_START,
    "task_complete": Kind.TASK_END,
    "turn_aborted": Kind.TASK_END,
    "thread_rolled_back": Kind.ROLLBACK,
    **dict.fromkeys(("UserMessage", "user_message"), Kind.PROMPT),
    **dict.fromkeys(("AgentMessage", "agent_message"), Kind.REPLY),
    **dict.fromkeys(("FileChange", "patch_apply_end"), Kind.PATCH),
    **dict.fromkeys(("CommandExecution", "exec_command_end"), Kind.COMMAND),
    **dict.fromkeys(("McpToolCall", "mcp_tool_call_end"), Kind.REMOTE),
    **dict.fromkeys(("CollabAgentToolCall", "SubAgentActivity"), Kind.DELEGATION),
    **dict.fromkeys(("function_call", "custom_tool_call"), Kind.REQUEST),
    **dict.fromkeys(("function_call_output", "custom_tool_call_output"), Kind.ANSWER),
}
_SHELL_TOOLS = ("exec_command", "shell_command", "shell")
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)
_ESCAPES = re.compile(r"(?:%[0-9A-Fa-f]{2})+")
_LAST_MILLISECOND = 1e14


def _seconds(milliseconds: object) -> float:
    return milliseconds / 1000 if type(milliseconds) is int and 0 < milliseconds < _LAST_MILLISECOND else 0.0


def _whole_number(value: object) -> int | None:
    return value if type(value) is int else None


def _parsed(text: object) -> Json:
    try:
        return as_dict(json.loads(as_text(text)))
    except (ValueError, RecursionError):
        return {}


def _path(place: object, base: str = "") -> str:
    """Of a path or a file URL."""
    path = as_text(place)
    if path.startswith("file://"):
        path = _ESCAPES.sub(lambda run: bytes.fromhex(run[0].replace("%", "")).decode(errors="replace"), path[7:])
        path = path[1:] if path[2:3] == ":" else path
    return normal(path, base) if path else base


def _script(command: object) -> tuple[str, str]:
    """What a shell was given, and the tool's name for that shell."""
    words = [as_text(word) for word in as_list(command)]
    if not words:
        return as_text(command), SHELL_TOOL
    if ntpath.basename(words[0]).lower().removesuffix(".exe") in ("powershell", "pwsh", "cmd"):
        return words[-1], POWERSHELL
    is_a_shell = len(words) == 3 and words[0].endswith("sh") and words[1] in ("-c", "-lc")
    return (words[2] if is_a_shell else shlex.join(words)), SHELL_TOOL


def _text_of(content: object) -> str:
    parts = (as_text(as_dict(part).get("text")) for part in as_list(content))
    return as_text(content) or "\n".join(filter(None, parts))


class Record:
    """Fields are read on demand, because most records are only glanced at."""

    __slots__ = ("_body", "_payload", "_raw", "kind", "spot")

    def __init__(self, raw: Json, spot: int = 0) -> None:
        self._raw, self.spot = raw, spot
        self._payload = self._body = as_dict(raw.get("payload"))
        if self._payload.get("type") == "item_completed":
            self._body = as_dict(self._payload.get("item"))
        kind = _BY_TYPE.get(as_text(raw.get("type"))) or _BY_NAME.get(as_text(self._body.get("type")))
        self.kind: Kind = kind or Kind.OTHER

    @property
    def ordinal(self) -> int:
        return _whole_number(self._raw.get("ordinal")) or 0

    @property
    def time(self) -> float:
        """When it was over, which is a little before it was written."""
        return _seconds(self._payload.get("completed_at_ms")) or as_time(self._raw.get("timestamp"))

    @property
    def started(self) -> float:
        """Zero if it is not recorded."""
        return _seconds(self._payload.get("started_at_ms"))

    @property
    def task(self) -> str:
        return as_text(self._payload.get("turn_id"))

    @property
    def call_id(self) -> str:
        return as_text(self._body.get("call_id") or self._body.get("id"))

    @property
    def cwd(self) -> str:
        return _path(self._body.get("cwd"))

    @property
    def head(self) -> Head:
        body = self._body
        git, base, source = as_dict(body.get("git")), as_dict(body.get("history_base")), body.get("source")
        spawn = as_dict(as_dict(as_dict(source).get("subagent")).get("thread_spawn"))
        return Head(
            time=as_time(body.get("timestamp")) or self.time,
            cwd=self.cwd,
            release=as_text(body.get("cli_version")),
            branch=as_text(git.get("branch")),
            commit=as_text(git.get("commit_hash")),
            headless=source == "exec",
            is_legacy=body.get("history_mode") != "paginated",
            forked_from=as_text(body.get("forked_from_id")),
            base=as_text(base.get("thread_id")),
            base_end=_whole_number(base.get("end_ordinal_exclusive")) or 0,
            is_subagent="subagent" in as_dict(source),
            parent=as_text(spawn.get("parent_thread_id")),
            nickname=as_text(spawn.get("agent_nickname")),
            folders=tuple(filter(None, map(_path, as_list(body.get("runtime_workspace_roots"))))),
        )

    @property
    def text(self) -> str:
        """Of a prompt, a reply, a compaction, or the task that a subagent is given."""
        body = self._body
        return as_text(body.get("message") or body.get("prompt")) or _text_of(body.get("content"))

    @property
    def tool(self) -> str:
        if self.kind is Kind.REMOTE:
            called = as_dict(self._body.get("invocation")) or self._body
            return f"mcp__{as_text(called.get('server'))}__{as_text(called.get('tool'))}"
        return as_text(self._body.get("name") or self._body.get("tool"))

    @property
    def request(self) -> str:
        """All that a tool was given, as text."""
        given = self._body.get("input") or (as_dict(self._body.get("invocation")) or self._body).get("arguments")
        return given if isinstance(given, str) else json.dumps(given or {}, ensure_ascii=False)

    @property
    def output(self) -> str:
        body = self._body
        printed = as_text(body.get("aggregated_output")) or as_text(body.get("stdout")) + as_text(body.get("stderr"))
        return printed or _text_of(body.get("output")) or _text_of(as_dict(body.get("result")).get("content"))

    @property
    def exit_code(self) -> int | None:
        """None while it runs, and if it never did."""
        if self.kind is not Kind.ANSWER:
            return _whole_number(self._body.get("exit_code"))
        output = self.output
        if output.startswith("{"):
            return _whole_number(as_dict(_parsed(output).get("metadata")).get("exit_code"))
        # What the command printed comes after this line, and may say anything.
        stated = _EXIT_CODE.search(output.partition("\nOutput:")[0])
        return int(stated[1][:9]) if stated else None

    @property
    def succeeded(self) -> bool:
        if self.kind in (Kind.COMMAND, Kind.ANSWER):
            return self.exit_code == 0 and not skipped_a_part(self.output)
        return self._body.get("status", "completed") == "completed" and self._body.get("success") is not False

    @property
    def never_ran(self) -> bool:
        return self._body.get("status") == "declined"

    @property
    def is_typed(self) -> bool:
        return self._body.get("source") == "user_shell"

    def command(self, cwd: str) -> Command | None:
        """The one that ran, or that a request asks for. `cwd` is the turn's folder."""
        if self.kind is Kind.COMMAND:
            text, tool = _script(self._body.get("command"))
            return Command(text, self.cwd or cwd, tool)
        if self.tool not in _SHELL_TOOLS:
            return None
        arguments = _parsed(self._body.get("arguments"))
        text, tool = _script(arguments.get("cmd") or arguments.get("command"))
        on_windows = cwd[1:2] == ":" and not arguments.get("shell")
        return Command(text, _path(arguments.get("workdir"), cwd), POWERSHELL if on_windows else tool)

    def requested_paths(self, cwd: str) -> list[str]:
        """The files that a request for a patch names."""
        if self.tool != PATCH_TOOL:
            return []
        patch = as_text(self._body.get("input") or _parsed(self._body.get("arguments")).get("input"))
        return list(dict.fromkeys(normal(name, cwd) for name in names_in_patch(patch)))

    def changes(self, cwd: str) -> dict[str, FileChange]:
        listed = as_dict(self._body.get("changes"))
        return {_path(path, cwd): _file_change(as_dict(change), cwd) for path, change in listed.items() if path}

    @property
    def starts_a_subagent(self) -> bool:
        return self.kind is Kind.DELEGATION or (self.kind is Kind.REQUEST and self.tool == "spawn_agent")

    @property
    def subagents(self) -> list[str]:
        """The ids of the threads that it started."""
        started = self._body.get("receiver_thread_ids") if self.tool == "spawn_agent" else None
        return list(filter(None, map(as_text, as_list(started))))

    @property
    def turns_dropped(self) -> int:
        return _whole_number(self._body.get("num_turns")) or 0


def _file_change(change: Json, cwd: str) -> FileChange:
    def text_if(kind: str, field: str) -> str | None:
        text = change.get(field)
        return text if change.get("type") == kind and isinstance(text, str) else None

    moved_to = _path(change["move_path"], cwd) if as_text(change.get("move_path")) else ""
    return FileChange(
        text_if("add", "content"), text_if("delete", "content"), text_if("update", "unified_diff"), moved_to
    )
