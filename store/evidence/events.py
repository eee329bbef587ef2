"""Everything that bears on one file, in order of time."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ckpt_tui.store.client.releases import may_garble_backups
from ckpt_tui.store.client.session import Act, Backup, Call, Session, Snapshot
from ckpt_tui.store.paths import inside, moved
from ckpt_tui.store.state import State

if TYPE_CHECKING:
    from ckpt_tui.store.shell.writes import Writes

# Less than the gap between two records: just before or after one, and before the next.
INSTANT = 2e-6
NOW = float("inf")


@dataclass(frozen=True, slots=True)
class Copied:
    """The client's backup held the file at this time."""

    time: float
    backup: Backup


@dataclass(frozen=True, slots=True)
class Used:
    """A tool changed or read the file, or the client noticed that something else had changed it."""

    time: float
    call: Call


@dataclass(frozen=True, slots=True)
class Ran:
    """A command that names the file, or that could have written anywhere."""

    time: float
    call: Call
    named: bool
    by_git: bool


@dataclass(frozen=True, slots=True)
class Seen:
    """We saw the file ourselves: just before one of our restores, or now."""

    time: float
    state: State


@dataclass(frozen=True, slots=True)
class Lost:
    """A line of the transcript could not be read."""

    time: float


Event = Copied | Used | Ran | Seen | Lost


class SessionEvents:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.calls: dict[str, list[Call]] = defaultdict(list)
        for turn in session.turns:
            for call in turn.calls:
                if call.act not in (Act.SHELL, Act.REMOTE):
                    self.calls[call.subject].append(call)
        self._commands = [call for turn in session.turns for call in turn.calls if call.act is Act.SHELL]

    def changes_to(self, path: str, since: float = float("-inf")) -> list[Call]:
        """The edits and recorded shell changes to a file."""
        return [call for call in self.calls.get(path, []) if call.changes_file and call.ended >= since]

    @cached_property
    def writers(self) -> list[tuple[Call, Writes]]:
        """The commands that may have changed files."""
        if not self._commands:
            return []
        from ckpt_tui.store.shell.writes import writes_of

        return [(call, writes) for call in self._commands if (writes := writes_of(call.subject, call.cwd))]

    @cached_property
    def diffed(self) -> dict[tuple[str, int], list[str]]:
        """The paths in each command's recorded diff, by the transcript and spot of its result."""
        found = defaultdict(list)
        for path, calls in self.calls.items():
            for call in calls:
                if call.act is Act.SHELL_CHANGE:
                    found[call.source.transcript, call.result_spot].append(path)
        return dict(found)

    @cached_property
    def backups(self) -> dict[str, list[tuple[Snapshot, Backup]]]:
        found: dict[str, list[tuple[Snapshot, Backup]]] = defaultdict(list)
        for snapshot in self.session.snapshots:
            for backup in snapshot.backups:
                # One entry for a run of snapshots that repeat a backup, and one for the run's end.
                run = found[backup.path]
                if len(run) > 1 and run[-1][1] is backup and run[-2][1] is backup:
                    run.pop()
                run.append((snapshot, backup))
        return found

    def of(self, path: str, seen: list[Seen]) -> list[Event]:
        calls = self.calls.get(path, [])
        events: list[Event] = [Used(self._time_of(call), call) for call in calls]
        for place, (snapshot, backup) in enumerate(self.backups.get(path, [])):
            events.append(Copied(self._time_taken(snapshot, backup, first=place == 0), backup))
        for call, writes in self.writers:
            key = call.source.transcript, call.result_spot
            named = writes.names(path) and path not in self.diffed.get(key, ())
            if named or (writes.unknown and key not in self.diffed):
                events.append(Ran(call.ended, call, named, writes.by_git))
        events += [Lost(time) for time in (*self.session.unreadable_at, *self.session.agents_lost_at)]
        return sorted([*events, *seen], key=lambda event: event.time)

    def moved_from(self, path: str, since: float) -> list[str]:
        """Where the file may have been before an `mv` since that time put it here."""
        moves = (move for call, writes in self.writers if call.ended >= since for move in writes.moves)
        return [moved(path, destination, source) for source, destination in moves if inside(path, destination)]

    def turn_at(self, time: float) -> int:
        """The number of the turn that was under way; 0 before the first."""
        return bisect_right(self.session.turns, time, key=lambda turn: turn.time)

    def may_be_garbled(self, backup: Backup) -> bool:
        return may_garble_backups(self.session.turns[max(self.turn_at(backup.time), 1) - 1].release)

    def _time_of(self, call: Call) -> float:
        """A change noticed before the first reply of a turn was made before its prompt."""
        turn = self.session.turns[self.turn_at(call.ended) - 1]
        noticed_at_once = call.act is Act.TOUCHED and not 0 < turn.answered < call.ended
        return turn.time - INSTANT if noticed_at_once else call.ended

    def _time_taken(self, snapshot: Snapshot, backup: Backup, *, first: bool) -> float:
        """A file's first backup is taken at its first edit, not at the prompt whose snapshot lists it."""
        if not first and backup.path not in snapshot.late:
            return snapshot.time
        turn = self.turn_at(snapshot.time)
        edits = (call for call in self.calls.get(backup.path, []) if call.act is Act.EDIT)
        edit = next((call for call in edits if call.ended > snapshot.time and self.turn_at(call.ended) == turn), None)
        if edit:
            return min(max(snapshot.time, backup.time or edit.ended), edit.ended - INSTANT)
        return max(snapshot.time, backup.time) if backup.path in snapshot.late else snapshot.time
