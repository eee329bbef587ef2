"""Keeping a session past the client's cleanup with no pin, for as long as one of its snapshots stays whole."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from ckpt_tui.store.agents.claude import layout
from ckpt_tui.store.base.errors import Problem, explain
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.retention import pins
from ckpt_tui.store.retention.expiry import copied_transcripts, kept_sessions, pinned_transcripts
from ckpt_tui.store.retention.schedule import collection_lock
from ckpt_tui.store.snapshots.shelf import is_of_a_step, is_thinned, time_of
from ckpt_tui.store.snapshots.switch import log_failure
from ckpt_tui.store.snapshots.trees import all_manifest_paths, readable_manifests


def _size(transcript: str) -> int:
    total = 0
    for path in pins.session_files(transcript):
        with suppress(OSError):
            total += os.path.getsize(path)
    return total


class KeptSessions:
    """Those of the `session_ids` that are not pinned. `sizes` are what each takes, or would."""

    def __init__(self, places: Places, session_ids: Collection[str]) -> None:
        self._places = places
        self._live, self._copies = layout.transcripts_in(places.client), copied_transcripts(places)
        known = self._copies | self._live
        wanted = (known.keys() & session_ids) - pinned_transcripts(places).keys()
        self.sizes = {session_id: _size(known[session_id]) for session_id in wanted}

    def drop_all_but(self, stays: Callable[[str], bool]) -> None:
        for session_id in kept_sessions(self._places):
            if not stays(session_id):
                pins.remove_pin(self._places, session_id, unless_pinned=True)

    def copy(self, session_id: str) -> None:
        """Does nothing if our copy is as long as the client's transcript."""
        live, copy = self._live.get(session_id), self._copies.get(session_id)
        try:
            if live and (copy is None or os.path.getsize(live) > os.path.getsize(copy)):
                pins.keep(self._places, live)
        except (Problem, OSError) as error:
            if live and os.path.exists(live):
                log_failure(str(self._places.data), f"the session {session_id} was not kept: {explain(error)}")


def _with_snapshots(places: Places) -> list[str]:
    """The oldest come first, since the client's cleanup may be about to take them."""
    paths = [path for path in all_manifest_paths(places.data) if not (is_of_a_step(path) or is_thinned(path))]
    return list(dict.fromkeys(one.session for one in readable_manifests(sorted(paths, key=time_of))))


def keep_sessions(places: Places, session_ids: list[str]) -> None:
    """With none given, all that have a whole snapshot."""
    with collection_lock(places.data):
        session_ids = session_ids or _with_snapshots(places)
        sessions = KeptSessions(places, session_ids)
        for session_id in filter(sessions.sizes.__contains__, session_ids):
            sessions.copy(session_id)


if __name__ == "__main__":
    client, data, config = map(Path, sys.argv[1:4])
    with suppress(Problem):  # the collection that holds the lock will copy the sessions itself
        keep_sessions(Places(client, data, data, config.parent), sys.argv[4:])
