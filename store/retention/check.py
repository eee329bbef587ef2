"""Verifying everything that we store, and naming what depends on each part that is damaged or missing."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from ckpt_tui.store.agents.claude import pin_digests
from ckpt_tui.store.base import moves, preferences
from ckpt_tui.store.base.errors import Problem, TooNew, cause_of
from ckpt_tui.store.base.files import load_document, names_in
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.wording import timestamp
from ckpt_tui.store.content.blobs import Blobs, digest_of, sizes_in
from ckpt_tui.store.content.packs import DamagedPack
from ckpt_tui.store.notes import outbox
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.retention import health, pins
from ckpt_tui.store.retention.expiry import copied_transcripts
from ckpt_tui.store.retention.quota import is_point
from ckpt_tui.store.review import marks
from ckpt_tui.store.snapshots import switch
from ckpt_tui.store.snapshots.shelf import Shelf, id_of, is_thinned
from ckpt_tui.store.snapshots.trees import Manifest, Tree, all_manifest_paths, read_manifest

DAMAGED, MISSING, TOO_NEW = "damaged", "missing", "written by a newer ckpt-tui"


@dataclass(frozen=True, slots=True)
class Affected:
    """`kind` is point, snapshot, undo, pin or setting. `file` is the path that can't come back, if it is only one."""

    kind: str
    id: str
    name: str
    file: str | None = None


@dataclass(slots=True)
class Damage:
    path: str
    problem: str
    affects: list[Affected] = field(default_factory=list)


@dataclass(slots=True)
class Checked:
    """`unverified` counts pinned files that have no digest to be checked against."""

    damaged: list[Damage] = field(default_factory=list)
    copies: int = 0
    snapshots: int = 0
    restores: int = 0
    pins: int = 0
    unverified: int = 0


def check(places: Places) -> Checked:
    """Takes no lock, so that it works on a read-only disk and never holds a hook up."""
    return _Check(places).run()


def _problem_of(error: Problem | OSError) -> str:
    if isinstance(error, FileNotFoundError):
        return MISSING
    if isinstance(error, TooNew):
        return TOO_NEW
    return DAMAGED if isinstance(error, Problem) else f"unreadable: {cause_of(error)}"


def _documents_in(folder: os.PathLike[str]) -> list[str]:
    return [name for name in names_in(folder) if name.endswith((".json", ".sent"))]


class _Check:
    def __init__(self, places: Places) -> None:
        self._places, self._blobs = places, Blobs(places.data)
        self._result = Checked()
        self._found: dict[str, Damage] = {}
        self._verdicts: dict[str, str | None] = {}
        # The file at fault, for a packed copy.
        self._culprits: dict[str, str] = {}
        self._bad_files: dict[str, dict[str, str]] = {}

    def run(self) -> Checked:
        for path in all_manifest_paths(self._places.data):
            self._snapshot(path)
        self._journal()
        for digest in sizes_in(self._blobs.folder) | sizes_in(self._blobs.packs.folder):
            if self._verdict(digest) not in (None, MISSING):
                self._report_blob(digest)
        self._pins()
        self._documents()
        self._result.copies = len(self._verdicts)
        self._result.damaged = sorted(self._found.values(), key=lambda damage: damage.path)
        return self._result

    def _report(self, path: str, problem: str, *affects: Affected) -> None:
        self._found.setdefault(path, Damage(path, problem)).affects.extend(affects)

    def _report_blob(self, digest: str, *affects: Affected) -> None:
        self._report(self._culprits.get(digest, self._blobs.path(digest)), self._verdict(digest) or DAMAGED, *affects)
        if digest.isalnum():
            self._blobs.note_damage(digest)

    def _verdict(self, digest: str) -> str | None:
        """What is wrong with the blob, if anything."""
        if digest not in self._verdicts:
            try:
                self._verdicts[digest] = None if digest_of(self._blobs.path(digest)) == digest else DAMAGED
            except OSError as error:
                self._verdicts[digest] = _problem_of(error)
            if self._verdicts[digest] and self._blobs.packs.has(digest):
                self._verdicts[digest] = self._packed_verdict(digest)
        return self._verdicts[digest]

    def _packed_verdict(self, digest: str) -> str | None:
        try:
            for _ in self._blobs.packs.pieces(digest):
                pass  # reading a piece verifies it
        except DamagedPack as damage:
            self._culprits[digest] = damage.path
            return DAMAGED if os.path.exists(damage.path) else MISSING
        except OSError as error:
            self._culprits[digest] = self._blobs.packs.path(digest)
            return _problem_of(error)
        return None

    def _snapshot(self, path: str) -> None:
        try:
            manifest = read_manifest(path)
            self._require_sound(manifest)
        except FileNotFoundError:
            return
        except (Problem, OSError) as error:
            unknown = Affected("snapshot", id_of(path), "a snapshot or a restore point")
            self._report(path, _problem_of(error), unknown)
            return
        self._result.snapshots += 1
        kind, name = "snapshot", f"{manifest.root} at {timestamp(manifest.time)} ({manifest.event})"
        if is_point(manifest):
            kind, name = "point", manifest.name
        faults = [fault for tree in manifest.trees for fault in self._faults_in(tree, manifest.root)]
        if not os.path.exists(path):
            return  # collected meanwhile
        for digest, file, is_listing in faults:
            if is_listing or not is_thinned(path):
                self._report_blob(digest, Affected(kind, manifest.id, name, file))

    def _require_sound(self, manifest: Manifest) -> None:
        texts = (manifest.root, manifest.tree, manifest.event, manifest.name, manifest.named, manifest.git)
        typed = all(isinstance(text, str) for text in texts) and isinstance(manifest.time, int | float)
        if not typed or not all(digest.isalnum() for digest in (manifest.tree, *manifest.trees)):
            raise Problem(f"{manifest.path} has a field of the wrong form.")
        if Shelf(self._places.data, manifest.root).folder != os.path.dirname(manifest.path):
            raise Problem(f"{manifest.path} names another folder than its own.")

    def _faults_in(self, top: str, root: str) -> Iterator[tuple[str, str | None, bool]]:
        """Each bad blob's digest, the path that it stands for, and whether it is a listing."""
        if self._verdict(top):
            yield top, None, True
            return
        tree = Tree(self._places.data, top)
        for folder, listing in tree.folders.items():
            if self._verdict(listing):
                yield listing, os.path.join(root, folder).replace("/", os.sep), True
                continue
            if listing not in self._bad_files:
                files = tree.file_digests(folder).items()
                self._bad_files[listing] = {name: digest for name, digest in files if self._verdict(digest)}
            for name, digest in self._bad_files[listing].items():
                yield digest, os.path.join(root, folder + name).replace("/", os.sep), False

    def _journal(self) -> None:
        journal = Journal(self._places)
        folder = self._places.unfinished.parent
        unread = {name for name in names_in(folder) if name.endswith(".json")}
        for entry in filter(journal.is_whole, journal.headings):
            unread.discard(entry.name)
            self._result.restores += 1
            for change in journal.changes(entry):
                if change.before.digest and self._verdict(change.before.digest) and (folder / entry.name).exists():
                    self._report_blob(change.before.digest, Affected("undo", entry.id, entry.title, change.path))
        newer = any(isinstance(problem, TooNew) for problem in journal.unreadable)
        for name in unread:
            if (folder / name).exists():
                undo = Affected("undo", name.removesuffix(".json").rpartition("-")[2], "a restore that can't be read")
                self._report(str(folder / name), f"{DAMAGED}, or {TOO_NEW}" if newer else DAMAGED, undo)

    def _pins(self) -> None:
        transcripts = copied_transcripts(self._places)
        records = [name for name in names_in(self._places.pins / pin_digests.FOLDER) if name.endswith(".json")]
        for session_id in sorted({*transcripts, *(name.removesuffix(".json") for name in records)}):
            self._result.pins += 1
            pin = Affected("pin", session_id, "a pinned session")
            digests = pin_digests.PinDigests(self._places.pins, session_id)
            try:
                known = digests.load()
            except (Problem, OSError) as error:
                self._report(digests.path, _problem_of(error), pin)
                continue
            present = pins.session_files(transcripts[session_id]) if session_id in transcripts else ()
            self._result.unverified += len(set(present) - known.keys())
            for path in known:
                try:
                    if not digests.allows(path, digest_of(path)):
                        self._report(path, DAMAGED, pin)
                except OSError as error:
                    self._report(path, _problem_of(error), pin)

    def _documents(self) -> None:
        data = self._places.data
        documents = (
            *((f"notes/{name}", outbox.VERSION, "a note for the model") for name in _documents_in(data / "notes")),
            *(
                (f"reviews/{name}", marks.VERSION, "the hunks that you kept")
                for name in _documents_in(data / "reviews")
            ),
            ("moves.json", moves.VERSION, "where projects have moved"),
            ("hooks.json", switch.VERSION, "which folders have snapshots on"),
            ("preferences.json", preferences.VERSION, "the theme and the diff view"),
            ("pins/format.json", pins.VERSION, "making new pins"),
            (health.OVER_QUOTA, health.VERSION, "the warning about the quota"),
        )
        for name, version, purpose in documents:
            path = data / name
            try:
                if path.exists():
                    load_document(path, version)
            except (Problem, OSError) as error:
                self._report(str(path), _problem_of(error), Affected("setting", name, purpose))
