"""The journal: one file for each restore, holding what every path was before it and after.

An entry is written to `unfinished/` before the first file changes. It stays there until the restore has
finished, or until the user has been offered to roll an interrupted one back.
"""

from __future__ import annotations

import os
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.files import names_in, private_folder, remove, replace_whole
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.system import Lock, sync_folder
from ckpt_tui.store.content.blobs import Blobs
from ckpt_tui.store.content.state import State
from ckpt_tui.store.restore.entries import Entry, EntryFile, Heading, Written, encoded
from ckpt_tui.store.restore.plan import Purpose


class Stacks(NamedTuple):
    """The entries whose undo takes a restore back, and those whose undo makes one again. The next is last."""

    to_undo: list[Heading]
    to_redo: list[Heading]


class Journal:
    """Reads once and remembers; make a new one to see later entries."""

    def __init__(self, places: Places) -> None:
        self.data, self.unfinished = str(places.data), str(places.unfinished)
        self.folder = os.path.dirname(self.unfinished)
        self.blobs = Blobs(places.data, staging=self.unfinished)
        self.unreadable: list[Problem] = []
        self._moves = places.moves

    def lock(self, wait: float = 60, wanted: Callable[[], bool] = lambda: True) -> Lock:
        return Lock(os.path.join(private_folder(self.folder), "lock"), wait=wait, wanted=wanted)

    def next_sequence(self) -> int:
        """The time, unless the clock was set back."""
        taken = [int(name[:20]) for name in names_in(self.folder) if name[:20].isdecimal()]
        return max(time.time_ns(), max(taken, default=0) + 1)

    @cached_property
    def entries(self) -> list[Entry]:
        """Oldest first, and whole. A plan asks `writes_to` instead."""
        return self._whole(_paths_in(self.folder))

    @property
    def headings(self) -> list[Heading]:
        """Oldest first."""
        return [file.heading for file in self._files]

    def unfinished_entries(self) -> list[Entry]:
        return self._whole(_paths_in(self.unfinished))

    def recorded(self, heading: Heading) -> Entry | None:
        """None if it can't be read."""
        return next(iter(self._whole([os.path.join(self.folder, heading.name)])), None)

    def changes(self, heading: Heading) -> Iterator[Written]:
        """By path, without holding the entry whole. Damage ends them early, and is noted in `unreadable`."""
        with self._noting_damage():
            yield from self._file_of(heading).changes()

    def is_whole(self, heading: Heading) -> bool:
        with self._noting_damage():
            deque(self._file_of(heading).changes(), maxlen=0)
            return True
        return False

    def latest(self) -> Heading | None:
        return next((file.heading for file in self._opened(_paths_in(self.folder)[-1:])), None)

    def stacks(self) -> Stacks:
        """As in an editor, a new restore ends the chance to redo. The history can still undo any entry."""
        to_undo: dict[str, Heading] = {}
        to_redo: dict[str, Heading] = {}
        undos: set[str] = set()
        for entry in self.headings:
            to_undo.pop(entry.undoes, None)
            to_redo.pop(entry.undoes, None)
            if entry.undoes and entry.undoes not in undos:
                undos.add(entry.id)
                to_redo[entry.id] = entry
            else:
                to_undo[entry.id] = entry
                to_redo = to_redo if entry.undoes else {}
        return Stacks(list(to_undo.values()), list(to_redo.values()))

    def find(self, reference: str | None) -> Entry:
        """By the start of its id; the latest if none is given."""
        paths, unreadable = _paths_in(self.folder), len(self.unreadable)
        named = [path for path in paths if os.path.basename(path).partition("-")[2].startswith(reference or "")]
        found = self._whole(named if reference else paths[-1:])
        if len(found) == 1:
            return found[0]
        if len(self.unreadable) > unreadable:
            hint = "" if reference else "It may be the latest restore, so name the one to undo."
            raise Problem(self.unreadable[-1].message, hint)
        if not reference:
            raise Problem("There is no restore to undo.")
        how_many = "several restores" if found else "no restore"
        raise Problem(f'"{reference}" matches {how_many}.', "`ckpt-tui history` lists them.")

    def begin(self, entry: Entry) -> None:
        replace_whole(os.path.join(self.unfinished, entry.name), encoded(entry))
        sync_folder(self.folder)  # `unfinished/` itself may be new

    def record(self, entry: Entry) -> None:
        replace_whole(os.path.join(self.folder, entry.name), encoded(entry), via=self.unfinished)

    def close(self, entry: Heading) -> None:
        remove(os.path.join(self.unfinished, entry.name))

    def saved(self, state: State) -> State:
        """The state, with its bytes taken from our copy."""
        return replace(state, source=self.blobs.path(state.digest)) if state.digest else state

    def writes_to(self, path: str) -> list[tuple[Heading, Written]]:
        """Oldest first. Many paths cost least in sorted order."""
        return list(self._newest_first(path))[::-1]

    def origin(self, path: str, state: State) -> tuple[State, bool]:
        """What was there before we last touched the path, with its time; and whether a restore is its author.

        An undo authors nothing: what it puts back is still the work of whoever made it. Nor does a revert,
        which keeps whatever else was in the file.
        """
        writes = self._newest_first(path)
        for entry, written in writes:
            if written.after != state:
                break
            if entry.purpose == Purpose.REVERT:
                state = written.before
            elif entry.purpose == Purpose.UNDO:
                undone = next((earlier for other, earlier in writes if other.id == entry.undoes), None)
                if undone:
                    state = replace(state, modified=undone.before.modified)
            else:
                return state, True
        return state, False

    def _file_of(self, heading: Heading) -> EntryFile:
        return EntryFile(os.path.join(self.folder, heading.name), self.blobs, self._moves)

    def _newest_first(self, path: str) -> Iterator[tuple[Heading, Written]]:
        files = self._large
        if path in self._small_by_path:
            files = sorted([*self._small_by_path[path], *files], key=lambda file: file.heading.sequence)
        for file in reversed(files):
            try:
                written = file.written(path)
            except (FileNotFoundError, Problem) as error:
                self._note(error)
                continue
            if written:
                yield file.heading, written

    @cached_property
    def _files(self) -> list[EntryFile]:
        return list(self._opened(_paths_in(self.folder)))

    @cached_property
    def _large(self) -> list[EntryFile]:
        return [file for file in self._files if not file.is_small]

    @cached_property
    def _small_by_path(self) -> dict[str, list[EntryFile]]:
        found = defaultdict(list)
        for file in self._files:
            with self._noting_damage():
                for path in file.paths() if file.is_small else ():
                    found[path].append(file)
        return found

    def _opened(self, paths: Iterable[str]) -> Iterator[EntryFile]:
        for path in paths:
            with self._noting_damage():
                yield EntryFile(path, self.blobs, self._moves)

    def _whole(self, paths: Iterable[str]) -> list[Entry]:
        entries = []
        for file in self._opened(paths):
            with self._noting_damage():
                entries.append(file.entry())
        return entries

    @contextmanager
    def _noting_damage(self) -> Iterator[None]:
        try:
            yield
        except (FileNotFoundError, Problem) as error:
            self._note(error)

    def _note(self, error: FileNotFoundError | Problem) -> None:
        """A file that is gone was collected meanwhile."""
        if isinstance(error, Problem) and all(error.message != known.message for known in self.unreadable):
            self.unreadable.append(error)


def _paths_in(folder: str) -> list[str]:
    return [os.path.join(folder, name) for name in names_in(folder) if name.endswith(".json")]
