"""The index as it is today, from one listing."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ckpt_tui.store.git.program import Git
from ckpt_tui.store.git.trees import TreeEntry

# Only --debug shows sizes and times. Should the layout of its indented lines change, they become unknown.
_LISTING = ("ls-files", "-z", "-v", "--stage", "--debug")
_RECORD = re.compile(rb"([^\t]+)\t([^\0]+)\0((?:  .*\n)*)")
_STAT = re.compile(rb"  ctime: (\d+):(\d+)\n  mtime: (\d+):(\d+)\n  dev: .*\n  uid: .*\n  size: (\d+)\t.*\n")
# Git's tags for assume-unchanged and skip-worktree.
_UNWATCHED = frozenset(b"hsmS")
# `git add -N` stages an empty file in place of the real one. These are its ids in SHA-1 and SHA-256.
_EMPTY_BLOB = ("e69de29bb2d1d6434b8b", "473a0f4c3be8a93681a2")


class Stat(NamedTuple):
    """Of the file on disk, when git last found that it matched. `size` is modulo 2**32, and 0 if git is unsure."""

    changed: float
    modified_ns: int
    size: int


class Staged(NamedTuple):
    entry: TreeEntry
    stat: Stat | None

    @property
    def may_be_a_placeholder(self) -> bool:
        return self.entry.oid.startswith(_EMPTY_BLOB)


class Index:
    def __init__(self, git: Git) -> None:
        # A record is the tag, mode, id and stage; the name; and the lines of --debug. It is decoded when asked for.
        self._listing = git.run(*_LISTING)[1]
        self._starts = {record[2]: record.start() for record in _RECORD.finditer(self._listing)}
        self._last: tuple[str, Staged | None] = "", None

    def _record_at(self, start: int) -> tuple[bytes, bytes]:
        record = _RECORD.match(self._listing, start)
        assert record
        return record[1], record[3]

    def get(self, name: str) -> Staged | None:
        """None for a file with a conflict, too. A file's timeline asks several times running."""
        if name != self._last[0]:
            self._last = name, self._decoded(name)
        return self._last[1]

    def _decoded(self, name: str) -> Staged | None:
        start = self._starts.get(os.fsencode(name))
        if start is None:
            return None
        details, lines = self._record_at(start)
        _, mode, oid, conflict_side = details.decode().split()
        return Staged(TreeEntry(int(mode, 8), oid), _stat(lines)) if conflict_side == "0" else None

    def names_under(self, name: str) -> list[str]:
        """That file, or those in that folder."""
        file = os.fsencode(name)
        folder = file + b"/"
        return [os.fsdecode(other) for other in self._starts if other == file or other.startswith(folder)]

    def has_blob(self, oid: str) -> bool:
        return f" {oid} ".encode() in self._listing

    def names_ending(self, *endings: str) -> list[str]:
        wanted = tuple(map(os.fsencode, endings))
        return [os.fsdecode(name) for name in self._starts if name.endswith(wanted)]

    def written_since(self, time: float) -> Iterator[tuple[str, float]]:
        """Each with its modification time, as git last saw it."""
        for name, start in self._starts.items():
            stat = _stat(self._record_at(start)[1])
            if stat and stat.modified_ns / 1e9 >= time:
                yield os.fsdecode(name), stat.modified_ns / 1e9

    @cached_property
    def unwatched(self) -> set[str]:
        """No status lists these, and no commit takes their changes."""
        return {os.fsdecode(name) for name, start in self._starts.items() if self._listing[start] in _UNWATCHED}


def _stat(lines: bytes) -> Stat | None:
    match = _STAT.match(lines)
    if match is None:
        return None
    changed, changed_ns, modified, modified_ns, size = map(int, match.groups())
    # On Windows, git notes the file's birth in place of its last change.
    latest = max(changed + changed_ns / 1e9, modified + modified_ns / 1e9)
    return Stat(latest, modified * 10**9 + modified_ns, size) if changed else None
