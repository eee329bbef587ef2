"""Our own small files: private folders, and versioned JSON that is replaced whole."""

from __future__ import annotations

import json
import os

from ckpt_tui.store.base.errors import Problem, TooNew
from ckpt_tui.store.base.system import CREATE_FLAGS, replace_file, sync_descriptor, sync_folder, unlink

TYPE_CHECKING = False  # importing `typing` would cost the hook a few milliseconds
if TYPE_CHECKING:
    from typing import Any

    StrPath = str | os.PathLike[str]


def private_folder(path: StrPath) -> str:
    """Creates the folder, and any missing above it, for the user's eyes only."""
    folder = os.fspath(path)
    make_folders(folder, 0o700)
    return folder


def make_folders(folder: str, mode: int = 0o777) -> None:
    """`os.makedirs` calls itself for each missing folder, which overflows the stack in a deep tree."""
    missing: list[str] = []
    while folder and folder not in missing[-1:] and not os.path.isdir(folder):
        missing.append(folder)
        folder = os.path.dirname(folder)
    for path in reversed(missing):
        os.makedirs(path, mode, exist_ok=True)


def private_opener(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def names_in(folder: StrPath) -> list[str]:
    """Sorted; none if the folder is not there."""
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError:
        if os.path.isfile(folder):  # not every system has the same word for that
            return []
        raise


def signature_of(path: str) -> tuple[int, ...] | None:
    """Differs once the file has been written, replaced or moved. None if there is none."""
    try:
        status = os.lstat(path)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def remove(path: StrPath) -> None:
    try:
        unlink(path)
    except (FileNotFoundError, NotADirectoryError):
        return


def remove_tree(folder: StrPath) -> None:
    """As `shutil.rmtree`, which on Windows stops at a file that is read-only."""
    import shutil

    def try_harder(call: object, path: str, failure: tuple[object, BaseException, object]) -> None:
        if call is not os.unlink:
            raise failure[1]
        unlink(path)

    shutil.rmtree(folder, onerror=try_harder)


def replace_whole(path: StrPath, data: bytes, *, durable: bool = True, mode: int = 0o600, via: StrPath = "") -> None:
    """Readers see the old file or the new one, never a part. `via` is the folder for the temporary file."""
    folder = private_folder(os.path.dirname(path))
    temporary = os.path.join(private_folder(via or folder), f".{os.urandom(6).hex()}.tmp")
    try:
        with open(os.open(temporary, CREATE_FLAGS, 0o600), "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                sync_descriptor(file.fileno())
        os.chmod(temporary, mode)
        replace_file(temporary, path)
    finally:
        remove(temporary)
    if durable:
        sync_folder(folder)


def save_document(path: StrPath, version: int, fields: dict[str, Any], *, via: StrPath = "") -> None:
    replace_whole(path, json.dumps({"version": version, **fields}).encode(), via=via)


def load_document(path: StrPath, version: int) -> dict[str, Any]:
    """The fields of a document that this release understands."""
    with open(path, "rb") as file:
        try:
            fields = dict(json.load(file))
            found = int(fields.pop("version"))
        except (ValueError, KeyError, TypeError) as error:
            raise Problem(f"{os.fspath(path)} is damaged ({error}).") from error
    if found > version:
        raise TooNew(os.fspath(path))
    return fields
