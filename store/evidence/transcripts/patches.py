"""What a patch recorded of each file. Its texts are exact, but it does not say what an add or a move wrote over."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache

from ckpt_tui.store.agents.changes import Change as Record
from ckpt_tui.store.agents.changes import Patched
from ckpt_tui.store.agents.session import PatchCall
from ckpt_tui.store.content.text import encode
from ckpt_tui.store.facts.doubts import Doubt
from ckpt_tui.store.facts.effects import Effect, Patch, Replace, Transfer, Unrecorded
from ckpt_tui.store.facts.events import INSTANT, Actor, Change, Fact, Observation
from ckpt_tui.store.facts.version import Evidence, Version


class Patches:
    """`place` gives a recorded path's place today."""

    def __init__(self, place: Callable[[str], str]) -> None:
        self._place = place
        self._moves: dict[tuple[Actor, Transfer], Change] = {}

    def facts(self, call: PatchCall, actor: Actor) -> list[Fact]:
        """A patch that failed lists all of its changes, and may have made any of them."""
        if call.moved_to:
            return [self._move(call, actor)]
        record = cache(call.change)
        change = Change(call.ended, actor, lambda: _effect(record()), certain=call.succeeded)
        if call.moved_from:
            return [self._move(call, actor), change]
        return [Observation(call.ended - INSTANT, lambda: _before(record())), change]

    def _move(self, call: PatchCall, actor: Actor) -> Change:
        """It writes the new path and removes the old one. Both are given the same change."""
        paths = self._place(call.moved_from or call.subject), self._place(call.moved_to or call.subject)
        transfer = Transfer(*paths, moves=True, keeps_mode=False)
        change = Change(math.nextafter(call.ended, 0), actor, lambda: transfer, call.succeeded, paths=paths)
        return self._moves.setdefault((actor, transfer), change)


def _before(record: Record | None) -> Version | None:
    return _version(record.deleted) if isinstance(record, Patched) and record.deleted is not None else None


def _effect(record: Record | None) -> Effect:
    if not isinstance(record, Patched):
        return Unrecorded()
    if record.deleted is not None:
        return Replace(Version.absent(Evidence.PATCH))
    if record.added is not None:
        return Replace(_version(record.added))
    return Unrecorded() if record.hunks is None else Patch(record.hunks, is_exact=True)


def _version(text: str) -> Version:
    data = encode(text)
    version = Version.of_bytes(data, Evidence.PATCH)
    return version if data.decode() == text else version.doubted(Doubt.NOT_UTF8)
