"""Once a command has run: which of the paths that were saved for it have changed with no time to show for it.

A file's time tells who wrote it. One that is gone has none, and one that was unpacked has the archive's.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.content.blobs import Blobs
from ckpt_tui.store.snapshots.manifest_file import load_fields
from ckpt_tui.store.snapshots.scan import FILE, HARD_LINKED, NOTHING
from ckpt_tui.store.snapshots.shelf import BEFORE, Shelf, is_of_a_step, time_of

# Other calls may have come and gone while this one ran.
_MOST_SEARCHED = 200


def changed_untimed(data: str, root: str, call: str) -> list[str]:
    for path in reversed(list(filter(is_of_a_step, Shelf(data, root).manifests()))[-_MOST_SEARCHED:]):
        try:
            fields = load_fields(path)
        except (Problem, OSError):
            continue
        if (fields.get("call"), fields.get("event")) == (call, BEFORE):
            return list(_untimed(Blobs(data), fields["named"], time_of(path))) if "named" in fields else []
    return []


def _untimed(blobs: Blobs, tree: str, began: float) -> Iterator[str]:
    """A folder that is gone stands for all that was in it. A tree lists each folder before its subfolders."""
    gone: set[str] = set()
    for folder, listing in json.loads(blobs.read(tree)).items():
        if folder[:-1] in gone or folder[:-1].rpartition("/")[0] in gone:
            gone.add(folder[:-1])
            continue
        for name, (kind, _, size, modified, _) in json.loads(blobs.read(listing)).items():
            if kind != NOTHING and not os.path.lexists(folder + name):
                gone.add(folder + name)
                yield os.path.normpath(folder + name)
            elif kind in (FILE, HARD_LINKED) and _is_backdated(folder + name, size, modified, began):
                yield os.path.normpath(folder + name)


def _is_backdated(path: str, size: int, modified: int, began: float) -> bool:
    status = os.lstat(path)
    return status.st_mtime < began and (status.st_size, status.st_mtime_ns) != (size, modified)
