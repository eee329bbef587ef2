"""What can be told of a file that git stores through a filter, without running the filter."""

from __future__ import annotations

import os

from ckpt_tui.store.content.state import look
from ckpt_tui.store.git.index import Staged
from ckpt_tui.store.git.lfs import LARGEST_POINTER, lfs_digest
from ckpt_tui.store.git.repository import Repository


def sameness(repository: Repository, oids: dict[str, str]) -> dict[str, bool | None]:
    """Whether each file is what its blob stands for, or None if only the filter could say.

    `oids` has the blobs of files whose own bytes do not match them. One with no filter is left out.
    """
    drivers = repository.filters_of(oids)
    if not drivers:
        return {}
    blobs = repository.small_blobs({oids[name] for name in drivers}, LARGEST_POINTER)
    verdicts: dict[str, bool | None] = {}
    for name, driver in drivers.items():
        path = os.path.join(repository.root, name)
        if digest := lfs_digest(blobs.get(oids[name], b"")):
            verdicts[name] = look(path).digest == digest
        elif driver in repository.git.filters:
            verdicts[name] = _by_index(path, oids[name], repository.index.get(name))
    return verdicts


def _by_index(path: str, oid: str, staged: Staged | None) -> bool | None:
    """The index has the blob that the filter last made of the file, and the file's time and size then."""
    if staged is None or staged.stat is None:
        return None
    status = os.lstat(path)
    same_size = staged.stat.size == status.st_size % 2**32
    if same_size and staged.stat.modified_ns == status.st_mtime_ns:
        return staged.entry.oid == oid
    if staged.entry.oid == oid and staged.stat.size and not same_size:
        return False
    return None
