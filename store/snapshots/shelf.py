"""One folder's snapshots on disk. A snapshot exists once its small manifest does, and that is written last."""

from __future__ import annotations

import json
import os
import time
from hashlib import sha256

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.files import names_in, private_folder, replace_whole
from ckpt_tui.store.base.paths import inside, lineage
from ckpt_tui.store.base.settings import Settings
from ckpt_tui.store.base.system import Lock, sync_files, sync_folder
from ckpt_tui.store.content.blobs import Blobs
from ckpt_tui.store.git.worktrees import is_home_or_above
from ckpt_tui.store.snapshots import extra_paths as named
from ckpt_tui.store.snapshots import manifest_file
from ckpt_tui.store.snapshots.rules import Rules
from ckpt_tui.store.snapshots.scan import FOLDER, LEFT_OUT, Scan
from ckpt_tui.store.snapshots.stat_cache import StatCache, last_snapshot_in

START, PROMPT, STOP, END, POINT = "start", "prompt", "stop", "end", "point"
# Around a command. There are many, so their names tell them from the rest.
BEFORE, AFTER, _OF_A_STEP = "before", "after", ".step.json"
# So that even a damaged one is known to be no restore point.
_OF_A_TURN = ".turn.json"
# The time allowed for saving what a command names, and again for saving `.git`.
NAMED_SECONDS = 10.0
# How long a command's hook waits for a collection. It has more time than a prompt's hook, and more to lose.
_STEP_WAITS = 20.0
# Some disks count in twos of seconds.
_COARSE_TICK = 3


def snapshots_folder(data: str | os.PathLike[str]) -> str:
    return os.path.join(data, "snapshots")


def shelves_written_since(data: str | os.PathLike[str], time: float) -> list[str]:
    """A folder's time moves with each file that is added to it."""
    folders = (os.path.join(snapshots_folder(data), name) for name in names_in(snapshots_folder(data)))
    return [folder for folder in folders if os.path.isdir(folder) and os.path.getmtime(folder) >= time - _COARSE_TICK]


def manifests_in(shelf: str) -> list[str]:
    """Oldest first."""
    return [f"{shelf}{os.sep}{name}" for name in names_in(shelf) if name.endswith(".json")]


def snapshots_lock(data: str | os.PathLike[str], *, shared: bool, wait: float) -> Lock:
    """Hooks share it; collection takes it alone."""
    return Lock(os.path.join(private_folder(snapshots_folder(data)), "lock"), shared=shared, wait=wait)


def thinned_mark(manifest: str) -> str:
    return f"{manifest}.thinned"


def is_thinned(manifest: str) -> bool:
    """Whether the quota took the snapshot's copies of files, and left its listings."""
    return os.path.exists(thinned_mark(manifest))


def _is_whole(manifest: str) -> bool:
    return os.path.exists(manifest) and not is_thinned(manifest)


def is_of_a_step(manifest: str) -> bool:
    return manifest.endswith(_OF_A_STEP)


def may_be_a_point(manifest: str) -> bool:
    """From its name alone."""
    return not manifest.endswith((_OF_A_STEP, _OF_A_TURN))


def time_of(manifest: str) -> float:
    """From its name alone."""
    digits = os.path.basename(manifest).partition("-")[0]
    return int(digits) / 1e9 if digits.isdecimal() else 0.0


def id_of(manifest: str) -> str:
    return os.path.basename(manifest).partition(".")[0].partition("-")[2]


def _ending(event: str) -> str:
    return {POINT: ".json", BEFORE: _OF_A_STEP, AFTER: _OF_A_STEP}.get(event, _OF_A_TURN)


def _mode_of(folder: str) -> int | None:
    """None if it is gone, as it is after `rm -r` of the project."""
    return os.stat(folder).st_mode & 0o7777 if os.path.isdir(folder) else None


def prompt_key(text: str) -> str:
    """Ties a snapshot to its prompt without keeping the prompt's words."""
    return sha256(" ".join(text.split())[:100].encode(errors="replace")).hexdigest()[:16]


def refuse_too_wide(root: str) -> None:
    if is_home_or_above(root):
        raise Problem(f"{root} is your home folder, or above it, and is never snapshotted.", "Go to a project folder.")


class Shelf:
    def __init__(self, data: str | os.PathLike[str], root: str) -> None:
        self.data, self.root = os.fspath(data), root
        self.folder = os.path.join(snapshots_folder(data), sha256(os.fsencode(root)).hexdigest()[:16])
        self.caches = os.path.join(self.folder, "stat-cache"), os.path.join(self.folder, "git-stat-cache")

    def manifests(self, *, steps: bool = True) -> list[str]:
        """Oldest first."""
        return [path for path in manifests_in(self.folder) if steps or not is_of_a_step(path)]

    def last_taken(self) -> str:
        """The manifest that was written last, whatever the clock said then. Empty if that is not known."""
        return last_snapshot_in(self.caches[0])

    def scan(self, settings: Settings, client: str, seconds: float, *, at: str = "") -> Scan:
        """Saves nothing. `at` is the folder's new place, if it has moved."""
        rules = Rules(at or self.root, settings, self._never(client))
        known = StatCache(self.caches[0], rules.signature, {}).load(_is_whole)
        scan = Scan(at or self.root, rules, known, Blobs(self.data), time.monotonic() + seconds, saves=False)
        scan.run()
        return scan

    def take(
        self,
        settings: Settings,
        client: str,
        seconds: float,
        facts: dict[str, str],
        targets: named.Targets | None = None,
        workers: int = 1,
    ) -> tuple[str, dict[str, str]]:
        """Returns the manifest's path, and why each of its trees is incomplete, if any is.

        The `targets` are saved too, and before a command, `.git`. A point reads every file, so that each of its
        copies is verified, and is on the disk when this returns.
        """
        refuse_too_wide(self.root)
        is_point, never = facts["event"] == POINT, self._never(client)
        is_step, began = facts["event"] in (BEFORE, AFTER), time.monotonic()
        blobs = _SyncableBlobs(self.data) if is_point else Blobs(self.data)
        with snapshots_lock(self.data, shared=True, wait=_STEP_WAITS if is_step else seconds / 2):
            if is_step:
                began = time.monotonic()  # its wait for the lock is not taken from its `seconds`
            moment = time.time_ns()
            path = os.path.join(self.folder, f"{moment:020}-{os.urandom(4).hex()}{_ending(facts['event'])}")
            rules, damage = Rules(self.root, settings, never), blobs.known_damage()
            caches = {"tree": StatCache(self.caches[0], rules.signature, damage)}
            known = {} if is_point else caches["tree"].load(_is_whole)
            scans = {"tree": Scan(self.root, rules, known, blobs, began + seconds)}
            scans["tree"].run(workers=workers)
            if targets and (scan := self._named(targets, settings, never, scans["tree"], workers)):
                scans["named"] = scan
            if facts["event"] == BEFORE and os.path.isdir(os.path.join(self.root, ".git")):
                caches["git"] = StatCache(self.caches[1], rules.signature, damage)
                scans["git"] = self._git(settings, never, caches["git"], workers)
            fields = {"root": self.root, "mode": _mode_of(self.root), "time": moment / 1e9, **facts}
            for part, scan in scans.items():
                fields[part] = blobs.put(json.dumps(scan.tree, separators=(",", ":")).encode())
                fields["shortfall" if part == "tree" else f"{part}_shortfall"] = scan.shortfall
            if isinstance(blobs, _SyncableBlobs):
                private_folder(self.folder)
                blobs.sync(self.folder)
            replace_whole(path, manifest_file.encoded(fields), durable=is_point, via=blobs.staging)
            for part, cache in caches.items():
                cache.save(path, scans[part], blobs.staging)
        return path, {part: scan.shortfall for part, scan in scans.items() if scan.shortfall}

    def _never(self, client: str) -> tuple[str, ...]:
        return os.path.realpath(self.data), os.path.realpath(client)

    def _named(
        self, targets: named.Targets, settings: Settings, never: tuple[str, ...], project: Scan, workers: int
    ) -> Scan | None:
        """None if the project's own scan knows them all, as it mostly does."""
        known, git = _Known(project, Blobs(self.data)), os.path.join(self.root, ".git")
        prefix = os.path.join(self.root, "")
        unknown = {
            path: endings
            for path, endings in targets.items()
            if not inside(path, git)
            and not (path.startswith(prefix) and known.has(named.tree_path(path[len(prefix) :])))
        }
        targets = named.with_companions(unknown)
        starts = named.by_folder(targets, never)
        if not starts:
            return None
        rules = named.NamedRules(self.root, settings, never, targets, known.has)
        rules.max_total = min(rules.max_total, named.room_on_disk(self.data))
        scan = Scan("", rules, {}, Blobs(self.data), time.monotonic() + NAMED_SECONDS)
        scan.run(starts, workers)
        return scan

    def _git(self, settings: Settings, never: tuple[str, ...], cache: StatCache, workers: int) -> Scan:
        git = os.path.join(self.root, ".git")
        rules = named.NamedRules(self.root, settings, never, {git: ()}, lambda path: False)
        scan = Scan("", rules, cache.load(_is_whole), Blobs(self.data), time.monotonic() + NAMED_SECONDS)
        scan.run(named.by_folder([git], ()), workers)
        return scan


class _Known:
    """What a scan that was just saved knows."""

    def __init__(self, scan: Scan, blobs: Blobs) -> None:
        self._tree, self._blobs = scan.tree, blobs
        self._latest: tuple[str, dict[str, list[object]]] | None = None

    def has(self, path: str) -> bool:
        """Whether it holds the file, or shows that there is none. Never for a folder, part of which may be left out."""
        above, slash, name = path.rpartition("/")
        digest = self._tree.get(above + slash)
        if digest is None:
            return False
        if self._latest is None or self._latest[0] != digest:
            try:
                self._latest = digest, json.loads(self._blobs.read(digest))
            except OSError:
                return False
        return self._latest[1].get(name, [None])[0] not in (LEFT_OUT, FOLDER)


class _SyncableBlobs(Blobs):
    """Remembers every copy that was asked for, since one that a hook wrote earlier may not be on the disk yet."""

    def __init__(self, data: str) -> None:
        super().__init__(data)
        self._paths: set[str] = set()

    def put(self, source: str | bytes, deadline: float = float("inf")) -> str:
        digest = super().put(source, deadline)
        self._paths.add(self.path(digest))
        return digest

    def sync(self, shelf: str) -> None:
        """With the folders that lead to the copies and to `shelf`, which may be new too."""
        sync_files(sorted(self._paths))
        for folder in {*lineage(self.folder), *lineage(shelf)}:
            if os.access(folder, os.R_OK | os.W_OK):
                sync_folder(folder)
