"""The one place that changes a user's file. Each change is a single rename or unlink."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress

from ckpt_tui.store.blobs import write_new
from ckpt_tui.store.errors import Problem
from ckpt_tui.store.files import private_folder, remove
from ckpt_tui.store.restore.guards import folder_trouble
from ckpt_tui.store.restore.journal import Written
from ckpt_tui.store.state import A_FOLDER, Shape, State, look
from ckpt_tui.store.system import copy_ownership

CHANGED = "it changed after the preview"


def write(change: Written, temporary: str) -> None:
    """Raises, with the path left as it was, unless the path still holds `change.before`."""
    path, target = change.path, change.after
    if trouble := folder_trouble(path):
        raise Problem(trouble)
    if not target.exists:
        _expect(path, change.before)
        os.unlink(path)
        return
    try:
        if change.of_session:
            private_folder(os.path.dirname(path))
        os.makedirs(os.path.dirname(path), exist_ok=True)
        _stage(change, temporary)
        if not change.before.exists and look(path).obstacle == A_FOLDER:
            remove_empty(folder for folder, _, _ in os.walk(path))
        _expect(path, change.before)
        os.replace(temporary, path)
    finally:
        with suppress(OSError):
            remove(temporary)


def _stage(change: Written, temporary: str) -> None:
    target = change.after
    if target.shape is Shape.LINK:
        os.symlink(os.fsdecode(target.read()), temporary)
    else:
        if isinstance(target.source, str) and not os.path.lexists(target.source):
            raise Problem("the saved copy of it is gone")
        write_new(target.source, temporary, durable=True)
        if change.before.shape is Shape.FILE:
            copy_ownership(change.path, temporary)
        os.chmod(temporary, target.mode)
        if change.of_session:
            # The client takes a file that is older than its backup to be unchanged, so a copy keeps its time.
            os.utime(temporary, (target.modified, target.modified))
    staged = look(temporary, fresh=True)
    if staged.obstacle or staged.digest != target.digest:
        raise Problem(staged.obstacle or "the saved copy of it is damaged, or changed after the preview")


def _expect(path: str, expected: State) -> None:
    now = look(path, fresh=True)
    if trouble := folder_trouble(path) or now.obstacle:
        raise Problem(trouble)
    if now != expected or (now.hard_linked and not expected.hard_linked):
        raise Problem(CHANGED)


def remove_empty(folders: Iterable[str]) -> None:
    for folder in sorted(folders, reverse=True):
        if not folder_trouble(folder):
            with suppress(OSError):
                os.rmdir(folder)
