"""Deleting or overwriting a file that was moved here is right only if it also goes back to where it came from."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.system import birth_time
from ckpt_tui.store.content.state import State
from ckpt_tui.store.plans.arrivals import Arrival, Likeness, arrivals_since, files_now, is_older
from ckpt_tui.store.plans.doings import Doings, Period
from ckpt_tui.store.restore.groups import share_reasons
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.restore.plan import Item
from ckpt_tui.store.snapshots.copies import FolderCopy

FROM_ELSEWHERE = "it may have been moved here from a place that can't be restored"
# Moving a folder into itself would make a chain with no end.
_MOST_NAMES = 100


@dataclass
class Past:
    """What is known of the time since `moment`. A restore point has no `doings`."""

    moment: float
    root: str
    journal: Journal
    copy: FolderCopy | None
    was_absent: Callable[[str], bool] = lambda path: False
    doings: Doings | None = None

    @cached_property
    def may_have_moved_files(self) -> bool:
        return self.doings is None or self.doings.may_have_moved_files

    @cached_property
    def arrivals(self) -> dict[str, Arrival]:
        return arrivals_since(self.copy) if self.copy and self.may_have_moved_files else {}


def spare_only_copies(items: Sequence[Item], past: Past) -> tuple[Item, ...]:
    """Takes guarded items, because only what will really be written counts as coming back."""
    checked = list(items)
    while True:
        outcome = _Outcome(checked, past)
        held = {item.path: reason for item in checked if (reason := outcome.why_only_copy(item))}
        checked = share_reasons([replace(i, conflict=held[i.path]) if i.path in held else i for i in checked])
        # A file that is not overwritten after all keeps its earlier bytes from coming back.
        if all(item.action == "delete" and not item.together for item in checked if item.path in held):
            return tuple(map(outcome.waiting_for_its_original, checked))


class _Outcome:
    """The project as a default restore of these items would leave it."""

    def __init__(self, items: list[Item], past: Past) -> None:
        self._items, self._past = items, past
        self._planned = {item.path for item in items}
        self._written = {item.path: item.target for item in items if item.target and not item.reason}

    def why_only_copy(self, item: Item) -> str | None:
        if item.blocked or item.conflict or item.target is None or not item.now.size:
            return None
        if item.now.digest in self._digests_written:
            return None
        reason = self._why_moved_in(item) if item.action == "delete" else self._why_moved_over(item)
        return reason if reason and item.now.digest not in self._digests_left_alone else None

    def waiting_for_its_original(self, item: Item) -> Item:
        """A spare copy stays while the file that it was made of does not get those bytes back."""
        original = self._in_doubt_by_digest.get(item.now.digest) if item.now.size else None
        if original is None or item.action != "delete" or item.reason or item.together:
            return item
        if item.now.digest in self._digests_written:
            return item
        name = shown(original, self._past.root)
        return replace(item, unproven=f"it holds the earlier bytes of {name}, which is held back")

    def _why_moved_over(self, item: Item) -> str | None:
        """Other bytes than the file had then, and yet older than that."""
        if item.doubt or item.target is None or item.target.digest == item.now.digest:
            return None
        return FROM_ELSEWHERE if self._came_old(self._modified(item), Period(self._past.moment)) else None

    def _why_moved_in(self, item: Item) -> str | None:
        past, doings = self._past, self._past.doings
        first = past.arrivals.get(item.path) or Arrival(item.path, item.now, Period(past.moment))
        if first.period is None:
            return self._unless_it_comes_back(first.path)
        names = self._first_names(first.path, first.period)
        if item.together and any(self._returns_with.get(name) == item.together for name in names):
            return None
        lost = next(filter(None, map(self._unless_accounted_for, names)), None)
        # A move keeps a file's time, whatever program made it.
        if self._came_old(self._modified(item), Period(past.moment)):
            return lost or FROM_ELSEWHERE
        if any(map(self._comes_back, names)):
            return None
        if lost:
            return lost
        # An edit renews the time. One in place keeps the birth time; any other leaves only the commands to go by.
        if self._born_before(item, first.period.start) or self._moved_then_edited(item, first, names):
            return None if self._returning.original_of(first.path, first.state) else FROM_ELSEWHERE
        if doings and all(map(doings.made, names or [first.path])):
            return None
        if self._came_old(first.state.modified, first.period):
            return FROM_ELSEWHERE
        namesake = self._lost_by_name.get(os.path.basename(item.path))
        return self._unless_it_comes_back(namesake) if namesake else None

    def _moved_then_edited(self, item: Item, first: Arrival, sources: list[str]) -> bool:
        doings, names = self._past.doings, {first.path, *sources}
        if doings is None or first.period is None:
            return False
        if not any(doings.moved_unnamed(name, first.period) and not doings.made(name) for name in names):
            return False
        # Writing beside a file and moving that over it is an edit too.
        return any(map(doings.edited, {item.path, *names})) or any(map(doings.made, sources))

    def _modified(self, item: Item) -> float:
        """An undo gives a file a new time, so the journal is asked for the one that it had."""
        return self._past.journal.origin(item.path, item.now)[0].modified

    def _came_old(self, modified: float, period: Period) -> bool:
        doings = self._past.doings
        return is_older(modified, period.start) and not (doings and doings.only_copied(period))

    def _born_before(self, item: Item, moment: float) -> bool:
        born = birth_time(item.path) if self._past.may_have_moved_files else None
        return born is not None and is_older(born, moment)

    def _first_names(self, path: str, period: Period) -> list[str]:
        """Where the chains of recorded moves that end at `path` begin."""
        doings, seen, waiting, names = self._past.doings, {path}, [path], []
        while doings and waiting and len(seen) < _MOST_NAMES:
            name = waiting.pop()
            sources = [source for source in doings.sources(name, period) if source not in seen]
            if name != path and not sources:
                names.append(name)
            seen.update(sources)
            waiting += sources
        return names + [name for name in waiting if name != path]

    def _comes_back(self, path: str) -> bool:
        """One that is as it was already counts too."""
        copy = self._past.copy
        state = copy.state(path) if copy and path not in self._planned else self._written.get(path)
        return isinstance(state, State) and state.exists

    def _unless_it_comes_back(self, source: str) -> str | None:
        if self._comes_back(source):
            return None
        return f"it may have been moved here from {shown(source, self._past.root)}, which can't be brought back"

    def _unless_accounted_for(self, source: str) -> str | None:
        """A source that appeared after the moment has nothing to come back to, so its own origin decides."""
        past = self._past
        if (past.doings and past.doings.made(source)) or past.was_absent(source):
            return None
        return self._unless_it_comes_back(source)

    @cached_property
    def _returns_with(self) -> dict[str, str]:
        """The files that come back whenever their group is written."""
        tied = (item for item in self._items if item.target and item.target.exists and not item.blocked)
        return {item.path: item.together for item in tied if item.together}

    @cached_property
    def _digests_written(self) -> set[str]:
        return {target.digest for target in self._written.values()}

    @cached_property
    def _in_doubt_by_digest(self) -> dict[str, str]:
        """Files that are held back for a doubt, by the bytes that they would get."""
        doubted = (item for item in self._items if item.unproven or item.doubt)
        return {i.target.digest: i.path for i in doubted if i.target and i.target.digest != i.now.digest}

    @cached_property
    def _digests_left_alone(self) -> set[str]:
        """Any item may yet be chosen, so only files outside the plan count."""
        copy = self._past.copy
        return {digest for path, digest in files_now(copy) if path not in self._planned} if copy else set()

    @cached_property
    def _lost_by_name(self) -> dict[str, str]:
        lost = (item.path for item in self._items if not item.now.exists and (item.blocked or item.doubt))
        return {os.path.basename(path): path for path in lost}

    @cached_property
    def _returning(self) -> Likeness:
        files: dict[str, State] = {}
        for item in self._items:
            if item.action == "create" and item.path in self._written:
                files[item.path] = self._written[item.path]
        return Likeness(files)
