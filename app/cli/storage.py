"""`pin`, `unpin`, `usage`, `purge` and `collect`."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict

from ckpt_tui.app.cli.terminal import DONE, PARTIAL, Terminal
from ckpt_tui.store.agents.claude import layout
from ckpt_tui.store.agents.kinds import Ability, Agent, require
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.settings import load_settings
from ckpt_tui.store.base.wording import count, days, short_id, size
from ckpt_tui.store.index.catalog import Catalog, SessionRow
from ckpt_tui.store.index.lookup import find_transcript
from ckpt_tui.store.index.moved import follow_moves
from ckpt_tui.store.retention import collect as collection
from ckpt_tui.store.retention import pins
from ckpt_tui.store.retention import purge as purging
from ckpt_tui.store.retention import usage as disk

_SESSIONS_SHOWN = 5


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
