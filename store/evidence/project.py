"""A session, and where its files are now."""

from __future__ import annotations

import os

from ckpt_tui.store.agents.session import Session
from ckpt_tui.store.base.errors import FolderMoved
from ckpt_tui.store.base.paths import inside, moved
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.evidence.snapshots.brackets import fit_calls


class Project:
    def __init__(self, places: Places, session: Session, root: str = "") -> None:
        self.places, self.session = places, session
        self.root = os.path.realpath(root) if root else places.moves.today(session.root)
        self._has_given_root = bool(root)
        fit_calls(places, [session])

    @property
    def cwd(self) -> str:
        return moved(self.session.cwd, self.session.root, self.root)

    def copy_around(self, folder: str) -> str | None:
        """Where `root` would be in a copy of the project that holds `folder`, unless the root was given."""
        if self._has_given_root or inside(folder, self.root):
            return None
        from ckpt_tui.store.evidence.lookalikes import copy_around

        return copy_around(folder, self.root)

    def require_folder(self) -> None:
        if not (os.path.isabs(self.root) and os.path.isdir(self.root)):
            where = self.root or "The session's folder"
            raise FolderMoved(f"{where} is not a folder on this machine.", "Give the project's new place with --root.")
