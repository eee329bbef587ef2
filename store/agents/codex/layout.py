"""Where things are in Codex's store. It calls a session a thread, and a transcript a rollout."""

from __future__ import annotations

import os
from collections.abc import Iterator

from ckpt_tui.store.agents.kinds import ROLLOUT_PREFIX
from ckpt_tui.store.base.files import names_in
from ckpt_tui.store.base.paths import lineage

PLAIN, PACKED = ".jsonl", ".jsonl.zst"
LIVE, ARCHIVE = "sessions", "archived_sessions"
_IDS_START = len(f"{ROLLOUT_PREFIX}2026-12-24T09-00-00-")
_DATE_FOLDERS = 3


def _ids(rollout: str) -> list[str]:
    return os.path.basename(rollout)[_IDS_START:].partition(".")[0].split("_")


def thread_id(rollout: str) -> str:
    return _ids(rollout)[0]


def rollout_id(rollout: str) -> str:
    """A thread's first file has the thread's id. Each rewind starts a file with a new id, and ids rise with time."""
    return _ids(rollout)[-1]


def store_of(rollout: str) -> str:
    folders = lineage(os.path.dirname(rollout))[: _DATE_FOLDERS + 1]
    top = next((folder for folder in folders if os.path.basename(folder) in (LIVE, ARCHIVE)), rollout)
    return os.path.dirname(top)


def is_archived(rollout: str) -> bool:
    return rollout.startswith(os.path.join(store_of(rollout), ARCHIVE, ""))


def has_threads(store: str | os.PathLike[str]) -> bool:
    return any(os.path.isdir(os.path.join(store, top)) for top in (LIVE, ARCHIVE))


def writer_locks(store: str | os.PathLike[str]) -> list[str]:
    """Codex has one, named by its id, for each thread that it has open."""
    folder = os.path.join(store, "thread-writer-locks")
    names = names_in(folder) if os.access(folder, os.R_OK) else []
    return [os.path.join(folder, name) for name in names if not name.startswith(".")]


def threads_in(store: str | os.PathLike[str]) -> dict[str, list[str]]:
    """Each thread's files by its id, oldest first. The last is the one that Codex goes on with."""
    by_id: dict[str, str] = {}
    for top in (ARCHIVE, LIVE):
        for path in _rollouts_under(os.path.join(store, top), _DATE_FOLDERS):
            # While a file is packed or unpacked there are two, and the plain one is whole.
            if path.endswith(PLAIN) or rollout_id(path) not in by_id:
                by_id[rollout_id(path)] = path
    threads: dict[str, list[str]] = {}
    for _, path in sorted(by_id.items()):
        threads.setdefault(thread_id(path), []).append(path)
    for thread, paths in threads.items():
        if len(paths) > 1:
            paths.sort(key=lambda path: rollout_id(path) != thread)
    return threads


def _rollouts_under(folder: str, depth: int) -> Iterator[str]:
    try:
        with os.scandir(folder) as listing:
            entries = list(listing)
    except OSError:
        return
    for entry in entries:
        name = entry.name
        if not name.startswith(ROLLOUT_PREFIX):
            if depth:
                yield from _rollouts_under(entry.path, depth - 1)
        elif name.endswith((PLAIN, PACKED)) and name.isprintable() and thread_id(name) and _is_file(entry):
            yield entry.path


def _is_file(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_file()
    except OSError:
        return False
