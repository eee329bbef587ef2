"""What is done once the picker is up: old data is collected, and the session that was asked for is found."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from ckpt_tui.app.shared import Shared
from ckpt_tui.store.index.lookup import CURRENT, matching_transcripts
from ckpt_tui.store.index.scope import Scope
from ckpt_tui.store.retention.schedule import collect_when_due


class Matches(NamedTuple):
    transcripts: list[str]
    some_out_of_scope: bool = False


def carry_out_start(shared: Shared, scope: Scope) -> Matches:
    places, start = shared.places, shared.start
    with suppress(OSError):
        collect_when_due(str(places.client), str(places.data), str(places.settings))
    if not (start.session or start.latest):
        return Matches([])
    in_scope = [row.transcript for row in scope.sessions(shared.catalog)]
    if start.session in ("", CURRENT):
        return Matches(in_scope[:1])
    found = matching_transcripts(places, start.session, shared.folder)
    return Matches(found, some_out_of_scope=not set(found) <= set(in_scope))
