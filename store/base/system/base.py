"""What is asked of each operating system, with the answer for one that offers nothing special."""

from __future__ import annotations

import errno
import os
import stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from subprocess import Popen

    StrPath = str | os.PathLike[str]

LOCKED = "it is locked"
_IN_THE_CLOUD = "it is in the cloud, and has not been downloaded"


class System:
    longest_path = 4096
    read_flags = os.O_RDONLY
    create_flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    folder_flags = os.O_RDONLY
    can_fork = False
    program_endings: tuple[str, ...] = ("",)
    has_cloud_files = False
    has_gnu_programs = True
    has_posix_shell = True
    lists_open_files = True
    syncs_file_systems = False
    # The folder of an organisation's settings for Claude Code.
    managed_settings = "/etc/claude-code"

    # Looking

    def open_to_read(self, path: str) -> int:
        """A descriptor. It never follows a link, waits on a FIFO, or fetches a file from the cloud."""
        if self.has_cloud_files and self.is_in_the_cloud(os.lstat(path)):
            raise OSError(errno.EAGAIN, _IN_THE_CLOUD, path)
        return os.open(path, self.read_flags)

    def is_in_the_cloud(self, status: os.stat_result) -> bool:
        return False

    def is_link(self, status: os.stat_result) -> bool:
        return stat.S_ISLNK(status.st_mode)

    def read_link(self, path: str) -> str:
        """Its target, as git would store it."""
        return os.readlink(path)

    def birth_time(self, path: str) -> float | None:
        """When the file itself was made, which a rename keeps. None where the disk does not say."""
        try:
            return getattr(os.lstat(path), "st_birthtime", None)
        except OSError:
            return None

    def change_time(self, path: str, status: os.stat_result) -> float:
        """When the file was last written, moved or given another mode. No program can set it back."""
        return status.st_ctime

    def permissions(self, mode: int) -> int:
        """The part of a mode that this system keeps."""
        return mode & 0o7777

    def is_in_own_group(self, status: os.stat_result) -> bool:
        """Whether the file has the group that a new one of ours gets."""
        return True

    def mounts(self) -> dict[str, str]:
        """The kind of disk that is mounted on each folder."""
        return {}

    def name_trouble(self, path: str) -> str:
        """Why no file can have this absolute path here. Empty if one can."""
        return ""

    def long_name(self, path: str) -> str:
        """The listed name of a file that also answers to a short one."""
        return os.path.basename(path)

    # Writing

    def replace(self, source: StrPath, destination: StrPath) -> None:
        os.replace(source, destination)

    def unlink(self, path: StrPath) -> None:
        os.unlink(path)

    def make_link(self, target: str, path: str) -> None:
        os.symlink(target, path)

    def why_held(self, path: str) -> str:
        """Why the system refuses to change this file, if it is not for lack of permission."""
        return ""

    def clone(self, source: int, destination: str) -> bool:
        """Creates `destination` sharing the blocks of the open file `source`, where the file system can."""
        return False

    def copy_attributes(self, model: str, path: str) -> None:
        """Gives a replacement its predecessor's owner and extended attributes, as far as we are allowed to."""

    # Locking

    def lock(self, descriptor: int, *, shared: bool) -> None:
        """Never waits. Raises BlockingIOError or PermissionError if another process holds it."""
        raise NotImplementedError

    def is_locked(self, path: str) -> bool:
        """Whether another process holds the file as databases do. Asking leaves no lock."""
        raise NotImplementedError

    # Syncing

    def sync_descriptor(self, descriptor: int) -> None:
        """Makes the file's bytes survive a power cut."""
        os.fsync(descriptor)

    def sync_file(self, path: str) -> None:
        """Its bytes are safe once `sync_folders` has followed."""
        raise NotImplementedError

    def sync_folders(self, folders: set[str]) -> None:
        """Makes the renames in them survive a power cut."""
        raise NotImplementedError

    def sync_file_system(self, folder: str) -> None:
        """Everything on the folder's disk at once. Only where `syncs_file_systems`."""
        raise NotImplementedError

    # Programs

    def fork(self) -> int:
        """Only where it `can_fork`."""
        raise NotImplementedError

    def usable_cores(self) -> int:
        return os.cpu_count() or 1

    def is_stand_in(self, program: str) -> bool:
        """Whether starting it would only offer to install the real one."""
        return False

    def require_plain_arguments(self, command: Sequence[str]) -> None:
        """Raises if the system would take part of an argument for another command."""

    def start_detached(self, command: list[str]) -> Popen[bytes]:
        """Starts a program that outlives us, with no terminal."""
        raise NotImplementedError

    def end_group(self, leader: int) -> None:
        """Kills what is left of the processes that a program started in a session of its own."""

    def with_private_mounts(self, line: str, mounts: Mapping[str, str]) -> list[str]:
        """What runs a shell line that sees each value's folder at its key's path. Empty if this system has no way."""
        return []

    def is_broken_pipe(self, error: OSError) -> bool:
        return isinstance(error, BrokenPipeError)

    def line_to_type(self, folder: str, words: Sequence[str], variables: Mapping[str, str] | None = None) -> str:
        """What runs a program in a folder, as the user's own shell reads it."""
        raise NotImplementedError

    def home_variables(self, home: str) -> dict[str, str]:
        """The environment that puts a user's own folders under `home`."""
        return {"HOME": home}

    def clipboard_commands(self) -> list[list[str]]:
        """Programs that may be there, best first."""
        raise NotImplementedError

    def editor_command(self) -> list[str]:
        raise NotImplementedError


def sync_path(path: str, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def one_on_each_disk(folders: set[str]) -> list[str]:
    return list({os.stat(folder).st_dev: folder for folder in folders}.values())


def chosen_editor() -> str | None:
    return os.environ.get("VISUAL") or os.environ.get("EDITOR")
