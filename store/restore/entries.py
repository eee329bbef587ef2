"""A journal entry, and its file.

It is lines of JSON: the heading, then folders and skips, then the files in pages, sorted by path. A plan
reads only the heading and the pages that hold its paths, so a large entry costs it nothing. The heading has a
checksum for each later line, because one wrong letter in a path would send an undo to another file.

Version 2 also has `code_files` in its heading. Version 1 is one line.
"""

from __future__ import annotations

import io
import json
import os
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, BinaryIO, NamedTuple
from zlib import crc32

from ckpt_tui.store.base.errors import Problem, TooNew
from ckpt_tui.store.base.moves import Moves
from ckpt_tui.store.content.blobs import Blobs
from ckpt_tui.store.content.state import ABSENT, Shape, State
from ckpt_tui.store.restore.plan import Skip, makes_way

VERSION = 3
_PAGE = 128
_STATE_FIELDS = ("shape", "digest", "mode", "size", "modified", "hard_linked")


class Written(NamedTuple):
    """`found_as` is how the disk spelled the path before. Those with one `together` are written all or not at all.

    `database` is not stored, because an undo looks for databases anew. `born` is the birth time of the file that was
    there: it shows who made that file, and no undo can bring it back.
    """

    path: str
    before: State
    after: State
    of_session: bool = False
    found_as: str | None = None
    together: str | None = None
    database: str | None = None
    born: float | None = None

    @property
    def makes_way(self) -> bool:
        return makes_way(self.before, self.after)


@dataclass(slots=True, kw_only=True)
class Heading:
    id: str
    sequence: int
    time: float
    purpose: str
    title: str
    root: str
    session_id: str
    checkpoint_id: str
    new_session_id: str
    undoes: str
    interrupted: bool = False

    @property
    def name(self) -> str:
        return f"{self.sequence:020}-{self.id}.json"


@dataclass(slots=True, kw_only=True)
class Entry(Heading):
    files: list[Written]
    made_folders: list[str]
    skipped: list[Skip] = field(default_factory=list)
    # The modes of the folders that its deletions may have taken with them.
    folder_modes: dict[str, int] = field(default_factory=dict)

    @property
    def code(self) -> list[Written]:
        return [change for change in self.files if not change.of_session]

    def temporary(self, place: int) -> str:
        """Known in advance, so that the next start can remove one that a crash left."""
        folder, separator, _ = self.files[place].path.rpartition(os.sep)
        return f"{folder}{separator}.ckpt-tui-{self.id}-{place}.tmp"


def encoded(entry: Entry) -> bytes:
    rows = sorted(_row(one, place) for place, one in enumerate(entry.files))
    pages = [rows[start : start + _PAGE] for start in range(0, len(rows), _PAGE)]
    skips = [(skip.path, skip.reason) for skip in entry.skipped]
    details = {"made_folders": entry.made_folders, "folder_modes": entry.folder_modes, "skipped": skips}
    lines = [_line(details), *map(_line, pages)]
    offsets = accumulate(map(len, lines))
    contents = [(page[0][0], offset) for page, offset in zip(pages, offsets, strict=False)]
    checksums = list(map(crc32, lines))
    heading = {name: getattr(entry, name) for name in Heading.__dataclass_fields__}
    first = {"version": VERSION, **heading, "pages": contents, "checksums": checksums}
    return b"".join([_line(first), *lines])


def _line(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), check_circular=False).encode() + b"\n"


def _row(one: Written, place: int) -> tuple[Any, ...]:
    states = _state_row(one.before), _state_row(one.after)
    return one.path, place, *states, one.of_session, one.found_as, one.together, one.born


def _state_row(state: State) -> tuple[object, ...]:
    if not state.exists:
        return ()
    return state.shape, state.digest, state.mode, state.size, state.modified, state.hard_linked


class EntryFile:
    """Opening it reads the heading. A damaged part raises `Problem` when it is read.

    Its paths come out as they are today, if the project has moved. It keeps only the page that it read last, so ask
    for many paths in sorted order.
    """

    def __init__(self, path: str, blobs: Blobs, moves: Moves) -> None:
        self._path, self._blobs, self._moves = path, blobs, moves
        self._converted: bytes | None = None
        self._last_page: tuple[int, dict[str, list[Any]]] = (-1, {})
        with self._parsing():
            fields = self._first_line()
            version = int(fields.pop("version"))
            if version > VERSION:
                raise TooNew(path)
            if version == 1:
                self._converted = encoded(self._from_version_1(fields))
                fields = self._first_line()
                del fields["version"]
            contents = fields.pop("pages")
            self._first_paths: list[str] = [first for first, _ in contents]
            self._offsets: list[int] = [offset for _, offset in contents]
            self._checksums: dict[int, int] = dict(zip([0, *self._offsets], fields.pop("checksums", ()), strict=False))
            fields.pop("code_files", None)
            fields["root"] = moves.today(fields["root"])
            self.heading = Heading(**fields)

    @property
    def is_small(self) -> bool:
        return len(self._offsets) <= 1

    def paths(self) -> list[str]:
        with self._parsing():
            return [self._moves.today(row[0]) for row in self._rows()]

    def written(self, path: str) -> Written | None:
        return next(filter(None, map(self._written_under, self._moves.spellings(path))), None)

    def _written_under(self, path: str) -> Written | None:
        number = bisect_right(self._first_paths, path) - 1
        if number < 0:
            return None
        with self._parsing():
            kept, rows = self._last_page
            if kept != number:
                rows = {row[0]: row for row in self._line_at(self._offsets[number])}
                self._last_page = number, rows
            return self._written(rows[path]) if path in rows else None

    def changes(self) -> Iterator[Written]:
        """By path, with one page in memory at a time. Reading them all shows any damage that `entry` would."""
        with self._parsing():
            self._with_details([])
            yield from map(self._written, self._rows())

    def entry(self) -> Entry:
        with self._parsing():
            by_place = {row[1]: self._written(row) for row in self._rows()}
            return self._with_details([by_place[place] for place in sorted(by_place)])

    def _with_details(self, files: list[Written]) -> Entry:
        details, today = self._line_at(0), self._moves.today
        return Entry(
            **{name: getattr(self.heading, name) for name in Heading.__dataclass_fields__},
            files=files,
            made_folders=list(map(today, details["made_folders"])),
            folder_modes={today(folder): mode for folder, mode in details["folder_modes"].items()},
            skipped=[Skip(today(path), reason) for path, reason in details["skipped"]],
        )

    def _from_version_1(self, fields: dict[str, Any]) -> Entry:
        def state(stored: dict[str, Any]) -> State:
            return self._state([stored[name] for name in _STATE_FIELDS])

        files = [
            Written(one["path"], state(one["before"]), state(one["after"]), one["of_session"])
            for one in fields.pop("files")
        ]
        skipped = [Skip(skip["path"], skip["reason"]) for skip in fields.pop("skipped")]
        return Entry(**fields, files=files, skipped=skipped)

    def _open(self) -> BinaryIO:
        return open(self._path, "rb") if self._converted is None else io.BytesIO(self._converted)

    def _first_line(self) -> dict[str, Any]:
        with self._open() as file:
            line = file.readline()
        self._body = len(line)
        return dict(json.loads(line))

    def _line_at(self, offset: int) -> Any:
        with self._open() as file:
            file.seek(self._body + offset)
            line = file.readline()
        if self._checksums and crc32(line) != self._checksums[offset]:
            raise ValueError("a line does not match its checksum")
        return json.loads(line)

    def _rows(self) -> Iterator[list[Any]]:
        for offset in self._offsets:
            yield from self._line_at(offset)

    def _written(self, row: list[Any]) -> Written:
        path, _, before, after, of_session, found_as, together = row[:7]
        path, found_as = self._moves.today(path), found_as and self._moves.today(found_as)
        born = row[7] if len(row) > 7 else None
        return Written(path, self._state(before), self._state(after), of_session, found_as, together, born=born)

    def _state(self, row: list[Any]) -> State:
        if not row:
            return ABSENT
        shape, digest, mode, size, modified, hard_linked = row
        source = self._blobs.path(digest) if digest else b""
        return State(Shape(shape), digest, mode, size, source, modified, hard_linked)

    @contextmanager
    def _parsing(self) -> Iterator[None]:
        try:
            yield
        except (LookupError, TypeError, ValueError) as error:
            raise Problem(f"{self._path} is damaged ({error!r}).") from error
