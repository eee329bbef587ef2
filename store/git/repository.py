"""Questions to git. Nothing here changes the index, refs or config, or reaches a remote."""

from __future__ import annotations

import io
import os
from collections.abc import Collection
from functools import cached_property
from typing import TypeVar

from ckpt_tui.store.base.paths import inside, shown
from ckpt_tui.store.content.state import ABSENT, UMASK, State
from ckpt_tui.store.git.attributes import Attributes
from ckpt_tui.store.git.ignoring import ATTRIBUTES_FILE, Ignoring, RuleFiles
from ckpt_tui.store.git.index import Index
from ckpt_tui.store.git.leftovers import LooseObjects
from ckpt_tui.store.git.lfs import lfs_digest
from ckpt_tui.store.git.objects import Objects
from ckpt_tui.store.git.program import Git, NoGit
from ckpt_tui.store.git.status import unsettled_files
from ckpt_tui.store.git.submodules import GoneSubmodules
from ckpt_tui.store.git.trees import FOLDER_MODE, LINK_MODE, SUBMODULE_MODE, TreeEntry
from ckpt_tui.store.git.worktrees import common_folder, worktree_of

_Reader = TypeVar("_Reader", Objects, Attributes, Ignoring, GoneSubmodules)


class Repository:
    def __init__(self, folder: str) -> None:
        self.root = worktree_of(os.path.abspath(folder)) if os.path.isdir(folder) else ""
        if not self.root:
            raise NoGit(f"{folder} is not in a git repository.")
        self._readers: list[Objects | Attributes | Ignoring | GoneSubmodules] = []

    @cached_property
    def git(self) -> Git:
        return Git(self.root, self.root)

    @cached_property
    def objects(self) -> Objects:
        return self._opened(Objects(self.git))

    @cached_property
    def attributes(self) -> Attributes:
        return self._opened(Attributes(self.git))

    @cached_property
    def attribute_files(self) -> RuleFiles:
        return RuleFiles(self.root, self.objects, ATTRIBUTES_FILE)

    @cached_property
    def _staged_attributes(self) -> Attributes:
        return self._opened(Attributes(self.git, staged=True))

    @cached_property
    def ignoring(self) -> Ignoring:
        return self._opened(Ignoring(self.git, self.root, self.objects))

    @cached_property
    def index(self) -> Index:
        return Index(self.git)

    @cached_property
    def loose(self) -> LooseObjects:
        return LooseObjects(self.git, os.path.join(common_folder(self.root), "objects"))

    @cached_property
    def gone_submodules(self) -> GoneSubmodules:
        return self._opened(GoneSubmodules(self.git, self.root, self.objects))

    @cached_property
    def unsettled(self) -> set[str]:
        return unsettled_files(self.git)

    def _opened(self, reader: _Reader) -> _Reader:
        self._readers.append(reader)
        return reader

    def close(self) -> None:
        """Ends the gits that stay running. Dropping the repository does that too."""
        for reader in self._readers:
            reader.close()

    def run(self, *arguments: str, stdin: bytes = b"", worst_status: int = 0) -> bytes:
        return self.git.run(*arguments, stdin=stdin, worst_status=worst_status)[1]

    def text(self, *arguments: str, worst_status: int = 0) -> str:
        return self.run(*arguments, worst_status=worst_status).decode(errors="replace").strip()

    def fields(self, *arguments: str) -> list[str]:
        """The output of a command that was given -z."""
        return [os.fsdecode(part) for part in self.run(*arguments).split(b"\0")[:-1]]

    @cached_property
    def head(self) -> str:
        """Empty before the first commit."""
        return self.text("rev-parse", "-q", "--verify", "HEAD^{commit}", worst_status=1)

    def head_before(self, second: int) -> str:
        """By the commits' own dates, for when the reflog can't tell. Empty if none is that old."""
        return self.text("rev-list", "-1", "--first-parent", f"--before=@{second} +0000", "HEAD")

    def relative(self, path: str) -> str:
        return shown(path, self.root).replace(os.sep, "/")

    def absolute(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.root, name))

    def tree(self, commit: str, *paths: str) -> dict[str, TreeEntry]:
        if not commit:
            return {}
        entries = {}
        for line in self.fields("ls-tree", "-r", "-z", commit, "--", *paths):
            details, _, name = line.partition("\t")
            mode, _, oid = details.split()
            entries[name] = TreeEntry(int(mode, 8), oid)
        return entries

    def committed(self, commit: str, path: str) -> State:
        """What a checkout of the commit would put at the path."""
        entry = self.objects.entry(commit, self.relative(path)) if inside(path, self.root) else None
        return self.checked_out(path, entry) if entry and entry.mode != FOLDER_MODE else ABSENT

    def checked_out(self, path: str, entry: TreeEntry) -> State:
        name = self.relative(path)
        if entry.mode == SUBMODULE_MODE:
            raise NoGit("it is a submodule")
        if entry.mode == LINK_MODE:
            return State.of_link(self.objects.blob(entry.oid))
        if driver := self.filters_of([name]).get(name):
            raise NoGit(f'git stores it through the "{driver}" filter; use `git restore`')
        is_converted = self.attributes.of(name).converted
        data = self.objects.converted(entry.oid, name) if is_converted else self.objects.blob(entry.oid)
        # The commit's attributes may have named a filter that today's do not.
        if lfs_digest(data):
            raise NoGit("git has only an LFS pointer to it; use `git restore`")
        return State.of_bytes(data, entry.mode & 0o777 & ~UMASK)

    def filters_of(self, names: Collection[str]) -> dict[str, str]:
        """The driver of each file that has one, by the attributes on disk or else by the staged ones."""
        drivers: dict[str, str] = {}
        for attributes in (self._staged_attributes, self.attributes):
            attributes.learn(names)
            drivers |= {name: driver for name in names if (driver := attributes.of(name).driver)}
        return drivers

    def small_blobs(self, oids: Collection[str], limit: int) -> dict[str, bytes]:
        """Those of fewer than `limit` bytes."""
        headers = self.run("cat-file", "--batch-check", stdin="\n".join(oids).encode()).decode().splitlines()
        found = [header.split() for header in headers if " blob " in header]
        sizes = {oid: int(size) for oid, _, size in found if int(size) < limit}
        stream = io.BytesIO(self.run("cat-file", "--batch", stdin="\n".join(sizes).encode()))
        blobs = {}
        for oid, size in sizes.items():
            stream.readline()
            blobs[oid] = stream.read(size + 1)[:-1]
        return blobs
