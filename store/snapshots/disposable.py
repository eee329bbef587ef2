"""Files that commands name, and that nobody would want to hear about."""

from __future__ import annotations

import os

from ckpt_tui.store.base.paths import inside, shown
from ckpt_tui.store.content.disk import is_temporary
from ckpt_tui.store.snapshots.rules import CACHES


def is_disposable(path: str, root: str) -> bool:
    """A cache, a device, or a temporary file."""
    if inside(path, root):
        return not CACHES.isdisjoint(shown(path, root).split(os.sep))
    return is_temporary(path)


def is_project_file(path: str, root: str) -> bool:
    return inside(path, root) and not is_disposable(path, root)
