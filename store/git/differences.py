"""The paths at which the working tree differs from a commit, whatever the index says."""

from __future__ import annotations

import os
import stat

from ckpt_tui.store.git.repository import LINK_MODE, SUBMODULE_MODE, Repository, TreeEntry
from ckpt_tui.store.restore.guards import folder_trouble


def differences(repository: Repository, commit: str) -> dict[str, str]:
    """Absolute paths, each "modified", "deleted" or "added". Ignored files are left out."""
    tree = repository.tree(commit)
    # Both listings only name suspects: one trusts stale times, the other the index.
    listing = ("diff-index", "-z", "--name-only", "--no-renames", "--no-ext-diff", "--no-textconv", commit, "--")
    suspects = set(repository.fields(*listing) if commit else repository.fields("ls-files", "-z"))
    suspects.update(repository.fields("ls-files", "-z", "--others", "--exclude-standard"))
    tracks_modes = repository.text("config", "--bool", "core.fileMode", worst_status=1) != "false"
    found: dict[str, str] = {}
    to_hash: dict[str, str] = {}
    for name in sorted(suspects):
        path, entry = os.path.normpath(os.path.join(repository.root, name)), tree.get(name)
        present = os.path.lexists(path) and not folder_trouble(path)
        if entry is None or not present:
            found |= {path: "deleted" if entry else "added"} if entry or present else {}
        elif _same_shape(path, entry, tracks_modes) and entry.mode != LINK_MODE:
            to_hash[name] = path
        elif entry.mode != LINK_MODE or not _same_link(repository, path, entry):
            found[path] = "modified"
    oids = repository.run("hash-object", "--stdin-paths", stdin=b"".join(map(_quoted, to_hash))).decode().split()
    found |= {to_hash[name]: "modified" for name, oid in zip(to_hash, oids, strict=True) if oid != tree[name].oid}
    return dict(sorted(found.items()))


def _same_shape(path: str, entry: TreeEntry, tracks_modes: bool) -> bool:
    mode = os.lstat(path).st_mode
    readable_file = entry.mode != SUBMODULE_MODE and stat.S_ISREG(mode) and os.access(path, os.R_OK)
    return readable_file and not (tracks_modes and (mode ^ entry.mode) & 0o100)


def _same_link(repository: Repository, path: str, entry: TreeEntry) -> bool:
    return os.path.islink(path) and os.fsencode(os.readlink(path)) == repository.run("cat-file", "blob", entry.oid)


def _quoted(name: str) -> bytes:
    """Git reads one name a line, and C-style quotes let a name hold anything."""
    return b'"' + b"".join(b"\\%03o" % byte for byte in os.fsencode(name)) + b'"\n'
