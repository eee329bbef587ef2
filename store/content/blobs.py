"""Saved bytes, named by their SHA-256. The journal and the snapshots share them.

A copy is always known by its plain path. Once a collection has packed it, reading that path here finds the pack.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256

from ckpt_tui.store.base.errors import Damaged
from ckpt_tui.store.base.files import names_in, private_folder, remove
from ckpt_tui.store.base.system import CREATE_FLAGS, clone, open_to_read, replace_file, sync_descriptor
from ckpt_tui.store.content.packs import DIGEST_LENGTH, Packs

CHUNK = 1 << 20
_SMALL = 1 << 15
_COPIES = f"{os.sep}blobs{os.sep}v1{os.sep}"
_NEVER = float("inf")


def read_verified(path: str, digest: str) -> bytes:
    try:
        data = read_file(path)
    except OSError:
        if pieces := _packed(path):
            return b"".join(pieces)
        _noticed_damage(path, None)
        raise
    found = sha256(data).hexdigest()
    if found == digest:
        return data
    if pieces := _packed(path):
        return b"".join(pieces)
    if _noticed_damage(path, found):
        raise Damaged(f"The saved copy {path} is damaged.")
    raise Damaged(f"{path} changed while it was in use.")


def is_stored(path: str) -> bool:
    return os.path.exists(path) or _packed(path) is not None


def start_of_packed(path: str) -> bytes:
    """Empty if it is not a packed copy, or can't be read."""
    with suppress(OSError):
        return next(_packed(path) or iter(()), b"")
    return b""


def _blob_at(path: str) -> tuple[Blobs, str] | None:
    data, is_blob, name = path.rpartition(_COPIES)
    digest = name.replace(os.sep, "")
    return (Blobs(data), digest) if is_blob and len(digest) == DIGEST_LENGTH else None


def _packed(path: str) -> Iterator[bytes] | None:
    blob = _blob_at(path)
    return _unpacking(*blob) if blob and blob[0].packs.has(blob[1]) else None


def _unpacking(blobs: Blobs, digest: str) -> Iterator[bytes]:
    try:
        yield from blobs.packs.pieces(digest)
    except Damaged:
        blobs.note_damage(digest)
        raise


def read_file(path: str) -> bytes:
    """A file object costs three system calls more, which counts when most files are small."""
    descriptor = open_to_read(path)
    try:
        start = os.read(descriptor, _SMALL)
        if not os.read(descriptor, 1):
            return start
        os.lseek(descriptor, 0, os.SEEK_SET)
        with open(descriptor, "rb", buffering=0, closefd=False) as file:
            return file.readall()
    finally:
        os.close(descriptor)


def _noticed_damage(path: str, found: str | None) -> bool:
    """Whether `path` is a blob that does not hold what its name says. If so, the next snapshot is told."""
    blob = _blob_at(path)
    if blob is None or blob[1] == found:
        return False
    blob[0].note_damage(blob[1])
    return True


def digest_of(path: str) -> str:
    """`hashlib.file_digest` takes nearly twice as long for a small file."""
    digest = sha256()
    with open(open_to_read(path), "rb", buffering=0) as file:
        while chunk := file.read(CHUNK):
            digest.update(chunk)
    return digest.hexdigest()


def copy_file(source: str, destination: str, deadline: float = _NEVER) -> str:
    """Copies to a new private file, and returns the digest of what the copy holds. `deadline` is monotonic."""
    with open(open_to_read(source), "rb", buffering=0) as reading:
        if clone(reading.fileno(), destination):
            return digest_of(destination)
        digest = sha256()
        with open(os.open(destination, CREATE_FLAGS, 0o600), "wb") as writing:
            while chunk := reading.read(CHUNK):
                if time.monotonic() > deadline:
                    raise TimeoutError
                digest.update(chunk)
                writing.write(chunk)
    return digest.hexdigest()


def create(path: str, data: bytes) -> None:
    descriptor, rest = os.open(path, CREATE_FLAGS, 0o600), memoryview(data)
    try:
        while rest:
            rest = rest[os.write(descriptor, rest) :]
    finally:
        os.close(descriptor)


def _copy_or_unpack(source: str, destination: str) -> str:
    blob = _blob_at(source)
    if blob is None:
        return copy_file(source, destination)
    blobs, digest = blob
    try:
        found = copy_file(source, destination)
        if found == digest or not blobs.packs.has(digest):
            _noticed_damage(source, found)
            return found
        remove(destination)
    except FileNotFoundError:
        if not blobs.packs.has(digest):
            raise
    with open(os.open(destination, CREATE_FLAGS, 0o600), "wb") as file:
        file.writelines(_unpacking(blobs, digest))
    return digest


def sizes_in(folder: str) -> dict[str, int]:
    """The size of each copy in a folder of plain or of packed ones, by digest."""
    sizes = {}
    for start in names_in(folder):
        for rest in names_in(os.path.join(folder, start)):
            with suppress(FileNotFoundError):
                sizes[start + rest] = os.path.getsize(f"{folder}{os.sep}{start}{os.sep}{rest}")
    return sizes


def write_new(source: str | bytes, destination: str, *, durable: bool) -> str:
    """Creates a private file from bytes or from another file, and returns its digest."""
    if isinstance(source, str):
        digest = _copy_or_unpack(source, destination)
    else:
        digest = sha256(source).hexdigest()
        create(destination, source)
    if durable:
        with open(destination, "r+b") as written:
            sync_descriptor(written.fileno())
    return digest


class Blobs:
    def __init__(self, data: str | os.PathLike[str], staging: str = "") -> None:
        self.folder = os.path.join(data, "blobs", "v1")
        self.packs = Packs(data)
        self.staging = staging or os.path.join(data, "blobs", "staging")
        self._damage = os.path.join(data, "blobs", "damaged")
        self._has_notes: bool | None = None
        self._made: set[str] = set()

    def path(self, digest: str) -> str:
        return f"{self.folder}{os.sep}{digest[:2]}{os.sep}{digest[2:]}"

    def read(self, digest: str) -> bytes:
        return read_verified(self.path(digest), digest)

    def put(self, source: str | bytes, deadline: float = _NEVER) -> str:
        """Saves bytes, or a file's bytes. A plain copy that is here already is verified, and replaced only if damaged.

        A whole one must stay: it may have been synced to the disk, and its replacement would not be.
        """
        if isinstance(source, bytes):
            digest = sha256(source).hexdigest()
            if self._holds(digest, source):
                return digest
        temporary = f"{self._ensure(self.staging)}{os.sep}.{os.urandom(6).hex()}.tmp"
        try:
            if isinstance(source, bytes):
                create(temporary, source)
            else:
                digest = copy_file(source, temporary, deadline)
                if self.is_whole(digest):
                    remove(temporary)
                    return digest
            self._ensure(f"{self.folder}{os.sep}{digest[:2]}")
            replace_file(temporary, self.path(digest))
        except BaseException:
            remove(temporary)
            raise
        if self._has_notes is None:
            self._has_notes = bool(names_in(self._damage))
        if self._has_notes:
            self.forget_damage(digest)
        return digest

    def is_whole(self, digest: str) -> bool:
        try:
            return digest_of(self.path(digest)) == digest
        except OSError:
            return False

    def _holds(self, digest: str, data: bytes) -> bool:
        try:
            with open(open_to_read(self.path(digest)), "rb") as file:
                return file.read(len(data) + 1) == data
        except OSError:
            return False

    def note_damage(self, digest: str) -> None:
        """The note's time is when the damage was first found."""
        with suppress(OSError):  # noted already, or nothing can be written here, a new copy included
            create(os.path.join(private_folder(self._damage), digest), b"")

    def forget_damage(self, digest: str) -> None:
        remove(os.path.join(self._damage, digest))

    def known_damage(self) -> dict[str, int]:
        """When each damaged or missing copy was found, by digest."""
        found = {}
        for digest in names_in(self._damage):
            with suppress(FileNotFoundError):
                found[digest] = os.stat(os.path.join(self._damage, digest)).st_mtime_ns
        return found

    def _ensure(self, folder: str) -> str:
        if folder not in self._made:
            self._made.add(private_folder(folder))
        return folder
