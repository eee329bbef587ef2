"""The copy of a project, laid out as the project was at one moment after another."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress

from ckpt_tui.store.base.files import names_in
from ckpt_tui.store.base.paths import folders_above, inside, lineage, shown
from ckpt_tui.store.base.system import birth_time, is_a_link
from ckpt_tui.store.bisecting.mirror import Mirror
from ckpt_tui.store.content.disk import folder_trouble, status_of
from ckpt_tui.store.content.state import ABSENT, Shape, State, look


class Scratch:
    """A test's changes to `own_files` are taken back before each run."""

    def __init__(self, mirror: Mirror, own_files: Iterable[str]) -> None:
        self.mirror, self.root, self.place = mirror, mirror.root, mirror.place
        self._names: dict[str, set[str]] = {}
        self._watched = {path: _signature(self.place(path)) for path in own_files}
        self._note_names(self._watched)

    def _note_names(self, paths: Iterable[str]) -> None:
        folders = {self.root, *(folder for folder in folders_above(paths) if inside(folder, self.root))}
        self._names = {folder: self._names_in(folder) for folder in folders}

    def _names_in(self, folder: str) -> set[str]:
        """Never through a link, which a test may have put in the folder's place."""
        place = self.place(folder)
        return set(names_in(place)) if os.path.realpath(place) == place and os.path.isdir(place) else set()

    def _remove_leftovers(self) -> None:
        """What one run left could fail the next. Ignored files stay, so that builds need not start over."""
        for folder, names in self._names.items():
            for path in (os.path.join(folder, name) for name in self._names_in(folder) - names):
                if not self.mirror.is_ignored(path):
                    self._clear(path)

    def _remove_later_folders(self, absent: Iterable[str], time: float) -> None:
        """Even an empty one is a package to Python."""
        for folder in sorted(folders_above(absent), reverse=True):
            place = self.place(folder)
            is_ours = folder != self.root and inside(folder, self.root) and os.path.realpath(place) == place
            if is_ours and not _was_there(folder, time):
                with suppress(OSError):
                    os.rmdir(place)

    def lay_out(self, files: Mapping[str, State | None], time: float) -> tuple[int, list[str]]:
        """Writes only what differs. Gives how many files that was, and those that could not be rebuilt."""
        written, missing = 0, [path for path, state in files.items() if state is None]
        self._remove_leftovers()
        touched = [path for path, was in self._watched.items() if _signature(self.place(path)) != was]
        for path in touched:
            if path not in files and self._clear(path):
                self.mirror.copy(path, self.root)
        self.mirror.complete()
        self._watched |= {path: _signature(self.place(path)) for path in touched}
        # Whatever goes makes way for what comes.
        for path, state in sorted(files.items(), key=lambda file: bool(file[1] and file[1].exists)):
            state, now = state or ABSENT, look(self.place(path))
            is_as_wanted = now == state or (not state.exists and (now.shape is Shape.FOLDER or self._is_beyond(path)))
            if not is_as_wanted:
                written += 1
                try:
                    self._write(path, state)
                except OSError:
                    missing.append(path)
                self.mirror.complete()
        self._remove_later_folders((path for path, state in files.items() if not (state and state.exists)), time)
        self._note_names([*self._watched, *files])
        return written, [shown(path, self.root) for path in missing]

    def _is_beyond(self, path: str) -> bool:
        return bool(folder_trouble(self.place(path)))

    def _clear(self, path: str) -> bool:
        """Says whether the path is free now, and in a real folder."""
        place = self.place(path)
        for folder in reversed(lineage(place)[1:]):
            if inside(folder, self.mirror.folder) and (is_a_link(folder) or os.path.isfile(folder)):
                os.unlink(folder)
        os.makedirs(os.path.dirname(place), exist_ok=True)
        if os.path.isdir(place) and not is_a_link(place):
            shutil.rmtree(place, ignore_errors=True)
        with suppress(FileNotFoundError):
            os.unlink(place)
        return not os.path.lexists(place)

    def _write(self, path: str, state: State) -> None:
        place = self.place(path)
        self._clear(path)
        if state.shape is Shape.LINK:
            self.mirror.link(path, os.fsdecode(state.read()), self.root)
        elif state.shape is Shape.FOLDER:
            os.mkdir(place)
        elif state.exists:
            self.mirror.write(path, state.read(), state.mode)


def _was_there(folder: str, time: float) -> bool:
    born = birth_time(folder) if os.path.isdir(folder) else None
    return born is not None and born <= time


def _signature(path: str) -> tuple[int, int, int] | None:
    status = status_of(path)
    return (status.st_size, status.st_mtime_ns, status.st_mode) if status else None
