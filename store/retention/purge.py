"""Removing a session's or a project's data for good, and saying what of it stays elsewhere."""

from __future__ import annotations

import os
import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ckpt_tui.store.agents.claude import layout
from ckpt_tui.store.agents.claude.flat_agents import flat_agents
from ckpt_tui.store.agents.claude.running import running_clients
from ckpt_tui.store.agents.kinds import Ability, require
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.files import names_in, remove, remove_tree
from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.settings import load_settings
from ckpt_tui.store.base.wording import count, short_id, size
from ckpt_tui.store.content.state import State, look
from ckpt_tui.store.index.catalog import Catalog, SessionRow
from ckpt_tui.store.index.database import discard_all
from ckpt_tui.store.notes import outbox
from ckpt_tui.store.restore.entries import Heading
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.retention.collect import Collected, collect
from ckpt_tui.store.retention.expiry import copied_transcripts
from ckpt_tui.store.retention.ledger import Holder, Kept, Ledger, file_of, holders
from ckpt_tui.store.retention.pins import remove_pin
from ckpt_tui.store.retention.quota import is_point
from ckpt_tui.store.retention.usage import bytes_in, own_paths
from ckpt_tui.store.review.marks import purge_marks
from ckpt_tui.store.snapshots.trees import Manifest

# An empty file, the listing of an empty folder, and what has no bytes.
_IN_ANY_PROJECT = {State.of_bytes(b"", 0).digest, State.of_bytes(b"{}", 0).digest, ""}


class Stay(NamedTuple):
    """Something else that holds some of the same bytes. `kind` is fork, point, snapshots or undos."""

    kind: str
    where: str
    removed_by: str


@dataclass(frozen=True, slots=True)
class Purge:
    """`saved` has the snapshots and journal entries that go too."""

    sessions: list[SessionRow]
    paths: list[str]
    saved: list[Holder]
    stays: list[Stay]
    project: str | None = None

    @property
    def size(self) -> int:
        return sum(map(bytes_in, self.paths))

    @property
    def preview(self) -> list[str]:
        restores = sum(isinstance(holder, Heading) for holder in self.saved)
        lines = [
            f"{count(len(self.sessions), 'session')}, {size(self.size)}:",
            *(f"  {path}" for path in self.paths),
            f"Also {count(len(self.saved) - restores, 'snapshot')}, and the undo of {count(restores, 'restore')}.",
        ]
        if len(self.saved) > restores and any(stay.kind == "fork" for stay in self.stays):
            lines.append("Its forks lose the snapshots of the prompts that they share with it.")
        return [*lines, *self.what_stays, "The project's own files are not touched."]

    @property
    def what_stays(self) -> list[str]:
        rows = [f"  {stay.where}; `ckpt-tui {stay.removed_by}` removes that" for stay in self.stays]
        return ["Some of the same bytes stay, since something else still needs them:", *rows] if rows else []


def _refuse_running(places: Places, rows: list[SessionRow]) -> None:
    running = {client.session_id: client.pid for client in running_clients(places.client)}
    for row in rows:
        if row.id in running:
            raise Problem(
                f'"{row.title}" is running (process {running[row.id]}).', "Close it first; nothing was removed."
            )


def _sessions_of(holder: Holder) -> set[str]:
    """An entry that made or removed a session has its title, and may have saved its transcript."""
    return {holder.session} if isinstance(holder, Manifest) else {holder.session_id, holder.new_session_id}


def plan_purge(places: Places, rows: list[SessionRow], project: str | None = None) -> Purge:
    """With `project`, also every snapshot, restore point and journal entry of that folder, from before any move too."""
    for row in rows:
        require(row.transcript, Ability.PURGE)
    _refuse_running(places, rows)
    pins, ids = copied_transcripts(places), {row.id for row in rows}
    transcripts = dict.fromkeys([row.transcript for row in rows] + [pins[id] for id in ids & pins.keys()])
    paths = [path for one in transcripts for path in (*own_paths(one), *flat_agents(one))]
    journal, saved, others = Journal(places), list[Holder](), list[Holder]()
    roots = places.moves.spellings(project) if project else []
    for holder in holders(places, journal):
        (saved if _sessions_of(holder) & ids or holder.root in roots else others).append(holder)
    stays = [*_forks_of(places, rows), *_sharing_holders(Ledger(places, journal), rows, saved, others)]
    return Purge(rows, [path for path in paths if os.path.lexists(path)], saved, stays, project)


def _forks_of(places: Places, rows: list[SessionRow]) -> Iterator[Stay]:
    families, ids = {row.family or row.id for row in rows}, {row.id for row in rows}
    for other in Catalog(places).sessions():
        if (other.family or other.id) in families and other.id not in ids:
            where = f'"{other.title}", a session that shares prompts with it'
            yield Stay("fork", where, f"purge {short_id(other.id)}")


def _sharing_holders(
    ledger: Ledger, rows: list[SessionRow], saved: list[Holder], others: list[Holder]
) -> Iterator[Stay]:
    """Those with a copy that the purged ones have too, and later ones of the same folder, which hold its work."""
    for holder in saved:
        ledger.keep(holder)
    going = {*ledger.needed_copies(), *_backup_digests(rows)} - _IN_ANY_PROJECT
    for holder in saved:
        ledger.keep(holder, Kept.NOTHING)
    groups: dict[tuple[str, str], list[Holder]] = defaultdict(list)
    for holder in others:
        groups[holder.root, file_of(holder) if is_point(holder) else type(holder).__name__].append(holder)
    for group in groups.values():
        for holder in group:
            ledger.keep(holder)
        latest = group[-1]
        is_later = any(inside(row.root, latest.root) and row.born <= latest.time for row in rows)
        if is_later or any(map(ledger.needs, going)):
            yield _stay_in(group)
        for holder in group:
            ledger.keep(holder, Kept.NOTHING)


def _backup_digests(rows: list[SessionRow]) -> Iterator[str]:
    for folder in (layout.backup_folder(row.transcript) for row in rows):
        paths = (os.path.join(folder, name) for name in names_in(folder))
        yield from (look(path).digest for path in paths)


def _stay_in(group: list[Holder]) -> Stay:
    first = group[0]
    whole_project = f"purge --project {shlex.quote(first.root)}"
    if isinstance(first, Heading):
        return Stay("undos", f"the undos of other restores in {first.root}", whole_project)
    if is_point(first):
        return Stay("point", f'the restore point "{first.name}" of {first.root}', f"point delete {first.id}")
    return Stay("snapshots", f"other sessions' snapshots of {first.root}", whole_project)


def purge(places: Places, plan: Purge) -> Collected:
    _refuse_running(places, plan.sessions)
    collected = collect(places, load_settings(places.settings), frozenset(map(file_of, plan.saved)))
    for row in plan.sessions:
        remove_pin(places, row.id)
    ids, roots = {row.id for row in plan.sessions}, places.moves.spellings(plan.project) if plan.project else []
    outbox.drop(places.data, lambda note: note.session in ids or note.root in roots)
    purge_marks(places, ids, plan.project)
    for path in plan.paths:
        if os.path.isdir(path) and not os.path.islink(path):
            remove_tree(path)
        else:
            remove(path)
    # Deleted rows linger in free pages, the log and full-text segments. Only a new index is sure to lack them.
    discard_all(places.cache)
    Catalog(places).refresh()
    return collected
