"""Turning what a commit holds into a version of a file on disk."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial

from ckpt_tui.store.content.state import State
from ckpt_tui.store.facts.doubts import Doubt
from ckpt_tui.store.facts.events import Observation
from ckpt_tui.store.facts.version import Evidence, Version
from ckpt_tui.store.git.lfs import lfs_digest
from ckpt_tui.store.git.program import NoGit
from ckpt_tui.store.git.repository import Repository
from ckpt_tui.store.git.submodules import Submodule
from ckpt_tui.store.git.trees import LINK_MODE, TreeEntry, name_in

# After so many questions about one folder's files, git is asked about all of them at once.
_ASKED_SINGLY = 3


class Versions:
    """`unsettled` differed from HEAD at the session's start. Without `same_settings`, nothing is firm."""

    def __init__(self, repository: Repository, unsettled: Collection[str], *, same_settings: bool) -> None:
        self._repository, self._objects = repository, repository.objects
        self._unsettled, self._same_settings = unsettled, same_settings
        self._attribute_files = repository.attribute_files

    def is_watched(self, name: str) -> bool:
        """Whether git surely looked at the disk for this file."""
        return self._same_settings and name not in self._repository.index.unwatched

    def observation(self, time: float, commit: str, name: str, entry: TreeEntry, *, firm: bool) -> Observation:
        firm = firm and self.is_watched(name)
        # Only loading it shows whether its line ends are in doubt.
        return Observation(time, partial(self.load, time, commit, name, entry, firm=firm), firm, is_whole=firm)

    def load(self, time: float, commit: str, name: str, entry: TreeEntry, *, firm: bool) -> Version | None:
        try:
            version = self._link(entry) if entry.mode == LINK_MODE else self._file(time, commit, name, entry)
        except NoGit:
            return None
        return version if firm or version is None else version.doubted(Doubt.COMMITTED)

    def _link(self, entry: TreeEntry) -> Version | None:
        if not self._repository.git.is_on("core.symlinks", default=True):
            return None
        return Version(State.of_link(self._objects.blob(entry.oid)), Evidence.GIT)

    def _file(self, time: float, commit: str, name: str, entry: TreeEntry) -> Version | None:
        self._learn_attributes(commit, name)
        treatment = self._repository.attributes.of(name)
        has_todays_attributes = self._has_todays_attributes(commit, name)
        if treatment.driver or (not has_todays_attributes and self._names_a_filter(commit, name)):
            return None
        stored = self._objects.blob(entry.oid)
        if lfs_digest(stored):
            return None
        data = self._objects.converted(entry.oid, name) if treatment.converted else stored
        size = self._size_on_disk(time, name, entry)
        if treatment.recoded or not has_todays_attributes:
            is_exact = False
        elif size is None:
            is_exact = not treatment.converted
        else:
            # Line ends only add bytes, so the size tells which of the two forms was on disk, if either.
            data = stored if size == len(stored) else data
            is_exact = size == len(data)
        executable = bool(entry.mode & 0o100) if self._repository.git.tracks_modes else None
        version = Version(State.of_bytes(data, 0), Evidence.GIT, executable=executable)
        return version if is_exact else version.doubted(Doubt.FORM_BORROWED)

    def _size_on_disk(self, time: float, name: str, entry: TreeEntry) -> int | None:
        """Known if the index has not changed its note since. To git, a file of any other size is modified."""
        staged = self._repository.index.get(name)
        if staged and staged.stat and staged.entry.oid == entry.oid and staged.stat.changed < time:
            return staged.stat.size or None
        return None

    def _learn_attributes(self, commit: str, name: str) -> None:
        attributes, folder = self._repository.attributes, name.rpartition("/")[0]
        if name not in attributes.known:
            attributes.asked_in[folder] += 1
            if attributes.asked_in[folder] == _ASKED_SINGLY:
                attributes.learn(name_in(folder, base) for base in self._objects.folder(commit, folder))

    def _has_todays_attributes(self, commit: str, name: str) -> bool:
        settled = not any(place in self._unsettled for place in self._attribute_files.above(name))
        return settled and self._attribute_files.as_today(commit, name)

    def _names_a_filter(self, commit: str, name: str) -> bool:
        blobs = self._attribute_files.committed(commit, name).values()
        drivers = {word for oid in blobs for word in self._objects.blob(oid).split() if word.startswith(b"filter=")}
        return bool(drivers - {b"filter=lfs"})  # its pointers are known by their bytes


def from_a_submodule(submodule: Submodule, name: str) -> Version | None:
    entry = submodule.files[name]
    try:
        data = submodule.objects.blob(entry.oid)
    except NoGit:
        return None
    if entry.mode == LINK_MODE:
        return Version(State.of_link(data), Evidence.GIT).doubted(Doubt.COMMITTED)
    version = Version(State.of_bytes(data, 0), Evidence.GIT, executable=bool(entry.mode & 0o100))
    return None if lfs_digest(data) else version.doubted(Doubt.COMMITTED)
