"""Submodules whose folders have gone or been emptied. Their repositories stay in `.git/modules`."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from typing import NamedTuple

from ckpt_tui.store.base.paths import inside, normal
from ckpt_tui.store.git.objects import Objects
from ckpt_tui.store.git.program import Git, NoGit
from ckpt_tui.store.git.trees import SUBMODULE_MODE, TreeEntry
from ckpt_tui.store.git.worktrees import git_folder

_SECTION = re.compile(r'^\[submodule "(.+)"\][^\[]*?^\s*path\s*=\s*(.*\S)', re.MULTILINE)


class Submodule(NamedTuple):
    """`files` are by their names in the repository that held it."""

    objects: Objects
    files: dict[str, TreeEntry]


class GoneSubmodules:
    def __init__(self, git: Git, root: str, objects: Objects) -> None:
        self._git, self._root, self._objects = git, root, objects
        self._store = os.path.join(git_folder(root), "modules")
        self._has_any = os.path.isdir(self._store)
        self._opened: dict[tuple[str, str], Submodule] = {}

    def at(self, commit: str) -> dict[str, Submodule]:
        """Those that the commit has, by folder."""
        settings = self._objects.file(commit, ".gitmodules") if self._has_any else None
        found = {}
        for name, folder in _SECTION.findall(os.fsdecode(self._objects.blob(settings.oid))) if settings else ():
            link, store = self._objects.leaf(commit, folder), normal(name, self._store)
            is_gone = not os.path.lexists(os.path.join(self._root, folder, ".git"))
            if link and link.mode == SUBMODULE_MODE and is_gone and inside(store, self._store) and os.path.isdir(store):
                with suppress(NoGit):
                    found[folder] = self._open(store, folder, link.oid)
        return found

    def _open(self, store: str, folder: str, commit: str) -> Submodule:
        if (folder, commit) not in self._opened:
            objects = Objects(self._git.with_objects_of(store))
            files = {f"{folder}/{name}": entry for name, entry in objects.differences("", commit) if entry}
            self._opened[folder, commit] = Submodule(objects, files)
        return self._opened[folder, commit]

    def close(self) -> None:
        for submodule in self._opened.values():
            submodule.objects.close()
