"""Plays commands' operations on the files that there were, which gives each file its changes."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from ckpt_tui.store.base.paths import folder_of, inside
from ckpt_tui.store.evidence.commands.existing import Existing
from ckpt_tui.store.evidence.commands.locating import Locator
from ckpt_tui.store.evidence.commands.transfers import Carried
from ckpt_tui.store.facts.effects import Append, Effect, Replace, Rewrite, SetMode, Transfer, Unrecorded
from ckpt_tui.store.facts.events import Actor, Change
from ckpt_tui.store.facts.version import Evidence, Version
from ckpt_tui.store.shell.actions import (
    Action,
    Alter,
    Carry,
    ChangeMode,
    MakeFolder,
    Operation,
    Remove,
    RemoveFolder,
    Write,
)
from ckpt_tui.store.shell.budget import Budget
from ckpt_tui.store.shell.words import is_pattern, with_plain_brackets

_FREE_CHANGES = 3
_REMOVED = Replace(Version.absent(Evidence.COMMAND))
_FOUND_AND_REMOVED = Replace(Version.absent(Evidence.COMMAND), found_a_file=True)


class Timed(NamedTuple):
    """An operation of one call. It is not `certain` if that call failed."""

    time: float
    operation: Operation
    actor: Actor
    locator: Locator


class Player:
    """Plays one operation. `changes` and `existing` are shared by all, and `budget` by those of one command."""

    def __init__(self, changes: dict[str, list[Change]], existing: Existing, timed: Timed, budget: Budget) -> None:
        self._changes, self._existing, self._budget = changes, existing, budget
        self._time, self._operation, self._actor, self._locator = timed
        existing.now = timed.time
        # If a `cd` failed, it happened somewhere else.
        self.is_lost = not all(self._is_folder(timed.locator.path(folder)) for folder in timed.operation.entered)
        self._certain = timed.operation.certain and not self.is_lost

    def play(self) -> None:
        match action := self._as_the_shell_passed_it(self._operation.action):
            case Write():
                self._write(action)
            case Alter():
                self._alter(action)
            case ChangeMode():
                effect = Unrecorded() if action.apply is None else SetMode(action.apply)
                self._record(self._files(action.path, recursive=action.recursive), effect)
            case Remove():
                self._remove(action)
            case Carry():
                self._carry(action)
            case MakeFolder():
                path = self._locator.path(action.path)
                self._certain &= action.with_parents or self._had_room_for(path)
                self._certain &= self._operation.checked or not self._existing.is_file(path)
                self._existing.note_folder(path, certain=self._certain)
            case RemoveFolder() if self._certain:
                self._existing.note_folder_gone(self._locator.path(action.path))

    def _as_the_shell_passed_it(self, action: Action) -> Action:
        """Bash passes on a pattern that matches nothing, and many a folder has brackets in its name."""
        if isinstance(action, Carry):
            return replace(action, source=self._passed(action.source), destination=self._passed(action.destination))
        if isinstance(action, Write | Alter | ChangeMode | Remove) and is_pattern(action.path):
            return replace(action, path=self._passed(action.path))
        return action

    def _passed(self, word: str) -> str:
        if not is_pattern(word) or self._matches(word):
            return word
        return with_plain_brackets(word)

    def _is_folder(self, path: str) -> bool:
        """Whether it surely was one. Other sources are not asked about the command's own folder."""
        if inside(self._locator.path("."), path):
            return True
        return self._existing.is_folder(path) and self._existing.is_surely_there(path)

    # A later command's success hides that one failed for lack of a file or a folder.
    def _had(self, path: str) -> bool:
        return self._operation.checked or self._existing.is_surely_there(path)

    def _had_room_for(self, path: str) -> bool:
        return self._operation.checked or self._is_folder(folder_of(path))

    def _record(self, paths: Iterable[str], effect: Effect, *, certain: bool = True) -> None:
        ends = (effect.source, effect.destination) if isinstance(effect, Transfer) else ()
        change = Change(self._time, self._actor, lambda: effect, self._certain and certain, paths=ends)
        for path in paths:
            earlier = self._changes.setdefault(path, [])
            # A project may have any number of files. Only going over them again and again can grow without end.
            if len(earlier) >= _FREE_CHANGES and earlier[-_FREE_CHANGES].actor is self._actor:
                self._budget.spend(steps=1)
            earlier.append(change)

    def _matches(self, word: str, *, gone_too: bool = True) -> list[str]:
        target = self._locator.target(word)
        if not target.names:
            return [target.path]
        found = self._existing.matching(target.path, target.names, gone_too=gone_too)
        return list(filter(self._existing.is_folder, found)) if word.endswith("/") else found

    def _files(self, word: str, *, recursive: bool = False, gone_too: bool = True) -> list[str]:
        found = self._matches(word, gone_too=gone_too)
        if not recursive and not self._locator.target(word).names:
            return [] if word.endswith(("/", "/.")) else found
        files = []
        for path in found:
            if self._existing.is_file(path) or not self._existing.is_folder(path):
                files.append(path)
            if recursive:
                files += self._existing.under(path)
        return files

    def _write(self, write: Write) -> None:
        paths = self._files(write.path, gone_too=False)
        # A folder can be touched, and writing to one may fail unnoticed.
        if not self._operation.checked or (write.data == b"" and write.appends):
            folders = [path for path in paths if _may_be_a_folder(path) and self._existing.is_folder(path)]
            paths = [path for path in paths if path not in folders or not self._is_folder(path)]
            self._certain &= not any(path in paths for path in folders)
        effect: Effect
        if self._locator.target(write.path).names and write.data != b"":
            # A pattern may match a file that is not there, which this would not create.
            effect = Unrecorded()
        elif write.data is None:
            effect = Unrecorded(whole=not write.appends)
        elif write.appends:
            effect = Append(write.data)
        else:
            effect = Replace(Version.of_bytes(write.data, Evidence.COMMAND))
        self._certain &= all(map(self._had_room_for, paths))
        self._record(paths, effect)
        for path in paths:
            self._existing.note_file(path, certain=self._certain)

    def _alter(self, alter: Alter) -> None:
        paths = self._files(alter.path, gone_too=not alter.backup)
        if alter.backup:
            for path in paths:
                self._transfer(Transfer(path, path + alter.backup, moves=False), certain=self._had(path))
            self._time = math.nextafter(self._time, math.inf)
        is_sure = self._operation.checked and not self._locator.target(alter.path).names
        self._record(paths, Unrecorded() if alter.editor is None else Rewrite(alter.editor, found_a_file=is_sure))

    def _remove(self, remove: Remove) -> None:
        existing = self._existing
        if not remove.recursive:
            is_sure = remove.must_exist and not self._locator.target(remove.path).names
            self._remove_files(self._files(remove.path), _FOUND_AND_REMOVED if is_sure else _REMOVED)
            return
        for path in self._matches(remove.path):
            if not existing.is_folder(path) and not existing.was_removed(path):
                # With a slash, only a folder goes.
                self._certain &= not remove.path.endswith("/") or not existing.is_file(path)
                self._remove_files([path])
            elif remove.tracked_only or not self._certain:
                files = existing.under(path)
                existing.note_maybe_gone(path)
                # Git leaves the files that it does not track.
                stayed = {file for file in files if os.path.lexists(file)} if remove.tracked_only else set()
                self._record(stayed, _REMOVED, certain=False)
                self._remove_files([file for file in files if file not in stayed])
            else:
                self._record(existing.clear(path), _REMOVED)
                if existing.is_file(path):
                    self._remove_files([path])

    def _remove_files(self, paths: list[str], effect: Replace = _REMOVED) -> None:
        self._record(paths, effect)
        for path in paths:
            self._note_gone(path, self._certain)

    def _note_gone(self, path: str, certain: bool) -> None:
        if certain:
            self._existing.note_gone(path)
        else:
            self._existing.note_maybe_gone(path)

    def _carry(self, carry: Carry) -> None:
        carried = Carried(carry, self._locator, self._existing, self._actor)
        self._certain &= all(self._had(trip.source) and self._had_room_for(trip.destination) for trip in carried.named)
        is_named = not self._locator.target(carry.source).names and not carried.folders
        for source, destination, certain in carried.trips:
            if source != destination:
                transfer = Transfer(source, destination, carry.moves, carry.keeps_mode, found_a_file=is_named)
                self._transfer(transfer, certain=certain)
        for source, destination, certain in carried.folders:
            self._existing.note_folder(destination, certain=certain and self._certain)
            if carry.moves and certain and self._certain:
                self._existing.note_folder_gone(source)
            elif carry.moves:
                self._existing.note_maybe_gone(source)

    def _transfer(self, transfer: Transfer, *, certain: bool) -> None:
        certain &= self._certain
        self._record((transfer.source, transfer.destination), transfer, certain=certain)
        self._existing.note_file(transfer.destination, certain=certain)
        if transfer.moves:
            self._note_gone(transfer.source, certain)


def _may_be_a_folder(path: str) -> bool:
    return not os.path.splitext(path)[1] or os.path.isdir(path)
