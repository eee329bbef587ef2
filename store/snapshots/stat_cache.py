"""What earlier scans found, so that the next reads only what changed. It can be deleted at any time."""

from __future__ import annotations

import marshal
import os
import sys
from collections.abc import Callable

from ckpt_tui.store.base.files import replace_whole
from ckpt_tui.store.snapshots.scan import Cache, Scan, Scanned

_LAYOUT = 2


class StatCache:
    """Each part vouches for saved bytes, so it holds only while its snapshot does, and until damage is found."""

    def __init__(self, path: str, rules: str, damage: dict[str, int]) -> None:
        self._path, self._key, self._damage = path, (_LAYOUT, sys.version, rules), damage
        self._by_snapshot: dict[str, Cache] = {}

    def load(self, is_whole: Callable[[str], bool]) -> Cache:
        """`is_whole` is asked with the path of a snapshot's manifest."""
        try:
            with open(self._path, "rb") as file:
                key, damage, parts = marshal.loads(file.read())
            if key != self._key or not self._damage.items() <= dict(damage).items():
                return {}
            for name, part in parts:
                if is_whole(os.path.join(os.path.dirname(self._path), name)):
                    self._by_snapshot[name] = {folder: Scanned(*fields) for folder, fields in part}
        except (OSError, ValueError, EOFError, TypeError):
            self._by_snapshot = {}
        return {folder: scanned for part in self._by_snapshot.values() for folder, scanned in part.items()}

    def save(self, manifest: str, scan: Scan, staging: str) -> None:
        """A scan that ran out of time leaves what is known of the folders that it did not reach."""
        parts = [(os.path.basename(manifest), [(folder, one.fields()) for folder, one in scan.cache.items()])]
        for name, part in self._by_snapshot.items() if scan.is_out_of_time else ():
            unreached = [(folder, one.fields()) for folder, one in part.items() if folder not in scan.cache]
            if unreached:
                parts.append((name, unreached))
        replace_whole(self._path, marshal.dumps((self._key, self._damage, parts)), durable=False, via=staging)


def last_snapshot_in(cache: str) -> str:
    try:
        with open(cache, "rb") as file:
            _, _, parts = marshal.loads(file.read())
        return os.path.join(os.path.dirname(cache), parts[0][0])
    except (OSError, ValueError, EOFError, TypeError, LookupError):
        return ""
