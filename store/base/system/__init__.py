"""Everything that differs between operating systems: `base.py` says what is asked, and one module a system answers.

The hook imports this, so it stays light.
"""

from __future__ import annotations

import os
import sys
import time

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import folder_of, folders_above, inside
from ckpt_tui.store.base.system.base import one_on_each_disk

if sys.platform == "win32":
    from ckpt_tui.store.base.system.windows import Windows as _ThisSystem
elif sys.platform == "darwin":
    from ckpt_tui.store.base.system.macos import MacOS as _ThisSystem
elif sys.platform == "linux":
    from ckpt_tui.store.base.system.linux import Linux as _ThisSystem
else:
    from ckpt_tui.store.base.system.posix import Posix as _ThisSystem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_system = _ThisSystem()
WINDOWS = sys.platform == "win32"
CREATE_FLAGS = _system.create_flags
FOLDER_FLAGS = _system.folder_flags
CAN_FORK = _system.can_fork
LONGEST_PATH = _system.longest_path
MANAGED_SETTINGS = _system.managed_settings
HAS_GNU_PROGRAMS = _system.has_gnu_programs
HAS_POSIX_SHELL = _system.has_posix_shell
LISTS_OPEN_FILES = _system.lists_open_files
PROGRAM_ENDINGS = _system.program_endings
birth_time = _system.birth_time
change_time = _system.change_time
clone = _system.clone
copy_attributes = _system.copy_attributes
editor_command = _system.editor_command
end_group = _system.end_group
fork = _system.fork
home_variables = _system.home_variables
is_broken_pipe = _system.is_broken_pipe
is_in_own_group = _system.is_in_own_group
is_link = _system.is_link
is_locked = _system.is_locked
is_stand_in = _system.is_stand_in
line_to_type = _system.line_to_type
long_name = _system.long_name
make_link = _system.make_link
mounts = _system.mounts
name_trouble = _system.name_trouble
open_to_read = _system.open_to_read
permissions = _system.permissions
read_link = _system.read_link
replace_file = _system.replace
require_plain_arguments = _system.require_plain_arguments
start_detached = _system.start_detached
sync_descriptor = _system.sync_descriptor
unlink = _system.unlink
usable_cores = _system.usable_cores
why_held = _system.why_held
with_private_mounts = _system.with_private_mounts

_MOST_SYNCED_SINGLY = 32


class Busy(Problem):
    """Another process holds the lock."""


class Lock:
    """A lock that the system releases when its holder dies, so it can never go stale.

    The wait ends early once `wanted` returns False. Importing filelock or portalocker would add over 60 ms to a hook.
    """

    def __init__(
        self, path: str, *, shared: bool = False, wait: float = 60, wanted: Callable[[], bool] = lambda: True
    ) -> None:
        self._path, self._shared, self._wait, self._wanted = path, shared, wait, wanted

    def __enter__(self) -> None:
        self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        deadline = time.monotonic() + self._wait
        while not self._try():
            if time.monotonic() >= deadline or not self._wanted():
                os.close(self._descriptor)
                raise Busy("Another ckpt-tui is writing.", "Try again in a moment.")
            time.sleep(0.01)

    def __exit__(self, *failure: object) -> None:
        os.close(self._descriptor)

    def _try(self) -> bool:
        try:
            _system.lock(self._descriptor, shared=self._shared)
        except (BlockingIOError, PermissionError):
            return False
        return True


def sync_files(paths: list[str], up_to: str = "") -> None:
    """Puts the files' bytes and names on the disk, and the names of their folders below `up_to`."""
    folders = set(map(folder_of, paths))
    if up_to:
        folders |= {folder for folder in folders_above(paths) if inside(folder, up_to)}
    if not _synced_at_once(folders, len(paths)):
        for path in paths:
            _system.sync_file(path)
        sync_folders(folders)


def sync_folders(folders: set[str]) -> None:
    if not _synced_at_once(folders, len(folders)):
        _system.sync_folders(folders)


def sync_folder(folder: str) -> None:
    _system.sync_folders({folder})


def _synced_at_once(folders: set[str], changes: int) -> bool:
    """For many changes, one flush of their file system is far quicker than a sync for each."""
    if changes <= _MOST_SYNCED_SINGLY or not _system.syncs_file_systems:
        return False
    for folder in one_on_each_disk(folders):
        _system.sync_file_system(folder)
    return True


def is_a_link(path: str) -> bool:
    """As `os.path.islink`, which misses a junction."""
    try:
        return is_link(os.lstat(path))
    except (OSError, ValueError):
        return False


def find_program(name: str) -> str | None:
    """Only in the folders that PATH names in full. Windows would look in the current one first."""
    folders = filter(os.path.isabs, os.get_exec_path())
    paths = (os.path.join(folder, name + ending) for folder in folders for ending in PROGRAM_ENDINGS)
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), None)


def python_command(module: str, *arguments: str) -> list[str]:
    """Runs one of our modules. -P keeps the user's own files, in the current folder, off the import path."""
    return [sys.executable, "-P", "-m", module, *arguments]


def clipboard_command() -> list[str] | None:
    for name, *arguments in _system.clipboard_commands():
        if program := find_program(name):
            return [program, *arguments]
    return None
