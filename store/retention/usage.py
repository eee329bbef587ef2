"""Disk use by project and session."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass, field

from ckpt_tui.store.agents.claude import layout
from ckpt_tui.store.agents.kinds import Agent
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.index.catalog import SessionRow
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.retention.expiry import copied_transcripts, kept_sessions
from ckpt_tui.store.retention.ledger import Ledger, holders


def bytes_in(path: str | os.PathLike[str]) -> int:
    total = 0
    files = [os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names]
    for file in files if os.path.isdir(path) else [os.fspath(path)]:
        with suppress(OSError):
            total += os.lstat(file).st_size
    return total


def own_paths(transcript: str) -> list[str]:
    paths = [transcript, layout.side_folder(transcript), layout.backup_folder(transcript)]
    return [*paths, layout.debug_log(layout.store_of(transcript), layout.session_id(transcript))]


@dataclass(slots=True)
class SessionUse:
    row: SessionRow
    client: int
    pinned: int
    is_only_kept: bool = False

    @property
    def total(self) -> int:
        return self.client + self.pinned

    @property
    def label(self) -> str:
        if not self.pinned:
            return self.row.title
        return f"{self.row.title} ({'kept' if self.is_only_kept else 'pinned'})"


@dataclass(slots=True)
class ProjectUse:
    """`saved` is snapshots and journal. Bytes that projects share are counted for the one that saved them first."""

    root: str
    saved: int = 0
    sessions: list[SessionUse] = field(default_factory=list)

    @property
    def total(self) -> int:
        return self.saved + sum(use.total for use in self.sessions)


def disk_use(places: Places, rows: list[SessionRow]) -> list[ProjectUse]:
    """Largest first."""
    projects: dict[str, ProjectUse] = {}
    pins, kept = copied_transcripts(places), kept_sessions(places)
    for row in (row for row in rows if row.agent is Agent.CLAUDE):
        client = 0 if row.from_pin else sum(map(bytes_in, own_paths(row.transcript)))
        pinned = sum(map(bytes_in, own_paths(pins[row.id]))) if row.id in pins else 0
        use = SessionUse(row, client, pinned, row.id in kept)
        projects.setdefault(row.root, ProjectUse(row.root)).sessions.append(use)
    journal = Journal(places)
    ledger = Ledger(places, journal)
    for holder in holders(places, journal):
        before = ledger.needed
        ledger.keep(holder)
        projects.setdefault(holder.root, ProjectUse(holder.root)).saved += ledger.needed - before
    for project in projects.values():
        project.sessions.sort(key=lambda use: -use.total)
    return sorted(projects.values(), key=lambda project: -project.total)
