"""Files that commands name, and that nobody would want to hear about."""

from __future__ import annotations

import os
import re

from ckpt_tui.store.base.paths import inside, shown
from ckpt_tui.store.content.disk import is_temporary
from ckpt_tui.store.snapshots.rules import CACHES

_MEMORY_NOTE = re.compile(r"[/\\]projects[/\\][A-Za-z0-9-]+[/\\]memory[/\\].+\.md$")


def is_disposable(path: str, root: str) -> bool:
    """A cache, a device, or a temporary file."""
    if inside(path, root):
        return not CACHES.isdisjoint(shown(path, root).split(os.sep))
    return is_temporary(path)


def is_project_file(path: str, root: str) -> bool:
    """The agent's memory notes count, although it keeps them in its own store."""
    return not is_disposable(path, root) if inside(path, root) else _MEMORY_NOTE.search(path) is not None
