"""The paths at which the working tree differs from a commit, whatever the index says."""

from __future__ import annotations

import os
import stat
from contextlib import suppress

from ckpt_tui.store.base.system import read_link
from ckpt_tui.store.content.disk import folder_trouble
from ckpt_tui.store.git.filtered import sameness
from ckpt_tui.store.git.objects import quoted
from ckpt_tui.store.git.program import NoGit
from ckpt_tui.store.git.repository import Repository
from ckpt_tui.store.git.trees import FOLDER_MODE, LINK_MODE, SUBMODULE_MODE, TreeEntry

UNCHECKED = "unchecked"


def differences(repository: Repository, commit: str) -> dict[str, str]:
    """Absolute paths, each "modified", "deleted", "added" or UNCHECKED. Ignored files are left out."""
    found: dict[str, str] = {}
    to_compare: dict[str, str] = {}
    for name in sorted(_suspects(repository, commit)):
        path, entry = repository.absolute(name), repository.objects.entry(commit, name)
        entry = None if entry and entry.mode == FOLDER_MODE else entry
        if not os.path.lexists(path) or folder_trouble(path):
            if entry:
                found[name] = "deleted"
        elif entry is None:
            found[name] = "added"
        elif entry.mode == LINK_MODE:
            if not _same_link(repository, path, entry):
                found[name] = "modified"
        elif entry.mode == SUBMODULE_MODE:
            if not _same_submodule(repository, path, entry):
                found[name] = "modified"
        elif _same_shape(path, entry, repository.git.tracks_modes):
            to_compare[name] = entry.oid
        else:
            found[name] = "modified"
    found |= _changed_contents(repository, to_compare)
    return {repository.absolute(name): found[name] for name in sorted(found)}


def _suspects(repository: Repository, commit: str) -> set[str]:
    """The names that may differ. Git's listings trust stale times and the index, and look into no submodule."""
    listing = ("diff-index", "-z", "--name-only", "--no-renames", commit, "--") if commit else ("ls-files", "-z")
    suspects = set(repository.fields(*listing))
    suspects.update(repository.fields("ls-files", "-z", "--others", "--exclude-standard"))
    folders = repository.fields("ls-tree", "-r", "-d", "-z", commit) if commit else []
    submodules = [line.partition("\t")[2] for line in folders if line.startswith(f"{SUBMODULE_MODE:o}")]
    suspects.update(name for name in submodules if _is_checked_out(repository.absolute(name)))
    return suspects


def _changed_contents(repository: Repository, oids: dict[str, str]) -> dict[str, str]:
    """A file matches with its line ends converted, or as it is: it may have been committed before the rule."""
    unmatched = _unmatched(repository, _unmatched(repository, oids), "--no-filters")
    verdicts = dict.fromkeys(unmatched, False) | sameness(repository, unmatched)
    return {name: UNCHECKED if same is None else "modified" for name, same in verdicts.items() if not same}


def _unmatched(repository: Repository, oids: dict[str, str], *options: str) -> dict[str, str]:
    if not oids:
        return {}
    names = b"".join(quoted(name) + b"\n" for name in oids)
    hashed = repository.run("hash-object", *options, "--stdin-paths", stdin=names)
    return {name: oids[name] for name, oid in zip(oids, hashed.decode().split(), strict=True) if oid != oids[name]}


def _same_shape(path: str, entry: TreeEntry, tracks_modes: bool) -> bool:
    mode = os.lstat(path).st_mode
    readable_file = stat.S_ISREG(mode) and os.access(path, os.R_OK)
    return readable_file and not (tracks_modes and (mode ^ entry.mode) & 0o100)


def _same_link(repository: Repository, path: str, entry: TreeEntry) -> bool:
    return os.path.islink(path) and os.fsencode(read_link(path)) == repository.objects.blob(entry.oid)


def _is_checked_out(submodule: str) -> bool:
    return not os.path.islink(submodule) and os.path.lexists(os.path.join(submodule, ".git"))


def _same_submodule(around: Repository, path: str, entry: TreeEntry) -> bool:
    """A submodule is opened as a repository of its own, so that its own filters are switched off."""
    if _is_checked_out(path):
        with suppress(NoGit):
            submodule = type(around)(path)
            return submodule.head == entry.oid and not differences(submodule, entry.oid)
    return False
