"""What to tell someone who asks about a path that nothing knows."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable
from difflib import get_close_matches

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.wording import count, some
from ckpt_tui.store.queries.chronicle import Chronicle

WHERE_ELSE = (
    "Copies were sought in the agents' records, snapshots, git and VS Code's history. "
    "A JetBrains IDE's Local History, or your system's backups, may have more."
)


def unknown_path(chronicle: Chronicle, path: str, changed: Iterable[str] = ()) -> Problem:
    """`changed` may add the files that only commands wrote, which the index does not list."""
    root, sessions = chronicle.root, chronicle.activity.sessions
    if not sessions and (gone := chronicle.activity.other_places()):
        hint = f"Some worked in {some(gone)}, which is gone. If this is that project, add `--root {shlex.quote(root)}`."
        return Problem(f"No session has worked in {root}.", hint)
    if not sessions:
        return Problem(f"No session has worked in {root}.", "`ckpt-tui sessions --all` lists those of all projects.")
    known = sorted(shown(edited, root) for edited in chronicle.activity.edited_files())
    others = {*known, *(shown(other, root) for other in changed if other != path)}
    namesakes = sorted(name for name in others if os.path.basename(name) == os.path.basename(path))
    close = namesakes or get_close_matches(shown(path, root), known, n=3)
    hint = "`ckpt-tui log --deleted` lists the files that are gone."
    if close:
        hint = f"Did you mean {some(close, 3)}? {hint}"
    elif known:
        hint = f"They edited {some(known)}. {hint}"
    return Problem(f"Nothing is recorded of {path} in this project's {count(len(sessions), 'session')}.", hint)
