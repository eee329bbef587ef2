"""The journal: one file for each restore, holding what every path was before it and after.

An entry is written to `unfinished/` before the first file changes. It stays there until the restore has
finished, or until the user has been offered to roll an interrupted one back.
"""

from __future__ import annotations

import os
import time
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ckpt_tui.store.blobs import Blobs
from ckpt_tui.store.errors import Problem
from ckpt_tui.store.files import load_document, names_in, private_folder, remove, save_document
from ckpt_tui.store.places import Places
from ckpt_tui.store.restore.plan import Purpose, Skip
from ckpt_tui.store.state import Shape, State
from ckpt_tui.store.system import Lock

VERSION = 1


@dataclass(frozen=True, slots=True)
class Written:
    path: str
    before: State
    after: State
    of_session: bool = False


@dataclass(slots=True)
class Entry:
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
    files: list[Written]
    made_folders: list[str]
    skipped: list[Skip] = field(default_factory=list)
    interrupted: bool = False
    # The modes of the folders that its deletions may have taken with them.
    folder_modes: dict[str, int] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.sequence:020}-{self.id}.json"

    @property
    def code(self) -> list[Written]:
        return [change for change in self.files if not change.of_session]

    def temporary(self, place: int) -> str:
        """Known in advance, so that the next start can remove one that a crash left."""
        return os.path.join(os.path.dirname(self.files[place].path), f".ckpt-tui-{self.id}-{place}.tmp")


class Journal:
    """Reads once and remembers; make a new one to see later entries."""

    def __init__(self, places: Places) -> None:
        self.unfinished = str(places.unfinished)
        self.folder = os.path.dirname(self.unfinished)
        self.blobs = Blobs(places.data, staging=self.unfinished)
        self.unreadable: list[Problem] = []

    def lock(self, wait: float = 60) -> Lock:
        return Lock(os.path.join(private_folder(self.folder), "lock"), wait=wait)

    def next_sequence(self) -> int:
        """The time, unless the clock was set back."""
        taken = [int(name[:20]) for name in names_in(self.folder) if name[:20].isdecimal()]
        return max(time.time_ns(), max(taken, default=0) + 1)

    @cached_property
    def entries(self) -> list[Entry]:
        """Oldest first."""
        return self._read(self.folder)

    def unfinished_entries(self) -> list[Entry]:
        return self._read(self.unfinished)

    def latest(self) -> Entry | None:
        return next(iter(self._read(self.folder, skip=-1)), None)

    def _read(self, folder: str, skip: int = 0) -> list[Entry]:
        entries = []
        for path in [os.path.join(folder, name) for name in names_in(folder) if name.endswith(".json")][skip:]:
            try:
                entries.append(self._decode(load_document(path, VERSION)))
            except FileNotFoundError:
                continue
            except Problem as problem:
                self.unreadable.append(problem)
            except (KeyError, TypeError, ValueError) as error:
                self.unreadable.append(Problem(f"{path} is damaged ({error!r})."))
        return entries

    def find(self, reference: str | None) -> Entry:
        """By the start of its id; the latest if none is given."""
        found = [e for e in self.entries if e.id.startswith(reference)] if reference else self._read(self.folder, -1)
        if not reference and self.unreadable:
            raise Problem(self.unreadable[-1].message, "It may be the latest restore, so name the one to undo.")
        if len(found) == 1:
            return found[0]
        if not reference:
            raise Problem("There is no restore to undo.")
        how_many = "several restores" if found else "no restore"
        raise Problem(f'"{reference}" matches {how_many}.', "`ckpt-tui history` lists them.")

    def begin(self, entry: Entry) -> None:
        save_document(os.path.join(self.unfinished, entry.name), VERSION, _encode(entry))

    def record(self, entry: Entry) -> None:
        save_document(os.path.join(self.folder, entry.name), VERSION, _encode(entry), via=self.unfinished)

    def close(self, entry: Entry) -> None:
        remove(os.path.join(self.unfinished, entry.name))

    @cached_property
    def _by_path(self) -> dict[str, list[tuple[Entry, Written]]]:
        found = defaultdict(list)
        for entry in self.entries:
            for written in entry.files:
                found[written.path].append((entry, written))
        return found

    def writes_to(self, path: str) -> list[tuple[Entry, Written]]:
        return self._by_path.get(path, [])

    def origin(self, path: str, state: State, until: float = float("inf")) -> tuple[State, bool]:
        """What was there before we last touched the path, with its time; and whether a restore is its author.

        An undo authors nothing: what it puts back is still the work of whoever made it. Nor does a revert,
        which keeps whatever else was in the file.
        """
        writes = [(entry, written) for entry, written in self.writes_to(path) if entry.time <= until]
        while writes and writes[-1][1].after == state:
            entry, written = writes[-1]
            undone = [place for place, (other, _) in enumerate(writes) if other.id == entry.undoes]
            if entry.purpose == Purpose.REVERT:
                state, writes = written.before, writes[:-1]
            elif entry.purpose == Purpose.UNDO and undone:
                state, writes = replace(state, modified=writes[undone[0]][1].before.modified), writes[: undone[0]]
            else:
                return state, entry.purpose != Purpose.UNDO
        return state, False

    def _decode(self, fields: dict[str, Any]) -> Entry:
        def state(stored: dict[str, Any]) -> State:
            source = self.blobs.path(stored["digest"]) if stored["digest"] else b""
            return replace(State(**stored), shape=Shape(stored["shape"]), source=source)

        files = [Written(f["path"], state(f["before"]), state(f["after"]), f["of_session"]) for f in fields["files"]]
        return replace(Entry(**fields), files=files, skipped=[Skip(**skip) for skip in fields["skipped"]])


def _encode(entry: Entry) -> dict[str, Any]:
    def state(one: State) -> dict[str, Any]:
        return {name: getattr(one, name) for name in ("shape", "digest", "mode", "size", "modified", "hard_linked")}

    return {name: getattr(entry, name) for name in Entry.__dataclass_fields__} | {
        "files": [
            {"path": f.path, "before": state(f.before), "after": state(f.after), "of_session": f.of_session}
            for f in entry.files
        ],
        "skipped": [{"path": skip.path, "reason": skip.reason} for skip in entry.skipped],
    }
