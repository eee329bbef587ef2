"""Our entries in the agents' settings. Everything else in those files stays as it was."""

from __future__ import annotations

import copy
import os
import stat
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ckpt_tui.store.agents.claude.releases import knows_hook_event
from ckpt_tui.store.agents.kinds import Agent
from ckpt_tui.store.base.errors import Problem, explain
from ckpt_tui.store.base.files import private_folder, replace_whole
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.system import Lock
from ckpt_tui.store.content.diff import compare
from ckpt_tui.store.content.state import State
from ckpt_tui.store.conversation.claude import claude_release
from ckpt_tui.store.git.worktrees import project_of
from ckpt_tui.store.hooks.entries import (
    CODEX_EVENTS,
    EVENTS,
    HOW_TO_TRUST,
    ClientSettings,
    covers_codex,
    entry_for,
    hooks_in,
    is_ours,
    line_for,
)
from ckpt_tui.store.snapshots.shelf import refuse_too_wide
from ckpt_tui.store.snapshots.switch import Switch

_FILE, _OF_CODEX = "file", "codex:"


class _FileChange(NamedTuple):
    """`after` is None if the file should not exist."""

    settings: ClientSettings
    after: bytes | None

    @property
    def changes(self) -> bool:
        return self.after != self.settings.data

    @property
    def preview(self) -> list[str]:
        if not self.changes:
            return [f"{self.settings.path} stays as it is."]
        old, new = (State.of_bytes(data or b"", 0) for data in (self.settings.data, self.after))
        patch = [line.sign.strip("@") + line.text.rstrip() for line in compare(old, new).lines]
        return [f"{self.settings.path} changes like this, with a backup kept beside it:", *patch]

    @property
    def mode(self) -> int:
        return 0o600 if self.settings.data is None else stat.S_IMODE(self.settings.path.stat().st_mode)

    def require_writable(self, places: Places) -> None:
        if ClientSettings(places, self.settings.agent).data != self.settings.data:
            raise Problem(f"{self.settings.path} changed meanwhile.", "Nothing was written; try again.")
        if self.changes and not self.mode & 0o200:
            raise Problem(f"{self.settings.path} is read-only.", "Nothing was changed.")

    def write(self) -> Path | None:
        """Returns the backup, if there was a file."""
        path, before, mode, backup = self.settings.path, self.settings.data, self.mode, None
        if before is not None:
            backup = path.with_name(f"{path.name}.ckpt-tui-{time.time_ns() // 1_000_000}.bak")
            replace_whole(backup, before, mode=mode)
        if self.after is None:
            path.unlink()
        else:
            replace_whole(path, self.after, mode=mode)
        return backup


@dataclass(slots=True)
class HookChange:
    """Worked out first, so that it can be shown."""

    places: Places
    files: list[_FileChange]
    switch: Switch
    switch_changes: bool
    notes: list[str]

    @property
    def changes_anything(self) -> bool:
        return self.switch_changes or any(file.changes for file in self.files)

    @property
    def preview(self) -> list[str]:
        folders = "every folder" if self.switch.everywhere else ", ".join(self.switch.folders)
        heading = f"Snapshots will be on for {folders}." if folders else "Snapshots will be off everywhere."
        return [heading, *(line for file in self.files for line in file.preview), *self.notes]

    def apply(self) -> dict[Agent, Path]:
        """Returns the backups that were needed."""
        with Lock(os.path.join(private_folder(self.places.data), "hooks.lock")):
            for file in self.files:
                file.require_writable(self.places)
            backups = {file.settings.agent: file.write() for file in self.files if file.changes}
            if self.changes_anything:
                self.switch.save()
        return {agent: backup for agent, backup in backups.items() if backup}


def plan_hooks(places: Places, folder: str, *, on: bool, everywhere: bool = False) -> HookChange:
    """Switching off `everywhere` switches off every folder."""
    switch, settings, root = Switch(places.data), ClientSettings(places), project_of(folder)
    was = list(switch.folders), switch.everywhere
    if everywhere:
        switch.everywhere = on
        if not on:
            switch.folders = []
    elif on:
        refuse_too_wide(root)
        switch.folders = sorted({*switch.folders, root})
    elif switch.everywhere:
        raise Problem(
            "Snapshots are on for every folder.", "`ckpt-tui hooks uninstall --everywhere` switches them off."
        )
    else:
        switch.folders = [other for other in switch.folders if other not in (root, *switch.covering(folder))]
    is_on = bool(switch.folders or switch.everywhere)
    files, notes = [_change_to(settings, places, switch, is_on=is_on)], []
    if covers_codex(places):
        # Codex's file must not stand in the way of Claude Code's.
        try:
            theirs = ClientSettings(places, Agent.CODEX)
            _FileChange(theirs, b"").require_writable(places)  # as if it were to change
        except (Problem, OSError) as error:
            notes.append(f"Codex is left out: {error.message if isinstance(error, Problem) else explain(error)}")
        else:
            files.append(_change_to(theirs, places, switch, is_on=is_on))
            if is_on and files[-1].changes:
                notes.append(f"Codex runs new hooks only once you trust them. {HOW_TO_TRUST}")
    return HookChange(places, files, switch, was != (switch.folders, switch.everywhere), notes)


def _change_to(settings: ClientSettings, places: Places, switch: Switch, *, is_on: bool) -> _FileChange:
    """Also brings `switch.created` up to date for this agent's file."""
    prefix = _OF_CODEX if settings.agent is Agent.CODEX else ""
    noted = {name for name in switch.created if name.startswith(_OF_CODEX) == bool(prefix)}
    created = {name.removeprefix(prefix) for name in noted}
    after = settings.data
    if is_on:
        after = _with_ours(settings, places, created)
    elif settings.our_lines():
        fields = _without_ours(settings.fields, created)
        after = settings.written_as(fields) if fields or _FILE not in created else None
    of_the_other_agent = set(switch.created) - noted
    switch.created = sorted(of_the_other_agent | {prefix + name for name in created if is_on})
    return _FileChange(settings, after)


def _with_ours(settings: ClientSettings, places: Places, created: set[str]) -> bytes | None:
    """The file with our entries. The keys that it lacked, or the file itself, are added to `created`."""
    release = claude_release() if settings.agent is Agent.CLAUDE else ""
    ours = EVENTS if settings.agent is Agent.CLAUDE else CODEX_EVENTS
    events = [event for event in ours if knows_hook_event(release, event)]
    if settings.our_lines() == {event: [line_for(event, places, release)] for event in events}:
        return settings.data
    hooks = settings.fields.get("hooks", {})
    missing = {_FILE: settings.data is None, "hooks": "hooks" not in settings.fields}
    missing |= {event: event not in hooks for event in events}
    created.update(name for name in missing if missing[name])
    fields = _without_ours(settings.fields, created.intersection(EVENTS).difference(events))
    for event in events:
        entry = entry_for(event, line_for(event, places, release), settings.agent)
        fields.setdefault("hooks", {}).setdefault(event, []).append(entry)
    return settings.written_as(fields)


def _without_ours(settings: dict[str, Any], created: set[str]) -> dict[str, Any]:
    fields = copy.deepcopy(settings)
    hooks = fields.get("hooks", {})
    for event in (event for event in EVENTS if event in hooks):
        for group in [group for group in hooks[event] if any(map(is_ours, hooks_in(group)))]:
            group["hooks"] = [hook for hook in group["hooks"] if not is_ours(hook)]
            if not group["hooks"]:
                hooks[event] = [other for other in hooks[event] if other is not group]
        if not hooks[event] and event in created:
            del hooks[event]
    if not hooks and "hooks" in created:
        fields.pop("hooks", None)
    return fields
