"""Reading transcripts into the index. For a big store, several of these run at once as helper processes."""

from __future__ import annotations

import errno
import json
import os
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial
from hashlib import sha256
from typing import NamedTuple

from ckpt_tui.store.agents.codex.layout import store_of, threads_in
from ckpt_tui.store.agents.kinds import Agent, agent_of
from ckpt_tui.store.agents.titles import NO_PROMPTS
from ckpt_tui.store.agents.transcripts import session_id_of
from ckpt_tui.store.base.errors import cause_of
from ckpt_tui.store.index.database import TEXT_BITS, connect, forget, searched_title, storable
from ckpt_tui.store.index.summary import Findings, Summarizer, Summary, TranscriptSummarizer

# Bytes of transcript that are read in one pass, which bounds memory.
_BATCH = 32_000_000
# The first rows should not wait for a whole batch.
_FIRST_BATCH = 1_000_000
_MOST_WAITING_TEXT = 8_000_000
_FINGERPRINTED = 2048


@dataclass(slots=True)
class _Update:
    """`based_on` is the saved progress that this continues; if another process got further, it is dropped."""

    key: str
    based_on: str | None
    afresh: bool
    progress: str
    columns: dict[str, object]
    findings: Findings


def index(database: sqlite3.Connection, transcripts: list[tuple[str, str]]) -> Iterator[int]:
    """Takes keys with their paths, and yields the bytes done after each transaction.

    Transactions grow as the work goes on, because each one writes out the whole vocabulary of its texts.
    """
    waiting: list[_Update] = []
    saved = done = characters = 0
    batch = _FIRST_BATCH
    summarizer_of = partial(_summarizer, cache(threads_in))
    for key, path in transcripts:
        for update, length in _updates(database, key, path, summarizer_of):
            waiting.append(update)
            done += length
            characters += sum(len(text) for _, text, _, _ in update.findings.texts)
            if done >= batch or characters >= _MOST_WAITING_TEXT:
                _save(database, waiting)
                yield done
                saved += done
                waiting, done, characters, batch = [], 0, 0, max(_BATCH, saved // 4)
    _save(database, waiting)
    yield done


def _summarizer(threads: Callable[[str], dict[str, list[str]]], path: str, summary: Summary) -> Summarizer:
    if agent_of(path) is Agent.CLAUDE:
        return TranscriptSummarizer(path, summary)
    # Whoever has no Codex does not wait for its reader.
    from ckpt_tui.store.agents.codex.threads import Thread
    from ckpt_tui.store.index.rollouts import ThreadSummarizer

    thread = Thread(path, threads(store_of(path)))
    if thread.path != path:
        raise FileNotFoundError(errno.ENOENT, "Codex has moved on to another file", path)
    return ThreadSummarizer(thread, summary)


def _fingerprint(path: str, offset: int) -> str:
    """Tells a file that was appended to from one that was written anew."""
    with open(path, "rb", buffering=0) as file:
        head = file.read(min(offset, _FINGERPRINTED))
        file.seek(max(0, offset - _FINGERPRINTED))
        tail = file.read(min(offset, _FINGERPRINTED))
        return f"{os.fstat(file.fileno()).st_ino} {sha256(head + tail).hexdigest()[:16]}"


class _Saved(NamedTuple):
    """What the index has of a transcript so far."""

    file: int
    size: int
    modified: int
    progress: str


def _saved(database: sqlite3.Connection, key: str) -> _Saved | None:
    query = "SELECT id, size, modified, summary FROM files JOIN progress ON file = id WHERE key = ?"
    row = database.execute(query, (key,)).fetchone()
    return _Saved(*row) if row else None


def _updates(
    database: sqlite3.Connection, key: str, path: str, summarizer_of: Callable[[str, Summary], Summarizer]
) -> Iterator[tuple[_Update, int]]:
    saved = _saved(database, key)
    progress = saved.progress if saved else None
    try:
        status = os.stat(path)
        if saved and (saved.size, saved.modified) == (status.st_size, status.st_mtime_ns):
            return  # another instance got there first, and doing it again would change the id that it is using
        summary = Summary(**json.loads(progress)) if progress else Summary()
        grew = saved is not None and saved.size < status.st_size
        afresh = not (grew and summary.fingerprint == _fingerprint(path, summary.offset))
        if afresh:
            summary = Summary()
        summarizer = summarizer_of(path, summary)
        while True:
            start = summary.offset
            findings = summarizer.read(min(start + _BATCH, status.st_size))
            summary.fingerprint = _fingerprint(path, summary.offset)
            finished = summary.offset >= status.st_size or summary.offset < start + _BATCH
            columns = _columns(path, summary, status.st_size if finished else -1, status.st_mtime_ns)
            based_on, progress = progress, json.dumps({name: getattr(summary, name) for name in Summary.__slots__})
            yield _Update(key, based_on, afresh, progress, columns, findings), summary.offset - start
            afresh = False
            if finished:
                return
    except OSError as error:
        # Its size is left unknown, so it is tried again next time.
        columns = _columns(path, Summary(), -1, 0) | {"error": cause_of(error)}
        yield _Update(key, progress, True, "{}", columns, Findings()), 0


def _columns(path: str, summary: Summary, size: int, modified: int) -> dict[str, object]:
    session_id, title = session_id_of(path), summary.title or NO_PROMPTS
    forked_from = summary.forked_from or summary.foreign_id
    columns = {
        "size": size,
        "modified": modified,
        "listed": bool(summary.prompt or summary.has_summary or summary.forked_from),
        "session_id": session_id,
        "title": title,
        "own_title": title,
        "title_rank": summary.title_rank,
        "root": summary.root,
        "cwd": summary.relocated or summary.root,
        "branch": summary.branch,
        "last_activity": summary.last_activity or modified / 1e9,
        "message_count": summary.message_count,
        "headless": summary.headless,
        "background": summary.background,
        "added": "\n".join(summary.added),
        "unreadable": summary.unreadable,
        "release": summary.release,
        "error": "",
        "folded": searched_title(title, summary.branch),
        "born": summary.born,
        "copied": bool(forked_from) or summary.born > summary.started,
        "forked_from": forked_from,
        "first_mark": summary.first_mark,
    }
    return {name: storable(value) if isinstance(value, str) else value for name, value in columns.items()}


def _save(database: sqlite3.Connection, updates: list[_Update]) -> None:
    texts: list[tuple[object, ...]] = []
    database.execute("BEGIN IMMEDIATE")
    with database:
        for update in updates:
            saved = _saved(database, update.key)
            if update.based_on != (saved.progress if saved else None):
                continue
            if saved and not update.afresh:
                file = saved.file
            else:
                if saved:
                    forget(database, saved.file)
                file = database.execute("INSERT INTO files (key, linked) VALUES (?, 0)", (update.key,)).lastrowid or 0
            settings = ", ".join(f"{name} = :{name}" for name in update.columns)
            relink = "linked = linked AND first_mark IS :first_mark AND born IS :born"
            database.execute(f"UPDATE files SET {settings}, {relink} WHERE id = :id", update.columns | {"id": file})
            database.execute("INSERT OR REPLACE INTO progress VALUES (?, ?)", (file, update.progress))
            found = update.findings
            texts += [((file << TEXT_BITS) + place, text, kind, prompt) for place, text, kind, prompt in found.texts]
            marks = [(file, *mark) for mark in found.marks]
            database.executemany("INSERT INTO marks VALUES (?, ?, ?, ?, ?, ?, ?)", marks)
            commands = [((file << TEXT_BITS) + place, time, text) for place, time, text in found.commands]
            database.executemany("INSERT INTO commands VALUES (?, ?, ?)", commands)
            database.executemany("INSERT INTO summaries VALUES (?, ?, ?)", [(file, *one) for one in found.summaries])
            if found.tails:
                database.execute("INSERT INTO messages VALUES (?, ?)", (file, found.tails))
            edits = [(file, path, *when) for path, when in found.edits.items()]
            database.executemany("INSERT OR REPLACE INTO edits VALUES (?, ?, ?, ?)", edits)
        # Last and together, because any other statement in between makes FTS5 write out a small segment.
        database.executemany("INSERT INTO texts (rowid, text, kind, prompt) VALUES (?, ?, ?, ?)", texts)


if __name__ == "__main__":
    with closing(connect(sys.argv[1])) as connection:
        for bytes_done in index(connection, json.load(sys.stdin)):
            print(bytes_done, flush=True)
