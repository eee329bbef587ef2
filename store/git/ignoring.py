"""Whether git ignores a name today, or did at a commit."""

from __future__ import annotations

import os
import tempfile
from functools import partial
from pathlib import Path

from ckpt_tui.store.git.objects import Objects
from ckpt_tui.store.git.pipe import Pipe
from ckpt_tui.store.git.program import Git, NoGit
from ckpt_tui.store.git.trees import name_in, names_above

_QUESTION = ("check-ignore", "--no-index", "-z", "--stdin", "--verbose", "--non-matching")
IGNORE_FILE, ATTRIBUTES_FILE = ".gitignore", ".gitattributes"


class RuleFiles:
    """Compares a commit's .gitignore or .gitattributes files with those on disk."""

    def __init__(self, root: str, objects: Objects, base: str) -> None:
        self._root, self._objects, self._base = root, objects, base
        self._same: dict[tuple[str, str | None], bool] = {}
        self._places: dict[str, list[str]] = {}
        self._as_today: dict[tuple[str, str], bool] = {}

    def above(self, name: str) -> list[str]:
        """Where the rules for this name could stand."""
        folder = name.rpartition("/")[0]
        if folder not in self._places:
            self._places[folder] = [name_in(above, self._base) for above in names_above(name)]
        return self._places[folder]

    def committed(self, commit: str, name: str) -> dict[str, str]:
        """The blob of each file whose rules held for this name."""
        entries = {place: self._objects.file(commit, place) for place in self.above(name)}
        return {place: entry.oid for place, entry in entries.items() if entry}

    def as_today(self, commit: str, name: str) -> bool:
        places = self.above(name)
        key = self._objects.first_alike(commit, places), name.rpartition("/")[0]
        if key not in self._as_today:
            then = self.committed(commit, name)
            self._as_today[key] = all(self._is_on_disk(place, then.get(place)) for place in places)
        return self._as_today[key]

    def _is_on_disk(self, place: str, oid: str | None) -> bool:
        if (place, oid) not in self._same:
            path = Path(self._root, place)
            try:
                today = path.read_bytes() if path.is_file() else b""
            except OSError:
                today = None
            self._same[place, oid] = today == (self._objects.blob(oid) if oid else b"")
        return self._same[place, oid]


class Ignoring:
    def __init__(self, git: Git, root: str, objects: Objects) -> None:
        self._git, self._objects = git, objects
        self.files = RuleFiles(root, objects, IGNORE_FILE)
        self._today = Pipe(partial(git.open, *_QUESTION))
        self._earlier: _EarlierRules | None = None

    def close(self) -> None:
        self._today.close()
        if self._earlier:
            self._earlier.close()
            self._earlier = None

    def today(self, name: str) -> bool:
        return _is_ignored(self._today, name)

    def today_or_at(self, commit: str, name: str) -> bool:
        if self.today(name):
            return True
        if self.files.as_today(commit, name):
            return False
        try:
            self._earlier = self._earlier or _EarlierRules(self._git, self._objects)
            return self._earlier.ignore(self.files.committed(commit, name), name)
        except OSError as error:
            raise NoGit("There is no room for git's earlier rules.") from error


class _EarlierRules:
    """Git reads rules only from a working tree. Each set of them gets a folder in a temporary one."""

    def __init__(self, git: Git, objects: Objects) -> None:
        self._objects = objects
        self._tree = tempfile.TemporaryDirectory()
        self._pipe = Pipe(partial(git.open, *_QUESTION, work_tree=self._tree.name))
        self._folders: dict[frozenset[tuple[str, str]], str] = {}

    def close(self) -> None:
        self._pipe.close()
        self._tree.cleanup()

    def ignore(self, blobs: dict[str, str], name: str) -> bool:
        key = frozenset(blobs.items())
        if key not in self._folders:
            folder = f"rules-{len(self._folders)}"
            for place, oid in blobs.items():
                path = Path(self._tree.name, folder, place)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(self._objects.blob(oid))
            self._folders[key] = folder
        return _is_ignored(self._pipe, f"{self._folders[key]}/{name}")


def _is_ignored(pipe: Pipe, name: str) -> bool:
    # The dot keeps a leading colon from being read as a pathspec's magic.
    _, _, pattern, _ = pipe.fields([b"./" + os.fsencode(name)], 4)
    return bool(pattern) and not pattern.startswith(b"!")
