"""Writing a new session that the client accepts. It becomes part of a plan, so it is journaled and can be undone."""

from __future__ import annotations

import json
import os
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ckpt_tui.store.agents.claude import layout
from ckpt_tui.store.agents.claude.appending import MAX_TITLE, checked_title
from ckpt_tui.store.agents.claude.lines import record_at, records_at
from ckpt_tui.store.agents.claude.records import (
    Kind,
    Record,
    notice_fields,
    relocation_record,
    summary_fields,
    title_record,
)
from ckpt_tui.store.agents.fields import Json
from ckpt_tui.store.agents.kinds import Ability, require
from ckpt_tui.store.agents.session import Session, Turn
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.files import private_folder, remove
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.wording import one_line
from ckpt_tui.store.content.blobs import Blobs
from ckpt_tui.store.content.state import ABSENT, Shape, State, look
from ckpt_tui.store.conversation.outline import Node, Outline
from ckpt_tui.store.evidence.transcripts.backups import backup_state
from ckpt_tui.store.restore.apply import Progress, apply
from ckpt_tui.store.restore.plan import Item, Plan, Purpose, Report, SessionFiles


@dataclass(frozen=True, slots=True)
class Fork:
    """The new chain: records of the old session, and a summary's text where one takes the place of some."""

    session: Session
    outline: Outline
    chain: list[Node | str]
    title: str


def _titled(session: Session, suffix: str) -> str:
    return f"{one_line(session.title, MAX_TITLE - 40)} ({suffix})"


def _outline_of(session: Session) -> Outline:
    require(session.transcript, Ability.CONVERSATION)
    return Outline(session.transcript)


def rewound(session: Session, turn: Turn) -> Fork:
    """The conversation up to just before the prompt."""
    outline = _outline_of(session)
    chain = outline.context(outline.node(turn.id))[:-1]
    return Fork(session, outline, list(chain), _titled(session, f"before prompt {turn.number}"))


def branched(session: Session, name: str = "") -> Fork:
    outline = _outline_of(session)
    if outline.leaf is None:
        raise Problem("This session has no messages to branch from.")
    title = checked_title(name) if name.strip() else _titled(session, "branch")
    return Fork(session, outline, list(outline.context(outline.leaf)), title)


@dataclass(frozen=True, slots=True)
class Split:
    """A conversation cut at a prompt, with one side to be summarized."""

    session: Session
    outline: Outline
    turn: Turn
    before: list[Node]
    after: list[Node]
    up_to: bool

    @property
    def summarized(self) -> list[Node]:
        return self.before if self.up_to else self.after

    def with_summary(self, summary: str) -> Fork:
        if not summary.strip():
            raise Problem("The summary is empty.", "Nothing was written.")
        part = "earlier" if self.up_to else "later"
        text = f"The {part} part of this conversation was replaced by this summary.\n\n{summary.strip()}"
        chain: list[Node | str] = [text, *self.after] if self.up_to else [*self.before, text]
        title = _titled(self.session, f"summarized {'up to' if self.up_to else 'from'} prompt {self.turn.number}")
        return Fork(self.session, self.outline, chain, title)


def split_at(session: Session, turn: Turn, *, up_to: bool) -> Split:
    outline = _outline_of(session)
    prompt = outline.node(turn.id)
    end = outline.end_of_branch(prompt)
    chain = outline.context(end)
    if prompt in chain:
        before, after = chain[: chain.index(prompt)], chain[chain.index(prompt) :]
    else:
        history = outline.history(end)
        before = outline.context(prompt)[:-1]
        after = [node for node in history[history.index(prompt) :] if node.kind not in (Kind.BOUNDARY, Kind.SUMMARY)]
    return Split(session, outline, turn, before, after, up_to)


def conversation_plan(session: Session, title: str, root: str, checkpoint_id: str = "") -> Plan:
    """For a new session with no code to go with it."""
    return Plan(Purpose.CONVERSATION, f"New session: {one_line(title, 80)}", root, (), session.id, checkpoint_id)


def apply_with_fork(places: Places, plan: Plan, chosen: set[str], fork: Fork, progress: Progress) -> Report:
    with _staged(places, fork) as files:
        return apply(places, replace(plan, session=files), chosen, progress)


def write_fork(places: Places, fork: Fork) -> Report:
    plan = conversation_plan(fork.session, fork.title, fork.session.root)
    report = apply_with_fork(places, plan, set(), fork, lambda done, total: True)
    if not report.session_id:
        raise Problem(f"The new session could not be written: {report.skipped[0].reason}.")
    return report


@contextmanager
def _staged(places: Places, fork: Fork) -> Iterator[SessionFiles]:
    session, new_id = fork.session, str(uuid.uuid4())
    project = os.path.basename(os.path.dirname(session.transcript))
    destination = os.path.join(os.path.realpath(places.client / "projects" / project), new_id + layout.SUFFIX)
    backups = os.path.join(os.path.realpath(places.client / "file-history"), new_id)
    kept = {node.uuid for node in fork.chain if isinstance(node, Node)}
    folders = [layout.backup_folder(session.transcript), str(places.pins / "file-history" / session.id)]
    # Copies, not hard links: a client that reuses a backup's name must not reach the parent's file.
    needed = (backup for snapshot in session.snapshots if snapshot.message_id in kept for backup in snapshot.backups)
    named = {backup.name: backup for backup in needed if backup.name and backup.folder == folders[0]}
    copies = {name: backup_state(backup, folders) for name, backup in named.items()}
    items = [Item(os.path.join(backups, name), ABSENT, state) for name, state in copies.items() if state]
    items += _subagents(session, kept, os.path.join(layout.side_folder(destination), "subagents"))
    descriptor, staged = tempfile.mkstemp(dir=private_folder(Blobs(places.data).staging))
    try:
        with open(descriptor, "w", encoding="ascii", newline="\n") as file:
            file.writelines(json.dumps(r, separators=(",", ":")) + "\n" for r in _records(fork, new_id, kept))
        yield SessionFiles(new_id, (*items, Item(destination, ABSENT, replace(look(staged), mode=0o600))))
    finally:
        remove(staged)


def _subagents(session: Session, kept: set[str], folder: str) -> list[Item]:
    """Copies of the subagents' files. Nothing else records their edits, and the parent may be cleaned up first."""
    sources = {call.source for turn in session.turns if turn.id in kept for call in turn.calls if call.source.agent}
    paths = sorted(path for source in sources for path in (source.transcript, layout.agent_notes(source.transcript)))
    items = {}
    for path in paths:
        state = look(path)
        if state.shape is Shape.FILE:
            # The bytes are read now, because the subagent may still be writing.
            copy = replace(State.of_bytes(Path(path).read_bytes(), state.mode), modified=state.modified)
            name = os.path.basename(path)
            items[name] = Item(os.path.join(folder, name), ABSENT, copy)
    return list(items.values())


def _records(fork: Fork, new_id: str, kept: set[str]) -> Iterator[Json]:
    session, outline = fork.session, fork.outline
    nodes = [node for node in fork.chain if isinstance(node, Node)]
    old = records_at(session.transcript, [node.spot for node in nodes])
    model = record_at(session.transcript, (nodes[-1] if nodes else next(iter(outline.nodes.values()))).spot)

    def new(fields: Json) -> Record:
        return model.successor(str(uuid.uuid4()), time.time(), fields)

    yield title_record(new_id, fork.title)
    parent = ""
    for link in fork.chain:
        record = next(old) if isinstance(link, Node) else new(summary_fields(link))
        yield record.copied(new_id, session.id, parent)
        parent = record.uuid
    # It dates the fork, and gives one made at the first prompt something to resume from.
    yield new(notice_fields(f"ckpt-tui made this session from {session.id}.")).copied(new_id, session.id, parent)
    for record in records_at(session.transcript, [spot for message, spot in outline.snapshots if message in kept]):
        yield record.copied(new_id, session.id, "")
    if session.cwd != session.root:
        yield relocation_record(new_id, session.cwd)
