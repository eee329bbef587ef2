"""One session as a source of facts: its tools' records and any backups. It lists its commands for others to read."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ckpt_tui.store.agents.changes import Patched, ShellChange, Write
from ckpt_tui.store.agents.session import Act, Call, PatchCall, Session, Turn
from ckpt_tui.store.content.text import encode
from ckpt_tui.store.evidence.actors import actor_of, running_until
from ckpt_tui.store.evidence.calls import CommandRun
from ckpt_tui.store.evidence.transcripts.backups import Backups
from ckpt_tui.store.evidence.transcripts.patches import Patches
from ckpt_tui.store.evidence.transcripts.printed import path_printed_by, printed_fact
from ckpt_tui.store.evidence.transcripts.tools import diff_facts, edit_facts, reading_fact
from ckpt_tui.store.facts.effects import SetMode, Unrecorded
from ckpt_tui.store.facts.events import BEGINNING, NOW, Actor, Author, Change, Fact, Gap, Reach
from ckpt_tui.store.git.worktrees import client_worktree_of
from ckpt_tui.store.shell.kinds import shell_of

_MOST_READINGS_TRIED = 20
_IGNORE_RULES = re.compile(r"\.gitignore|info/exclude|excludesfile", re.IGNORECASE)


class Surroundings(NamedTuple):
    """What a session's facts need from outside it. See `Backups`."""

    place: Callable[[str], str]
    pinned: str = ""
    moments: Collection[float] = ()
    linked_at: Callable[[str], float] = lambda path: NOW
    # Before this, a call that casts no doubt is of no interest: it could only name the author of an older change.
    since: float = BEGINNING


class SessionSource:
    """`inherited` has the ids of turns that another session speaks for, as a fork's parent does."""

    def __init__(self, session: Session, around: Surroundings, inherited: Collection[str] = ()) -> None:
        self.session, self._around = session, around
        self.runs: list[CommandRun] = []
        self._calls: dict[str, list[Call]] = defaultdict(list)
        self._printing: dict[str, list[Call]] = defaultdict(list)
        self._actors: dict[Call, Actor] = {}
        self.with_a_diff: dict[Actor, list[str]] = defaultdict(list)
        self.gaps: list[Gap] = []
        # For the commands that outlasted their records.
        self.running_until: dict[Actor, float] = {}
        self._patches = Patches(around.place)
        for turn in session.turns:
            if turn.id in inherited:
                continue
            for call in turn.calls:
                if call.act is Act.SHELL and (printed := path_printed_by(call)):
                    self._printing[around.place(printed)].append(call)
            if turn.ended < around.since and all(map(_is_plain, turn.calls)):
                self._file_away(turn)
            else:
                self._sort_out(turn)

    def _file_away(self, turn: Turn) -> None:
        """A very long session has many such turns, and an actor for each of their calls would fill the memory."""
        for call in turn.calls:
            if call.act is not Act.SHELL:
                self._calls[self._around.place(call.subject)].append(call)

    def _actor_of(self, call: Call) -> Actor:
        turn = self.session.turn_at(call.ended)
        assert turn
        return self._actors.get(call) or actor_of(call, self.session, turn)

    def _sort_out(self, turn: Turn) -> None:
        commands: dict[tuple[str, int], Actor] = {}
        latest = None
        for call in turn.calls:
            if call.act in (Act.SHELL, Act.HOOK):
                latest = commands[call.source.transcript, call.result_spot] = actor_of(call, self.session, turn)
                self.runs.append(self._run_of(call, latest))
                if until := running_until(call, self.session, turn):
                    self.running_until[latest] = until
            elif call.act is Act.REMOTE:
                latest = actor_of(call, self.session, turn)
                self.gaps.append(Gap(latest, Reach.NOTHING_LIKELY))
            elif call.act is Act.EDIT:
                latest = self._actors[call] = actor_of(call, self.session, turn)
                self.gaps.append(Gap(latest, Reach.NAMED_FILES))
            elif call.act is Act.SHELL_CHANGE:
                self._actors[call] = commands[call.source.transcript, call.result_spot]
                self.with_a_diff[self._actors[call]].append(call.subject)
            elif call.act is Act.TOUCHED and latest and call.ended <= turn.ended:
                self._actors[call] = latest
            if call.act not in (Act.SHELL, Act.HOOK, Act.REMOTE):
                self._calls[self._around.place(call.subject)].append(call)

    def _run_of(self, call: Call, actor: Actor) -> CommandRun:
        place, root = self._around.place, self.session.root
        folder = place(client_worktree_of(call.cwd) or root)
        shell = shell_of(call.tool, call.cwd)
        return CommandRun(actor, call.cwd, call.succeeded, shell, folder, place, call.output, call.act is Act.HOOK)

    def overlaps(self, start: float, end: float) -> bool:
        turns = self.session.turns
        return bool(turns) and turns[0].time <= end and start <= turns[-1].ended

    def may_write_unnamed(self, since: float) -> bool:
        """Whether it called a tool of an MCP server."""
        return any(gap.reach is Reach.NOTHING_LIKELY and gap.actor.ended > since for gap in self.gaps)

    @cached_property
    def backups(self) -> Backups:
        return Backups(self.session, self._around.pinned, self._around.place)

    def mentioned(self) -> set[str]:
        """Every file that a tool's record or a backup is about."""
        return self._calls.keys() | self._printing.keys() | self.backups.paths(BEGINNING)

    def times_of_changes(self, path: str) -> list[float]:
        return [call.ended for call in self._calls.get(path, ()) if call.changes_file]

    def times_of_sightings(self, path: str) -> list[float]:
        calls = (*self._calls.get(path, ()), *self._printing.get(path, ()))
        return [*(call.ended for call in calls), *self.backups.times(path)]

    def first_seen(self) -> dict[str, float]:
        """From when each file may have existed."""
        used = {path: calls[0].started if _creates(calls[0]) else BEGINNING for path, calls in self._calls.items()}
        return dict.fromkeys(self._printing, BEGINNING) | used

    def edited(self, since: float, until: float) -> set[str]:
        """By a tool, or by a command that has a diff."""
        return {
            path
            for path, calls in self._calls.items()
            if any(call.changes_file and since <= call.ended <= until for call in calls)
        }

    def with_own_facts(self, path: str, known: Iterable[Fact]) -> list[Fact]:
        """In no order. A command's diff replaces what is `known` of the same change, since it is more exact."""
        calls, facts = self._calls.get(path, []), [*known, *map(printed_fact, self._printing.get(path, ()))]
        for call in calls:
            if isinstance(call, PatchCall):
                facts += self._patches.facts(call, self._actor_of(call))
            elif call.act is Act.EDIT:
                facts += edit_facts(call, self._actor_of(call))
            elif call.act is Act.READ:
                facts.append(reading_fact(call))
            elif call.act is Act.SHELL_CHANGE:
                facts = self._with_diff(facts, call)
        return facts + list(self._notices(calls, facts))

    def backup_facts(self, path: str, changes: Sequence[Change]) -> Iterator[Fact]:
        facts = self.backups.facts(path, self._calls.get(path, []), changes, self._around.moments)
        # What the client copied through a link is another file.
        return (fact for fact in facts if fact.time < self._around.linked_at(path))

    def _with_diff(self, facts: list[Fact], call: Call) -> list[Fact]:
        """The diff is what really happened. But it does not show a move, a mode, or a large file's lines."""
        actor = self._actors[call]
        rules = [path for path in self.with_a_diff[actor] if path.endswith(".gitignore") and path != call.subject]
        before, diff = diff_facts(call, actor, may_unignore=bool(rules or _IGNORE_RULES.search(actor.command or "")))
        modelled = [fact for fact in facts if isinstance(fact, Change) and fact.actor == actor]
        record = call.change() if modelled else None
        has_lines = isinstance(record, ShellChange) and (record.hunks or record.deleted)
        if modelled and (any(change.paths for change in modelled) or not has_lines):
            return [*facts, before]
        replaced = {change for change in modelled if not isinstance(change.load(), SetMode)}
        diff.noticed = not modelled
        return [*(fact for fact in facts if fact not in replaced), before, diff]

    def _notices(self, calls: list[Call], facts: list[Fact]) -> Iterator[Change]:
        """The client notices within a turn that a file has changed. That is news unless a command named the file."""
        notices = [call for call in calls if call.act is Act.TOUCHED and call in self._actors]
        if not notices:
            return
        times = sorted(fact.time for fact in facts if isinstance(fact, Change) and fact.actor.command)
        for notice in notices:
            place = calls.index(notice)
            last_used = calls[place - 1].ended if place else notice.ended
            actor = self._actors[notice]
            if bisect_right(times, min(last_used, actor.started)) == bisect_right(times, notice.ended):
                yield _noticed(notice, actor)

    def last_reading(self, path: str, moment: float) -> bytes | None:
        """The text that was read nearest to `moment`, whole if there is such a reading."""
        reads = [call for call in self._calls.get(path, []) if call.act is Act.READ]
        nearest = sorted(reads, key=lambda read: abs(read.ended - moment))[:_MOST_READINGS_TRIED]
        readings = sorted(filter(None, (read.reading() for read in nearest)), key=lambda reading: not reading.whole)
        return encode(readings[0].text) if readings else None


def _is_plain(call: Call) -> bool:
    """A reading, an edit, or a command such as a test run."""
    if call.act is not Act.SHELL:
        return call.act in (Act.READ, Act.EDIT)
    # The parser is slow to import, and many sessions run no command.
    from ckpt_tui.store.shell.model import is_quiet

    return is_quiet(call.subject, shell_of(call.tool, call.cwd))


def _creates(call: Call) -> bool:
    record = call.change() if call.changes_file else None
    if isinstance(call, PatchCall):
        return bool(call.moved_from) or (isinstance(record, Patched) and record.added is not None)
    return isinstance(record, Write | ShellChange) and record.created


def _noticed(notice: Call, latest: Actor) -> Change:
    """The client names a hook that did it. Of anyone else, the time of the file's next sighting may tell."""
    actor = latest if latest.session_id else Actor(Author.OUTSIDE, latest.started, notice.ended)
    return Change(notice.ended, actor, lambda: Unrecorded(shown=tuple(notice.snippet())), noticed=not notice.tool)
