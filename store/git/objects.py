"""Commits, trees and blobs, read through one running git. Names are relative to the root, with "/"."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import groupby, takewhile
from typing import NamedTuple

from ckpt_tui.store.git.pipe import Pipe
from ckpt_tui.store.git.program import Git, NoGit
from ckpt_tui.store.git.trail import Trail
from ckpt_tui.store.git.trees import FOLDER_MODE, TreeEntry, names_above

# About 3 MB. Files are asked about in order, so a folder is seldom needed again much later.
_MAX_REMEMBERED = 10_000


Tree = Mapping[str, TreeEntry]


class _Object(NamedTuple):
    oid: str
    data: bytes


class _Remembered:
    """An id names its content, so a tree is the same in every repository and thread, and never goes stale."""

    def __init__(self) -> None:
        self.trees: dict[str, Tree] = {}
        self._entries = 0

    def add(self, oid: str, tree: Tree) -> None:
        if self._entries > _MAX_REMEMBERED:
            self.trees, self._entries = {}, 0
        self.trees[oid] = tree
        self._entries += len(tree)


_remembered = _Remembered()


class Objects:
    """A commit of "" has no files."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._raw = Pipe(partial(git.open, "cat-file", "--batch"))
        self._converted = Pipe(partial(git.open, "cat-file", "--batch", "--filters"))
        self._folders: dict[tuple[str, str], str | None] = {}
        self._trail = Trail(git, [])
        self._last_blob = _Object("", b"")

    def follow(self, commits: Iterable[str]) -> None:
        """Spares later questions about these commits the reading of their trees."""
        commits = [commit for commit, _ in groupby(filter(None, commits))]
        with suppress(NoGit):
            self._trail = self._trail if commits == self._trail.commits else Trail(self._git, commits)

    def close(self) -> None:
        self._raw.close()
        self._converted.close()

    def _find(self, revision: str) -> _Object | None:
        if not revision.isprintable():
            return None
        with self._raw.asking(revision.encode() + b"\n") as answers:
            header = answers.readline()
            if header.endswith((b" missing\n", b" ambiguous\n")):
                return None
            oid, _, size = header.split()
            data = answers.read(int(size))
            if answers.read(1) != b"\n":
                raise ValueError("cut short")
        return _Object(oid.decode(), data)

    def _require(self, revision: str) -> _Object:
        found = self._find(revision)
        if found is None:
            raise NoGit(f"git does not have the object {revision[:7]}")
        return found

    def commit(self, revision: str) -> str | None:
        """Its full id."""
        found = self._find(f"{revision}^{{commit}}")
        return found.oid if found else None

    def second_of(self, commit: str) -> int:
        """When it was made, by its committer's clock."""
        found = re.search(rb"\ncommitter .*> (\d+) ", self._require(commit).data)
        return int(found[1]) if found else 0

    def is_a_stash(self, revision: str) -> bool:
        found = self._find(f"{revision}^{{commit}}")
        head, _, message = found.data.partition(b"\n\n") if found else (b"", b"", b"")
        return head.count(b"\nparent ") > 1 and message.startswith((b"WIP on ", b"On "))

    def blob(self, oid: str) -> bytes:
        """A file's timeline asks for the same one several times running."""
        if self._last_blob.oid != oid:
            self._last_blob = self._require(oid)
        return self._last_blob.data

    def converted(self, oid: str, name: str) -> bytes:
        """With the line ends and encoding of a checkout. No filter runs."""
        if "\n" in name or name != name.strip():
            return self._git.run("cat-file", "--filters", f"--path={name}", oid)[1]
        # The header has the size before the conversion. The answer to a second question marks the end.
        mark = os.urandom(12).hex().encode() + b"-end"
        ending = b"\n" + mark + b" missing\n"
        with self._converted.asking(b"%s %s\n%s x\n" % (oid.encode(), os.fsencode(name), mark)) as answers:
            if b" blob " not in answers.readline():
                raise ValueError("not a blob")
            data = bytearray()
            while not data.endswith(ending):
                line = answers.readline()
                if not line:
                    raise ValueError("cut short")
                data += line
        return bytes(data[: -len(ending)])

    def _tree(self, oid: str | None) -> Tree:
        if oid is None:
            return {}
        tree = _remembered.trees.get(oid)
        if tree is None:
            entries = re.findall(rb"(?s)(\d+) ([^\0]+)\0(.{%d})" % (len(oid) // 2), self._require(oid).data)
            tree = {os.fsdecode(name): TreeEntry(int(mode, 8), raw.hex()) for mode, name, raw in entries}
            _remembered.add(oid, tree)
        return tree

    def _folder_id(self, commit: str, folder: str) -> str | None:
        if (commit, folder) not in self._folders:
            unknown = takewhile(lambda one: (commit, one) not in self._folders, [folder, *names_above(folder)])
            for one in reversed(list(unknown)):
                oid = _subtree(self._entry_in_its_tree(commit, one)) if one else self._root_id(commit)
                self._folders[commit, one] = oid
        return self._folders[commit, folder]

    def _root_id(self, commit: str) -> str | None:
        """A commit's text begins with `tree <id>`."""
        return self._require(commit).data.split(maxsplit=2)[1].decode() if commit else None

    def folder(self, commit: str, folder: str) -> Tree:
        return self._tree(self._folder_id(commit, folder))

    def entry(self, commit: str, name: str) -> TreeEntry | None:
        trail = self._trail
        if commit in trail and name not in trail.folders:
            if trail.changes(name):
                return trail.leaf(commit, name)
            commit = trail.commits[0]
        return self._entry_in_its_tree(commit, name)

    def _entry_in_its_tree(self, commit: str, name: str) -> TreeEntry | None:
        folder, _, base = name.rpartition("/")
        return self._tree(self._folder_id(commit, folder)).get(base)

    def leaf(self, commit: str, name: str) -> TreeEntry | None:
        """A file, a link or a submodule."""
        trail = self._trail
        if commit in trail and trail.changes(name):
            return trail.leaf(commit, name)
        entry = self._entry_in_its_tree(trail.commits[0] if commit in trail else commit, name)
        return entry if entry and entry.mode != FOLDER_MODE else None

    def first_alike(self, commit: str, names: Iterable[str]) -> str:
        """A commit that has the same under those names. It is the same one for many, so answers can be shared."""
        trail = self._trail
        return trail.commits[0] if commit in trail and not any(map(trail.changes, names)) else commit

    def file(self, commit: str, name: str) -> TreeEntry | None:
        entry = self.leaf(commit, name)
        return entry if entry and entry.is_file else None

    def differences(self, old: str, new: str) -> Iterable[tuple[str, TreeEntry | None]]:
        """Each file that differs between two commits, as the new one has it."""
        step = () if old == new else self._trail.steps.get((old, new))
        return self._differences_in_trees(old, new) if step is None else step

    def _differences_in_trees(self, old: str, new: str) -> Iterator[tuple[str, TreeEntry | None]]:
        waiting = [("", self._folder_id(old, ""), self._folder_id(new, ""))]
        while waiting:
            prefix, old_id, new_id = waiting.pop()
            if old_id == new_id:
                continue
            before, after = self._tree(old_id), self._tree(new_id)
            for base in {base for base, _ in before.items() ^ after.items()}:
                was, now = before.get(base), after.get(base)
                if now and now.is_file:
                    yield prefix + base, now
                elif was and was.is_file:
                    yield prefix + base, None
                if _subtree(was) != _subtree(now):
                    waiting.append((f"{prefix}{base}/", _subtree(was), _subtree(now)))


def _subtree(entry: TreeEntry | None) -> str | None:
    return entry.oid if entry and entry.mode == FOLDER_MODE else None


def quoted(name: str) -> bytes:
    """Git reads one name a line, and C-style quotes let a name hold anything."""
    return b'"%b"' % b"".join(b"\\%03o" % byte for byte in os.fsencode(name))
