"""The one place that changes a user's file. Each change is a single rename or unlink."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from ckpt_tui.store.base.errors import Damaged, Problem, cause_of
from ckpt_tui.store.base.files import make_folders, private_folder, remove
from ckpt_tui.store.base.paths import folder_of, lineage, windows_name_trouble
from ckpt_tui.store.base.system import (
    copy_attributes,
    is_a_link,
    make_link,
    permissions,
    replace_file,
    unlink,
    why_held,
)
from ckpt_tui.store.content.blobs import create, write_new
from ckpt_tui.store.content.disk import Disk, folder_trouble
from ckpt_tui.store.content.state import Shape, State, look
from ckpt_tui.store.restore.entries import Written

CHANGED = "it changed after the preview"
_DAMAGED = "the saved copy of it is damaged, or changed after the preview"
_READ_AT_ONCE = 1_000_000
_NOT_SUPPORTED = (errno.EPERM, errno.ENOSYS, errno.ENOTSUP)
_BAD_NAME = (errno.EINVAL, errno.EILSEQ, errno.ENAMETOOLONG)


class Writer:
    """Bytes are first staged beside their place, so that many files can be synced at once before any is renamed."""

    def __init__(self, folder_modes: Mapping[str, int]) -> None:
        self._folder_modes = folder_modes
        self._checked_folder = self._made_folder = ""
        self._respelled: set[str] = set()
        self._disk = Disk()

    def stage(self, change: Written, temporary: str) -> None:
        target = change.after
        if not target.exists:
            return
        self._require_real_folder(change.path)
        self._make_folder(change)
        if target.shape is Shape.LINK:
            _link(os.fsdecode(target.read()), temporary)
        elif target.shape is Shape.FILE:
            _write_verified(target, temporary)

    def look_again(self) -> None:
        """Time has passed, so the folder that was last checked may have changed."""
        self._checked_folder = self._made_folder = ""

    def expect(self, change: Written) -> None:
        """Raises unless the path still holds what the preview saw."""
        self._require_real_folder(change.path)
        now, expected = look(change.path, fresh=True), change.before
        if now.shape is Shape.FOLDER and not expected.exists:
            remove_empty(folder for folder, _, _ in os.walk(change.path))
            now = look(change.path, fresh=True)
        if now != expected:
            raise Problem(now.obstacle or CHANGED)
        if now.hard_linked and not expected.hard_linked:
            raise Problem(CHANGED)

    def commit(self, change: Written, temporary: str) -> Written:
        """Raises, with the path's bytes left as they were, unless they are still `change.before`.

        Returns the change with the mode that the disk gave it.
        """
        path, before, after = change.path, change.before, change.after
        if after.shape is Shape.FILE:
            if before.shape is Shape.FILE:
                copy_attributes(path, temporary)
            # After the sync, which needs to open the file whatever its mode.
            change = self._with_its_mode(change, temporary)
            if change.of_session:
                # The client takes a file that is older than its backup to be unchanged, so a copy keeps its time.
                os.utime(temporary, (after.modified, after.modified))
        self.expect(change)
        if change.found_as:
            self._respell(change.found_as, path)
        if after.shape is Shape.FOLDER:
            if before.shape is not Shape.FOLDER:
                remove(path)
                os.mkdir(path, after.mode | 0o700)  # on Windows, just 0o700 would shut others out for good
            return self._with_its_mode(change, path)
        if before.shape is Shape.FOLDER:
            os.rmdir(path)
        elif not after.exists:
            unlink(path)
        if after.exists:
            replace_file(temporary, path)
        return change

    def _with_its_mode(self, change: Written, place: str) -> Written:
        if self._disk.keeps_modes(place):
            os.chmod(place, change.after.mode)
            return change
        with suppress(OSError):
            os.chmod(place, change.after.mode)
        return change._replace(after=replace(change.after, mode=permissions(os.lstat(place).st_mode)))

    def _require_real_folder(self, path: str) -> None:
        folder = folder_of(path)
        if folder != self._checked_folder:
            if trouble := folder_trouble(path):
                raise Problem(trouble)
            self._checked_folder = folder

    def _make_folder(self, change: Written) -> None:
        folder = folder_of(change.path)
        if folder == self._made_folder:
            return
        if change.of_session:
            private_folder(folder)
        elif not os.path.isdir(folder):
            # A private folder is so before its files are in it. It stays writable until the restore is over.
            for above in reversed(lineage(folder)):
                make_folders(above, self._folder_modes.get(above, 0o777) | 0o700)
        self._made_folder = folder

    def _respell(self, found: str, wanted: str) -> None:
        """Renames each part of the path that the disk spells otherwise, outermost first."""
        for old, new in zip(lineage(found)[::-1], lineage(wanted)[::-1], strict=True):
            (folder, name), old_name = os.path.split(new), os.path.basename(old)
            if old_name == name or new in self._respelled:
                continue
            # Only a name that the disk answers to and does not list can be the same file.
            if name not in os.listdir(folder) and os.path.lexists(new):
                os.rename(os.path.join(folder, old_name), new)
                if name not in os.listdir(folder):
                    raise Problem(f"the disk would not rename {old_name} to {name}")
            self._respelled.add(new)


def _write_verified(target: State, temporary: str) -> None:
    try:
        if target.size <= _READ_AT_ONCE:
            create(temporary, target.read())
        elif write_new(target.file_or_bytes, temporary, durable=False) != target.digest:
            raise Problem(_DAMAGED)
    except Damaged as error:
        raise Problem(_DAMAGED) from error
    except FileNotFoundError as error:
        if error.filename != target.source:
            raise
        raise Problem("the saved copy of it is gone") from error


def _link(target: str, path: str) -> None:
    try:
        make_link(target, path)
    except OSError as error:
        if error.errno in _NOT_SUPPORTED:
            raise Problem("it is a symbolic link, which this disk can't hold") from error
        raise


def why_failed(error: Problem | OSError, path: str) -> str:
    """The system's own words, unless they would mislead."""
    if isinstance(error, PermissionError):
        return why_held(path) or cause_of(error)
    if isinstance(error, OSError) and error.errno in _BAD_NAME and error.filename:
        return f"this disk can't hold its name ({cause_of(error)})"
    if isinstance(error, FileNotFoundError) and windows_name_trouble(path.replace(os.sep, "\\")):
        return "this disk can't hold its name"  # as exFAT says it
    return cause_of(error)


def discard(temporary: str) -> None:
    if not folder_trouble(temporary):
        with suppress(OSError):
            remove(temporary)


def remove_empty(folders: Iterable[str]) -> None:
    disk = Disk()
    for folder in sorted(folders, reverse=True):
        if not (disk.folder_trouble(folder) or is_a_link(folder)):  # Windows would remove a junction, however full
            with suppress(OSError):
                os.rmdir(folder)
