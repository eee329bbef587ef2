"""Walking a folder into listings, one for each folder. Files whose times are unchanged are not read.

A listing maps a name to [kind, mode, size, modified_ns, value]. The value is a digest, a link's target,
or the reason why the entry was left out. A tree maps each folder that was reached to its listing's digest.
"""

from __future__ import annotations

import json
import marshal
import os
import stat
import time
from collections.abc import Mapping, Sequence
from hashlib import blake2b, sha256

from ckpt_tui.store.base.errors import cause_of
from ckpt_tui.store.base.system import read_link
from ckpt_tui.store.content import companions
from ckpt_tui.store.content.blobs import Blobs, digest_of, read_file
from ckpt_tui.store.snapshots.rules import Rules
from ckpt_tui.store.snapshots.statuses import Status, statuses_in, statuses_of
from ckpt_tui.store.snapshots.torn import copied_mid_write
from ckpt_tui.store.snapshots.workers import in_processes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FILE, HARD_LINKED, LINK, FOLDER, LEFT_OUT, NOTHING = "f", "h", "l", "d", "x", "n"
OUT_OF_BUDGET = "the snapshot ran out of time or space"
_READ_AT_ONCE = 128_000
# A file written this close to the scan could be written again with no change in its times.
_FINE_TICK_NS, _COARSE_TICK_NS = 50_000_000, 2_500_000_000
# Unlike later versions, this one gives equal bytes for equal values.
_MARSHAL = 2
_MARK_SIZE = 8
# In files to look at. A folder that was never seen has its files to copy, which takes far longer.
_WORTH_SHARING, _NEW_FOLDER = 2000, 100

Listing = dict[str, list[int | str]]


class Scanned:
    """One folder. `signature` covers the status of all its entries, and is empty if they must be looked at again.

    `below` has its subfolders, with whether each is ignored. `held` is in bytes. `marks` are hashes of the
    statuses of those files whose digest in the listing holds for as long as their status does.
    """

    __slots__ = ("below", "held", "ignore_file", "listing", "marks", "signature")

    def __init__(
        self, signature: bytes, listing: str, below: list[tuple[str, bool]], held: int, marks: bytes, ignore_file: bytes
    ) -> None:
        self.signature, self.listing, self.below = signature, listing, below
        self.held, self.marks, self.ignore_file = held, marks, ignore_file

    def fields(self) -> tuple[Any, ...]:
        return self.signature, self.listing, self.below, self.held, self.marks, self.ignore_file


Cache = dict[str, Scanned]


class _Visit:
    """`ignore_folders` are those above that have a .gitignore, and `context` the status of those files."""

    __slots__ = ("context", "folder", "ignore_folders", "is_ignored", "only")

    def __init__(self, folder: str, only: Sequence[str] = ()) -> None:
        self.folder, self.only = folder, only
        self.ignore_folders: list[str] = []
        self.context, self.is_ignored = b"", False

    def rules_from(self, ignore_file: bytes) -> list[str]:
        return [*self.ignore_folders, self.folder] if ignore_file else self.ignore_folders

    def into(self, name: str, scanned: Scanned, is_ignored: bool) -> _Visit:
        visit = _Visit(f"{self.folder}{name}/")
        visit.ignore_folders, visit.context = self.rules_from(scanned.ignore_file), self.context + scanned.ignore_file
        visit.is_ignored = is_ignored
        return visit


class Scan:
    """Unless it `saves`, new listings are kept in `listings`. With an empty `root`, paths are absolute."""

    def __init__(
        self, root: str, rules: Rules, known: Cache, blobs: Blobs, deadline: float, *, saves: bool = True
    ) -> None:
        self._root, self._rules, self._known = os.path.join(root, ""), rules, known
        self._blobs, self._deadline, self._saves = blobs, deadline, saves
        self._started, self._room = time.time_ns(), rules.max_total
        self.cache: Cache = {}
        self.listings: dict[str, Listing] = {}
        self.shortfall = ""

    @property
    def tree(self) -> dict[str, str]:
        return {folder: scanned.listing for folder, scanned in self.cache.items()}

    @property
    def is_out_of_time(self) -> bool:
        return time.monotonic() > self._deadline

    def run(self, only: Mapping[str, Sequence[str]] | None = None, workers: int = 1) -> None:
        """Shallow folders first and ignored ones last, so a budget that runs out costs the least.

        `only` has the names to start from, by folder. Those that are not there are listed as NOTHING.
        """
        wanted = [_Visit(folder, names) for folder, names in (only or {"": ()}).items()]
        ignored: list[_Visit] = []
        while wanted or ignored:
            if wanted:
                level, wanted = wanted, []
            else:
                level, ignored = ignored, []
            done = self._shared(level, workers)
            for visit in level:
                scanned = done.get(visit.folder) or self._scanned(visit)
                if scanned is None:
                    continue
                self.cache[visit.folder] = scanned
                for name, is_ignored in scanned.below:
                    (ignored if is_ignored else wanted).append(visit.into(name, scanned, is_ignored))

    def _shared(self, level: list[_Visit], workers: int) -> Cache:
        """The folders that workers finished. Each has a share of the room, so one that fell short is done again."""
        known = self._known
        work = sum(len(known[v.folder].marks) // _MARK_SIZE if v.folder in known else _NEW_FOLDER for v in level)
        if min(workers, len(level)) < 2 or work < _WORTH_SHARING:
            return {}
        room, shortfall = self._room, self.shortfall

        def share(number: int) -> list[tuple[str, str, tuple[Any, ...]]]:
            self._room, results = room / workers, []
            for visit in level[number::workers]:
                self.shortfall = ""
                if scanned := self._scanned(visit):
                    results.append((visit.folder, self.shortfall, scanned.fields()))
            return results

        done = {}
        for results in in_processes(share, workers):
            for folder, lacking, fields in results:
                if lacking and not self.is_out_of_time:
                    known[folder] = Scanned(*fields)
                else:
                    done[folder], shortfall = Scanned(*fields), lacking or shortfall
        self._room, self.shortfall = room - sum(scanned.held for scanned in done.values()), shortfall
        return done

    def _scanned(self, visit: _Visit) -> Scanned | None:
        if self.is_out_of_time:
            self.shortfall = OUT_OF_BUDGET
            return None
        folder = self._root + visit.folder
        try:
            names, statuses = statuses_of(folder, visit.only) if visit.only else statuses_in(folder)
        except OSError as error:
            self.shortfall = f"{visit.folder or self._root} can't be read: {cause_of(error)}"
            return None
        signature = sha256(marshal.dumps((visit.context, "/".join(names), statuses), _MARSHAL)).digest()
        scanned = self._known.get(visit.folder)
        if scanned is None or scanned.signature != signature:
            return self._list(visit, dict(zip(names, statuses, strict=True)), signature)
        self._room -= scanned.held
        return scanned

    def _list(self, visit: _Visit, statuses: dict[str, Status], signature: bytes) -> Scanned:
        folder, rules, room = visit.folder, self._rules, self._room
        has_rules = ".gitignore" in statuses and stat.S_ISREG(statuses[".gitignore"][0])
        ignore_file = marshal.dumps(statuses[".gitignore"], _MARSHAL) if has_rules else b""
        ignore_folders = visit.rules_from(ignore_file)
        earlier_marks, earlier = self._earlier(folder)
        listing: Listing = {name: [NOTHING, 0, 0, 0, ""] for name in visit.only}
        marks: dict[str, bytes] = {}
        copied: dict[str, str] = {}
        below = []
        for name, status in statuses.items():
            mode, size, modified, _, _, links = status
            path = folder + name
            if name.casefold() == ".git" and not rules.keeps_git:
                listing[name] = [LEFT_OUT, 0, 0, 0, "git's own"]
            elif stat.S_ISDIR(mode):
                ignored = visit.is_ignored or rules.ignored(path + "/", ignore_folders)
                reason = rules.against_folder(path + "/", name, ignored)
                listing[name] = [LEFT_OUT if reason else FOLDER, stat.S_IMODE(mode), 0, 0, reason]
                if not reason:
                    below.append((name, ignored))
            elif reason := rules.against_file(path, size, visit.is_ignored, ignore_folders):
                listing[name] = [LEFT_OUT, 0, size, modified, reason]
            else:
                mark = blake2b(marshal.dumps((name, status), _MARSHAL), digest_size=_MARK_SIZE).digest()
                kind, value = (FILE, earlier[name][4]) if mark in earlier_marks else self._capture(path, mode, size)
                if kind == LEFT_OUT or self._is_fresh(status):
                    signature = b""
                elif kind == FILE:
                    marks[name] = mark
                if kind == FILE:
                    copied[name] = value
                    self._room -= size
                kind = HARD_LINKED if kind == FILE and links > 1 else kind
                listing[name] = [kind, stat.S_IMODE(mode), size, modified, value]
        torn = copied_mid_write(self._root + folder, statuses, copied, self._is_fresh) if self._saves else []
        for name in torn:
            listing[name] = [LEFT_OUT, 0, *statuses[name][1:3], companions.MID_WRITE]
            marks.pop(name, None)
            signature = b""
        held = round(room - self._room)
        return Scanned(signature, self._keep(listing), below, held, b"".join(marks.values()), ignore_file)

    def _earlier(self, folder: str) -> tuple[set[bytes], dict[str, Any]]:
        """The folder's marks and listing, as of its last scan."""
        known = self._known.get(folder)
        if known is None or not known.marks:
            return set(), {}
        try:
            listing = json.loads(self._blobs.read(known.listing))
        except OSError:
            return set(), {}
        return {known.marks[start : start + _MARK_SIZE] for start in range(0, len(known.marks), _MARK_SIZE)}, listing

    def _keep(self, listing: Listing) -> str:
        data = json.dumps(listing, sort_keys=True, separators=(",", ":")).encode()
        if self._saves:
            return self._blobs.put(data)
        digest = sha256(data).hexdigest()
        self.listings[digest] = listing
        return digest

    def _is_fresh(self, status: Status) -> bool:
        modified, changed = status[2:4]
        tick = _FINE_TICK_NS if changed % 1_000_000_000 and modified % 1_000_000_000 else _COARSE_TICK_NS
        return max(changed, modified) > self._started - tick

    def _capture(self, path: str, mode: int, size: int) -> tuple[str, str]:
        absolute = self._root + path
        try:
            if stat.S_ISLNK(mode):
                return LINK, read_link(absolute)
            if not stat.S_ISREG(mode):
                return LEFT_OUT, "not a regular file"
            if self.is_out_of_time or size > self._room:
                raise TimeoutError
            if not self._saves:
                return FILE, digest_of(absolute)
            return FILE, self._blobs.put(absolute if size > _READ_AT_ONCE else read_file(absolute), self._deadline)
        except TimeoutError:
            self.shortfall = OUT_OF_BUDGET
            return LEFT_OUT, OUT_OF_BUDGET
        except OSError as error:
            self.shortfall = f"{path} could not be copied: {cause_of(error)}"
            return LEFT_OUT, f"it could not be copied: {cause_of(error)}"
