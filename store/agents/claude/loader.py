"""Reading one session in a single pass, in memory that does not grow with its files' sizes."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from ckpt_tui.store.agents.claude import layout
from ckpt_tui.store.agents.claude.backups import BackupCollector
from ckpt_tui.store.agents.claude.calls import CallCollector
from ckpt_tui.store.agents.claude.lines import Transcript, record_at
from ckpt_tui.store.agents.claude.pin_digests import require_whole
from ckpt_tui.store.agents.claude.records import Kind, Record
from ckpt_tui.store.agents.claude.resuming import SessionReader
from ckpt_tui.store.agents.claude.seen import Seen, key_of
from ckpt_tui.store.agents.claude.subagents import subagent_calls, subagents_of
from ckpt_tui.store.agents.git_status import parse_git_start
from ckpt_tui.store.agents.packing import Converters, pack, unpack
from ckpt_tui.store.agents.session import KEPT_PROMPT_LENGTH, TICK, Session, Source, Turn
from ckpt_tui.store.agents.titles import NO_PROMPTS, SUMMARY_RANK, title_of_prompt
from ckpt_tui.store.base.cached import Cache
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.wording import one_line

_ANSWERS = (Kind.REPLY, Kind.RESULT)
_KEEPS_TIME = (*_ANSWERS, Kind.PROMPT, Kind.TYPED_SHELL)
_BESIDE_THE_CHAIN = (Kind.SNAPSHOT, Kind.TITLE, Kind.RELOCATED)
_MAX_ANCESTORS = 8


def load_session(
    transcript: str,
    still_wanted: StillWanted = lambda: True,
    depth: int = 0,
    *,
    cache: Cache | None = None,
    progress: Callable[[float], object] = lambda share: None,
) -> Session:
    """If `still_wanted` turns false, the session comes back cut short. `progress` is given the share that is done.

    With a `cache`, a session of some size is read only from where the last reading stopped.
    """
    require_whole(transcript)
    session_reader = SessionReader(_size_with_agents(transcript), cache, still_wanted, progress)
    loader = session_reader.read(lambda: _Loader(transcript))
    session = loader.finish(session_reader)
    if loader.forked_from and depth < _MAX_ANCESTORS:
        _borrow_snapshots(session, loader.inherited, layout.sibling(transcript, loader.forked_from), depth, cache)
    return session


def _size_with_agents(transcript: str) -> int:
    size = os.path.getsize(transcript)
    for agent in layout.own_agents(transcript):
        with suppress(OSError):
            size += os.path.getsize(agent)
    return size


def _borrow_snapshots(session: Session, inherited: set[str], parent: str, depth: int, cache: Cache | None) -> None:
    """Some releases branch without the checkpoints; the parent still has them."""
    missing = inherited - {snapshot.message_id for snapshot in session.snapshots}
    if missing and parent != session.transcript and os.path.isdir(layout.backup_folder(parent)):
        try:
            theirs = load_session(parent, depth=depth + 1, cache=cache).snapshots
        except OSError:
            return
        times = {turn.id: turn.time for turn in session.turns}
        for snapshot in theirs:
            if snapshot.message_id in missing:
                snapshot.time = times[snapshot.message_id]
                session.snapshots.append(snapshot)
        session.snapshots.sort(key=lambda snapshot: snapshot.time)


class ClaudeSession(Session):
    def _recorded_text(self, turn: Turn) -> str:
        return record_at(self.transcript, turn.spot).text


class _Loader:
    def __init__(self, transcript: str) -> None:
        self.reader = Transcript(transcript)
        self.session = ClaudeSession(layout.session_id(transcript), transcript)
        self.forked_from = ""
        self.inherited: set[str] = set()
        self._calls = CallCollector(Source(transcript))
        self._backups = BackupCollector(layout.backup_folder(transcript))
        # Turns are named by number, with 0 for none.
        self._turn_of = Seen()
        self._live, self._latest_uuid = 0, ""
        self._time = 0.0
        self._title_rank, self._title = 0, ""
        self._summaries: list[tuple[int, str]] = []
        self._compacted = 0
        self._has_history = False
        self._git_status = ("", 0.0, "")

    def feed(self, record: Record) -> None:
        if self.reader.unreadable:
            self._note_damage()
        if record.kind in _BESIDE_THE_CHAIN:
            self._feed_other(record)
        elif not record.uuid:
            self._calls.note_time(record)
        elif self._turn_of.get(key := key_of(record.uuid)) is None:
            self._feed_message(record)
            self._turn_of.add(key, self._live)
            self._latest_uuid = record.uuid

    def _feed_other(self, record: Record) -> None:
        if record.kind is Kind.SNAPSHOT:
            self._backups.feed(record.snapshot)
        elif record.kind is Kind.TITLE:
            self._feed_title(record)
        elif record.cwd:
            self.session.cwd = record.cwd
            self._backups.relocations.append(record.cwd)

    def _feed_title(self, record: Record) -> None:
        rank, title = record.title
        if title and record.summarized_message:
            self._summaries.append((key_of(record.summarized_message), title))
        elif title and rank >= self._title_rank:
            self._title_rank, self._title = rank, title

    def _feed_message(self, record: Record) -> None:
        session, kind, cwd = self.session, record.kind, record.cwd
        time = max(self._time + TICK, record.time)
        # A summary is stamped later than the messages that are kept after it, so it must not move the clock.
        if kind in _KEEPS_TIME:
            self._time = time
        self._calls.feed(record, time, cwd)
        if record.sidechain:
            return
        if cwd and not session.root:
            session.root = layout.start_folder(session.transcript, cwd)
        self._backups.note_cwd(time, cwd)
        parent = record.parent
        # A parent that was never written, or not yet, is damage: carry on from the record before.
        if parent and parent != self._latest_uuid and (parents_turn := self._turn_of.get(key_of(parent))) is not None:
            self._live = parents_turn
        if kind in _ANSWERS:
            if session.turns:
                latest = session.turns[-1]
                latest.answered, latest.ended = latest.answered or time, time
        elif kind is Kind.PROMPT:
            starts_over = not (parent or self._compacted)
            self._start_turn(record, time, None if starts_over else self._turn(self._live))
        elif kind is Kind.BOUNDARY:
            self._compacted, self._has_history = len(session.turns), True
        elif kind is Kind.COMMAND and not session.turns and record.text == "/clear":
            session.cleared_at = record.time
        elif kind is Kind.NOTE and self._at_the_start and record.git_status:
            self._git_status = record.git_status, time, cwd

    @property
    def _at_the_start(self) -> bool:
        """A status that is recorded later, as after a compaction, is of another moment."""
        turns = self.session.turns
        return not self._has_history and len(turns) <= 1 and not (turns and turns[0].answered)

    def _start_turn(self, record: Record, time: float, parent: Turn | None) -> None:
        turns, text = self.session.turns, record.text[:KEPT_PROMPT_LENGTH]
        context = sys.intern(record.branch), sys.intern(record.release)
        self._live = len(turns) + 1
        turns.append(Turn(record.uuid, self._live, text, time, record.spot, parent, *context, ended=time))
        if record.forked_from:
            self.forked_from = record.forked_from
            self.inherited.add(record.uuid)

    def _turn(self, number: int) -> Turn | None:
        return self.session.turns[number - 1] if number else None

    def _note_damage(self) -> None:
        if unnoted := self.reader.unreadable - len(self.session.unreadable_at):
            self.session.unreadable_at += [self._time + TICK / 2] * unnoted

    def state(self) -> Iterator[object]:
        session = self.session
        yield session.root, session.cwd, session.cleared_at, session.unreadable_at
        yield self._live, self._time, self._compacted, self._has_history, self._git_status
        yield self.forked_from, list(self.inherited), self._title_rank, self._title, self._summaries
        yield [turn.parent.number if turn.parent else 0 for turn in session.turns]
        yield from pack(session.turns, {"parent": lambda parent: None})
        yield from self._turn_of.state()
        yield from self._calls.state()
        yield from self._backups.state()

    def restore(self, values: Iterator[Any]) -> None:
        session = self.session
        session.root, session.cwd, session.cleared_at, session.unreadable_at = next(values)
        self._live, self._time, self._compacted, self._has_history, self._git_status = next(values)
        self.forked_from, inherited, self._title_rank, self._title, self._summaries = next(values)
        self.inherited = set(inherited)
        parents = next(values)
        converters: Converters = {"branch": sys.intern, "release": sys.intern}
        session.turns = unpack(Turn, values, converters)
        for turn, parent in zip(session.turns, parents, strict=True):
            turn.parent = self._turn(parent)
        self._turn_of.restore(values)
        self._calls.restore(values)
        self._backups.restore(values)

    def finish(self, session_reader: SessionReader) -> Session:
        self._note_damage()
        self._choose_title()
        self._turn_of = Seen()
        session, calls = self.session, self._calls.calls()
        agents = subagents_of(session.transcript, list(self._calls.agents))
        found = {layout.agent_id(agent.transcript) for agent in agents}
        session.agents_lost_at = [time for agent_id, time in self._calls.agents.items() if agent_id not in found]
        for agent in agents:
            theirs, unreadable_at = subagent_calls(agent, session_reader)
            calls += theirs
            session.unreadable_at += unreadable_at
        session.hand_out(calls)
        session.mark_abandoned(self._turn(self._live))
        for turn in session.turns:
            turn.compacted = turn.number <= self._compacted
        session.snapshots = sorted(self._backups.snapshots(session), key=lambda snapshot: snapshot.time)
        session.cwd, session.size = session.cwd or session.root, self.reader.offset
        session.git_start = parse_git_start(*self._git_status)
        session.release = session.turns[-1].release if session.turns else ""
        return session

    def _choose_title(self) -> None:
        session, title = self.session, self._title
        summaries = [summary for leaf, summary in self._summaries if self._turn_of.get(leaf) is not None]
        session.is_named = self._title_rank > SUMMARY_RANK
        if summaries and not session.is_named:
            title = summaries[-1]
        first_prompt = title_of_prompt(session.turns[0].text) if session.turns else NO_PROMPTS
        session.title = one_line(title) or first_prompt
