"""Which files there were as the commands ran, for patterns and folders."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping

from ckpt_tui.store.base.paths import folder_of, lineage
from ckpt_tui.store.shell.words import is_pattern, matcher, spelled


class Existing:
    """Other sources are asked only when the first question comes. Until then, what commands did is just noted.

    They tell when a file first appeared, and not that it came back. So a file that a command
    took away is kept as `gone`, and an operation that does nothing to a missing file may still ask for it.
    """

    def __init__(self, known: Callable[[], Mapping[str, float]]) -> None:
        self.now = float("-inf")
        self._known = known
        self._arrivals: list[tuple[float, str]] | None = None
        self._noted: list[tuple[float, Callable[[str], None], str]] = []
        self._files: set[str] = set()
        self._gone: set[str] = set()
        self._children: dict[str, set[str]] = {}
        self._removed_folders: set[str] = set()
        self._ever: Mapping[str, float] = {}
        self._doubted: set[str] = set()

    def note_file(self, path: str, *, certain: bool) -> None:
        self._note_arrival(self._add_file, path, certain)

    def note_folder(self, path: str, *, certain: bool) -> None:
        self._note_arrival(self._add_folder, path, certain)

    def _note_arrival(self, add: Callable[[str], None], path: str, certain: bool) -> None:
        self._noted.append((self.now, self._trust if certain else self._doubt_if_new, path))
        self._noted.append((self.now, add, path))

    def note_maybe_gone(self, path: str) -> None:
        self._noted.append((self.now, self._doubted.add, path))

    def note_gone(self, path: str) -> None:
        self._noted.append((self.now, self._remove_file, path))

    def note_folder_gone(self, path: str) -> None:
        self._noted.append((self.now, self._remove_if_empty, path))

    def is_file(self, path: str) -> bool:
        self._catch_up()
        return path in self._files

    def is_folder(self, path: str) -> bool:
        self._catch_up()
        return self._has_folder(path)

    def _has_folder(self, path: str) -> bool:
        return path in self._children and path not in self._removed_folders

    def is_surely_there(self, path: str) -> bool:
        """As a file or a folder, and not only by a command that may not have run."""
        return (self.is_file(path) or self.is_folder(path)) and path not in self._doubted

    def was_removed(self, folder: str) -> bool:
        self._catch_up()
        return folder in self._removed_folders

    def is_ever_known(self, path: str) -> bool:
        self._catch_up()
        return path in self._ever

    def under(self, folder: str) -> list[str]:
        self._catch_up()
        return [path for parent in self._folders(folder) for path in self._children[parent] if path in self._files]

    def clear(self, folder: str) -> list[str]:
        """Removes a folder. Gives its files, and those that were gone but may be back, which it then forgets."""
        self._catch_up()
        taken: list[str] = []
        for parent in list(self._folders(folder)):
            children = self._children[parent]
            files, gone = children & self._files, children & self._gone
            taken += files | gone
            children -= {path for path in gone if path not in self._children}
            self._gone -= gone
            self._gone |= files
            self._files -= files
            self._removed_folders.add(parent)
        return taken

    def matching(self, folder: str, names: list[str], *, gone_too: bool) -> list[str]:
        """The files and folders that a pattern's `names` match, from `folder` down."""
        self._catch_up()
        found = [folder]
        for name in names:
            if is_pattern(name):
                matches = matcher(name).fullmatch
                children = (child for parent in found for child in self._children.get(parent, ()))
                found = [child for child in children if matches(child.rpartition(os.sep)[2])]
            else:
                found = [os.path.join(parent, spelled(name)) for parent in found]
        return sorted(
            path for path in found if path in self._files or self.is_folder(path) or (gone_too and path in self._gone)
        )

    def _folders(self, top: str) -> Iterator[str]:
        waiting = [top] if top in self._children else []
        while waiting:
            folder = waiting.pop()
            yield folder
            waiting += self._children.keys() & self._children[folder]

    def _catch_up(self) -> None:
        if self._arrivals is None:
            self._ever = self._known()
            self._arrivals = sorted(((time, path) for path, time in self._ever.items()), reverse=True)
        noted, self._noted = self._noted, []
        for time, apply, path in noted:
            self._admit(time)
            apply(path)
        self._admit(self.now)

    def _admit(self, until: float) -> None:
        while self._arrivals and self._arrivals[-1][0] <= until:
            _, path = self._arrivals.pop()
            # A source may know of a folder and of none of its files.
            add = self._add_folder if path.endswith(os.sep) else self._add_file
            path = folder_of(path) if path.endswith(os.sep) else path
            self._trust(path)
            add(path)

    def _trust(self, path: str) -> None:
        if self._doubted:
            self._doubted.difference_update(lineage(path))

    def _doubt_if_new(self, path: str) -> None:
        for place in lineage(path):
            if place in self._files or self._has_folder(place):
                return
            self._doubted.add(place)

    def _add_file(self, path: str) -> None:
        self._files.add(path)
        self._gone.discard(path)
        self._link(path)

    def _add_folder(self, path: str) -> None:
        self._children.setdefault(path, set())
        self._removed_folders.discard(path)
        self._link(path)

    def _link(self, path: str) -> None:
        while (parent := folder_of(path)) != path:
            is_there = self._has_folder(parent)
            self._children.setdefault(parent, set()).add(path)
            if is_there:
                return
            self._removed_folders.discard(parent)
            path = parent

    def _remove_file(self, path: str) -> None:
        if path in self._files:
            self._files.remove(path)
            self._gone.add(path)

    def _remove_if_empty(self, folder: str) -> None:
        if all(self._files.isdisjoint(self._children[parent]) for parent in self._folders(folder)):
            self._removed_folders.add(folder)
            self._removed_folders.update(self._folders(folder))
