"""Which files make up a database, as far as names and sizes show. The hook imports this, so it stays light."""

from __future__ import annotations

import os

from ckpt_tui.store.base.system import open_to_read

MID_WRITE = "the database was being written while it was copied"
SQLITE_HEADER = b"SQLite format 3\0"
# SQLite writes this just before it first changes the database, and takes it away as the transaction ends.
HOT_JOURNAL = bytes.fromhex("d9d505f920a163d7")
LOG_HEADER = bytes.fromhex("377f06")
HEAD_SIZE = 100

# What SQLite, DuckDB and LMDB add to a database's name.
ENDINGS = ("-wal", "-shm", "-journal", ".wal", "-lock")
EXTENSIONS = (".db", ".db3", ".sqlite", ".sqlite3", ".duckdb", ".ddb", ".mdb")
# Readers write these too, and the first program to open the database builds them anew.
SCRATCH = ("-shm", "-lock", "lock.mdb")
LMDB_FILES = ("data.mdb", "lock.mdb")
_LEVELDB_ENDINGS = (".ldb", ".sst", ".log", ".blob")
_SMALLEST_PAGE, _USUAL_PAGE = 512, 4096


def main_file(name: str, size: int) -> str | None:
    """The name of the database, in the same folder, that this file may be part of."""
    if name in LMDB_FILES:
        return "data.mdb"
    if name.endswith(ENDINGS):
        return next(name.removesuffix(ending) for ending in ENDINGS if name.endswith(ending)) or None
    if name == "CURRENT" or name.startswith(("MANIFEST-", "OPTIONS-")):
        return "CURRENT"
    if name.endswith(_LEVELDB_ENDINGS) and name.partition(".")[0].isdecimal():
        return "CURRENT"
    whole_pages = size >= _USUAL_PAGE and size % _SMALLEST_PAGE == 0
    return name if whole_pages or name.endswith(EXTENSIONS) else None


def names_on_disk(folder: str, main: str) -> list[str]:
    """The files in the folder that belong with `main`, itself included."""
    if main == "CURRENT":
        try:
            return [name for name in os.listdir(folder) if main_file(name, 0) == main]
        except OSError:
            return []
    names = LMDB_FILES if main == "data.mdb" else (main, *(main + ending for ending in ENDINGS))
    return [name for name in names if os.path.lexists(os.path.join(folder, name))]


def head_of(path: str) -> bytes:
    """Empty if the file can't be read."""
    try:
        with open(open_to_read(path), "rb", buffering=0) as file:
            return file.read(HEAD_SIZE) or b""
    except OSError:
        return b""


def is_database(main: str, heads: list[bytes]) -> bool:
    """`heads` are the first bytes of its files. They tell a database from `travel` and `travel-journal`."""
    marks = (b"MANIFEST-",) if main == "CURRENT" else (SQLITE_HEADER, LOG_HEADER, HOT_JOURNAL)
    is_duckdb = any(head[8:12] == b"DUCK" for head in heads)
    return main.endswith(EXTENSIONS) or is_duckdb or any(head.startswith(marks) for head in heads)
