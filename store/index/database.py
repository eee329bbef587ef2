"""The index's SQLite file. Any damage is answered by building it again."""

from __future__ import annotations

import os
import sqlite3
import zlib

from ckpt_tui.store.base.files import names_in, remove, remove_tree
from ckpt_tui.store.base.places import Places

# Part of the file's name, so two releases never fight over one file.
VERSION = 6
# A text's or a command's rowid is its file's id, shifted by this, plus its place in the file.
TEXT_BITS = 28
_MERGED_PAGES = 64

# Scripts with no spaces between words are not tokens at all; search finds them by scanning.
_SCHEMA = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE, size INTEGER, modified INTEGER, listed INTEGER,
    session_id TEXT, title TEXT, root TEXT, cwd TEXT, branch TEXT, last_activity REAL, message_count INTEGER,
    headless INTEGER, background INTEGER, added TEXT, unreadable INTEGER, release TEXT, error TEXT, folded TEXT,
    born REAL, copied INTEGER, forked_from TEXT, first_mark TEXT, parent_id TEXT, family TEXT, linked INTEGER,
    own_title TEXT, title_rank INTEGER);
CREATE INDEX IF NOT EXISTS files_by_key ON files (key, size, modified, linked);
CREATE TABLE IF NOT EXISTS progress (file INTEGER PRIMARY KEY, summary TEXT);
CREATE TABLE IF NOT EXISTS marks (
    file INTEGER, place INTEGER, uuid TEXT, time REAL, inherited INTEGER, number INTEGER, text TEXT,
    PRIMARY KEY (file, place)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS summaries (file INTEGER, leaf TEXT, text TEXT);
CREATE INDEX IF NOT EXISTS summaries_by_file ON summaries (file);
CREATE TABLE IF NOT EXISTS messages (file INTEGER, tails TEXT);
CREATE INDEX IF NOT EXISTS messages_by_file ON messages (file);
CREATE TABLE IF NOT EXISTS commands (id INTEGER PRIMARY KEY, time REAL, text TEXT);
CREATE TABLE IF NOT EXISTS edits (
    file INTEGER, path TEXT, time REAL, prompt TEXT, PRIMARY KEY (file, path)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS entries (
    path BLOB, kind TEXT, place INTEGER, checksum INTEGER, data BLOB, PRIMARY KEY (path, kind, place));
CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5 (
    text, kind UNINDEXED, prompt UNINDEXED, detail=none, columnsize=0,
    tokenize="unicode61 remove_diacritics 0 categories 'Lu Ll Nd'");
INSERT INTO texts (texts, rank)
    VALUES ('hashsize', 8000000), ('automerge', 0), ('usermerge', 16), ('crisismerge', 1000);
PRAGMA user_version = 1;
COMMIT;
"""


def path_in(places: Places) -> str:
    return os.path.join(places.cache, f"index-v{VERSION}-{zlib.crc32(os.fsencode(places.client)):08x}.sqlite")


def connect(path: str) -> sqlite3.Connection:
    in_memory = path.startswith("file:")
    if not in_memory and not os.path.exists(path):
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    database = sqlite3.connect(path, timeout=60, isolation_level=None, uri=in_memory)
    try:
        database.execute("PRAGMA synchronous = OFF")
        if database.execute("PRAGMA user_version").fetchone() == (0,):
            _create(database, path, in_memory)
    except BaseException:
        database.close()
        raise
    return database


def _create(database: sqlite3.Connection, path: str, in_memory: bool) -> None:
    """Switching to WAL does not wait for other connections, so first runs take turns."""
    from contextlib import nullcontext

    from ckpt_tui.store.base.system import Lock

    with nullcontext() if in_memory else Lock(f"{path}.lock"):
        database.execute("PRAGMA page_size = 16384")
        database.execute("PRAGMA journal_mode = WAL")
        database.executescript(_SCHEMA)


def prepare_for_bulk(database: sqlite3.Connection) -> None:
    """Random uuids would rewrite most of this index in each transaction. `link_forks` sorts them once instead."""
    database.execute("DROP INDEX IF EXISTS marks_by_uuid")


def merge_a_little(database: sqlite3.Connection) -> None:
    """Each transaction adds a segment to the full-text index. Small updates pay for merging them, not the first run."""
    database.execute("INSERT INTO texts (texts, rank) VALUES ('merge', ?)", (_MERGED_PAGES,))


def discard(path: str) -> None:
    for suffix in ("-wal", "-shm", ""):
        remove(path + suffix)


def discard_all(cache: str | os.PathLike[str]) -> None:
    """The whole cache, whichever release or store it is for."""
    for name in names_in(cache):
        path = os.path.join(cache, name)
        if name.startswith("index-v") and not name.endswith(".lock"):
            remove(path)
        elif name == "sessions":  # where earlier releases kept prompts and commands too
            remove_tree(path)


def storable(text: str) -> str:
    """SQLite refuses lone surrogates."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def searched_title(title: str, branch: str) -> str:
    """The `folded` column."""
    return f"{title}\n{branch}".casefold()


def retitle(database: sqlite3.Connection, file: int, title: str, branch: str) -> None:
    values = title, searched_title(title, branch), file
    database.execute("UPDATE files SET title = ?, folded = ? WHERE id = ?", values)


def forget(database: sqlite3.Connection, file: int) -> None:
    rowids = (file << TEXT_BITS, (file + 1) << TEXT_BITS)
    for table in ("texts", "commands"):
        database.execute(f"DELETE FROM {table} WHERE rowid >= ? AND rowid < ?", rowids)
    for table in ("progress", "marks", "edits", "summaries", "messages"):
        database.execute(f"DELETE FROM {table} WHERE file = ?", (file,))
    database.execute("DELETE FROM files WHERE id = ?", (file,))


def forget_entries_of_what_is_gone(database: sqlite3.Connection) -> None:
    paths = database.execute("SELECT DISTINCT path FROM entries").fetchall()
    database.executemany("DELETE FROM entries WHERE path = ?", [row for row in paths if not os.path.exists(row[0])])
