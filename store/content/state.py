"""What is at a path, or what should be."""

from __future__ import annotations

import os
import stat
import time
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from hashlib import sha256

from ckpt_tui.store.base.errors import cause_of
from ckpt_tui.store.base.system import is_link, name_trouble, permissions, read_link
from ckpt_tui.store.content.blobs import digest_of, read_verified
from ckpt_tui.store.content.splices import Splice, spliced

# A file older than this can't change again without its times changing, even on a disk that counts in twos of seconds.
_SETTLED_SECONDS = 3
# The only way to ask for it is to set it.
UMASK = os.umask(0o077)
os.umask(UMASK)


class Shape(StrEnum):
    ABSENT = "absent"
    FILE = "file"
    LINK = "link"
    FOLDER = "folder"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class State:
    """Two states are equal if their shape, bytes and mode are. A link's bytes are its target."""

    shape: Shape
    digest: str = ""
    mode: int = 0
    size: int = field(default=0, compare=False)
    source: str | bytes | Splice = field(default=b"", compare=False, repr=False)
    modified: float = field(default=0.0, compare=False)
    hard_linked: bool = field(default=False, compare=False)
    obstacle: str = field(default="", compare=False)

    @classmethod
    def of_bytes(cls, data: bytes, mode: int) -> State:
        return cls(Shape.FILE, sha256(data).hexdigest(), permissions(mode), len(data), data)

    @classmethod
    def of_link(cls, target: bytes, modified: float = 0.0) -> State:
        return cls(Shape.LINK, sha256(target).hexdigest(), 0, len(target), target, modified)

    @classmethod
    def of_folder(cls, mode: int) -> State:
        return cls(Shape.FOLDER, mode=permissions(mode), obstacle="a folder is in the way")

    @property
    def exists(self) -> bool:
        return self.shape is not Shape.ABSENT

    @property
    def file_or_bytes(self) -> str | bytes:
        """Unverified, for whoever checks the digest as it copies."""
        return self.source if isinstance(self.source, str) else bytes(self.source)

    def read(self) -> bytes:
        """Exactly the bytes that `digest` names; otherwise it raises `Damaged`."""
        return read_verified(self.source, self.digest) if isinstance(self.source, str) else bytes(self.source)

    def changed_to(self, data: bytes) -> State:
        """A file of no known mode. What it shares with this one is held once."""
        source = data if isinstance(self.source, str) else spliced(data, self.source)
        return State(Shape.FILE, sha256(data).hexdigest(), 0, len(data), source)


ABSENT = State(Shape.ABSENT)


def with_executable(mode: int, executable: bool) -> int:
    """Git knows only whether a file is executable, so the rest of its mode stays."""
    if executable == bool(mode & 0o100):
        return mode
    return mode | (mode & 0o444) >> 2 if executable else mode & ~0o111


def look(path: str, *, fresh: bool = False) -> State:
    """Never follows a link at `path`. `fresh` reads the bytes even if the file's times say that it is unchanged."""
    if trouble := name_trouble(path):
        return State(Shape.OTHER, obstacle=trouble)
    try:
        status = os.lstat(path)
        if is_link(status):
            return State.of_link(os.fsencode(read_link(path)), status.st_mtime)
        if stat.S_ISDIR(status.st_mode):
            return State.of_folder(status.st_mode)
        if not stat.S_ISREG(status.st_mode):
            special = "a FIFO" if stat.S_ISFIFO(status.st_mode) else "a device or socket"
            return State(Shape.OTHER, obstacle=f"{special} is in the way")
        if fresh or time.time() - max(status.st_ctime, status.st_mtime) < _SETTLED_SECONDS:
            digest = digest_of(path)
        else:
            digest = _remembered_digest(path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except (FileNotFoundError, NotADirectoryError):
        return ABSENT
    except (OSError, ValueError) as error:
        return State(Shape.OTHER, obstacle=f"it can't be read: {cause_of(error)}")
    mode = permissions(status.st_mode)
    return State(Shape.FILE, digest, mode, status.st_size, path, status.st_mtime, status.st_nlink > 1)


@lru_cache(maxsize=20_000)
def _remembered_digest(path: str, *signature: int) -> str:
    return digest_of(path)
