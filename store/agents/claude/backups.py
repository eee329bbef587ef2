"""Gathering a transcript's snapshot records, and working out which file each entry means."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import repeat
from typing import Any

from ckpt_tui.store.agents.claude.records import BackupEntry, SnapshotRecord
from ckpt_tui.store.agents.packing import next_pieces, pieces
from ckpt_tui.store.agents.session import Backup, Session, Snapshot
from ckpt_tui.store.base.paths import inside, normal


@dataclass(slots=True)
class _Gathered:
    time: float
    entries: list[BackupEntry] = field(default_factory=list)
    late: frozenset[str] = frozenset()


class BackupCollector:
    """Tracked paths are relative to the session's folder, and that changes when it moves into a worktree."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._gathered: dict[str, _Gathered] = {}
        # Every snapshot repeats most of the one before, so equal entries are held once.
        self._entries: dict[BackupEntry, BackupEntry] = {}
        self._moves: list[tuple[float, str]] = []
        self.relocations: list[str] = []

    def feed(self, record: SnapshotRecord) -> None:
        gathered = self._gathered.setdefault(record.message_id, _Gathered(record.time))
        known = {entry.tracked_path for entry in gathered.entries}
        fresh = [self._entries.setdefault(entry, entry) for entry in record.entries if entry.tracked_path not in known]
        gathered.entries += fresh
        if record.late:
            gathered.late |= {entry.tracked_path for entry in fresh}

    def note_cwd(self, time: float, cwd: str) -> None:
        if cwd and (not self._moves or self._moves[-1][1] != cwd):
            self._moves.append((time, cwd))

    def state(self) -> Iterator[object]:
        yield self._moves, self.relocations, [list(entry) for entry in self._entries]
        numbers = {entry: number for number, entry in enumerate(self._entries)}
        for piece in pieces(list(self._gathered.items())):
            yield piece and [
                (message_id, gathered.time, [numbers[entry] for entry in gathered.entries], list(gathered.late))
                for message_id, gathered in piece
            ]

    def restore(self, values: Iterator[Any]) -> None:
        moves, self.relocations, rows = next(values)
        self._moves = [(time, cwd) for time, cwd in moves]
        entries = [BackupEntry(*row) for row in rows]
        self._entries = {entry: entry for entry in entries}
        for piece in next_pieces(values):
            for message_id, time, numbers, late in piece:
                self._gathered[message_id] = _Gathered(time, [entries[number] for number in numbers])
                if late:  # the others share one empty set
                    self._gathered[message_id].late = frozenset(late)

    def snapshots(self, session: Session) -> list[Snapshot]:
        turn_times = {turn.id: turn.time for turn in session.turns}
        bases = list(dict.fromkeys([session.root, *self.relocations, *(cwd for _, cwd in self._moves)]))

        @cache
        def resolved(entry: BackupEntry, base: str) -> Backup:
            real_parent = entry.real_parent and normal(entry.real_parent)
            return Backup(_locate(entry, [base, *bases]), entry.name, entry.time, real_parent, self._folder)

        snapshots = []
        for message_id, gathered in self._gathered.items():
            time, entries, late = turn_times.get(message_id, gathered.time), gathered.entries, gathered.late
            if self.relocations:
                backups = tuple(
                    resolved(entry, self._base_at(max(time, entry.time), session.root)) for entry in entries
                )
            else:
                backups = tuple(map(resolved, entries, repeat(session.root)))
            if late:
                late = frozenset(b.path for b, e in zip(backups, entries, strict=True) if e.tracked_path in late)
            snapshots.append(Snapshot(message_id, time, backups, late))
        return snapshots

    def _base_at(self, time: float, root: str) -> str:
        if not self._moves:
            return root
        cwd = self._moves[max(0, bisect_right(self._moves, time, key=lambda move: move[0]) - 1)][1]
        return max((folder for folder in self.relocations if inside(cwd, folder)), key=len, default=root)


def _locate(entry: BackupEntry, bases: list[str]) -> str:
    """The likeliest base comes first; the recorded parent folder outranks it."""
    if entry.real_parent:
        for base in bases:
            path = normal(entry.tracked_path, base)
            if os.path.dirname(path) == normal(entry.real_parent):
                return path
    return normal(entry.tracked_path, bases[0])
