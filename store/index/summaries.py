"""Titling sessions by `summary` records, which the client often writes into another session's file."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection

from ckpt_tui.store.agents.titles import SUMMARY_RANK
from ckpt_tui.store.index.database import retitle

# A message is known by this many of its uuid's last characters.
TAIL = 12
_IN_PROJECT = "key >= ?1 || '/' AND key < ?1 || '0'"
_SUMMARIES = f"""SELECT file, leaf, text FROM summaries JOIN files ON id = file WHERE {_IN_PROJECT}
ORDER BY born, summaries.rowid"""
_MESSAGES = f"SELECT file, tails FROM messages JOIN files ON id = file WHERE {_IN_PROJECT} ORDER BY born, id"
_UNNAMED = f"SELECT id, title, own_title, branch FROM files WHERE {_IN_PROJECT} AND title_rank <= {SUMMARY_RANK}"


def apply_summaries(database: sqlite3.Connection, projects: Collection[str]) -> None:
    database.execute("BEGIN IMMEDIATE")
    with database:
        for project in projects:
            summaries = _by_session(database, project)
            for file, shown, own, branch in database.execute(_UNNAMED, (project,)).fetchall():
                title = summaries.get(file, own)
                if title != shown:
                    retitle(database, file, title, branch)


def _by_session(database: sqlite3.Connection, project: str) -> dict[int, str]:
    """Forks hold the same messages. The summary is then of the one that has the record, or else of the oldest."""
    records = database.execute(_SUMMARIES, (project,)).fetchall()
    if not records:
        return {}
    holders: dict[str, list[int]] = {leaf: [] for _, leaf, _ in records}
    for file, tails in database.execute(_MESSAGES, (project,)):
        for leaf in holders.keys() & tails.split("\n"):
            holders[leaf].append(file)
    return {file if file in holders[leaf] else holders[leaf][0]: text for file, leaf, text in records if holders[leaf]}
