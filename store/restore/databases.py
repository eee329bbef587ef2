"""A database's files only work together, so they go back together or not at all."""

from __future__ import annotations

import os
import re
import struct
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from ckpt_tui.store.content import companions
from ckpt_tui.store.content.blobs import start_of_packed
from ckpt_tui.store.content.companions import HOT_JOURNAL, MID_WRITE, SCRATCH, SQLITE_HEADER, head_of
from ckpt_tui.store.content.disk import status_of
from ckpt_tui.store.content.state import Shape, State, look
from ckpt_tui.store.facts.version import Evidence
from ckpt_tui.store.restore.groups import share_reasons, tie
from ckpt_tui.store.restore.holds import Reason
from ckpt_tui.store.restore.in_use import users_of
from ckpt_tui.store.restore.plan import Item

# What a snapshot shows a path to have held, or why it does not know.
Earlier = Callable[[str], State | str]

_POSTGRES_FILE = re.compile(r"[/\\](?=(?:base[/\\]\d+|global|pg_[a-z_]+)[/\\]|PG_VERSION$|postmaster\.pid$)")
_POSTGRES_CONTROL = os.path.join("global", "pg_control")
_POSTGRES_RUNNING = "postmaster.pid"
_LARGEST_PAGE = 65536


@dataclass(slots=True)
class _Database:
    """`on_disk` are its files as they are now, in the plan or not."""

    main: str
    on_disk: list[str]
    items: list[Item] = field(default_factory=list)


def keep_together(items: list[Item], since: float, earlier: Earlier | None = None) -> list[Item]:
    """Ties each database's items together, and blocks them all if the result might not open."""
    databases = _databases_in(items)
    users = users_of({path for database in databases for path in database.on_disk})
    marked = {}
    for database in databases:
        trouble = (
            _why_open(database.on_disk, users) or _why_torn(database.items) or _why_mixed(database, since, earlier)
        )
        for item in database.items:
            member = replace(item, database=database.main)
            marked[item.path] = member.held(Reason.UNSAFE, trouble) if trouble and not item.blocked else member
    if databases:
        groups = [[item.path for item in database.items] for database in databases]
        items = tie([marked.get(item.path, item) for item in items], groups)
    return share_reasons(items)


def why_in_use(paths: Iterable[str]) -> str | None:
    """Why a database's files can't be replaced right now. Its files that are not among `paths` count too."""
    files = set(paths)
    mains = {_main_file_beside(path, 0) or path for path in files}
    for main in mains.union(*map(_possible_control_files, files)):
        files.update(_files_on_disk(main))
    present = sorted(filter(os.path.lexists, files))
    return _why_open(present, users_of(set(present)))


def _possible_control_files(path: str) -> list[str]:
    return [path[: found.start() + 1] + _POSTGRES_CONTROL for found in _POSTGRES_FILE.finditer(path)]


def _main_file_beside(path: str, size: int) -> str | None:
    folder, separator, name = path.rpartition(os.sep)
    main = companions.main_file(name, size)
    return folder + separator + main if main else None


def _files_on_disk(main: str) -> list[str]:
    if main.endswith(os.sep + _POSTGRES_CONTROL):
        paths = [main, main.removesuffix(_POSTGRES_CONTROL) + _POSTGRES_RUNNING]
        return [path for path in paths if os.path.lexists(path)] if os.path.lexists(main) else []
    folder, name = os.path.split(main)
    return [os.path.join(folder, found) for found in companions.names_on_disk(folder, name)]


def _databases_in(items: list[Item]) -> list[_Database]:
    """Names and sizes pick the candidates, so an ordinary file costs no system call."""
    by_path = {item.path: item for item in items if "\0" not in item.path}
    clusters: dict[str, bool] = {}
    candidates: dict[str, list[Item]] = defaultdict(list)
    for path, item in by_path.items():
        main = None
        for control in _possible_control_files(path):
            if control not in clusters:
                clusters[control] = control in by_path or os.path.lexists(control)
            main = control if clusters[control] else main
        main = main or _main_file_beside(path, item.now.size)
        if not main and item.target:
            main = _main_file_beside(path, item.target.size)
        if main:
            candidates[main].append(item)
    databases = []
    for main, members in candidates.items():
        if main in by_path and all(item.path != main for item in members):
            members.append(by_path[main])  # only its companion gave it away
        on_disk = _files_on_disk(main)
        if clusters.get(main) or companions.is_database(os.path.basename(main), _heads(on_disk, members)):
            databases.append(_Database(main, on_disk, members))
    return databases


def _heads(on_disk: list[str], items: list[Item]) -> list[bytes]:
    return [*map(head_of, on_disk), *(_head(item.target) for item in items)]


def _head(state: State | None) -> bytes:
    if state is None or state.shape is not Shape.FILE:
        return b""
    start = (head_of(state.source) or start_of_packed(state.source)) if isinstance(state.source, str) else state.read()
    return start[: companions.HEAD_SIZE]


def _why_open(paths: list[str], users: dict[str, str]) -> str | None:
    for path in paths:
        if os.path.basename(path) == _POSTGRES_RUNNING:
            return "its PostgreSQL server is running, or was not shut down"
        if path in users:
            return f"the database is open in {users[path]}; close that first"
    return None


def _why_torn(items: list[Item]) -> str | None:
    """Today's snapshots leave a torn copy out. Earlier ones, and git, may hold one."""
    # An undo gives back exactly what was there, whatever state that was in.
    copies = {i.path: i.target for i in items if i.target and i.target.exists and i.evidence != Evidence.JOURNAL}
    for path, copy in copies.items():
        if os.path.basename(path) == _POSTGRES_RUNNING:
            return MID_WRITE
        if path.endswith("-journal") and _head(copy).startswith(HOT_JOURNAL):
            return MID_WRITE
        # Pages that the database lacks may be in its log.
        log = copies.get(path + "-wal")
        if not (log and log.size) and _lacks_pages(_head(copy), copy.size):
            return MID_WRITE
    return None


def _lacks_pages(head: bytes, size: int) -> bool:
    """The fields are those of sqlite.org/fileformat.html. The page count holds only if the two counters agree."""
    if len(head) < companions.HEAD_SIZE or not head.startswith(SQLITE_HEADER):
        return False
    page_size, changes, pages, counted_at = struct.unpack_from(">16xH6xII60xI", head)
    page_size = _LARGEST_PAGE if page_size == 1 else page_size
    return bool(changes == counted_at and size < pages * page_size)


def _why_mixed(database: _Database, since: float, earlier: Earlier | None) -> str | None:
    """A file that the plan leaves alone must be as it was then: a later log corrupts an earlier database."""
    planned = {item.path for item in database.items}
    for path in database.on_disk:
        if path in planned or path.endswith(SCRATCH):
            continue
        name, then = os.path.basename(path), earlier(path) if earlier else None
        if isinstance(then, str):
            return f"it goes back only with {name}, which the snapshot left out: {then}"
        # Without a snapshot, only its time can tell.
        if _written_after(path, 0 if then else since) and (then is None or then != look(path)):
            return f"{name} was written later and would stay, which could corrupt the database"
    return None


def _written_after(path: str, moment: float) -> bool:
    """An empty file holds nothing that could be played into the database."""
    status = status_of(path)
    return status is not None and status.st_size > 0 and status.st_mtime >= moment
