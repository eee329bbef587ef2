"""`hooks`, `point`, `pin`, `unpin`, `usage`, `purge` and `collect`."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from ckpt_tui.app.cli.plan_patch import show_plan
from ckpt_tui.app.cli.plans import carry_out, narrowed
from ckpt_tui.app.cli.status_line import planning
from ckpt_tui.app.cli.terminal import DONE, PARTIAL, Terminal, table
from ckpt_tui.store.agents.claude import layout
from ckpt_tui.store.agents.kinds import Ability, Agent, require
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.settings import load_settings
from ckpt_tui.store.base.wording import ago, count, days, short_id, size, timestamp
from ckpt_tui.store.git.worktrees import project_of
from ckpt_tui.store.hooks.install import plan_hooks
from ckpt_tui.store.hooks.status import HookStatus, hook_status
from ckpt_tui.store.index.catalog import Catalog, SessionRow
from ckpt_tui.store.index.lookup import find_transcript
from ckpt_tui.store.index.moved import follow_moves
from ckpt_tui.store.plans.points import plan_point
from ckpt_tui.store.retention import collect as collection
from ckpt_tui.store.retention import pins
from ckpt_tui.store.retention import purge as purging
from ckpt_tui.store.retention import usage as disk
from ckpt_tui.store.snapshots import points
from ckpt_tui.store.snapshots.trees import Manifest, Tree

_SESSIONS_SHOWN = 5
_LEFT_OUT_SHOWN = 20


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


def _point_fields(point: Manifest) -> dict[str, object]:
    fields = {"id": point.id, "name": point.name, "root": point.root, "timestamp": timestamp(point.time)}
    return {**fields, "incomplete": point.shortfall or None}


def point(terminal: Terminal, options: Namespace) -> int:
    if options.action == "list":
        return _list_points(terminal)
    if options.action == "save":
        return _save_point(terminal, options)
    chosen = points.find_point(terminal.places, terminal.folder, options.name)
    if options.action == "delete":
        if options.dry_run:
            return terminal.result(_point_fields(chosen), [f'Would delete "{chosen.name}".'])
        terminal.confirm(f'Delete the restore point "{chosen.name}"?')
        points.delete_point(chosen)
        return terminal.result(_point_fields(chosen), [f'Deleted "{chosen.name}".'])
    with planning():
        plan = narrowed(plan_point(terminal.places, chosen), options.path)
    if options.action == "diff":
        return show_plan(terminal, plan, raw=options.raw, force=options.force)
    return carry_out(terminal, options, plan)


def _list_points(terminal: Terminal) -> int:
    found = points.points_of(terminal.places, terminal.folder)
    if not found:
        terminal.warn("No restore points here yet. `ckpt-tui point save NAME` makes one.")
    return terminal.result(list(map(_point_fields, found)), table([(p.id, ago(p.time), p.name) for p in found]))


def _save_point(terminal: Terminal, options: Namespace) -> int:
    root = project_of(terminal.folder)
    if options.dry_run:
        return terminal.result({"name": options.name, "root": root, "dry_run": True}, [f"Would save a copy of {root}."])
    terminal.confirm(f"Save a copy of {root}?")
    saved = points.save_point(terminal.places, root, options.name)
    left_out = Tree(terminal.places.data, saved).left_out()
    lines = [f'Saved the restore point "{saved.name}" of {saved.root}.']
    lines += [f"  left out {path}: {reason}" for path, reason in left_out[:_LEFT_OUT_SHOWN]]
    if len(left_out) > _LEFT_OUT_SHOWN:
        lines.append(f"  … and {len(left_out) - _LEFT_OUT_SHOWN} more; --json lists them")
    if saved.shortfall:
        lines.append(f"It is incomplete: {saved.shortfall}.")
    terminal.result(_point_fields(saved) | {"left_out": [{"path": p, "reason": r} for p, r in left_out]}, lines)
    return PARTIAL if saved.shortfall else DONE


def pin(terminal: Terminal, options: Namespace) -> int:
    transcript = find_transcript(terminal.places, options.session, terminal.folder)
    require(transcript, Ability.PIN)
    terminal.confirm(f"Keep a copy of this session in {terminal.places.pins}?")
    pins.pin(terminal.places, transcript)
    return terminal.result({"session_id": layout.session_id(transcript), "pinned": True}, ["Pinned."])


def unpin(terminal: Terminal, options: Namespace) -> int:
    transcript = find_transcript(terminal.places, options.session, terminal.folder)
    require(transcript, Ability.PIN)
    only_copy = transcript.startswith(str(terminal.places.pins))
    terminal.confirm("This is the session's only copy. Remove it for good?" if only_copy else "Drop the pinned copy?")
    pins.unpin(terminal.places, layout.session_id(transcript))
    return terminal.result({"session_id": layout.session_id(transcript), "pinned": False}, ["Unpinned."])


def _all_sessions(terminal: Terminal) -> list[SessionRow]:
    catalog = Catalog(terminal.places, [Agent.CLAUDE])
    catalog.refresh()
    return catalog.sessions()


def usage(terminal: Terminal, options: Namespace) -> int:
    projects = disk.disk_use(terminal.places, _all_sessions(terminal))
    document = [
        {
            "root": project.root,
            "bytes": project.total,
            "snapshots_and_journal": project.saved,
            "sessions": [
                {
                    "id": use.row.id,
                    "title": use.row.title,
                    "client": use.client,
                    "pinned": 0 if use.is_only_kept else use.pinned,
                    "kept": use.pinned if use.is_only_kept else 0,
                }
                for use in project.sessions
            ],
        }
        for project in projects
    ]

    def lines() -> Iterator[str]:
        for project in projects:
            yield f"{size(project.total):>9}  {project.root}"
            if project.saved:
                yield f"{size(project.saved):>11}  snapshots and journal"
            for use in project.sessions[:_SESSIONS_SHOWN]:
                yield f"{size(use.total):>11}  {short_id(use.row.id)}  {use.label}"
            if rest := project.sessions[_SESSIONS_SHOWN:]:
                yield f"{size(sum(use.total for use in rest)):>11}  {count(len(rest), 'smaller session')}"
        yield f"{size(sum(project.total for project in projects)):>9}  in all"

    return terminal.result(document, lines)


def purge(terminal: Terminal, options: Namespace) -> int:
    places, project = terminal.places, None
    if options.project:
        project = os.path.realpath(os.path.expanduser(options.project))
        rows = _all_sessions(terminal)
        follow_moves(Catalog(places), project)
        rows = [row for row in rows if row.root in places.moves.spellings(project)]
    else:
        transcript = find_transcript(places, options.session, terminal.folder)
        require(transcript, Ability.PURGE)
        rows = [row for row in _all_sessions(terminal) if row.id == layout.session_id(transcript)]
    plan = purging.plan_purge(places, rows, project)
    if not (plan.paths or plan.saved):
        raise Problem(f"Nothing is stored for {project or options.session}.", "`ckpt-tui usage` shows what is.")
    document = {
        "sessions": [row.id for row in rows],
        "paths": plan.paths,
        "bytes": plan.size,
        "stays": [stay._asdict() for stay in plan.stays],
        "dry_run": options.dry_run,
    }
    if options.dry_run:
        return terminal.result(document, [*plan.preview, "Dry run: nothing was removed."])
    terminal.confirm("Remove all this for good? It can't be undone.", plan.preview)
    done = purging.purge(places, plan)
    lines = [f"Removed {count(len(rows), 'session')}.", *plan.what_stays]
    terminal.result(document | {"damaged": done.damaged}, [*lines, done.damage_notice] if done.damaged else lines)
    return PARTIAL if done.damaged else DONE


def collect(terminal: Terminal, options: Namespace) -> int:
    settings = load_settings(terminal.places.settings)
    limits = f"older than {days(settings.retention_days)}, or over the {settings.retention_quota_mb:g} MB quota"
    terminal.confirm(f"Drop snapshots and journal entries {limits}?")
    done = collection.collect(terminal.places, settings)
    dropped = f"{count(done.snapshots, 'snapshot')} and {count(done.entries, 'restore')}"
    lines = [f"Dropped {dropped}; freed {size(done.freed)}."]
    if done.thinned:
        lines.append(f"Thinned {count(done.thinned, 'snapshot')}: files that no other one holds can't come back.")
    if done.over_quota:
        lines.append(done.over_quota)
    if done.damaged:
        lines.append(done.damage_notice)
    terminal.result(asdict(done), lines)
    return PARTIAL if done.damaged else DONE
