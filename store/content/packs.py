"""Saved bytes once they are packed: compressed, and cut into chunks that versions of a file share.

A file in `blobs/v2` is named by the SHA-256 of what it stands for. It is one Zstandard frame of at most
`LARGEST_CHUNK` bytes, or else `HEADING` and the digests of its chunks, one a line. Each chunk is such a frame.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from hashlib import sha256

from ckpt_tui.store.base.errors import Damaged

HEADING = b"ckpt-tui chunks\n"
_FRAME_MARK = b"\x28\xb5\x2f\xfd"
LARGEST_CHUNK = 1 << 17
DIGEST_LENGTH = 64


class DamagedPack(Damaged):
    """`path` is the file that is at fault, which may be a chunk that several copies need."""

    def __init__(self, path: str) -> None:
        super().__init__(f"The saved copy {path} is damaged.")
        self.path = path


class Packs:
    def __init__(self, data: str | os.PathLike[str]) -> None:
        self.folder = os.path.join(data, "blobs", "v2")

    def path(self, digest: str) -> str:
        return f"{self.folder}{os.sep}{digest[:2]}{os.sep}{digest[2:]}"

    def has(self, digest: str) -> bool:
        return os.path.exists(self.path(digest))

    def chunks(self, digest: str) -> list[str] | None:
        """The digests of the copy's chunks; None if it is a single frame."""
        with open(self.path(digest), "rb") as file:
            start = file.read(len(HEADING))
            if start.startswith(_FRAME_MARK):
                return None
            *chunks, rest = file.read().decode("ascii", "replace").split("\n")
        are_digests = all(len(chunk) == DIGEST_LENGTH and chunk.isascii() and chunk.isalnum() for chunk in chunks)
        if start != HEADING or rest or not (chunks and are_digests):
            raise DamagedPack(self.path(digest))
        return chunks

    def pieces(self, digest: str) -> Iterator[bytes]:
        """Each is verified before it is given, and the whole at the end."""
        chunks = self.chunks(digest)
        if chunks is None:
            yield self.frame(digest)
            return
        whole = sha256()
        for chunk in chunks:
            piece = self.frame(chunk)
            whole.update(piece)
            yield piece
        if whole.hexdigest() != digest:
            raise DamagedPack(self.path(digest))

    def frame(self, digest: str) -> bytes:
        import zstandard  # slow to import, and most copies are not packed

        try:
            with open(self.path(digest), "rb") as file:
                # As a stream, so that a damaged size can't ask for any amount of memory.
                data = zstandard.ZstdDecompressor().stream_reader(file).read(LARGEST_CHUNK)
        except (FileNotFoundError, zstandard.ZstdError) as error:
            raise DamagedPack(self.path(digest)) from error
        if sha256(data).hexdigest() != digest:
            raise DamagedPack(self.path(digest))
        return data
