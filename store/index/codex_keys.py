"""Codex's threads among the index's files. A thread's key is its last rollout, so a rewind indexes it anew."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Collection

from ckpt_tui.store.agents.claude.layout import project_name
from ckpt_tui.store.agents.codex.layout import threads_in
from ckpt_tui.store.index.database import retitle, storable

PREFIX = "codex:"
IS_CODEX = f"key GLOB '{PREFIX}*'"


def stat_threads(store: str) -> dict[str, tuple[int, int]]:
    """Sizes and times by key."""
    found = {}
    for paths in threads_in(store).values():
        try:
            status = os.stat(paths[-1])
        except OSError:
            continue
        if paths[-1].isprintable():
            found[PREFIX + paths[-1]] = status.st_size, status.st_mtime_ns
    return found


def began_in(key: str, projects: Collection[str]) -> bool:
    """`projects` are starts of names, as Claude Code files them. Codex files by date, so the rollout has to tell."""
    from ckpt_tui.store.agents.codex.rollouts import head_of

    return project_name(head_of(key.removeprefix(PREFIX)).cwd).startswith(tuple(projects))


def follow_names(database: sqlite3.Connection, store: str) -> bool:
    """A rename leaves the rollout alone. Says whether a title changed."""
    from ckpt_tui.store.agents.codex.names import thread_names

    names, changed = thread_names(store), False
    query = f"SELECT id, session_id, title, own_title, branch FROM files WHERE {IS_CODEX}"
    for file, thread, shown, own, branch in database.execute(query).fetchall() if names else ():
        title = storable(names.get(thread) or own)
        if title != shown:
            retitle(database, file, title, branch)
            changed = True
    return changed
