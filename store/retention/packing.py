"""Packing the larger copies. Nothing is removed here, so a kill at any point loses nothing."""

from __future__ import annotations

import os
import shutil
import time
from hashlib import sha256

import zstandard
from pyfastcdc import FastCDC

from ckpt_tui.store.base.files import replace_whole
from ckpt_tui.store.base.system import sync_files
from ckpt_tui.store.content.blobs import Blobs, sizes_in
from ckpt_tui.store.content.packs import HEADING, LARGEST_CHUNK, DamagedPack

# A smaller file takes so few blocks of the disk that little could be gained.
SMALLEST_PACKED = 16_384
_USUAL_CHUNK = 1 << 15
# The next collection carries on.
_SECONDS = 45
_ROOM_LEFT_FREE = 200_000_000


def pack(blobs: Blobs) -> set[str]:
    """Returns the plain copies that may now go, since their packed form is verified and on the disk.

    No collection may sweep meanwhile.
    """
    packer, packed, deadline = _Packer(blobs), set(), time.monotonic() + _SECONDS
    large = [(size, digest) for digest, size in sizes_in(blobs.folder).items() if size >= SMALLEST_PACKED]
    for size, digest in sorted(large, reverse=True):
        if time.monotonic() > deadline:
            break
        try:
            if shutil.disk_usage(blobs.folder).free > size + _ROOM_LEFT_FREE and packer.pack(digest, size):
                packed.add(digest)
        except OSError:
            continue  # it stays plain, and the collection goes on to free what it can
    try:
        sync_files(sorted(packer.used), os.path.dirname(blobs.folder))
    except OSError:
        return set()
    return packed


class _Packer:
    """`used` also has the files that were there already: a run that was killed may not have synced them."""

    def __init__(self, blobs: Blobs) -> None:
        self._blobs, self._packs = blobs, blobs.packs
        self._chunker = FastCDC(_USUAL_CHUNK, max_size=LARGEST_CHUNK)
        self._compressor = zstandard.ZstdCompressor()
        self.used: set[str] = set()

    def pack(self, digest: str, size: int) -> bool:
        """False if the plain copy is damaged."""
        whole, chunks = sha256(), []
        with open(self._blobs.path(digest), "rb") as file:
            is_small = size <= LARGEST_CHUNK
            for piece in [file.read()] if is_small else (bytes(one.data) for one in self._chunker.cut_stream(file)):
                whole.update(piece)
                chunks.append(self._frame(piece))
        if whole.hexdigest() != digest:
            self._blobs.note_damage(digest)
            return False
        if not is_small:
            self._list(digest, chunks)
        return True

    def _frame(self, piece: bytes) -> str:
        """One that is here already is verified, and replaced only if it is damaged."""
        digest = sha256(piece).hexdigest()
        if self._packs.path(digest) not in self.used:
            try:
                self._packs.frame(digest)
            except DamagedPack:
                self._write(digest, self._compressor.compress(piece))
                self._packs.frame(digest)
            self.used.add(self._packs.path(digest))
        return digest

    def _list(self, digest: str, chunks: list[str]) -> None:
        try:
            is_listed = self._packs.chunks(digest) == chunks
        except (FileNotFoundError, DamagedPack):
            is_listed = False
        if not is_listed:
            self._write(digest, HEADING + "".join(f"{chunk}\n" for chunk in chunks).encode())
        self.used.add(self._packs.path(digest))

    def _write(self, digest: str, data: bytes) -> None:
        replace_whole(self._packs.path(digest), data, durable=False, via=self._blobs.staging)
