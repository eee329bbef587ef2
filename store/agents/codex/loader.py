"""Reading a thread as a session. Turns that a rewind dropped stay in it as abandoned, since their files stay too."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from itertools import chain

from ckpt_tui.store.agents.codex import finished, layout
from ckpt_tui.store.agents.codex.calls import CallCollector
from ckpt_tui.store.agents.codex.names import thread_names
from ckpt_tui.store.agents.codex.records import Kind, Record
from ckpt_tui.store.agents.codex.rollouts import Rollout
from ckpt_tui.store.agents.codex.tasks import Opening, Tasks
from ckpt_tui.store.agents.codex.threads import Part, Thread, ThreadSession
from ckpt_tui.store.agents.git_status import GitStart
from ckpt_tui.store.agents.kinds import Agent
from ckpt_tui.store.agents.session import KEPT_PROMPT_LENGTH, TICK, Call, Session, Source, Turn
from ckpt_tui.store.agents.titles import NO_PROMPTS, title_of_prompt
from ckpt_tui.store.base.cached import UNUSABLE, Cache, CacheEntry
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.files import signature_of

# A smaller rollout is read about as quickly as its entry in the cache.
SMALLEST_KEPT = 200_000
_RECORDS_BETWEEN_LOOKS = 64
_BY_THE_AGENT = (Kind.REPLY, Kind.REQUEST, Kind.ANSWER, Kind.PATCH, Kind.REMOTE, Kind.TASK_END)


def load_thread(
    rollout: str,
    still_wanted: StillWanted = lambda: True,
    progress: Callable[[float], object] = lambda share: None,
    cache: Cache | None = None,
    known: dict[str, list[str]] | None = None,
) -> ThreadSession:
    """`known` has the store's threads, if they have been listed."""
    thread = Thread(rollout, known)
    signatures = [(part.path, part.end, signature_of(part.path)) for part in thread.parts]
    is_long = sum(os.path.getsize(part.path) for part in thread.own) >= SMALLEST_KEPT
    entry = cache(thread.path, "thread") if cache and is_long else None
    session = _from_the_cache(thread, entry, signatures) if entry else None
    if session is None:
        loader = _Loader(thread, still_wanted, progress)
        session, calls = loader.session, loader.calls()
        if loader.has_subagents:
            calls += _subagents_calls(loader, thread, still_wanted)
        session.hand_out(calls)
        session.mark_abandoned(loader.live)
        # No signature shows that a subagent has been added.
        if entry and not loader.has_subagents and still_wanted():
            entry.save(chain([signatures], finished.values_of(session)))
    first = thread.parts[0].head
    if first.commit and session.turns:
        # Codex records where HEAD was, and not what differed from it.
        session.git_start = GitStart(session.turns[0].time, first.cwd, first.commit, (), cut_short=True)
    first_prompt = session.turns[0].text if session.turns else NO_PROMPTS
    session.is_named = True  # no other thread has a say in its title
    session.title = thread_names(thread.store).get(thread.id) or title_of_prompt(first_prompt)
    return session


def _from_the_cache(thread: Thread, entry: CacheEntry, signatures: object) -> ThreadSession | None:
    session = ThreadSession(thread.id, thread.path, agent=Agent.CODEX)
    with suppress(*UNUSABLE), entry.values() as values:
        if next(values) == signatures:
            finished.restore(session, values)
            return session
    return None


def _subagents_calls(parent: _Loader, thread: Thread, still_wanted: StillWanted) -> list[Call]:
    session, calls, missing = parent.session, [], dict(parent.subagents)
    own_threads = {thread.id}
    for subagent in thread.subagents(parent.time):
        try:
            loader = _Loader(subagent, still_wanted, lambda share: None)
        except OSError:
            continue
        missing.pop(subagent.id, None)
        session.unreadable_at += loader.session.unreadable_at
        if subagent.head.parent in own_threads:
            own_threads.add(subagent.id)
            calls += loader.calls()
        else:
            calls += [call for call in loader.calls() if _is_inherited(call, session, thread.head.time)]
    session.agents_lost_at = [_end_of_turn(session, time) for time in missing.values()]
    return calls


def _is_inherited(call: Call, fork: Session, forked_at: float) -> bool:
    turn = fork.turn_at(call.ended)
    return turn is not None and call.ended <= min(turn.ended, forked_at)


def _end_of_turn(session: Session, time: float) -> float:
    turn = session.turn_at(time)
    return max(time, turn.ended) if turn else time


class _Loader:
    """`live` is the turn that the conversation ends with. `subagents` has the time at which each was started."""

    def __init__(self, thread: Thread, still_wanted: StillWanted, progress: Callable[[float], object]) -> None:
        head = thread.head
        self.session = ThreadSession(thread.id, thread.path, root=head.cwd, agent=Agent.CODEX)
        self.live: Turn | None = None
        self.time = 0.0
        self.has_subagents = False
        self.subagents: dict[str, float] = {}
        self._thread, self._still_wanted, self._progress = thread, still_wanted, progress
        self._collector = CallCollector()
        self._is_in_a_turn = False
        # For each rollout: where the conversation stood, from each ordinal on.
        self._stood: dict[str, list[tuple[int, Turn | None]]] = {}
        self.session.size = sum(os.path.getsize(part.path) for part in thread.own)
        for part in thread.inherited:
            with suppress(OSError):
                self._read(part)
        for part in thread.own:
            self._read(part)
        self.session.cwd, self.session.release = self.session.root, thread.own[-1].head.release

    def calls(self) -> list[Call]:
        return self._collector.calls()

    def _read(self, part: Part) -> None:
        head, collector = part.head, self._collector
        before = [turn for ordinal, turn in self._stood.get(head.base, ()) if ordinal < head.base_end]
        self.live = before[-1] if before else None
        self._is_in_a_turn = False
        self._stood[layout.rollout_id(part.path)] = [(-1, self.live)]
        collector.source = Source(part.path, (head.nickname or "subagent") if head.is_subagent else "")
        collector.cwd, collector.is_legacy = head.cwd, head.is_legacy
        rollout, noted = Rollout(part.path), 0
        for number, (record, opening) in enumerate(Tasks().read(part, rollout), 1):
            noted += self._note_damage(rollout.unreadable - noted)
            if opening:
                self._open_turn(opening, part, record.ordinal)
            self._feed(record)
            if number % _RECORDS_BETWEEN_LOOKS == 0:
                self._progress(min(1.0, rollout.offset / max(self.session.size, 1)))
                if not self._still_wanted():
                    return
        self._note_damage(rollout.unreadable - noted)

    def _note_damage(self, lines: int) -> int:
        self.session.unreadable_at += [self.time + TICK / 2] * lines
        return lines

    def _open_turn(self, opening: Opening, part: Part, ordinal: int) -> None:
        turns, head = self.session.turns, part.head
        self.time = time = max(self.time + TICK, opening.time)
        text = opening.text[:KEPT_PROMPT_LENGTH]
        turn = Turn(opening.id, len(turns) + 1, text, time, opening.spot, self.live, head.branch, head.release)
        turn.ended, self.live, self._is_in_a_turn = time, turn, True
        turns.append(turn)
        self.session.rollouts[turn] = part.path
        self._stood[layout.rollout_id(part.path)].append((ordinal, turn))

    def _feed(self, record: Record) -> None:
        kind, session = record.kind, self.session
        self.time = max(self.time + TICK, record.time)
        self._collector.feed(record, self.time)
        if self._is_in_a_turn and kind in _BY_THE_AGENT:
            turn = session.turns[-1]
            turn.answered, turn.ended = turn.answered or self.time, self.time
        if kind in (Kind.TASK_START, Kind.TASK_END):
            self._is_in_a_turn = False
        elif kind is Kind.CONTEXT:
            session.root = session.root or record.cwd
        elif kind is Kind.COMPACTION:
            turn_before = self.live
            while turn_before and not turn_before.compacted:
                turn_before.compacted, turn_before = True, turn_before.parent
        elif kind is Kind.ROLLBACK:
            for _ in range(min(record.turns_dropped, len(session.turns))):
                self.live = self.live and self.live.parent
        elif record.starts_a_subagent:
            self.has_subagents = True
            self.subagents.update(dict.fromkeys(record.subagents, self.time))
