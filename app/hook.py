"""What an agent runs: `python -m ckpt_tui.app.hook DATA_FOLDER CONFIG_FILE`, or for the plugin, `ckpt-tui-hook`.

Installed hook lines name this module and these arguments, so both must stay. Its output would reach the model, so it
prints nothing unless `--notes` or `--only-notes` follows. It always exits 0, because another status could erase the
user's prompt or block a command. It runs around every command, so it imports only what the event calls for.
"""

from __future__ import annotations

import json
import os
import sys
import time

from ckpt_tui.store.agents.kinds import Agent, agent_of
from ckpt_tui.store.hooks import claims
from ckpt_tui.store.hooks.work_folders import folders_to_save
from ckpt_tui.store.shell import reading
from ckpt_tui.store.snapshots.switch import Switch, log_failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ckpt_tui.store.base.settings import Settings

# Each event's name in a manifest, and the seconds that its copy may take within the client's limit.
EVENTS = {
    "SessionStart": ("start", 20.0),
    "UserPromptSubmit": ("prompt", 20.0),
    "PreToolUse": ("before", 10.0),
    "PostToolUse": ("after", 10.0),
    "PostToolUseFailure": ("after", 10.0),
    "Stop": ("stop", 20.0),
    "StopFailure": ("stop", 20.0),
    "SessionEnd": ("end", 0.9),
}
# No further folder is begun after this many seconds, so that the hook ends within the client's limit.
_LATEST_VISIT = 15.0
_LONGEST_END = 1.0
_PATCH_TOOL = "apply_patch"
_SHELL_TOOLS = ("Bash", "Monitor", "PowerShell")


class _Event:
    def __init__(self, message: dict[str, Any]) -> None:
        self.message, self.name = message, message["hook_event_name"]
        self.cwd: str = os.path.realpath(message["cwd"])
        self.client = os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
        is_shell = message.get("tool_name") in _SHELL_TOOLS and isinstance(message.get("tool_input"), dict)
        self.command = str(message["tool_input"].get("command", "")) if is_shell else ""
        self.agent = agent_of(str(message.get("transcript_path") or ""))
        self.is_patch = message.get("tool_name") == _PATCH_TOOL
        self.call = str(message.get("tool_use_id", ""))
        self.is_posix = message.get("tool_name") != "PowerShell"

    def launch_folder(self) -> str:
        """Codex gives a hook only the call's own folder, so the session's is taken from its rollout."""
        if self.agent is Agent.CLAUDE:
            return os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or self.cwd)
        try:
            with open(self.message["transcript_path"], "rb") as rollout:
                return os.path.realpath(str(json.loads(rollout.readline())["payload"]["cwd"]))
        except (OSError, ValueError, LookupError, TypeError):
            return self.cwd

    def at_risk(self) -> list[str]:
        """The files that a patch is about to write over or remove. Its record has all else that it does."""
        from ckpt_tui.store.agents.codex.patch_text import names_at_risk

        names = names_at_risk(str(self.message["tool_input"].get("command", "")))
        paths = [os.path.split(os.path.join(self.cwd, name)) for name in names]
        there = filter(os.path.lexists, (os.path.join(os.path.realpath(folder), name) for folder, name in paths))
        return [one for path in there for one in (path, os.path.realpath(path))]

    def needs_no_snapshot(self) -> bool:
        if self.is_patch:
            return not self.at_risk()
        return bool(self.command) and self.is_posix and reading.only_reads(self.command)

    def may_name_paths(self) -> bool:
        return bool(self.command) and not (self.is_posix and reading.names_nothing(self.command))


def _settings(data: str, config: str, root: str) -> Settings | None:
    from ckpt_tui.store.base.settings import SettingsMistake, load_settings

    try:
        return load_settings(config)
    except SettingsMistake as mistake:
        if mistake.rest is None:
            log_failure(data, f"{root}: no snapshot was taken, since it is unclear what to exclude. {mistake}")
        else:
            log_failure(data, f"{root}: a setting was passed over. {mistake}")
        return mistake.rest


def _targets(data: str, event: _Event, root: str) -> dict[str, tuple[str, ...]]:
    """The project is saved even if these can't be made out."""
    if event.is_patch:
        return dict.fromkeys(event.at_risk(), ())
    if not event.may_name_paths():
        return {}
    try:
        if event.name == "PreToolUse":
            from ckpt_tui.store.shell.targets import targets_of

            return targets_of(event.command, event.cwd, posix=event.is_posix)
        from ckpt_tui.store.snapshots.extra_changes import changed_untimed

        return dict.fromkeys(changed_untimed(data, root, event.call), ())
    except Exception as error:
        log_failure(data, f"{root}: what a command names was not saved: {type(error).__name__}: {error}")
        return {}


def _snapshot(data: str, config: str, event: _Event, root: str, visited: list[str]) -> None:
    from ckpt_tui.store.retention import schedule
    from ckpt_tui.store.snapshots import shelf
    from ckpt_tui.store.snapshots.workers import usable_workers

    began = time.monotonic()
    settings, message = _settings(data, config, root), event.message
    if settings is None:
        return
    kind, seconds = EVENTS[event.name]
    facts = {"event": kind, "session": str(message["session_id"])}
    if kind in (shelf.BEFORE, shelf.AFTER):
        facts["call"] = event.call
    else:
        facts["prompt"] = shelf.prompt_key(message.get("prompt", ""))
    targets = _targets(data, event, root)
    _, shortfalls = shelf.Shelf(data, root).take(settings, event.client, seconds, facts, targets, usable_workers())
    # A large project takes longer than a session's end allows, and its last turn's end was saved.
    if "tree" in shortfalls and kind != shelf.END:
        log_failure(data, f"{root}: the {kind} snapshot is incomplete: {shortfalls['tree']}")
    if "named" in shortfalls:
        log_failure(data, f"{root}: not all that a command named was saved: {shortfalls['named']}")
    for folder in visited if kind != shelf.END else ():
        if time.monotonic() - began < _LATEST_VISIT:
            shelf.Shelf(data, folder).take(settings, event.client, seconds, facts, workers=usable_workers())
    if kind in (shelf.STOP, shelf.AFTER):
        schedule.collect_when_due(event.client, data, config)


def _keep_earlier_sessions(data: str, config: str, event: _Event) -> None:
    """A client that was killed told of no end, and the cleanup follows a start within seconds."""
    from ckpt_tui.store.retention import schedule

    try:
        if os.path.isdir(os.path.join(data, "snapshots")):
            schedule.keep_sessions_soon(event.client, data, config)
    except OSError as error:
        log_failure(data, f"sessions were not kept: {error}")


def _end_session(data: str, config: str, event: _Event, root: str) -> None:
    """The session is copied meanwhile. A long one's copy goes on after the hook has to end."""
    from subprocess import TimeoutExpired

    from ckpt_tui.store.retention import schedule

    deadline = time.monotonic() + _LONGEST_END
    copying = schedule.keep_sessions_soon(event.client, data, config, str(event.message["session_id"]))
    _snapshot(data, config, event, root, [])
    try:
        copying.wait(max(deadline - time.monotonic(), 0))
    except TimeoutExpired:
        return


def _tell_the_model(data: str, event: _Event) -> None:
    if event.name != "UserPromptSubmit" or not os.path.isdir(os.path.join(data, "notes")):
        return
    from ckpt_tui.store.notes.outbox import take

    session = str(event.message["session_id"])
    if note := take(data, lambda note: note.session == session, session):
        print(json.dumps({"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": note}}), flush=True)


def _serve(data: str, config: str, claimant: str) -> None:
    try:
        message = sys.stdin.buffer.read()
        event = _Event(json.loads(message))
        if "--only-notes" in sys.argv:
            _tell_the_model(data, event)
            return
        if event.needs_no_snapshot():
            return
        switch = Switch(data)
        switch.everywhere |= claimant == claims.PLUGIN
        folders = folders_to_save(switch, event.launch_folder(), event.cwd, event.command)
        if folders and "--notes" in sys.argv:
            _tell_the_model(data, event)
        folders = [folder for folder in folders if claims.claim(data, os.fsencode(folder) + message, claimant)]
        if event.agent is Agent.CLAUDE and event.name == "SessionStart":
            _keep_earlier_sessions(data, config, event)
        if folders and event.agent is Agent.CLAUDE and event.name == "SessionEnd":
            _end_session(data, config, event, folders[0])
        elif folders:
            _snapshot(data, config, event, folders[0], folders[1:])
    except Exception as error:
        log_failure(data, f"no snapshot was taken: {type(error).__name__}: {error}")


def main() -> None:
    try:
        _serve(sys.argv[1], sys.argv[2], claims.ENTRY)
    finally:
        os._exit(0)


def for_plugin() -> None:
    """The plugin is on wherever the client runs it."""
    try:
        from ckpt_tui.store.base.places import Places

        places = Places.from_environment()
        _serve(str(places.data), str(places.settings), claims.PLUGIN)
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
