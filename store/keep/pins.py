"""Keeping a session past the client's cleanup: its transcript, subagents and backups, copied into our store."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from ckpt_tui.store.blobs import write_new
from ckpt_tui.store.client import layout
from ckpt_tui.store.errors import Problem
from ckpt_tui.store.files import load_document, private_folder, remove, save_document
from ckpt_tui.store.keep.expiry import pinned_transcripts
from ckpt_tui.store.paths import inside, moved
from ckpt_tui.store.places import Places

VERSION = 1


def session_files(transcript: str) -> Iterator[str]:
    """The transcript comes last, so that a copy cut short is never a session without its backups."""
    for top in (layout.backup_folder(transcript), layout.side_folder(transcript)):
        for folder, _, names in os.walk(top):
            yield from (path for name in names if not os.path.islink(path := os.path.join(folder, name)))
    yield from layout.flat_agents(transcript)
    yield transcript


def _copy(source: str, destination: str) -> None:
    temporary = os.path.join(private_folder(os.path.dirname(destination)), f".{os.urandom(6).hex()}.tmp")
    try:
        write_new(source, temporary, durable=True)
        # A backup keeps its time, which the client compares. A transcript gets a new one, or it would expire at once.
        (shutil.copymode if destination.endswith(layout.SUFFIX) else shutil.copystat)(source, temporary)
        os.replace(temporary, destination)
    finally:
        remove(temporary)


def pin(places: Places, transcript: str) -> None:
    """Pinning again brings the copy up to date. It only ever adds, so backups that the client pruned stay."""
    marker = places.pins / "format.json"
    if marker.exists():
        load_document(marker, VERSION)
    else:
        save_document(marker, VERSION, {})
    if inside(transcript, str(places.pins)):
        return
    from ckpt_tui.store.client.loader import load_session

    earlier = pinned_transcripts(places).get(layout.session_id(transcript))
    sources = {source: moved(source, str(places.client), str(places.pins)) for source in session_files(transcript)}
    agents = {call.source.transcript for turn in load_session(transcript).turns for call in turn.calls}
    own_agents = os.path.join(layout.side_folder(sources[transcript]), "subagents")
    inherited = {agent: os.path.join(own_agents, os.path.basename(agent)) for agent in agents - sources.keys()}
    for source, destination in (inherited | sources).items():
        if not os.path.exists(destination) or os.path.getsize(source) > os.path.getsize(destination):
            _copy(source, destination)
    if earlier and earlier != sources[transcript]:  # the session has moved into a worktree
        remove(earlier)


def refresh_pins(places: Places) -> None:
    from ckpt_tui.store.index.lookup import transcripts_starting

    for session_id, pinned in pinned_transcripts(places).items():
        for live in transcripts_starting(places, session_id):
            if os.path.getsize(live) > os.path.getsize(pinned):
                pin(places, live)


def unpin(places: Places, session_id: str) -> None:
    if not (pinned := pinned_transcripts(places).get(session_id)):
        raise Problem("That session is not pinned.")
    for path in [*layout.flat_agents(pinned), pinned]:
        remove(path)
    for folder in (layout.side_folder(pinned), layout.backup_folder(pinned)):
        if os.path.isdir(folder):
            shutil.rmtree(folder)


def put_back(places: Places, transcript: str) -> str:
    """Returns the transcript's path in the client's store. Nothing that is there already is replaced."""
    if not inside(transcript, str(places.pins)):
        return transcript
    for source in session_files(transcript):
        destination = moved(source, str(places.pins), str(places.client))
        if not Path(destination).exists():
            _copy(source, destination)
    return destination
