"""The index as the rest of the program sees it. Listing and search import little else, to start quickly."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Collection, Iterator, Sequence

from ckpt_tui.store.agents.claude import layout
from ckpt_tui.store.agents.kinds import Agent
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.files import names_in, private_folder
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.index import codex_keys
from ckpt_tui.store.index import database as db
from ckpt_tui.store.index.search import MAX_QUERY, Hit, search

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    Answer = TypeVar("Answer")

# Below this, starting helper processes takes longer than the work.
_WORTH_HELPERS = 40_000_000
_PINNED = "pins/"
_COLUMNS = """id, key, session_id, title, root, cwd, branch, last_activity, message_count, parent_id, family, headless,
background, added, unreadable, release, size, modified, born"""


class SessionRow:
    """`from_pin` says that the client's copy is gone, and only our pinned one is left."""

    file: int
    id: str
    title: str
    root: str
    cwd: str
    branch: str
    last_activity: float
    message_count: int
    parent_id: str | None
    family: str
    unreadable: int
    release: str
    size: int
    born: float

    def __init__(self, catalog: Catalog, row: tuple[Any, ...]) -> None:
        self.file, key, self.id, self.title, self.root, self.cwd, self.branch, self.last_activity = row[:8]
        self.message_count, self.parent_id, self.family, headless, background, added = row[8:14]
        self.unreadable, self.release, self.size, modified, self.born = row[14:]
        self.headless, self.background, self.modified = bool(headless), bool(background), float(modified / 1e9)
        self.added: list[str] = added.split("\n") if added else []
        self.transcript, self.from_pin = catalog.path_of(key), bool(key.startswith(_PINNED))
        self.agent = _agent_of(key)


class Catalog:
    """Each call opens its own connection, so any thread may make it. It refreshes and lists only the `agents`."""

    def __init__(self, places: Places, agents: Collection[Agent] = tuple(Agent)) -> None:
        self.places, self._agents, self._codex = places, agents, str(places.codex)
        self._of_the_agents = "1" if len(agents) > 1 else f"({codex_keys.IS_CODEX}) = {Agent.CODEX in agents}"
        self._live, self._pinned = os.path.join(places.client, "projects"), os.path.join(places.pins, "projects")
        self.path = db.path_in(places)
        self._in_memory: sqlite3.Connection | None = None

    def path_of(self, key: str) -> str:
        if key.startswith(codex_keys.PREFIX):
            return key.removeprefix(codex_keys.PREFIX)
        path = f"{self._pinned}/{key[len(_PINNED) :]}" if key.startswith(_PINNED) else f"{self._live}/{key}"
        return path.replace("/", os.sep)

    def _use(self, work: Callable[[sqlite3.Connection], Answer], *, rebuild: bool = True) -> Answer:
        """A damaged index is built again; where the cache folder can't be written, in memory."""
        for remedy in ("none", "discard", "memory"):
            try:
                if remedy == "discard":
                    db.discard(self.path)
                elif remedy == "memory":
                    self.path = f"file:/{os.urandom(8).hex()}?vfs=memdb"
                    self._in_memory = db.connect(self.path)
                if not self._in_memory:
                    private_folder(os.path.dirname(self.path))
                database = db.connect(self.path)
                try:
                    if remedy != "none" and rebuild:
                        self._refresh(database, None, lambda done, total: True)
                    return work(database)
                finally:
                    database.close()
            except (sqlite3.DatabaseError, OSError, ValueError, TypeError, AttributeError) as error:
                failure = error
        raise Problem(f"The index could not be built: {failure}.")

    def refresh(
        self, only: Collection[str] | None = None, progress: Callable[[int, int], bool] = lambda done, total: True
    ) -> bool:
        """Says whether anything changed. `only` has the starts of project names; `progress` returns False to stop."""
        return self._use(lambda database: self._refresh(database, only, progress), rebuild=False)

    def refresh_for(self, root: str, own: Collection[str]) -> None:
        """Takes in every session that may have touched the folder. `own` has the starts of its project names."""

        def catch_up(database: sqlite3.Connection) -> None:
            present = self._transcripts(None) | codex_keys.stat_threads(self._codex)
            indexed = {key for (key,) in database.execute("SELECT key FROM files")}
            if unseen := {key: present[key] for key in present.keys() - indexed if not _is_of(key, own)}:
                from ckpt_tui.store.index.visitors import strangers_to

                for key in strangers_to(self.places, root, self.path_of, unseen):
                    del present[key]
            self._catch_up(database, present, None, lambda done, total: True, alone=False)
            if any(key.startswith(codex_keys.PREFIX) for key in present):
                codex_keys.follow_names(database, self._codex)

        self._use(catch_up, rebuild=False)

    def index_newest(self, only: Collection[str] | None) -> None:
        """Enough for the first rows, without waiting for helpers to start."""
        self._use(lambda database: self._refresh(database, only, lambda done, total: False, alone=True), rebuild=False)

    def _refresh(
        self,
        database: sqlite3.Connection,
        only: Collection[str] | None,
        progress: Callable[[int, int], bool],
        *,
        alone: bool = False,
    ) -> bool:
        threads = codex_keys.stat_threads(self._codex) if Agent.CODEX in self._agents else {}
        transcripts = self._transcripts(only) if Agent.CLAUDE in self._agents else {}
        changed = self._catch_up(database, transcripts | threads, only, progress, alone)
        return bool(threads and codex_keys.follow_names(database, self._codex)) or changed

    def _catch_up(
        self,
        database: sqlite3.Connection,
        present: dict[str, tuple[int, int]],
        only: Collection[str] | None,
        progress: Callable[[int, int], bool],
        alone: bool,
    ) -> bool:
        query = f"SELECT key, size, modified, linked FROM files WHERE {self._of_the_agents}"
        known = {row[0]: row[1:] for row in database.execute(query)}
        gone = [key for key in known.keys() - present.keys() if only is None or _was_looked_for(key, only)]
        stale = [key for key, signature in present.items() if known.get(key, ())[:2] != signature]
        if only is not None:
            stale = [key for key in stale if _agent_of(key) is Agent.CLAUDE or codex_keys.began_in(key, only)]
        if not (gone or stale) and all(row[2] for row in known.values()):
            return False
        if gone:
            database.execute("BEGIN IMMEDIATE")
            with database:
                for key in gone:
                    for (file,) in database.execute("SELECT id FROM files WHERE key = ?", (key,)).fetchall():
                        db.forget(database, file)
        db.forget_entries_of_what_is_gone(database)
        indexed = {key: max(0, known[key][0]) for key in stale if key in known}  # an unfinished one's size is -1
        total, done = sum(max(0, present[key][0] - indexed.get(key, 0)) for key in stale), 0
        alone = alone or total <= _WORTH_HELPERS or bool(self._in_memory)
        if not alone and len(stale) > len(known):
            db.prepare_for_bulk(database)
        for length in self._index(database, sorted(stale, key=lambda key: -present[key][1]), present, alone):
            done += length
            if not progress(done, total):
                break
        if gone or database.execute("SELECT 1 FROM files WHERE NOT linked").fetchone():
            from ckpt_tui.store.index.forks import link_forks

            link_forks(database)
        from ckpt_tui.store.index.summaries import apply_summaries

        apply_summaries(database, {key.rpartition("/")[0] for key in (*gone, *stale) if _agent_of(key) is Agent.CLAUDE})
        if alone:
            db.merge_a_little(database)
        return True

    def _index(
        self, database: sqlite3.Connection, keys: list[str], present: dict[str, tuple[int, int]], alone: bool
    ) -> Iterator[int]:
        if not alone:
            from ckpt_tui.store.index.helpers import index_with_helpers

            yield from index_with_helpers(self.path, [(key, self.path_of(key)) for key in keys])
            done = {row[0]: row[1:] for row in database.execute("SELECT key, size, modified FROM files")}
            keys = [key for key in keys if done.get(key) != present[key]]
        if keys:
            from ckpt_tui.store.index.indexer import index

            yield from index(database, [(key, self.path_of(key)) for key in keys])

    def _transcripts(self, only: Collection[str] | None) -> dict[str, tuple[int, int]]:
        """Sizes and times by key. A pinned copy counts only once the client's own is gone."""
        live = dict(_stat_transcripts(self._live, only))
        pinned = dict(_stat_transcripts(self._pinned, only))
        names = {os.path.basename(key) for key in live} if pinned else set()
        return live | {_PINNED + key: pinned[key] for key in pinned if os.path.basename(key) not in names}

    def sessions(self, ids: Collection[str] | None = None) -> list[SessionRow]:
        """Newest first."""
        which = "" if ids is None else f"AND session_id IN ({','.join('?' * len(ids))})"
        return self._rows(which, [db.storable(one) for one in ids or ()])

    def sessions_near(self, folders: list[str]) -> list[SessionRow]:
        """Those that name one of the folders, or a path that starts like it."""
        naming = " OR ".join(["instr(root || cwd || added, ?)"] * len(folders))
        return self._rows(f"AND ({naming})", list(map(db.storable, folders)))

    def starts_among(self, folders: list[str]) -> set[str]:
        """The folders in which a session began."""
        among = ",".join("?" * len(folders))
        query = f"SELECT root FROM files WHERE listed AND {self._of_the_agents} AND root IN ({among})"
        return {root for (root,) in self.ask(query, list(map(db.storable, folders)))}

    def _rows(self, condition: str, values: list[str]) -> list[SessionRow]:
        condition = f"AND {self._of_the_agents} {condition}"
        query = f"SELECT {_COLUMNS} FROM files WHERE listed {condition} ORDER BY last_activity DESC, modified DESC, key"
        return self._use(lambda database: [SessionRow(self, row) for row in database.execute(query, values)])

    def search(
        self, query: str, within: Collection[SessionRow] | None = None, still_wanted: StillWanted = lambda: True
    ) -> list[tuple[SessionRow, Hit]]:
        if len(query) > MAX_QUERY:
            raise Problem(f"A search can be at most {MAX_QUERY} characters long.")
        files = None if within is None else {row.file for row in within}
        hits = self._use(lambda database: search(database, query, files, still_wanted))
        return self._with_hits(hits)

    def touching(self, path: str) -> list[tuple[SessionRow, Hit]]:
        """The sessions that edited a file, given as an absolute path or as the end of one."""
        query = "SELECT file, path, prompt FROM edits WHERE path = ?1 OR substr(path, -length(?1) - 1) = ?2 || ?1"
        rows = self.ask(query, (db.storable(path), os.sep))
        return self._with_hits({file: Hit("file", edited, prompt) for file, edited, prompt in rows})

    def commands_with(self, word: str) -> list[tuple[SessionRow, str]]:
        query = f"SELECT id >> {db.TEXT_BITS}, text FROM commands WHERE instr(text, ?)"
        found = self.ask(query, [db.storable(word)])
        rows = {row.file: row for row in self._rows(f"AND id IN ({','.join({str(file) for file, _ in found})})", [])}
        return [(rows[file], command) for file, command in found if file in rows]

    def last_reply(self, row: SessionRow) -> str:
        query = "SELECT c0 FROM texts_content WHERE id BETWEEN ? AND ? AND c1 = 'reply' ORDER BY id DESC LIMIT 1"
        found = self.ask(query, (row.file << db.TEXT_BITS, ((row.file + 1) << db.TEXT_BITS) - 1))
        return str(found[0][0]) if found else ""

    def _with_hits(self, hits: dict[int, Hit]) -> list[tuple[SessionRow, Hit]]:
        return [(row, hits[row.file]) for row in self._rows(f"AND id IN ({','.join(map(str, hits))})", [])]

    def edits_under(self, path: str, since: float = 0, besides: Collection[int] = ()) -> list[tuple[str, str]]:
        """Session ids with the files that they edited at or under the path, latest edit first. `besides` are files."""
        query = f"""SELECT session_id, path FROM edits JOIN files ON id = file
                    WHERE listed AND id NOT IN ({",".join(map(str, besides))})
                    AND instr(path || ?2, ?1 || ?2) = 1 AND time >= ?3 ORDER BY time DESC, born"""
        return self.ask(query, (db.storable(path), os.sep, since))

    def ask(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        """Only for this package, which alone knows the tables."""
        return self._use(lambda database: database.execute(query, values).fetchall())

    def failures(self) -> list[tuple[str, str]]:
        """Transcripts that could not be opened, with the cause."""
        rows = self.ask(f"SELECT key, error FROM files WHERE error != '' AND {self._of_the_agents}")
        return [(self.path_of(key), error) for key, error in rows]


def _agent_of(key: str) -> Agent:
    return Agent.CODEX if key.startswith(codex_keys.PREFIX) else Agent.CLAUDE


def _was_looked_for(key: str, only: Collection[str]) -> bool:
    return _agent_of(key) is Agent.CODEX or _is_of(key, only)


def _is_of(key: str, projects: Collection[str]) -> bool:
    return key.removeprefix(_PINNED).partition("/")[0].startswith(tuple(projects))


def _stat_transcripts(projects: str, only: Collection[str] | None) -> Iterator[tuple[str, tuple[int, int]]]:
    for project in names_in(projects):
        if only is not None and not project.startswith(tuple(only)):
            continue
        try:
            with os.scandir(os.path.join(projects, project)) as listing:
                entries = [entry for entry in listing if layout.is_session_file(entry.name)]
        except OSError:
            continue
        for entry in entries:
            try:
                if entry.is_file() and (key := f"{project}/{entry.name}").isprintable():
                    status = entry.stat()
                    yield key, (status.st_size, status.st_mtime_ns)
            except OSError:
                continue
