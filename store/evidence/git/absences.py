"""When git's silence about a name proves that there was no such file."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Collection
from functools import partial

from ckpt_tui.store.base.system import is_a_link
from ckpt_tui.store.facts.events import Observation
from ckpt_tui.store.facts.version import Evidence, Version
from ckpt_tui.store.git.program import NoGit
from ckpt_tui.store.git.repository import Repository
from ckpt_tui.store.git.trees import names_above

NO_FILE = Version.absent(Evidence.GIT)


class Absences:
    """`unsettled` differed from HEAD at the session's start. Without `same_settings`, silence proves nothing."""

    def __init__(self, repository: Repository, unsettled: Collection[str], *, same_settings: bool) -> None:
        self._repository, self._objects = repository, repository.objects
        self._unsettled, self._same_settings = unsettled, same_settings

    def observation(self, time: float, commit: str, name: str) -> Observation:
        """For a name that git would have shown, had it seen a file there. It loads as None if git could not see."""
        return Observation(time, partial(self._load, commit, name), is_whole=True)

    def _load(self, commit: str, name: str) -> Version | None:
        try:
            unseen = self._is_out_of_sight(commit, name) or self._repository.ignoring.today_or_at(commit, name)
        except NoGit:
            return None
        return None if unseen else NO_FILE

    def _is_out_of_sight(self, commit: str, name: str) -> bool:
        """Git does not look through a link or into another repository, and may know a file by another spelling."""
        if not self._same_settings or name in self._repository.index.unwatched:
            return True
        for folder in names_above(name)[:-1]:
            path = self._repository.absolute(folder)
            if self._objects.leaf(commit, folder):
                return True
            if is_a_link(path) or os.path.lexists(os.path.join(path, ".git")):
                return True
        return self._repository.git.is_on("core.ignorecase", default=False) and self._has_a_twin(commit, name)

    def _has_a_twin(self, commit: str, name: str) -> bool:
        if any(_folded(f"{name}/").startswith(_folded(f"{other}/")) for other in self._unsettled if other != name):
            return True
        for part in [name, *names_above(name)[:-1]]:
            folder, _, base = part.rpartition("/")
            siblings = self._objects.folder(commit, folder)
            if base not in siblings and _folded(base) in map(_folded, siblings):
                return True
        return False


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
