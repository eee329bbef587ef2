"""Saved bytes, named by their SHA-256. The journal and the snapshots share them."""

from __future__ import annotations

import os
from hashlib import sha256

from ckpt_tui.store.errors import Problem
from ckpt_tui.store.files import private_folder, remove
from ckpt_tui.store.system import CREATE_FLAGS, READ_FLAGS, clone, sync_folder

CHUNK = 1 << 20


def digest_of(path: str) -> str:
    digest = sha256()
    with open(os.open(path, READ_FLAGS), "rb", buffering=0) as file:
        while chunk := file.read(CHUNK):
            digest.update(chunk)
    return digest.hexdigest()


def copy_file(source: str, destination: str) -> str:
    """Copies to a new private file, and returns the digest of what the copy holds."""
    with open(os.open(source, READ_FLAGS), "rb", buffering=0) as reading:
        if clone(reading.fileno(), destination):
            return digest_of(destination)
        digest = sha256()
        with open(os.open(destination, CREATE_FLAGS, 0o600), "wb") as writing:
            while chunk := reading.read(CHUNK):
                digest.update(chunk)
                writing.write(chunk)
    return digest.hexdigest()


def write_new(source: str | bytes, destination: str, *, durable: bool) -> str:
    """Creates a private file from bytes or from another file, and returns its digest."""
    if isinstance(source, str):
        digest = copy_file(source, destination)
    else:
        digest = sha256(source).hexdigest()
        with open(os.open(destination, CREATE_FLAGS, 0o600), "wb") as file:
            file.write(source)
    if durable:
        with open(destination, "r+b") as written:
            os.fsync(written.fileno())
    return digest


class Blobs:
    def __init__(self, data: str | os.PathLike[str], staging: str = "") -> None:
        self.folder = os.path.join(data, "blobs", "v1")
        self.staging = staging or os.path.join(data, "blobs", "staging")
        self._made: set[str] = set()

    def path(self, digest: str) -> str:
        return f"{self.folder}{os.sep}{digest[:2]}{os.sep}{digest[2:]}"

    def read(self, digest: str) -> bytes:
        with open(self.path(digest), "rb") as file:
            data = file.read()
        if sha256(data).hexdigest() != digest:
            raise Problem(f"The saved copy {self.path(digest)} is damaged.")
        return data

    def put(self, source: str | bytes, *, durable: bool = False) -> str:
        """Saves bytes, or a file's bytes. A durable save always writes afresh, so it heals a damaged copy."""
        if isinstance(source, bytes) and not durable:
            digest = sha256(source).hexdigest()
            if self._size_of(digest) == len(source):
                return digest
        temporary = f"{self._ensure(self.staging)}{os.sep}.{os.urandom(6).hex()}.tmp"
        try:
            digest = write_new(source, temporary, durable=durable)
            if not durable and isinstance(source, str) and self._size_of(digest) == os.path.getsize(temporary):
                remove(temporary)
                return digest
            folder = self._ensure(f"{self.folder}{os.sep}{digest[:2]}")
            os.replace(temporary, self.path(digest))
        except BaseException:
            remove(temporary)
            raise
        if durable:
            sync_folder(folder)
            sync_folder(self.folder)
        return digest

    def _size_of(self, digest: str) -> int:
        try:
            return os.stat(self.path(digest)).st_size
        except FileNotFoundError:
            return -1

    def _ensure(self, folder: str) -> str:
        if folder not in self._made:
            self._made.add(private_folder(folder))
        return folder
