"""What the picker shows, gathered off the UI thread."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from ckpt_tui.app.keys import outdated_keys
from ckpt_tui.store.agents.kinds import Agent, RunningClient
from ckpt_tui.store.agents.running import running_sessions
from ckpt_tui.store.base.errors import Problem, explain
from ckpt_tui.store.base.files import names_in
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.settings import load_settings
from ckpt_tui.store.base.wording import ago
from ckpt_tui.store.hooks.status import wiring_of
from ckpt_tui.store.index.catalog import Catalog, SessionRow
from ckpt_tui.store.index.departures import Departure, departures
from ckpt_tui.store.index.grouping import Member, grouped
from ckpt_tui.store.index.scope import Scope
from ckpt_tui.store.index.search import Hit
from ckpt_tui.store.retention.expiry import cleanup_days, days_left, kept_sessions, pinned_transcripts
from ckpt_tui.store.retention.health import quota_trouble, settings_trouble, write_trouble
from ckpt_tui.store.snapshots.switch import last_failure
from ckpt_tui.widgets.rows import SessionMarks, twig

_RECENT_SECONDS = 86400


@dataclass(frozen=True, slots=True)
class Listing:
    groups: list[list[Member]]
    count: int
    scope: Scope
    sought: str
    hits: dict[int, Hit]
    running: dict[str, RunningClient]
    pinned: set[str]
    cleanup: float
    warnings: list[str]
    last_restore: str
    made: float
    departures: dict[int, Departure]
    # The days for which each session is kept without a pin.
    kept: dict[str, float]
    expiring: int = 0

    def marks(self, row: SessionRow) -> SessionMarks:
        client = self.running.get(row.id)
        background = row.background or bool(client and client.background)
        left = days_left(row.modified, max(self.cleanup, self.kept.get(row.id, 0)))
        left = left if row.agent is Agent.CLAUDE else math.inf
        return SessionMarks(bool(client), background, row.id in self.pinned, left)


def load_listing(
    places: Places, catalog: Catalog, scope: Scope, sought: str, still_wanted: Callable[[], bool] = lambda: True
) -> Listing:
    rows, sought = scope.sessions(catalog), sought.strip()
    hits = {row.file: hit for row, hit in catalog.search(sought, rows, still_wanted)} if sought else {}
    groups = [[Member(row, ())] for row in rows if row.file in hits] if sought else grouped(rows)
    warnings = [f"{os.path.basename(path)} can't be read: {cause}" for path, cause in catalog.failures()[:2]]
    listing = Listing(
        groups,
        sum(map(len, groups)),
        scope,
        sought,
        hits,
        running_sessions(places),
        set(pinned_transcripts(places)),
        cleanup_days(places),
        warnings + _hook_warnings(places, scope.folder) + _storage_warnings(places),
        _last_restore(places),
        time.time(),
        departures(catalog, (row for group in groups for row, _ in group)),
        _kept(places),
    )
    return replace(listing, expiring=sum(listing.marks(row).expiring for group in groups for row, _ in group))


def _kept(places: Places) -> dict[str, float]:
    try:
        return dict.fromkeys(kept_sessions(places), load_settings(places.settings).retention_days)
    except Problem:
        return {}


def _hook_warnings(places: Places, folder: str) -> list[str]:
    try:
        wiring = wiring_of(places, folder)
    except (Problem, OSError) as error:
        return [f"No snapshots are taken. {explain(error)}"]
    return [f"Snapshots are on, but not being taken. {wiring.trouble}"] if wiring.root and wiring.trouble else []


def _storage_warnings(places: Places) -> list[str]:
    trouble = write_trouble(places) or settings_trouble(places)
    warnings = [trouble] if trouble else []
    with suppress(Problem):
        warnings += [f"config.toml: {words}" for words in outdated_keys(load_settings(places.settings).keys)]
    failed = last_failure(places.data)
    if not trouble and failed and time.time() - failed < _RECENT_SECONDS:
        warnings.append(f"A snapshot failed {ago(failed)}; the /hooks command says why")
    if quota_trouble(places):
        warnings.append("The storage quota can't be met; the /hooks command says why")
    return warnings


def _last_restore(places: Places) -> str:
    if not any(name.endswith(".json") for name in names_in(places.unfinished.parent)):
        return ""
    from ckpt_tui.store.restore.journal import Journal

    entry = next(reversed(Journal(places).stacks().to_undo), None)
    return f"{entry.title}, {ago(entry.time)}" if entry and time.time() - entry.time < _RECENT_SECONDS else ""


class Entry(NamedTuple):
    """One row. `hidden` counts the forks of a closed group, and `leader` is the id of the group's first session.

    `title` leaves out what a fork's has in common with its parent's, which stands above it.
    """

    row: SessionRow
    lead: str
    hidden: int
    leader: str
    title: str


def entries_of(listing: Listing, open_groups: set[str]) -> list[Entry]:
    entries = []
    for group in listing.groups:
        leader = group[0].row.id
        is_open = leader in open_groups
        hidden = 0 if is_open else len(group) - 1
        titles = {row.id: row.title for row, _ in group} if is_open else {}
        for row, last in group if is_open else group[:1]:
            title = _own_part(row.title, titles.get(row.parent_id or ""))
            entries.append(Entry(row, twig(last, len(group), is_open), hidden, leader, title))
    return entries


def _own_part(title: str, parents: str | None) -> str:
    """A fork inherits its title, and we add to it in brackets."""
    if parents is None or not (title == parents or title.startswith(f"{parents} (")):
        return title
    return title.removeprefix(parents).strip()
