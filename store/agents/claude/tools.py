"""The shapes of tool calls and their results, inside the client's records."""

from __future__ import annotations

import re
from typing import Any

from ckpt_tui.store.agents.changes import Change, Edit, Hunk, Reading, Replacement, ShellChange, Write
from ckpt_tui.store.agents.claude.releases import keeps_raw_originals
from ckpt_tui.store.agents.fields import Json, as_dict, as_list, as_text
from ckpt_tui.store.agents.session import skipped_a_part
from ckpt_tui.store.base.paths import has_drive, normal

SHELL_TOOLS = ("Bash", "PowerShell", "Monitor")
EDITING_TOOLS = frozenset({"Edit", "MultiEdit", "Write", "NotebookEdit"})
_WRITES_A_FILE = re.compile(r"mcp__.*__\w*(?:write|create|save)\w*", re.IGNORECASE)
_NUMBERED_LINE = re.compile(r" *(\d+)[\t→]")
_NEVER_RAN = ("The user doesn't want to", "<tool_use_error>", "Permission to use", "Permission for this")
# The last two mark an exit status that is not 0, but that the client does not count as an error.
_NOT_A_SUCCESS = ("interrupted", "returnCodeInterpretation", "exitMeaning")
_WENT_ON = re.compile(r"Command [^\n]*background[^\n]*\bID: ")
# The Read tool stops at this many lines, and some releases cut a line at this many characters.
_READ_LIMIT = 2000


def _first_text(fields: Json, *names: str) -> str | None:
    return next((fields[name] for name in names if type(fields.get(name)) is str), None)


def text_of(content: object) -> str:
    if type(content) is str:
        return content
    blocks = as_list(content)
    return "\n".join([as_text(b.get("text")) for b in blocks if type(b) is dict and b.get("type") == "text"])


def _hunks(value: object) -> tuple[Hunk, ...] | None:
    hunks = []
    for hunk in map(as_dict, as_list(value)):
        numbers: list[Any] = [hunk.get(name) for name in ("oldStart", "oldLines", "newStart", "newLines")]
        if any(type(number) is not int for number in numbers):
            return None
        old_start, old_count, new_start, new_count = numbers
        hunks.append(Hunk(old_start, old_count, new_start, new_count, tuple(map(as_text, as_list(hunk.get("lines"))))))
    return tuple(hunks) if type(value) is list else None


class ToolUse:
    __slots__ = ("arguments", "id", "name")

    def __init__(self, block: Json) -> None:
        self.id, self.name = as_text(block.get("id")), as_text(block.get("name"))
        self.arguments = as_dict(block.get("input"))

    @property
    def block(self) -> Json:
        return {"id": self.id, "name": self.name, "input": self.arguments}

    @property
    def path(self) -> str:
        return as_text(self.arguments.get("file_path") or self.arguments.get("notebook_path"))

    @property
    def new_text(self) -> str:
        """What an editing tool is asked to write."""
        edits = as_list(self.arguments.get("edits")) or [self.arguments]
        return "\n".join([_first_text(as_dict(edit), "new_string", "content", "new_source") or "" for edit in edits])

    @property
    def written_by_a_server(self) -> tuple[str, str] | None:
        """The path and the whole text, of an MCP call that writes a file. A relative path may be of anywhere."""
        if not _WRITES_A_FILE.fullmatch(self.name) or self.arguments.get("mode") == "append":
            return None
        path = _first_text(self.arguments, "path", "file_path", "filePath", "filepath") or ""
        text = _first_text(self.arguments, "content", "contents", "text", "file_text")
        is_whole = text is not None and not self.arguments.get("append")
        return (path, text or "") if is_whole and (path.startswith("/") or has_drive(path)) else None

    @property
    def command(self) -> str:
        return as_text(self.arguments.get("command")) if self.name in SHELL_TOOLS else ""

    @property
    def subject(self) -> str:
        """The one argument that says most about the call."""
        names = ("command", "file_path", "notebook_path", "pattern", "url", "query", "description", "skill")
        return _first_text(self.arguments, *names) or ""


class ToolResult:
    """`details` is missing in most subagent transcripts; then the call's arguments are all there is."""

    __slots__ = ("_block", "_details", "_release", "failed", "use_id")

    def __init__(self, block: Json, details: Json, release: str) -> None:
        self._block, self._details, self._release = block, details, release
        self.use_id, self.failed = as_text(block.get("tool_use_id")), block.get("is_error") is True

    @property
    def text(self) -> str:
        return text_of(self._block.get("content"))

    @property
    def never_ran(self) -> bool:
        return self.failed and self.text.startswith(_NEVER_RAN)

    def ended_well(self, use: ToolUse) -> bool:
        if self.failed or any(map(self._details.get, _NOT_A_SUCCESS)):
            return False
        return not (use.name in SHELL_TOOLS and skipped_a_part(self.text))

    def went_on(self, use: ToolUse) -> bool:
        """Whether its command was still running, in the background."""
        if use.name == "Monitor" or use.arguments.get("run_in_background"):
            return not self.failed
        if self._details:
            return bool(self._details.get("backgroundTaskId"))
        return bool(use.command and _WENT_ON.match(self.text))

    def shell_changes(self, cwd: str) -> dict[str, ShellChange]:
        if "bashEditDiff" not in self._details:
            return {}
        diff = as_dict(self._details["bashEditDiff"])
        created, deleted = as_list(diff.get("createdFiles")), as_list(diff.get("deletedFiles"))
        named = map(as_text, as_list(diff.get("changedFiles")))
        changes = {path: ShellChange(path in created, path in deleted, None) for path in named}
        for file in map(as_dict, as_list(diff.get("files"))):
            hunks = None if file.get("truncated") else _hunks(file.get("hunks"))
            changes[as_text(file.get("filePath"))] = ShellChange(
                file.get("created") is True, file.get("deleted") is True, hunks
            )
        return {normal(path, cwd): change for path, change in changes.items() if path}

    @property
    def patch_lines(self) -> list[str]:
        hunks = as_list(self._details.get("structuredPatch"))
        return [line for hunk in hunks for line in as_list(as_dict(hunk).get("lines")) if type(line) is str]

    def change(self, use: ToolUse) -> Change:
        """What a successful call of an editing tool did. The result's strings outrank the call's."""
        details, arguments = self._details, use.arguments
        original = _first_text(details, "originalFile", "originalFileContents", "original_file")
        hunks = _hunks(details.get("structuredPatch")) or ()
        if written := use.written_by_a_server:
            return Write(written[1], created=False, original=None, is_by_a_server=True)
        if use.name == "NotebookEdit":
            return Write(_first_text(details, "updated_file"), created=False, original=original or None)
        if use.name == "Write":
            created = details.get("type") == "create" if details else self.text.startswith("File created")
            content = _first_text(arguments | details, "content")
            return Write(content, created, original, hunks, keeps_raw_originals(self._release))
        edits = [as_dict(edit) for edit in as_list(arguments.get("edits"))] or [arguments | details]
        replacements = tuple(
            Replacement(
                _first_text(edit, "oldString", "old_string") or "",
                _first_text(edit, "newString", "new_string") or "",
                edit.get("replace_all") is True,
            )
            for edit in edits
        )
        if len(replacements) == 1 and not replacements[0].old and not original:
            return Write(replacements[0].new, created=True, original=None)
        return Edit(replacements, original, hunks)

    def reading(self, use: ToolUse) -> Reading | None:
        """What a successful Read showed, if that was text."""
        if self._details:
            file = as_dict(self._details.get("file"))
            if (text := _first_text(file, "content")) is None:
                return None
            whole = file.get("startLine") == 1 and file.get("numLines") == file.get("totalLines")
            whole = whole and not file.get("notText")
        elif "exists but the contents are empty" in self.text[:200] and not _NUMBERED_LINE.match(self.text):
            return Reading("", whole=True)
        elif lines := numbered_lines(self.text):
            text = "\n".join(lines)
            whole = not (use.arguments.get("offset") or use.arguments.get("limit")) and len(lines) < _READ_LIMIT
        else:
            return None
        faithful = "\0" not in text and all(len(line) != _READ_LIMIT for line in text.split("\n"))
        return Reading(text, whole and faithful)


def numbered_lines(shown: str) -> list[str]:
    lines = []
    for line in shown.split("\n"):
        if not (number := _NUMBERED_LINE.match(line)):
            break
        lines.append(line[number.end() :])
    return lines
