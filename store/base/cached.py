"""Disposable files that spare reading a large transcript again. One that is in any doubt counts as missing.

A file is a line of JSON that says what it is of, a line for each value, and the checksum of all that.
"""

from __future__ import annotations

import json
import os
import shutil
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from ckpt_tui.store.base.files import names_in, private_folder, remove
from ckpt_tui.store.base.system import CREATE_FLAGS

FOLDER = "sessions"
MOST_BYTES = 300_000_000
# What a file that is missing, damaged or of another shape raises while it is read.
UNUSABLE = (OSError, ValueError, TypeError, LookupError, AttributeError, StopIteration)
_CHECKSUM_LENGTH = 8
_BLOCK = 1 << 18
_LONGEST_WRITE_SECONDS = 600


@cache
def _version() -> str:
    """What is kept is the outcome of this code, so any change to the code retires it, with no number to forget."""
    store, digest = Path(__file__).parents[1], sha256()
    for module in sorted(path for package in ("base", "agents", "shell") for path in store.glob(f"{package}/**/*.py")):
        digest.update(module.read_bytes())
    return digest.hexdigest()


def checksum_of(file: BinaryIO, start: int, stop: int, so_far: int = 0) -> int:
    file.seek(start)
    for offset in range(start, stop, _BLOCK):
        so_far = zlib.crc32(file.read(min(_BLOCK, stop - offset)), so_far)
    return so_far


class CacheFile:
    """One kind of knowledge about one transcript."""

    def __init__(self, cache_folder: Path, transcript: str, kind: str) -> None:
        self._transcript = transcript
        self._folder = cache_folder / FOLDER
        self.path = self._folder / f"{sha256(os.fsencode(transcript)).hexdigest()[:32]}.{kind}"
        self._heading = {"transcript": transcript, "kind": kind, "version": _version()}

    @contextmanager
    def values(self) -> Iterator[Iterator[Any]]:
        """They are parsed one at a time, which bounds memory. Raises one of `UNUSABLE`."""
        with open(self.path, "rb") as file:
            length = os.fstat(file.fileno()).st_size - _CHECKSUM_LENGTH
            checksum = checksum_of(file, 0, length)
            is_whole = file.read() == b"%08x" % checksum
            file.seek(0)
            if not is_whole or _decoded(file.readline()) != self._heading:
                raise ValueError(f"{self.path} is damaged, or is not ours")
            yield (_decoded(line) for line in file if line.endswith(b"\n"))
        with suppress(OSError):
            os.utime(self.path)  # the least recently used go first

    def save(self, values: Iterable[object]) -> None:
        """A cache that can't be written only costs time."""
        temporary = self._folder / f"{os.urandom(6).hex()}.tmp"
        with suppress(OSError):
            private_folder(self._folder)
            try:
                with open(os.open(temporary, CREATE_FLAGS, 0o600), "wb") as file:
                    _write(file, self._heading, values)
                os.replace(temporary, self.path)
            finally:
                remove(temporary)
            if not os.path.exists(self._transcript):
                remove(self.path)  # it was purged meanwhile


def _write(file: BinaryIO, heading: object, values: Iterable[object]) -> None:
    checksum = 0
    for line in map(_encoded, chain([heading], values)):
        file.write(line)
        checksum = zlib.crc32(line, checksum)
    file.write(b"%08x" % checksum)


def _encoded(value: object) -> bytes:
    try:
        return orjson.dumps(value) + b"\n"
    except orjson.JSONEncodeError:  # a lone surrogate, or a named tuple
        return json.dumps(value).encode() + b"\n"


def _decoded(line: bytes) -> Any:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        return json.loads(line)


def tidy(cache_folder: Path) -> None:
    """Removes the files whose transcript is gone, and the least recently used of those that exceed `MOST_BYTES`."""
    kept = []
    with suppress(OSError):
        for name in names_in(cache_folder / FOLDER):
            path = cache_folder / FOLDER / name
            if _is_needed(path):
                status = path.stat()
                kept.append((status.st_mtime, status.st_size, path))
            else:
                remove(path)
        total = 0
        for _, size, path in sorted(kept, reverse=True):
            total += size
            if total > MOST_BYTES:
                remove(path)


def _is_needed(path: Path) -> bool:
    try:
        if path.suffix == ".tmp":
            return time.time() - path.stat().st_mtime < _LONGEST_WRITE_SECONDS
        with open(path, "rb") as file:
            return os.path.exists(_decoded(file.readline(_BLOCK))["transcript"])
    except UNUSABLE:
        return False


def discard_cached_sessions(cache_folder: Path) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        shutil.rmtree(cache_folder / FOLDER)
