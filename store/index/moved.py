"""Finding the sessions of a project whose folder has been renamed or moved since."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile

from ckpt_tui.store.base.paths import inside, lineage, moved
from ckpt_tui.store.base.system import birth_time
from ckpt_tui.store.git.worktrees import first_head_move, is_home_or_above, worktree_of
from ckpt_tui.store.index.catalog import Catalog

_SESSIONS_TRIED, _EDITS_TRIED = 3, 30
# A file is written this soon after its edit was asked for, unless that had to wait for permission.
_EARLIEST, _LATEST = -0.05, 5.0
_AS_EDITED, _NEWER, _OLDER, _MISSING = range(4)


def follow_moves(catalog: Catalog, root: str) -> None:
    """Records each gone folder that was this one: its sessions' edits gave the files here their times."""
    for old, found, can_be_it in _gone_folders(catalog, root):
        if can_be_it and found[_AS_EDITED] >= max(found[_OLDER] + found[_MISSING], 1):
            catalog.places.moves.record(old, root)


def may_have_been(catalog: Catalog, root: str) -> list[str]:
    """The gone folders whose sessions edited files with names that are here too."""
    return [old for old, found, _ in _gone_folders(catalog, root) if found.total() > 2 * found[_MISSING]]


def _gone_folders(catalog: Catalog, root: str) -> Iterator[tuple[str, Counter[int], bool]]:
    """Each with how its last edits stand here, and whether nothing else shows this to be another folder."""
    if is_home_or_above(root) or not os.path.isdir(root):
        return
    query = "SELECT root, id, branch, born, last_activity FROM files WHERE listed AND root != '' ORDER BY 5 DESC"
    sessions, in_use_here = defaultdict(list), []
    for start, file, branch, began, ended in catalog.ask(query):
        sessions[start].append((file, branch, ended))
        in_use_here += [(began, ended)] if inside(start, root) else []
    gone = [start for start in sessions if not (inside(start, root) or os.path.lexists(start))]
    edits = _last_edits(catalog, [file for start in gone for file, _, _ in sessions[start][:_SESSIONS_TRIED]])
    for start in gone:
        _, branch, ended = sessions[start][0]
        taken_for_it = catalog.places.moves.today(start)
        if os.path.isdir(taken_for_it) and not _is_the_original(root, taken_for_it, ended):
            continue
        was_in_git = branch not in ("", "HEAD")
        is_its_repository = not was_in_git or (bool(worktree_of(root)) and first_head_move(root) < ended)
        theirs = dict(edit for file, _, _ in reversed(sessions[start][:_SESSIONS_TRIED]) for edit in edits[file])
        # Its sessions may have begun in a subfolder.
        for old in takewhile(lambda folder: not os.path.lexists(folder), lineage(start)):
            if os.path.isdir(moved(start, old, root)) and not inside(catalog.places.moves.today(start), root):
                here = [(moved(path, old, root), time) for path, time in theirs.items() if inside(path, old)]
                # Two checkouts in which agents work side by side get files with the same names and times.
                coexisted = any(first <= time <= last for first, last in in_use_here for _, time in here)
                yield old, Counter(_standing(path, time) for path, time in here), is_its_repository and not coexisted


def _is_the_original(root: str, other: str, last_used: float) -> bool:
    """A copy has the files' times too, and may have been opened first. But only a renamed folder is that old."""
    return (birth_time(root) or last_used) < last_used < (birth_time(other) or last_used)


def _last_edits(catalog: Catalog, files: list[int]) -> dict[int, list[tuple[str, float]]]:
    edits: dict[int, list[tuple[str, float]]] = defaultdict(list)
    query = f"SELECT file, path, time FROM edits WHERE file IN ({','.join(map(str, files))}) ORDER BY time DESC"
    for file, path, time in catalog.ask(query) if files else ():
        edits[file] += [(path, time)] if len(edits[file]) < _EDITS_TRIED else []
    return edits


def _standing(path: str, edited: float) -> int:
    with suppress(OSError, ValueError):
        later = os.path.getmtime(path) - edited
        return _OLDER if later < _EARLIEST else _NEWER if later > _LATEST else _AS_EDITED
    return _MISSING
