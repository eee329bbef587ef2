"""One folder's snapshots on disk. A snapshot exists once its small manifest does, and that is written last."""

from __future__ import annotations

import json
import marshal
import os
import sys
import time
from hashlib import sha256

from ckpt_tui.store.blobs import Blobs
from ckpt_tui.store.errors import Problem
from ckpt_tui.store.files import names_in, private_folder, replace_whole
from ckpt_tui.store.git.worktrees import is_home_or_above
from ckpt_tui.store.settings import Settings
from ckpt_tui.store.snapshots.rules import Rules
from ckpt_tui.store.snapshots.scan import Cache, Scan
from ckpt_tui.store.system import Lock

VERSION = 1
START, PROMPT, STOP, END, POINT = "start", "prompt", "stop", "end", "point"


def snapshots_folder(data: str | os.PathLike[str]) -> str:
    return os.path.join(data, "snapshots")


def snapshots_lock(data: str | os.PathLike[str], *, shared: bool, wait: float) -> Lock:
    """Hooks share it; collection takes it alone."""
    return Lock(os.path.join(private_folder(snapshots_folder(data)), "lock"), shared=shared, wait=wait)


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
        self._cache_path = os.path.join(self.folder, "stat-cache")

    def manifests(self) -> list[str]:
        """Oldest first."""
        return [os.path.join(self.folder, name) for name in names_in(self.folder) if name.endswith(".json")]

    def scan(self, settings: Settings, client: str, seconds: float, *, at: str = "", save: bool = False) -> Scan:
        """`at` is the folder's new place, if it has moved."""
        rules = Rules(at or self.root, settings, (os.path.realpath(self.data), os.path.realpath(client)))
        self._cache_key = (sys.version, rules.signature)
        blobs = Blobs(self.data) if save else None
        scan = Scan(at or self.root, rules, self._load_cache(), blobs, time.monotonic() + seconds)
        scan.run()
        return scan

    def take(self, settings: Settings, client: str, seconds: float, facts: dict[str, str]) -> tuple[str, str]:
        """Returns the manifest's path, and why the snapshot is incomplete if it is."""
        refuse_too_wide(self.root)
        moment = time.time_ns()
        with snapshots_lock(self.data, shared=True, wait=seconds / 2):
            scan = self.scan(settings, client, seconds - (time.time_ns() - moment) / 1e9, save=True)
            blobs = Blobs(self.data)
            tree = blobs.put(json.dumps(scan.tree, separators=(",", ":")).encode())
            name = f"{moment:020}-{os.urandom(4).hex()}.json"
            fields = {"root": self.root, "time": moment / 1e9, "tree": tree, "shortfall": scan.shortfall, **facts}
            path = os.path.join(self.folder, name)
            replace_whole(path, json.dumps({"version": VERSION, **fields}).encode(), durable=False, via=blobs.staging)
            cache = marshal.dumps((self._cache_key, name, scan.cache))
            replace_whole(self._cache_path, cache, durable=False, via=blobs.staging)
        return path, scan.shortfall

    def _load_cache(self) -> Cache:
        """The cache names saved bytes, so it holds only while the snapshot that keeps them does."""
        try:
            with open(self._cache_path, "rb") as file:
                key, manifest, cache = marshal.loads(file.read())
            return dict(cache) if key == self._cache_key and os.path.exists(os.path.join(self.folder, manifest)) else {}
        except (OSError, ValueError, EOFError, TypeError):
            return {}
