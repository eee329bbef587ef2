"""Our hook entries, and the files that hold them: Claude Code's `settings.json` and Codex's `hooks.json`."""

from __future__ import annotations

import json
import os
import re
import shlex
from pathlib import Path

from ckpt_tui.store.agents.claude.releases import takes_hook_arguments
from ckpt_tui.store.agents.kinds import Agent
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.system import HAS_POSIX_SHELL, python_command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MODULE = "ckpt_tui.app.hook"
PROMPT_EVENT, NOTES, ONLY_NOTES = "UserPromptSubmit", "--notes", "--only-notes"
# All that the first release installed.
TURN_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")
TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure")
EVENTS = (*TURN_EVENTS, *TOOL_EVENTS, "StopFailure")
_TOOLS = "^(Bash|PowerShell|Monitor|mcp__.*)$"
_TOOL_TIMEOUT = 60
CODEX_EVENTS = (*TURN_EVENTS, "PreToolUse", "PostToolUse")
# Any change to an entry, even to its timeout, makes Codex ask for the user's trust again.
_CODEX_TOOLS = {"PreToolUse": "^(Bash|apply_patch|mcp__.*)$", "PostToolUse": "^(Bash|mcp__.*)$"}
_CODEX_LONGEST_END = 3
HOW_TO_TRUST = "Start `codex` and accept them when it asks, or review them with /hooks in Codex."


def covers_codex(places: Places) -> bool:
    """Our line for it needs a POSIX shell."""
    return HAS_POSIX_SHELL and places.codex.is_dir()


# For a shell to read, or a program and its arguments, which the client starts itself.
Line = str | list[str]


def hook_line(places: Places, release: str, *flags: str) -> Line:
    """A shell keeps it silent and successful even once ckpt-tui is uninstalled, so one is used where there is one.

    With `flags`, it may print a note for the model.
    """
    words = [*python_command(_MODULE, str(places.data), str(places.settings)), *flags]
    if not HAS_POSIX_SHELL and takes_hook_arguments(release):
        return words
    silence = "2>/dev/null" if flags else ">/dev/null 2>&1"
    return f"{shlex.join(word.replace(os.sep, '/') for word in words)} {silence} || true"


def line_for(event: str, places: Places, release: str) -> Line:
    return hook_line(places, release, NOTES) if event == PROMPT_EVENT else hook_line(places, release)


def entry_for(event: str, line: Line, agent: Agent = Agent.CLAUDE) -> dict[str, Any]:
    call = {"command": line} if isinstance(line, str) else {"command": line[0], "args": line[1:]}
    if agent is Agent.CODEX:
        timeout = _CODEX_LONGEST_END if event == "SessionEnd" else _TOOL_TIMEOUT
        matcher = {"matcher": _CODEX_TOOLS[event]} if event in _CODEX_TOOLS else {}
        return {**matcher, "hooks": [{"type": "command", **call, "timeout": timeout}]}
    if event in TOOL_EVENTS:
        return {"matcher": _TOOLS, "hooks": [{"type": "command", **call, "timeout": _TOOL_TIMEOUT}]}
    return {"hooks": [{"type": "command", **call}]}


def _line_of(hook: dict[str, Any]) -> Line:
    command, arguments = str(hook.get("command")), hook.get("args")
    return [command, *map(str, arguments)] if isinstance(arguments, list) else command


def is_ours(hook: object) -> bool:
    line = _line_of(hook) if isinstance(hook, dict) else ""
    return f" -m {_MODULE} " in (line if isinstance(line, str) else " ".join(line))


def hooks_in(group: object) -> list[Any]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []


def can_run(line: Line) -> bool:
    try:
        words = shlex.split(line) if isinstance(line, str) else line
    except ValueError:  # a quote is left open
        return False
    return os.path.exists(words[0])


class ClientSettings:
    """A symlinked file is changed where it really is, so the link stays."""

    def __init__(self, places: Places, agent: Agent = Agent.CLAUDE) -> None:
        named = places.codex / "hooks.json" if agent is Agent.CODEX else places.client / "settings.json"
        self.agent, self.path = agent, Path(os.path.realpath(named))
        if named.is_symlink() and not self.path.exists():
            raise Problem(f"{named} is a link to {self.path}, which does not exist.")
        self.data = self.path.read_bytes() if self.path.exists() else None
        try:
            self.text = (self.data or b"").decode()
            self.fields = json.loads(self.text.removeprefix("\ufeff").strip() or "{}")
        except ValueError as error:
            raise Problem(f"{self.path} is not valid JSON ({error}).", "Nothing was changed.") from error
        hooks = self.fields.get("hooks", {}) if isinstance(self.fields, dict) else None
        if not isinstance(hooks, dict) or not all(isinstance(hooks.get(event, []), list) for event in EVENTS):
            raise Problem(
                f'{self.path} does not hold "hooks" in the form that {agent.product} reads.', "Nothing was changed."
            )

    def our_lines(self) -> dict[str, list[Line]]:
        """By event, of those that have any."""
        lines: dict[str, list[Line]] = {}
        for event in EVENTS:
            for group in self.fields.get("hooks", {}).get(event, []):
                for hook in filter(is_ours, hooks_in(group)):
                    lines.setdefault(event, []).append(_line_of(hook))
        return lines

    def written_as(self, fields: dict[str, Any]) -> bytes:
        """In the file's own style: its mark, indent and line ends."""
        indent = re.search(r'\n([ \t]+)"', self.text)
        text = json.dumps(fields, indent=indent[1] if indent else 2, ensure_ascii=False)
        text += "\n" if self.text.endswith("\n") or not self.text else ""
        text = text.replace("\n", "\r\n") if "\r\n" in self.text else text
        return (("\ufeff" if self.text.startswith("\ufeff") else "") + text).encode(errors="backslashreplace")
