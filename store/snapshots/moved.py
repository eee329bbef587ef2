"""Telling by its last snapshot that a folder which is gone is the one that a session now works in."""

from __future__ import annotations

import os
from contextlib import suppress
from itertools import islice

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.content.disk import status_of
from ckpt_tui.store.snapshots import scan
from ckpt_tui.store.snapshots.shelf import Shelf
from ckpt_tui.store.snapshots.trees import Tree, readable_manifests

_FILES_TRIED = 200
_SECOND = 10**9


def was_moved_to(data: str, old: str, new: str) -> bool:
    """Whether most of its files are there with the same size and time. A time in whole seconds may be any copy's."""
    with suppress(Problem, OSError):
        for manifest in readable_manifests(Shelf(data, old).manifests()[-1:]):
            tree = Tree(data, manifest)
            entries = (
                (folder + name, entry) for folder in tree.folders for name, entry in tree.listing(folder).items()
            )
            files = ((name, entry[2:4]) for name, entry in entries if entry[0] == scan.FILE and entry[3] % _SECOND)
            tried = [(status_of(os.path.join(new, name)), then) for name, then in islice(files, _FILES_TRIED)]
            return 2 * sum([now.st_size, now.st_mtime_ns] == then for now, then in tried if now) > len(tried)
    return False
