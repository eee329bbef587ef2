"""The disk as it is now."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Iterator

from ckpt_tui.store.base.system import birth_time, change_time, is_link
from ckpt_tui.store.content.disk import Disk
from ckpt_tui.store.content.state import ABSENT, Shape, State
from ckpt_tui.store.facts.events import BEGINNING
from ckpt_tui.store.facts.version import Evidence, Version
from ckpt_tui.store.snapshots.rules import Rules

_WALK_SECONDS = 5
_LONGEST_COMMAND = 1


def version_today(disk: Disk, path: str, state: State) -> Version | None:
    """None for what can't be read. A folder that holds anything counts as no file, as it does in a snapshot."""
    if state.shape is Shape.OTHER:
        return None
    if not state.exists or disk.spelling(path) != path or (state.shape is Shape.FOLDER and disk.names_in(path)):
        return Version.of_state(ABSENT, Evidence.DISK)
    version = Version.of_state(state, Evidence.DISK, state.modified or None)
    if state.shape is Shape.FILE and not disk.keeps_modes(path):
        version = version._replace(mode=None)
    return version._replace(born=birth_time(path), placed=_change_time(path), rebuilt=True)


def _change_time(path: str) -> float | None:
    try:
        return change_time(path, os.lstat(path))
    except OSError:
        return None


def walk(root: str, rules: Rules) -> Iterator[tuple[str, os.stat_result]]:
    """Every file that a snapshot would look at, or as many as there is time for."""
    deadline, waiting = time.monotonic() + _WALK_SECONDS, [""]
    while waiting and time.monotonic() < deadline:
        folder = waiting.pop()
        try:
            with os.scandir(os.path.join(root, folder)) as listing:
                entries = [(entry, entry.stat(follow_symlinks=False)) for entry in listing if entry.name != ".git"]
        except OSError:
            continue
        for entry, status in entries:
            if not stat.S_ISDIR(status.st_mode) or is_link(status):
                yield os.path.normpath(entry.path), status
            elif not rules.against_folder(f"{folder}{entry.name}/", entry.name, ignored=False):
                waiting.append(f"{folder}{entry.name}/")


def there_since(path: str) -> float:
    """As early as the file's own times allow. One that is gone may always have been there."""
    try:
        status = os.lstat(path)
    except OSError:
        return BEGINNING
    modified = status.st_mtime
    if is_link(status):
        return modified + _LONGEST_COMMAND  # what the same command did before `ln` was done to something else
    # An edit by rename gives a new birth time, but within the command that a pattern is matched for.
    return min(modified, birth_time(path) or modified) - _LONGEST_COMMAND
