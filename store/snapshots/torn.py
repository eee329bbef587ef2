"""Telling that a database was written while its files were copied."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Mapping

from ckpt_tui.store.content import companions
from ckpt_tui.store.content.blobs import digest_of
from ckpt_tui.store.snapshots.statuses import Status, status_of


def copied_mid_write(
    folder: str, statuses: Mapping[str, Status], copied: Mapping[str, str], is_fresh: Callable[[Status], bool]
) -> list[str]:
    """The copied files of each database that did not hold still from the folder's listing until now.

    `folder` ends in a separator, and `copied` has digests by name.
    """
    files = {name: status for name, status in statuses.items() if stat.S_ISREG(status[0])}
    mains = {name: companions.main_file(name, status[1]) for name, status in files.items()}
    databases: dict[str, dict[str, Status]] = {main: {} for main in mains.values() if main}
    for name, main in mains.items() if databases else ():
        if (main or name) in databases:
            databases[main or name][name] = files[name]
    torn = []
    for main, members in databases.items():
        ours = [name for name in members if name in copied]
        heads = [companions.head_of(folder + name) for name in members] if ours else []
        if not (ours and companions.is_database(main, heads)):
            continue
        in_transaction = any(head.startswith(companions.HOT_JOURNAL) for head in heads)
        has_grown = any(name not in statuses for name in _lasting(companions.names_on_disk(folder, main)))
        fresh = {name: copied[name] for name in ours if is_fresh(members[name])}
        if in_transaction or has_grown or not _held_still(folder, members, fresh):
            torn += ours
    return torn


def _lasting(names: list[str]) -> list[str]:
    return [name for name in names if not name.endswith(companions.SCRATCH)]


def _held_still(folder: str, members: Mapping[str, Status], fresh: Mapping[str, str]) -> bool:
    try:
        for name in _lasting(list(members)):
            # Only the mode, size and times: a folder's listing has no inodes on Windows.
            if members[name][:4] != status_of(os.lstat(folder + name))[:4]:
                return False
            if name in fresh and digest_of(folder + name) != fresh[name]:
                return False
    except OSError:
        return False
    return True
