"""`hooks`."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from ckpt_tui.app.cli.terminal import Terminal
from ckpt_tui.store.agents.kinds import Agent
from ckpt_tui.store.base.wording import timestamp
from ckpt_tui.store.hooks.install import plan_hooks
from ckpt_tui.store.hooks.status import HookStatus, hook_status


def hooks(terminal: Terminal, options: Namespace) -> int:
    places = terminal.places
    backups: dict[Agent, Path] = {}
    if options.action != "status":
        change = plan_hooks(places, terminal.folder, on=options.action == "install", everywhere=options.everywhere)
        if options.dry_run:
            return terminal.result({"dry_run": True, "change": change.preview}, change.preview)
        if change.changes_anything:
            terminal.confirm("Go ahead?", change.preview)
            backups = change.apply()
    status = hook_status(places, terminal.folder)
    wiring = status.wiring
    document = {
        "enabled": bool(wiring.root),
        "root": wiring.root or None,
        "everywhere": wiring.switch.everywhere,
        "folders": wiring.switch.folders,
        "installed": wiring.installed,
        "plugin": wiring.by_plugin,
        "outdated": wiring.is_outdated,
        "problem": status.trouble or None,
        "snapshots": status.snapshots,
        "last_run": timestamp(status.last.time) if status.last else None,
        "failures": status.failures,
        "over_quota": status.over_quota,
        "warnings": status.warnings,
        "backup": str(backups[Agent.CLAUDE]) if Agent.CLAUDE in backups else None,
        "codex": _codex_fields(status),
    }
    kept = [f"The earlier settings are in {backup}." for backup in backups.values()]
    return terminal.result(document, [*status.lines(), *kept])


def _codex_fields(status: HookStatus) -> dict[str, object] | None:
    if status.codex is None:
        return None
    installed, trusted, last_run, trouble = status.codex
    return {
        "installed": installed,
        "trusted": trusted,
        "last_run": last_run and timestamp(last_run),
        "problem": trouble,
    }
