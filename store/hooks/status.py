"""Whether snapshots are on for a folder, and whether they are really being taken."""

from __future__ import annotations

import os
import shutil
import time
from typing import TYPE_CHECKING, NamedTuple

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.wording import ago, count
from ckpt_tui.store.git.worktrees import is_home_or_above, project_of
from ckpt_tui.store.hooks.client_files import ClientFiles
from ckpt_tui.store.hooks.entries import (
    NOTES,
    PROMPT_EVENT,
    TOOL_EVENTS,
    TURN_EVENTS,
    ClientSettings,
    Line,
    can_run,
    covers_codex,
)
from ckpt_tui.store.hooks.missed import missed_prompt
from ckpt_tui.store.retention.health import idle_patterns, quota_trouble, settings_trouble, write_trouble
from ckpt_tui.store.snapshots.shelf import POINT, Shelf, is_of_a_step
from ckpt_tui.store.snapshots.switch import Switch
from ckpt_tui.store.snapshots.trees import Manifest, readable_manifests

if TYPE_CHECKING:
    from ckpt_tui.store.hooks.codex_hooks import CodexHooks

_FAILURES_SHOWN = 5
_STEPS_READ = 4
_PLUGINS_PROGRAM = "ckpt-tui-hook"
_OFFER = (
    "These hooks save only once a prompt. `ckpt-tui hooks install` adds newer ones, which also save around each "
    "command, with `.git` and whatever the command names, and tell the model of a restore."
)
_OFFER_OF_NOTES = (
    f"These hooks can't tell the model of a restore or a comment. `ckpt-tui hooks install` gives the {PROMPT_EVENT} "
    f"line the `{NOTES}` that this needs."
)


class Wiring(NamedTuple):
    """`root` is the folder that is snapshotted, and empty if none is. `is_outdated` entries lack the tool events.

    It `is_switched_on` by `hooks install`, or on `by_plugin`, or both.
    """

    root: str
    switch: Switch
    is_switched_on: bool
    by_plugin: bool
    installed: bool
    is_outdated: bool
    trouble: str | None
    tells_the_model: bool


def wiring_of(places: Places, folder: str) -> Wiring:
    switch = Switch(places.data)
    chosen, project = switch.root_for(folder), project_of(folder)
    files = ClientFiles(places.client, chosen or project)
    plugin = None if is_home_or_above(project) else files.enabling_plugin()
    root = project if plugin and not chosen else chosen
    plugin_runs = bool(plugin and shutil.which(_PLUGINS_PROGRAM))
    try:
        lines = ClientSettings(places).our_lines()
        trouble = None if plugin_runs else _entries_trouble(lines, is_on=bool(chosen))
    except Problem as problem:
        lines, trouble = {}, str(problem)
    if root and not trouble:
        trouble = files.blocking_setting()
    if plugin and not (trouble or chosen or plugin_runs):
        trouble = f"The plugin runs `{_PLUGINS_PROGRAM}`, which is not on PATH. It is installed beside `ckpt-tui`."
    if root and not trouble:
        on_since = max(switch.changed_at, os.path.getmtime(plugin) if plugin else 0)
        trouble = missed_prompt(places, root, on_since, time.time())
        if trouble and (write_trouble(places) or settings_trouble(places)):
            trouble = None  # they did run, and the advice to restart would mislead
    is_outdated = bool(chosen and lines) and not plugin_runs and not lines.keys() >= set(TOOL_EVENTS)
    tells = plugin_runs or (bool(chosen) and any(NOTES in line for line in lines.get(PROMPT_EVENT, ())))
    return Wiring(root, switch, bool(chosen), bool(plugin), bool(lines), is_outdated, trouble, tells)


def _entries_trouble(lines: dict[str, list[Line]], *, is_on: bool) -> str | None:
    if is_on and not lines.keys() >= set(TURN_EVENTS):
        return "Its entries are missing from settings.json; `ckpt-tui hooks install` puts them back."
    if not all(can_run(line) for some in lines.values() for line in some):
        return "The hook names a Python that is gone; `ckpt-tui hooks install` renews it."
    return None


class HookStatus(NamedTuple):
    """`last` is the latest of the `snapshots` that hooks took."""

    wiring: Wiring
    trouble: str
    snapshots: int
    last: Manifest | None
    failures: list[str]
    over_quota: str | None
    warnings: list[str]
    codex: CodexHooks | None = None

    def lines(self) -> list[str]:
        notes = [*filter(None, [self.over_quota]), *self.warnings]
        if not self.wiring.root:
            return ["Snapshots are off for this folder.", *filter(None, [self.trouble]), *notes]
        ran = "The hooks have not run here yet; they start with Claude Code's next session."
        if self.last:
            ran = f"{count(self.snapshots, 'snapshot')}; the hooks last ran {ago(self.last.time)} ({self.last.event})."
        failures = [f"Failure: {line}" for line in self.failures[-_FAILURES_SHOWN:]]
        in_codex = [self.codex.line] if self.codex else []
        how = ", through the plugin; /plugin in Claude Code switches that off" if self.wiring.by_plugin else ""
        return [f"Snapshots are on for {self.wiring.root}{how}.", self.trouble or ran, *in_codex, *notes, *failures]


def hook_status(places: Places, folder: str) -> HookStatus:
    wiring = wiring_of(places, folder)
    project = wiring.root or project_of(folder)
    shelf = Shelf(places.data, project)
    steps = list(filter(is_of_a_step, shelf.manifests()))
    of_turns = [one for one in readable_manifests(shelf.manifests(steps=False)) if one.event != POINT]
    of_steps = readable_manifests(steps[-_STEPS_READ:])
    warnings = idle_patterns(places, project) + _unsaved_git(of_steps)
    if wiring.is_outdated:
        warnings.append(_OFFER)
    elif wiring.root and wiring.installed and not wiring.tells_the_model:
        warnings.append(_OFFER_OF_NOTES)
    troubles = [wiring.trouble, write_trouble(places), settings_trouble(places) if wiring.root else None]
    return HookStatus(
        wiring,
        trouble=" ".join(filter(None, troubles)),
        snapshots=len(of_turns) + len(steps),
        last=max(of_turns + of_steps, key=lambda manifest: manifest.time, default=None),
        failures=wiring.switch.failures(),
        over_quota=quota_trouble(places),
        warnings=warnings,
        codex=_in_codex(places, wiring, of_turns + of_steps),
    )


def _in_codex(places: Places, wiring: Wiring, manifests: list[Manifest]) -> CodexHooks | None:
    if not (wiring.root and covers_codex(places)):
        return None
    # Whoever has no Codex does not wait for its reader.
    from ckpt_tui.store.hooks.codex_hooks import codex_hooks

    return codex_hooks(places, wiring.root, wiring.switch.changed_at, manifests)


def _unsaved_git(manifests: list[Manifest]) -> list[str]:
    latest = next((manifest for manifest in reversed(manifests) if manifest.git), None)
    if latest is None or not latest.git_shortfall:
        return []
    git = os.path.join(latest.root, ".git")
    return [f"Only part of {git} is saved: {latest.git_shortfall}. snapshots.max_named_mb sets the room for it."]
