"""Finding the restores and restore points that a project has under an earlier name of its folder."""

from __future__ import annotations

import os
from collections.abc import Iterable

from ckpt_tui.store.base.places import Places
from ckpt_tui.store.git.worktrees import is_home_or_above, project_of
from ckpt_tui.store.snapshots.moved import was_moved_to
from ckpt_tui.store.snapshots.points import folders_with_points


def follow_to(places: Places, folder: str, recorded: Iterable[str]) -> None:
    """Notes which of the `recorded` folders became this one, if their snapshots or sessions prove it."""
    project = project_of(folder)
    gone = [old for old in recorded if not os.path.lexists(places.moves.today(old))]
    if not gone or is_home_or_above(project):
        return
    # The index takes a while to import, and few commands get this far.
    from ckpt_tui.store.index.activity import follow_if_gone

    follow_if_gone(places, gone[0], folder)
    for old in gone:
        if not os.path.lexists(places.moves.today(old)) and was_moved_to(str(places.data), old, project):
            places.moves.record(old, project)


def follow_points(places: Places, folder: str) -> None:
    follow_to(places, folder, folders_with_points(places))
