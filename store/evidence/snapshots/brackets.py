"""The snapshots on either side of a command. They time it more closely than its records do."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, islice

from ckpt_tui.store.agents.session import Act, Call, Session
from ckpt_tui.store.base.paths import lineage
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.evidence.actors import end_of
from ckpt_tui.store.facts.events import INSTANT, NOW
from ckpt_tui.store.git.worktrees import client_worktree_of
from ckpt_tui.store.shell.kinds import shell_of
from ckpt_tui.store.snapshots import shelf
from ckpt_tui.store.snapshots.trees import Manifest, readable_manifests

# A command that never reported back may have waited this long for its hook.
_LATE_HOOK = 60
# Only the last one before a question counts, unless that is damaged.
_SPARE_MANIFESTS = 20


def manifests_for(places: Places, sessions: Sequence[Session], since: float = NOW) -> list[str]:
    """The manifests of the sessions' folders, from just before they began or before `since`.

    Those around commands are many, so only those within a turn count.
    """
    start = min([since, *(session.turns[0].time for session in sessions if session.turns)]) - _LATE_HOOK
    paths: list[str] = []
    for folder in _folders_of(sessions):
        stored = shelf.Shelf(places.data, folder).manifests()
        first = bisect_left(stored, start, key=shelf.time_of)
        earlier = (path for path in reversed(stored[:first]) if not shelf.is_of_a_step(path))
        paths += [*islice(earlier, _SPARE_MANIFESTS), *stored[first:]]
    return _of_turns(paths, sessions)


def manifests_elsewhere(places: Places, sessions: Sequence[Session]) -> list[Manifest]:
    """Those from around the sessions' commands, of the other worktrees and projects that they went to."""
    own = {shelf.Shelf(places.data, folder).folder for folder in _folders_of(sessions)}
    began = min((session.turns[0].time for session in sessions if session.turns), default=NOW)
    shelves = [folder for folder in shelf.shelves_written_since(places.data, began) if folder not in own]
    steps = [path for folder in shelves for path in shelf.manifests_in(folder) if shelf.is_of_a_step(path)]
    manifests = readable_manifests(_of_turns(steps, sessions))
    calls = {call.use_id for session in sessions for turn in session.turns for call in turn.calls} if manifests else ()
    return [manifest for manifest in manifests if manifest.call and manifest.call in calls]


def _folders_of(sessions: Sequence[Session]) -> set[str]:
    starts = {start for session in sessions for start in _places_of(session)}
    return {folder for start in starts for folder in lineage(start)}


def _of_turns(paths: list[str], sessions: Sequence[Session]) -> list[str]:
    turns = [turn for session in sessions for turn in session.turns] if paths else []
    spans = sorted((turn.time, end_of(turn) + _LATE_HOOK) for turn in turns)
    starts, ends = [start for start, _ in spans], list(accumulate((end for _, end in spans), max))

    def is_in_a_turn(time: float) -> bool:
        place = bisect_right(starts, time)
        return place > 0 and time <= ends[place - 1]

    return [path for path in paths if not shelf.is_of_a_step(path) or is_in_a_turn(shelf.time_of(path))]


def _places_of(session: Session) -> set[str]:
    """A subagent may get a worktree of its own, which the hooks save apart. It counts once a command writes there."""
    places = {session.root, session.cwd}
    calls = [call for turn in session.turns for call in turn.calls if call.cwd != session.root]
    for call in calls:
        if call.act is Act.SHELL and client_worktree_of(call.cwd) and call.cwd not in places and _may_write(call):
            places.add(call.cwd)
    return places


def _may_write(call: Call) -> bool:
    # The parser is slow to import, and few sessions get here.
    from ckpt_tui.store.shell.model import may_write

    return may_write(call.subject, shell_of(call.tool, call.cwd))


def fit_calls(places: Places, sessions: Iterable[Session]) -> None:
    """A command ran after its first snapshot and before its second, although its records take in both hooks.

    Several calls that were asked for at once have records of one time, even if they ran one after the other.
    """
    sessions = [session for session in sessions if not session.is_fitted]
    for session in sessions:
        session.is_fitted = True
    calls = [call for session in sessions for turn in session.turns for call in turn.calls if call.use_id]
    if not calls:
        return
    paths = [path for path in manifests_for(places, sessions) if shelf.is_of_a_step(path)]
    # A command that goes into another folder has a snapshot of each on either side.
    elsewhere = manifests_elsewhere(places, sessions)
    manifests = sorted([*readable_manifests(paths), *elsewhere], key=lambda manifest: manifest.time)
    befores = {one.call: one.time for one in manifests if one.event == shelf.BEFORE}
    afters = {one.call: one.time for one in reversed(manifests) if one.event == shelf.AFTER}
    for call in calls if manifests else ():
        before, after = befores.get(call.use_id), afters.get(call.use_id)
        # The loader dates a call of a batch from the result before it, which may be written after all have run.
        is_dated_too_late = after is not None and after <= call.started
        if before is not None and (call.started <= before or is_dated_too_late):
            call.started = before + INSTANT
            call.ended = max(call.ended, call.started)
        if after is not None and call.started < after - INSTANT < call.ended:
            call.ended = after - INSTANT
