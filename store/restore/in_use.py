"""Whether another program has a file open. Asking leaves no lock, so that program goes on as it was."""

from __future__ import annotations

import os
from collections.abc import Collection

from ckpt_tui.store.base.system import LISTS_OPEN_FILES, is_locked


def users_of(paths: Collection[str]) -> dict[str, str]:
    """For each file that is open elsewhere, the program that has it."""
    # A lock also shows the programs of other users and of containers, whose open files are hidden from us.
    users = {path: "another program" for path in paths if is_locked(path)}
    if not (paths and LISTS_OPEN_FILES):
        return users
    import psutil

    for process in psutil.process_iter():
        try:
            for file in process.open_files() if process.pid != os.getpid() else ():
                if file.path in paths:
                    users[file.path] = f"{process.name()} (process {process.pid})"
        except (psutil.Error, OSError):
            continue
    return users
