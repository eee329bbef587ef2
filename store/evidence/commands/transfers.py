"""Which files a move or a copy took, and where to."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from ckpt_tui.store.base.paths import inside, moved
from ckpt_tui.store.base.system import change_time, is_a_link
from ckpt_tui.store.evidence.commands.existing import Existing
from ckpt_tui.store.evidence.commands.locating import Locator, Target
from ckpt_tui.store.facts.clock import during, is_before
from ckpt_tui.store.facts.events import Actor
from ckpt_tui.store.shell.actions import Carry
from ckpt_tui.store.shell.words import is_pattern, matcher

# How many entries of one destination are searched for files that no source knows of.
MAX_UNKNOWN_FILES = 20_000


class Trip(NamedTuple):
    source: str
    destination: str
    certain: bool = True


class Carried:
    """`trips` has one entry a file, `folders` one for each folder that went whole, and `named` one an operand."""

    def __init__(self, carry: Carry, locator: Locator, existing: Existing, actor: Actor) -> None:
        self.trips: list[Trip] = []
        self.folders: list[Trip] = []
        self.named: list[Trip] = []
        self._carry, self._existing, self._actor = carry, existing, actor
        self._new_folder: str | None = None
        source, destination = locator.target(carry.source), locator.path(carry.destination)
        if source.names:
            self._pattern(source, destination)
        elif self._is_plain_rename(source.path, destination):
            self.named.append(Trip(source.path, destination))
            self.trips += self.named
        else:
            self._to_either(source.path, self._landings(source.path, destination))

    def _is_plain_rename(self, source: str, destination: str) -> bool:
        """Settled without asking other sources: the names end alike, and a file is there today."""
        ending = os.path.splitext(source)[1]
        return bool(ending) and not self._carry.into and destination.endswith(ending) and os.path.isfile(destination)

    def _landings(self, source: str, destination: str) -> list[str]:
        """Two, if nothing shows whether the destination was a folder."""
        carry = self._carry
        if posixpath.basename(carry.source.rstrip("/")) == ".":
            return [destination]
        within = os.path.join(destination, os.path.basename(source))
        into = self._goes_into(source, destination, within) if carry.into is None else carry.into
        if into is None:
            return [within, destination]
        return [within if into else destination]

    def _goes_into(self, source: str, destination: str, within: str) -> bool | None:
        existing, typed = self._existing, self._carry.destination
        is_a_file = existing.is_file(source) or not self._carry.recursive
        if posixpath.basename(typed.rstrip("/")) in (".", "..") or (is_a_file and typed.endswith("/")):
            return True
        if existing.is_folder(destination):
            made = not is_a_file and self._made_the_folder(source, destination, within)
            if made is not False:
                self._new_folder = destination
                return False if made else None
            return True if existing.is_surely_there(destination) else None
        if existing.is_file(destination):
            return False
        if existing.was_removed(destination):
            # A program may have made it again.
            return None if os.path.lexists(within) else False
        # The destination may have been an empty folder, or one full of files that nobody knows of.
        if existing.is_folder(source):
            has_its_own_name = existing.is_folder(os.path.join(source, os.path.basename(source)))
            return None if os.path.isdir(within) and not has_its_own_name else False
        if existing.is_ever_known(within) or os.path.lexists(within):
            return None if existing.is_ever_known(destination) else True
        if is_a_file:
            return None if os.path.isdir(destination) else False
        return typed.endswith("/") and bool(os.path.splitext(source)[1])

    def _made_the_folder(self, source: str, destination: str, within: str) -> bool | None:
        """Moved files keep their times, so the folder that they came to seems to have been there all along."""
        existing = self._existing
        if os.path.lexists(within) or existing.is_ever_known(within) or existing.is_folder(within):
            return False
        ours = {path[len(source) :] for path in existing.under(source)}
        theirs = {path[len(destination) :] for path in existing.under(destination)}
        if 2 * len(ours & theirs) > min(len(ours), len(theirs)):
            return True
        with suppress(OSError):
            # Putting anything into a folder renews its time, and renaming it renews only its change time.
            status = os.lstat(destination)
            if status.st_mtime < self._actor.started and not is_before(
                change_time(destination, status), self._actor.started
            ):
                return True
        may_be_an_unknown_folder = self._carry.moves and not ours and not os.path.splitext(source)[1]
        return None if may_be_an_unknown_folder else False

    def _to_either(self, source: str, landings: list[str]) -> None:
        for landing in landings:
            self._one(source, landing, certain=len(landings) == 1)

    def _one(self, source: str, destination: str, *, certain: bool = True) -> None:
        existing = self._existing
        if destination == source or (self._carry.moves and inside(destination, source)):
            return
        self.named.append(Trip(source, destination))
        is_folder = existing.is_folder(source)
        if not is_folder and self._carry.recursive and not existing.is_file(source):
            is_folder = os.path.isdir(destination) and not is_a_link(destination)
        # Neither kind replaces the other, and a copy into itself stops somewhere.
        is_in_the_way = existing.is_file if is_folder else existing.is_folder
        certain = certain and not is_in_the_way(destination) and not inside(destination, source)
        if not is_folder or existing.is_file(source):
            self.trips.append(Trip(source, destination, certain and not is_folder))
        if is_folder and self._carry.recursive:
            self._folder(source, destination, certain)

    def _folder(self, source: str, destination: str, certain: bool) -> None:
        existing = self._existing
        files = set(existing.under(source))
        copies_with_a_slash = not self._carry.moves and self._carry.source.endswith("/")
        if copies_with_a_slash and existing.is_folder(os.path.dirname(destination)):
            # BSD's `cp -r a/ b` copies what is in the folder, and GNU's the folder itself.
            certain = certain and os.path.isdir(destination)
        if self._carry.moves:
            there = set(existing.under(destination))
            came = set(self._older_files(destination))
            if destination == self._new_folder:
                came |= there
            elif there:
                # Folders do not merge.
                certain, came = False, came - there
            files.update(moved(path, destination, source) for path in came)
        self.folders.append(Trip(source, destination, certain))
        self.trips += [Trip(path, destination + path[len(source) :], certain) for path in sorted(files)]

    def _pattern(self, source: Target, destination: str) -> None:
        existing = self._existing
        matches = existing.matching(source.path, source.names, gone_too=False)
        if self._carry.source.endswith("/"):
            matches = [path for path in matches if existing.is_folder(path)]
        if len(matches) == 1 and not self._carry.into:
            landings = self._landings(matches[0], destination)
            if destination in landings:
                self._to_either(matches[0], landings)
                return
        for path in matches:
            self._one(path, os.path.join(destination, os.path.basename(path)))
        if self._carry.moves and len(source.names) == 1 and is_pattern(source.names[0]):
            self._unknown_matches(source, destination, {os.path.basename(path) for path in matches})

    def _unknown_matches(self, source: Target, destination: str, taken: set[str]) -> None:
        """A move leaves a file's modification time alone, and sets its change time."""
        matches = matcher(source.names[0]).fullmatch
        for entry, status in islice(_entries(destination), MAX_UNKNOWN_FILES):
            if entry.name in taken or not matches(entry.name):
                continue
            if self._existing.is_file(entry.path) or self._existing.is_folder(entry.path):
                continue
            placed = change_time(entry.path, status)
            if status.st_mtime <= self._actor.ended and not is_before(placed, self._actor.started):
                certain = during(self._actor, placed)
                self._one(os.path.join(source.path, entry.name), entry.path, certain=certain)

    def _older_files(self, folder: str) -> list[str]:
        files = islice(_walk(folder), MAX_UNKNOWN_FILES)
        return [path for path, status in files if status.st_mtime <= self._actor.started]


def _entries(folder: str) -> Iterator[tuple[os.DirEntry[str], os.stat_result]]:
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name != ".git":
                    yield entry, entry.stat(follow_symlinks=False)
    except (OSError, ValueError):
        return


def _walk(top: str) -> Iterator[tuple[str, os.stat_result]]:
    waiting = [top]
    while waiting:
        for entry, status in _entries(waiting.pop()):
            if entry.is_dir(follow_symlinks=False):
                waiting.append(entry.path)
            else:
                yield entry.path, status
