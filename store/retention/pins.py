"""Keeping a session past the client's cleanup: its transcript, subagents and backups, copied into our store."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from ckpt_tui.store.agents.claude import layout
from ckpt_tui.store.agents.claude.flat_agents import flat_agents
from ckpt_tui.store.agents.claude.pin_digests import PinDigests, require_whole
from ckpt_tui.store.agents.kinds import Ability, require
from ckpt_tui.store.agents.session import Session
from ckpt_tui.store.base.errors import Problem, TooNew, explain
from ckpt_tui.store.base.files import (
    load_document,
    names_in,
    private_folder,
    remove,
    remove_tree,
    replace_whole,
    save_document,
)
from ckpt_tui.store.base.paths import inside, lineage, moved
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.settings import Settings, understood_settings
from ckpt_tui.store.base.system import Lock, replace_file, sync_folder
from ckpt_tui.store.base.wording import some
from ckpt_tui.store.content.blobs import digest_of, write_new
from ckpt_tui.store.git.worktrees import project_of
from ckpt_tui.store.retention.expiry import KEPT, copied_transcripts, kept_sessions, pinned_transcripts
from ckpt_tui.store.snapshots.patterns import Exclusions
from ckpt_tui.store.snapshots.switch import log_failure

VERSION = 1


def session_files(transcript: str) -> Iterator[str]:
    """The transcript comes last, so that a copy cut short is never a session without its backups."""
    for top in (layout.backup_folder(transcript), layout.side_folder(transcript)):
        for folder, _, names in os.walk(top):
            yield from (path for name in names if not os.path.islink(path := os.path.join(folder, name)))
    yield from flat_agents(transcript)
    yield transcript


def _lock(places: Places) -> Lock:
    return Lock(os.path.join(private_folder(places.data), "pins.lock"))


def _beside(destination: str) -> str:
    return os.path.join(private_folder(os.path.dirname(destination)), f".{os.urandom(6).hex()}.tmp")


def _copy(source: str, temporary: str) -> str:
    digest = write_new(source, temporary, durable=True)
    # A backup keeps its time, which the client compares. A transcript gets a new one, or it would expire at once.
    (shutil.copymode if source.endswith(layout.SUFFIX) else shutil.copystat)(source, temporary)
    return digest


def pin(places: Places, transcript: str) -> None:
    """Pinning again updates and heals the copy. It only ever adds, so backups that the client pruned stay."""
    require(transcript, Ability.PIN)
    _copy_session(places, transcript, for_good=True)
    with _lock(places):
        if layout.session_id(transcript) in kept_sessions(places):
            remove(places.pins / KEPT / layout.session_id(transcript))
            sync_folder(str(places.pins / KEPT))


def keep(places: Places, transcript: str) -> None:
    """The same copy, marked as one that a collection may take."""
    _copy_session(places, transcript, for_good=False)


def _copy_session(places: Places, transcript: str, *, for_good: bool) -> None:
    marker = places.pins / "format.json"
    if marker.exists():
        load_document(marker, VERSION)
    else:
        save_document(marker, VERSION, {})
    if inside(transcript, str(places.pins)):
        return
    from ckpt_tui.store.agents.claude.loader import load_session
    from ckpt_tui.store.index.entries import IndexEntry

    session_id = layout.session_id(transcript)
    files = list(session_files(transcript))
    session = load_session(transcript, cache=partial(IndexEntry, places) if for_good else None)
    wanted = _without_excluded(files, session, understood_settings(places.settings))
    sources = {source: moved(source, str(places.client), str(places.pins)) for source in wanted}
    agents = {call.source.transcript for turn in session.turns for call in turn.calls}
    own_agents = os.path.join(layout.side_folder(sources[transcript]), "subagents")
    inherited = {agent: os.path.join(own_agents, os.path.basename(agent)) for agent in agents - sources.keys()}
    with _lock(places):
        earlier = copied_transcripts(places).get(session_id)
        if earlier is None and not for_good:
            replace_whole(places.pins / KEPT / session_id, b"", via=places.pins)
        has_moved = earlier != sources[transcript]  # as into a worktree
        _update(places, session_id, inherited | sources, earlier if has_moved else None)


def _without_excluded(files: list[str], session: Session, settings: Settings) -> list[str]:
    """A backup's name is a hash of its file's path and `@vN`. One that no record names yet may be of any file."""
    if not settings.snapshots_exclude:
        return files
    # The session may have begun in a subfolder of the project.
    lists = [Exclusions(settings, root) for root in {session.root, project_of(session.root)}]
    names = {backup.path: backup.name for snapshot in session.snapshots for backup in snapshot.backups if backup.name}
    allowed = {
        name.partition("@")[0]
        for path, name in names.items()
        if not any(one.has(path) or one.has(os.path.realpath(path)) for one in lists)
    }
    folder = layout.backup_folder(session.transcript)
    return [one for one in files if not inside(one, folder) or os.path.basename(one).partition("@")[0] in allowed]


def _update(places: Places, session_id: str, copies: dict[str, str], replaced: str | None) -> None:
    """`copies` has destinations by source. While a file is replaced, both of its digests are on record."""
    digests = PinDigests(places.pins, session_id)
    try:
        known = dict(digests.load())
    except TooNew:
        raise
    except Problem:
        known = {}  # the record is damaged, and is made anew
    known.pop(replaced or "", None)
    staged: dict[str, str] = {}
    fresh: dict[str, list[str]] = {}
    try:
        for source, destination in copies.items():
            held = digest_of(destination) if os.path.isfile(destination) else None
            if _is_wanted(source, destination, held, known.get(destination, [])):
                staged[destination] = _beside(destination)
                fresh[destination] = [_copy(source, staged[destination])]
        digests.save({path: expected + fresh.get(path, []) for path, expected in known.items()})
        for destination, temporary in staged.items():
            replace_file(temporary, destination)
    finally:
        for temporary in staged.values():
            remove(temporary)
    for folder in {above for path in staged for above in lineage(path)[1:] if inside(above, str(places.data))}:
        sync_folder(folder)
    digests.save(known | fresh)
    if replaced:
        remove(replaced)


def _is_wanted(source: str, destination: str, held: str | None, expected: list[str]) -> bool:
    """A source that has shrunk never replaces our copy, unless it is just what our copy should hold."""
    if held is None:
        return True
    growth = os.path.getsize(source) - os.path.getsize(destination)
    if held in expected:
        return growth > 0
    return growth >= 0 or digest_of(source) in expected


def refresh_pins(places: Places) -> None:
    """A failure is only logged. Its cause may be a full disk, which the collection that follows can relieve."""
    live = layout.transcripts_in(places.client)
    for session_id, pinned in pinned_transcripts(places).items():
        if session_id not in live:
            continue
        try:
            has_grown = os.path.getsize(live[session_id]) > os.path.getsize(pinned)
            if has_grown or not _is_verified(PinDigests(places.pins, session_id)):
                pin(places, live[session_id])
        except (Problem, OSError) as error:
            log_failure(str(places.data), f"the pin of {session_id} was not updated: {explain(error)}")


def _is_verified(digests: PinDigests) -> bool:
    with suppress(Problem):
        return bool(digests.load()) and all(map(digests.is_whole, digests.load()))
    return False


def unpin(places: Places, session_id: str) -> None:
    if session_id not in pinned_transcripts(places):
        raise Problem("That session is not pinned.")
    remove_pin(places, session_id)


def remove_pin(places: Places, session_id: str, *, unless_pinned: bool = False) -> None:
    """Also removes its files in projects that it has moved from, and the leftovers of any interrupted copy."""
    projects = places.pins / "projects"
    with _lock(places):
        if unless_pinned and session_id not in kept_sessions(places):
            return
        remove(PinDigests(places.pins, session_id).path)
        for project in names_in(projects):
            pinned = str(projects / project / f"{session_id}{layout.SUFFIX}")
            for path in [*flat_agents(pinned), pinned]:
                remove(path)
            for folder in (layout.side_folder(pinned), layout.backup_folder(pinned)):
                if os.path.isdir(folder):
                    remove_tree(folder)
        for leftover in list(places.pins.rglob(".*.tmp")):
            remove(leftover)
        remove(places.pins / KEPT / session_id)


def put_back(places: Places, transcript: str) -> list[str]:
    """Into the client's store. Nothing that is there already is replaced. Returns the damaged files that stayed out."""
    if not inside(transcript, str(places.pins)):
        return []
    require_whole(transcript)
    digests, left_out = PinDigests(places.pins, layout.session_id(transcript)), []
    for source in session_files(transcript):
        destination = moved(source, str(places.pins), str(places.client))
        if os.path.exists(destination):
            continue
        temporary = _beside(destination)
        try:
            if digests.allows(source, _copy(source, temporary)):
                replace_file(temporary, destination)
            else:
                left_out.append(source)
        finally:
            remove(temporary)
    return left_out


def left_out_warning(left_out: list[str]) -> str:
    return f"Damaged in the pin, so not put back: {some([os.path.basename(path) for path in left_out])}."
