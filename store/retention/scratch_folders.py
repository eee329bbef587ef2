"""Private temporary folders that are removed even if their process is killed.

Each has a record in our data folder, and its process holds a lock beside that. A record with a free lock is a leftover.
"""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.files import load_document, private_folder, remove, remove_tree, save_document
from ckpt_tui.store.base.system import Lock, is_a_link

VERSION = 1
# In the environment of each process that works in a scratch folder. Its value is that folder.
MARK = "CKPT_TUI_BISECT"
_RECORDS = "scratch"


@contextmanager
def scratch_folder(data: Path) -> Iterator[str]:
    remove_abandoned(data)
    name = f"ckpt-bisect-{os.urandom(6).hex()}"
    record = Path(private_folder(data / _RECORDS), f"{name}.json")
    folder = os.path.join(os.path.realpath(tempfile.gettempdir()), name)
    try:
        with Lock(str(record.with_suffix(".lock"))):
            save_document(record, VERSION, {"folder": folder})
            os.mkdir(folder, 0o700)
            yield folder
    finally:
        remove_abandoned(data)


def remove_abandoned(data: Path) -> None:
    """One that can't be removed now keeps its record, for the next try."""
    for record in (data / _RECORDS).glob("*.json"):
        lock = record.with_suffix(".lock")
        with suppress(Problem, OSError):
            with Lock(str(lock), wait=0):
                folder = str(load_document(record, VERSION).get("folder"))
                if os.path.basename(folder) == record.stem and os.path.isdir(folder) and not is_a_link(folder):
                    end_processes_of(folder)
                    _remove(folder)
                remove(record)
            remove(lock)


def end_processes_of(folder: str) -> None:
    import psutil

    for process in psutil.process_iter(["environ"]):
        if (process.info["environ"] or {}).get(MARK) == folder and process.pid != os.getpid():
            with suppress(psutil.Error):
                process.kill()


def _remove(folder: str) -> None:
    """A test may have left folders that are read-only, as Go's module cache is."""
    for parent, names, _ in os.walk(folder):
        names[:] = [name for name in names if not is_a_link(os.path.join(parent, name))]
        for name in names:
            os.chmod(os.path.join(parent, name), 0o700)
    remove_tree(folder)
