"""What changed from each of a series of commits to the next, from one call to git."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections import defaultdict
from itertools import pairwise

from ckpt_tui.store.git.program import Git, NoGit
from ckpt_tui.store.git.trees import TreeEntry, names_above


class Trail:
    """A leaf is anything in a tree but a folder: a file, a link or a submodule."""

    def __init__(self, git: Git, commits: list[str]) -> None:
        self.commits = commits
        self._places = {commit: place for place, commit in enumerate(self.commits)}
        # Each changed name's leaves, with the places from which they held.
        self._starts: dict[str, list[int]] = defaultdict(list)
        self._leaves: dict[str, list[TreeEntry | None]] = defaultdict(list)
        self.steps: dict[tuple[str, str], list[tuple[str, TreeEntry | None]]] = {}
        if len(self.commits) > 1:
            self._read(git)
        self.folders = {folder for name in self._starts for folder in names_above(name)}

    def _read(self, git: Git) -> None:
        pairs = list(pairwise(self.commits))
        asked = "".join(f"{new} {old}\n" for old, new in pairs).encode()
        output = git.run("diff-tree", "--stdin", "--always", "-r", "-z", "--no-renames", stdin=asked)[1]
        fields, place = iter(os.fsdecode(output).split("\0")[:-1]), 0
        for field in fields:
            if not field.startswith(":"):
                step = self.steps[pairs[place]] = []
                place += 1
                continue
            old_mode, mode, old_oid, oid, _ = field[1:].split()
            name, old, new = next(fields), _leaf(old_mode, old_oid), _leaf(mode, oid)
            if name not in self._starts:
                self._note(name, 0, old)
            self._note(name, place, new)
            if new and new.is_file:
                step.append((name, new))
            elif old and old.is_file:
                step.append((name, None))
        if place != len(pairs):
            raise NoGit("git does not have one of the commits")

    def _note(self, name: str, place: int, leaf: TreeEntry | None) -> None:
        self._starts[name].append(place)
        self._leaves[name].append(leaf)

    def __contains__(self, commit: str) -> bool:
        return commit in self._places

    def changes(self, name: str) -> bool:
        return name in self._starts

    def leaf(self, commit: str, name: str) -> TreeEntry | None:
        """Of a name that it `changes`."""
        return self._leaves[name][bisect_right(self._starts[name], self._places[commit]) - 1]


def _leaf(mode: str, oid: str) -> TreeEntry | None:
    return TreeEntry(bits, oid) if (bits := int(mode, 8)) else None
