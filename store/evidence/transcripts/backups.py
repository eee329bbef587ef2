"""The client's own copies of the files that it tracks."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from operator import attrgetter

from ckpt_tui.store.agents.claude.pin_digests import PinDigests
from ckpt_tui.store.agents.claude.releases import may_garble_backups
from ckpt_tui.store.agents.session import Act, Backup, Call, Session, Snapshot
from ckpt_tui.store.content.state import ABSENT, Shape, State, look
from ckpt_tui.store.facts.events import INSTANT, Change, Observation
from ckpt_tui.store.facts.version import Evidence, Version

_GARBLED = "\ufffd".encode()
Entry = tuple[Snapshot, Backup]


class Backups:
    """`pinned` is the folder of our copies of them, and `place` gives a recorded path's place today.

    Of a run of snapshots that repeat a backup, only the two ends are held.
    """

    def __init__(self, session: Session, pinned: str, place: Callable[[str], str]) -> None:
        self._session, self._pinned = session, pinned
        self._by_path: dict[str, list[Entry]] = defaultdict(list)
        for snapshot in session.snapshots:
            for backup in snapshot.backups:
                run = self._by_path[place(backup.path)]
                if len(run) > 1 and run[-1][1] is backup and run[-2][1] is backup:
                    run.pop()
                run.append((snapshot, backup))

    def _entries(self, path: str, times: Collection[float]) -> Iterator[Entry]:
        """With the repeats on either side of each of those times."""
        snapshots, entries = self._session.snapshots, self._by_path.get(path, [])
        for (snapshot, backup), (following, same) in pairwise(entries):
            yield snapshot, backup
            between = [time for time in times if snapshot.time < time < following.time] if same is backup else []
            places = {
                bisect_right(snapshots, time, key=attrgetter("time")) - side for time in between for side in (0, 1)
            }
            for other in (snapshots[place] for place in sorted(places)):
                if snapshot.time < other.time < following.time and backup in other.backups:
                    yield other, backup
        yield from entries[-1:]

    def paths(self, since: float) -> set[str]:
        return {path for path, entries in self._by_path.items() if entries[-1][0].time >= since}

    def times(self, path: str) -> list[float]:
        return [snapshot.time for snapshot, _ in self._by_path.get(path, ())]

    def facts(
        self, path: str, calls: Sequence[Call], changes: Sequence[Change], moments: Collection[float]
    ) -> Iterator[Observation]:
        """`calls` are those on the file, and `changes` all that are known of it."""
        if path not in self._by_path:
            return
        arrivals = [change.time for change in changes if change.paths[1:] == (path,)]
        names: set[str] = set()
        taken: dict[str | None, float] = {}
        for snapshot, backup in self._entries(path, {*moments, *(change.time for change in changes)}):
            is_first = backup.path not in names or backup.path in snapshot.late
            names.add(backup.path)
            time = self._time_of_first(snapshot, backup, calls) if is_first else snapshot.time - INSTANT
            # The client keeps its last backup if an older file of the same size takes the place, as by `mv f.bak f`.
            made = taken.setdefault(backup.name, time)
            if backup.name is None or not any(made < arrival < time for arrival in arrivals):
                yield Observation(
                    time, partial(self._version, backup), is_whole=True, is_repeated=bool(backup.name) and made < time
                )

    def why_unusable(self, path: str, since: float) -> str | None:
        """Of the first backup from that time on."""
        backup = next((backup for snapshot, backup in self._by_path.get(path, ()) if snapshot.time >= since), None)
        if backup is None or self._version(backup):
            return None
        if not backup.file:
            return "its backup's name points outside the backup folder"
        if backup_state(backup, [backup.folder, self._pinned]):
            return "this release of Claude Code garbled its backup, because the file is not UTF-8"
        return "its backup was pruned or removed, or is damaged, and the transcript lacks its bytes"

    def _time_of_first(self, snapshot: Snapshot, backup: Backup, calls: Sequence[Call]) -> float:
        """A file's first backup is taken at its first edit, not at the prompt whose snapshot lists it."""
        edits = (call for call in calls if call.act is Act.EDIT and call.subject == backup.path)
        edit = next((call for call in edits if call.ended > snapshot.time), None)
        if edit and self._session.turn_at(edit.ended) is self._session.turn_at(snapshot.time):
            return min(max(edit.started, backup.time or edit.ended), edit.ended - 2 * INSTANT)
        return max(snapshot.time, backup.time) if backup.path in snapshot.late else snapshot.time - INSTANT

    def _version(self, backup: Backup) -> Version | None:
        state = backup_state(backup, [backup.folder, self._pinned])
        if state is None:
            return None
        if not state.exists:
            return Version.absent(Evidence.CREATED)
        version = Version.of_state(state, Evidence.BACKUP)
        turn = self._session.turn_at(backup.time) or self._session.turns[0]
        return None if may_garble_backups(turn.release) and _GARBLED in (version.data() or b"") else version


def backup_state(backup: Backup, folders: list[str]) -> State | None:
    """The copy, from the first of `folders` that still has it whole."""
    if backup.name is None:
        return ABSENT
    if not backup.file:
        return None
    for folder in folders:
        path = replace(backup, folder=folder).file
        state = look(path)
        digests = PinDigests(os.path.dirname(os.path.dirname(folder)), os.path.basename(folder))
        if state.shape is Shape.FILE and digests.allows(path, state.digest):
            return state
    return None
