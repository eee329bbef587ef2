"""Who needs each stored blob."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from enum import IntEnum
from itertools import chain

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.content.blobs import Blobs, sizes_in
from ckpt_tui.store.content.packs import DamagedPack
from ckpt_tui.store.restore.entries import Heading
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.snapshots.shelf import is_thinned
from ckpt_tui.store.snapshots.trees import Manifest, Tree, all_manifest_paths, readable_manifests

Holder = Manifest | Heading


class Kept(IntEnum):
    """How much of a snapshot or a journal entry. Only a snapshot has listings."""

    NOTHING = 0
    LISTINGS = 1
    ALL = 2


def holders(places: Places, journal: Journal) -> list[Holder]:
    """Oldest first."""
    found: list[Holder] = [*readable_manifests(all_manifest_paths(places.data)), *journal.headings]
    return sorted(found, key=lambda holder: holder.time)


def file_of(holder: Holder) -> str:
    """This tells holders apart. Their ids are short, so among many thousands two may be the same."""
    return holder.path if isinstance(holder, Manifest) else holder.name


def as_stored(holder: Holder) -> Kept:
    return Kept.LISTINGS if isinstance(holder, Manifest) and is_thinned(holder.path) else Kept.ALL


class Ledger:
    """`needed` is in bytes. Trees and listings are shared among snapshots, so each is opened only once.

    The plain form of a copy that was `just_packed` is about to go, and is not counted. `sessions` has sizes by
    session id. A session counts for as long as one of its snapshots is whole.
    """

    def __init__(
        self,
        places: Places,
        journal: Journal,
        just_packed: Collection[str] = (),
        sessions: Mapping[str, int] | None = None,
    ) -> None:
        blobs = Blobs(places.data)
        self._data, self._journal, self._packs = places.data, journal, blobs.packs
        self.plain, self.packed = sizes_in(blobs.folder), sizes_in(blobs.packs.folder)
        self._just_packed, self._session_sizes = just_packed, sessions or {}
        self._sessions: Counter[str] = Counter()
        self.needed = 0
        # The digests of the trees, listings and lists of chunks that could not be read.
        self._unreadable: set[str] = set()
        self._kept: dict[str, Kept] = {}
        # With these as its keys, a large store's digests are held once.
        self._users = Counter(dict.fromkeys(chain(self.plain, self.packed), 0))
        self._listed: Counter[str] = Counter()
        self._opened_trees: Counter[str] = Counter()
        self._opened: Counter[str] = Counter()

    def kept(self, holder: Holder) -> Kept:
        return self._kept.get(file_of(holder), Kept.NOTHING)

    def keep(self, holder: Holder, amount: Kept = Kept.ALL) -> None:
        """Never more than is still stored."""
        before, after = self.kept(holder), min(amount, as_stored(holder))
        self._kept[file_of(holder)] = after
        listings_step = (after >= Kept.LISTINGS) - (before >= Kept.LISTINGS)
        files_step = (after is Kept.ALL) - (before is Kept.ALL)
        if isinstance(holder, Manifest):
            for tree in holder.trees:
                self._count_tree(tree, listings_step, files_step)
            if _turned(self._sessions, holder.session, files_step):
                self.needed += files_step * self._session_sizes.get(holder.session, 0)
        elif files_step:
            for change in self._journal.changes(holder):
                self._count(change.before.digest, files_step)

    def needs(self, digest: str) -> bool:
        return self._users[digest] > 0

    def needs_session(self, session_id: str) -> bool:
        return self._sessions[session_id] > 0

    def needed_copies(self) -> set[str]:
        return {digest for digest, users in self._users.items() if users > 0}

    def unreadable_parts(self) -> list[str]:
        """Of what is kept. Each may have named any other blob."""
        return sorted(filter(self.needs, self._unreadable))

    def chunks_of(self, digest: str) -> list[str]:
        if digest not in self.packed:
            return []
        try:
            chunks = self._packs.chunks(digest) or []
        except FileNotFoundError:
            return []
        except DamagedPack:
            self._unreadable.add(digest)
            return []
        if not all(chunk in self.packed for chunk in chunks):
            self._unreadable.add(digest)
        return chunks

    def _count_tree(self, digest: str, listings_step: int, files_step: int) -> None:
        self._count(digest, listings_step)
        listings_step = _turned(self._listed, digest, listings_step)
        files_step = _turned(self._opened_trees, digest, files_step)
        if not (listings_step or files_step):
            return
        tree = Tree(self._data, digest)
        with self._reading(digest):
            for folder, listing in tree.folders.items():
                self._count(listing, listings_step)
                if _turned(self._opened, listing, files_step):
                    with self._reading(listing):
                        for file in tree.file_digests(folder).values():
                            self._count(file, files_step)

    @contextmanager
    def _reading(self, digest: str) -> Iterator[None]:
        try:
            yield
        except (Problem, OSError):
            self._unreadable.add(digest)

    def _count(self, digest: str, step: int) -> None:
        if _turned(self._users, digest, step):
            plain = 0 if digest in self._just_packed else self.plain.get(digest, 0)
            self.needed += step * (plain + self.packed.get(digest, 0))
            for chunk in self.chunks_of(digest):
                self._count(chunk, step)


def _turned(users: Counter[str], key: str, step: int) -> int:
    """Counts one user more or less. Returns the step if that was the first to come or the last to go, or else 0."""
    users[key] += step
    return step if users[key] == max(step, 0) else 0
