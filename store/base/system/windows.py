"""Windows."""

from __future__ import annotations

import errno
import os
import stat
import sys
import time

assert sys.platform == "win32"

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import has_drive, windows_name_trouble
from ckpt_tui.store.base.system import windows_calls as calls
from ckpt_tui.store.base.system.base import System, chosen_editor, sync_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from subprocess import Popen

    from ckpt_tui.store.base.system.base import StrPath

_OPEN_ELSEWHERE = "it is open in another program"
# Offline, and fetched when read. "Fetched when opened" shows only in a folder's listing.
_IN_THE_CLOUD = 0x1000 | 0x400000
_KEPT_ATTRIBUTES = stat.FILE_ATTRIBUTE_HIDDEN | stat.FILE_ATTRIBUTE_SYSTEM | stat.FILE_ATTRIBUTE_NOT_CONTENT_INDEXED
_USUAL_LONGEST_PATH = 259
_NO_PRIVILEGE = 1314
# Virus scanners and indexers hold a file for a moment after each write.
_WAITS = (0.01, 0.02, 0.05, 0.1, 0.2)


class Windows(System):
    read_flags = System.read_flags | os.O_BINARY
    create_flags = System.create_flags | os.O_BINARY
    managed_settings = r"C:\Program Files\ClaudeCode"
    program_endings = (".exe", ".cmd", ".bat")
    has_cloud_files = True
    has_posix_shell = False
    # Listing a process's handles takes seconds, and can hang. `is_locked` sees every open file anyway.
    lists_open_files = False

    def open_to_read(self, path: str) -> int:
        if self.is_link(os.lstat(path)):
            raise OSError(errno.ELOOP, "it is a link", path)
        try:
            return super().open_to_read(path)
        except PermissionError as error:
            if calls.is_denied_by_sharing(path, calls.READ, calls.SHARE_ALL):
                raise PermissionError(error.errno, _OPEN_ELSEWHERE, path) from error
            raise

    def is_in_the_cloud(self, status: os.stat_result) -> bool:
        return bool(status.st_file_attributes & _IN_THE_CLOUD)

    def is_link(self, status: os.stat_result) -> bool:
        """Python shows a junction as a folder."""
        return stat.S_ISLNK(status.st_mode) or status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT

    def read_link(self, path: str) -> str:
        target = os.readlink(path)
        return target if has_drive(target) else target.replace("\\", "/")

    def birth_time(self, path: str) -> float | None:
        """Wine gives the last write, by which a file that was overwritten would pass for a new one."""
        if calls.IS_WINE:
            return None
        try:
            status = os.lstat(path)
        except OSError:
            return None
        return getattr(status, "st_birthtime", status.st_ctime)

    def change_time(self, path: str, status: os.stat_result) -> float:
        """Python's `st_ctime` is the birth time here."""
        return calls.change_time(path) or max(status.st_ctime, status.st_mtime)

    def permissions(self, mode: int) -> int:
        return 0o666 if mode & 0o200 else 0o444

    def name_trouble(self, path: str) -> str:
        if len(path) > _USUAL_LONGEST_PATH and not calls.has_long_paths():
            return f"its path is over {_USUAL_LONGEST_PATH} characters, and long paths are off in Windows"
        return windows_name_trouble(path)

    def long_name(self, path: str) -> str:
        return os.path.basename(calls.long_path(path) if "~" in path else path)

    def replace(self, source: StrPath, destination: StrPath) -> None:
        _insist(lambda: self._replace_once(source, destination), destination)

    def _replace_once(self, source: StrPath, destination: StrPath) -> None:
        try:
            os.replace(source, destination)
        except PermissionError:
            if not self._is_a_link_to_a_folder(destination):
                raise
            _replace_link(source, destination)

    def _is_a_link_to_a_folder(self, path: StrPath) -> bool:
        try:
            status = os.lstat(path)
        except OSError:
            return False
        return self.is_link(status) and bool(status.st_file_attributes & stat.FILE_ATTRIBUTE_DIRECTORY)

    def unlink(self, path: StrPath) -> None:
        _insist(lambda: os.unlink(path), path)

    def make_link(self, target: str, path: str) -> None:
        """Only some users may make a symbolic link. Anyone may make a junction, which names a folder in full."""
        import _winapi

        target = target.replace("/", "\\")  # a link with slashes would lead nowhere
        is_folder = os.path.isdir(os.path.join(os.path.dirname(path), target))
        try:
            os.symlink(target, path, target_is_directory=is_folder)
        except OSError as error:
            if error.winerror != _NO_PRIVILEGE:
                raise
            if not (is_folder and os.path.isabs(target)):
                raise Problem("it is a symbolic link, and Windows makes those only in Developer Mode") from error
            _winapi.CreateJunction(target.removeprefix("\\\\?\\"), path)

    def why_held(self, path: str) -> str:
        return _OPEN_ELSEWHERE if self.is_locked(path) else ""

    def copy_attributes(self, model: str, path: str) -> None:
        """Named streams, flags such as "hidden", and who may open it."""
        import shutil
        from contextlib import suppress

        for stream in calls.named_streams(model):
            with suppress(OSError), open(model + stream, "rb") as old, open(path + stream, "wb") as new:
                shutil.copyfileobj(old, new)
        with suppress(OSError):
            if kept := os.lstat(model).st_file_attributes & _KEPT_ATTRIBUTES:
                calls.set_attributes(path, os.lstat(path).st_file_attributes | kept)
        calls.copy_access_list(model, path)

    def lock(self, descriptor: int, *, shared: bool) -> None:
        calls.lock(descriptor, shared=shared)

    def is_locked(self, path: str) -> bool:
        """Sharing nothing also shows a program that lets others delete its file, as Node does."""
        return calls.is_denied_by_sharing(path, calls.DELETE, calls.SHARE_NOTHING)

    def sync_file(self, path: str) -> None:
        sync_path(path, os.O_RDWR)

    def sync_folders(self, folders: set[str]) -> None:
        """Windows documents no such call. NTFS logs each rename, so it happens whole or not at all."""

    def require_plain_arguments(self, command: Sequence[str]) -> None:
        """npm installs programs as batch files, and `cmd.exe` reads their arguments by rules of its own."""
        if command[0].lower().endswith((".cmd", ".bat")):
            for word in command[1:]:
                if not set(word).isdisjoint("&|<>^%!\r\n"):
                    raise Problem(f"{command[0]} is a batch file, which can't safely be given {word!r}.")

    def start_detached(self, command: list[str]) -> Popen[bytes]:
        import subprocess

        nowhere, apart = subprocess.DEVNULL, subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        # A folder can't be removed while it is some program's current one.
        home = os.path.dirname(sys.executable)
        return subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, creationflags=apart, cwd=home)

    def is_broken_pipe(self, error: OSError) -> bool:
        """The C library reports a write to a closed pipe as an invalid argument."""
        is_a_write = error.filename is None and error.winerror is None
        return isinstance(error, BrokenPipeError) or (error.errno == errno.EINVAL and is_a_write)

    def line_to_type(self, folder: str, words: Sequence[str], variables: Mapping[str, str] | None = None) -> str:
        from ckpt_tui.store.base.system import shells

        shell = _users_shell()
        if shell == "cmd.exe":
            return shells.for_cmd(folder, words, variables or {})
        if shell in ("powershell.exe", "pwsh.exe"):
            return shells.for_powershell(folder, words, variables or {})
        return shells.for_posix(folder.replace("\\", "/"), words, variables or {})

    def home_variables(self, home: str) -> dict[str, str]:
        local, roaming = (os.path.join(home, "AppData", name) for name in ("Local", "Roaming"))
        return {"USERPROFILE": home, "WIN_PD_OVERRIDE_LOCAL_APPDATA": local, "WIN_PD_OVERRIDE_APPDATA": roaming}

    def clipboard_commands(self) -> list[list[str]]:
        return [["clip"]]

    def editor_command(self) -> list[str]:
        import shlex
        import shutil

        program, *arguments = (word.strip('"') for word in shlex.split(chosen_editor() or "notepad", posix=False))
        return [shutil.which(program) or program, *arguments]  # `code` is a batch file, found only by its full name


def _insist(change: Callable[[], None], path: StrPath) -> None:
    """Windows neither replaces nor removes a file that is read-only, or that another program has open."""
    for wait in _WAITS:
        try:
            return change()
        except PermissionError:
            if _is_read_only(path):
                return _while_writable(lambda: _insist(change, path), path)
            time.sleep(wait)
    return change()


def _replace_link(source: StrPath, link: StrPath) -> None:
    """Nothing can be renamed over a folder, and to Windows a link to a folder is one."""
    aside = f"{os.fspath(source)}.old"
    os.rename(link, aside)
    try:
        os.rename(source, link)
    except OSError:
        os.rename(aside, link)
        raise
    _insist(lambda: os.unlink(aside), aside)


def _is_read_only(path: StrPath) -> bool:
    try:
        mode = os.lstat(path).st_mode
    except OSError:
        return False
    return stat.S_ISREG(mode) and not mode & stat.S_IWRITE


def _while_writable(change: Callable[[], None], path: StrPath) -> None:
    os.chmod(path, stat.S_IREAD | stat.S_IWRITE)
    if _is_read_only(path):
        raise PermissionError(errno.EACCES, "it is read-only", path)
    try:
        change()
    except OSError:
        os.chmod(path, stat.S_IREAD)
        raise


def _users_shell() -> str:
    """The nearest one among the programs that started us. No variable tells, since each inherits the others'."""
    from contextlib import suppress

    import psutil

    with suppress(psutil.Error, OSError):
        for parent in psutil.Process().parents():
            name = parent.name().lower()
            # `cmd /c` only runs a batch file for someone else.
            if name == "cmd.exe" and "/c" in map(str.lower, parent.cmdline()):
                continue
            if name in ("cmd.exe", "powershell.exe", "pwsh.exe", "bash.exe", "sh.exe", "zsh.exe", "fish.exe"):
                return name
    return "bash.exe" if os.environ.get("MSYSTEM") else "powershell.exe"
