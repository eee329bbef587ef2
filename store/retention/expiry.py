"""When the client's cleanup will take a session, and which sessions are pinned against it."""

from __future__ import annotations

import json
import time

from ckpt_tui.store.agents.claude import layout
from ckpt_tui.store.base.files import names_in
from ckpt_tui.store.base.places import Places

KEPT = "kept"
DEFAULT_CLEANUP_DAYS = 30


def cleanup_days(places: Places) -> float:
    try:
        return int(json.loads((places.client / "settings.json").read_bytes())["cleanupPeriodDays"])
    except (OSError, ValueError, KeyError, TypeError, OverflowError):
        return DEFAULT_CLEANUP_DAYS


def days_left(modified: float, cleanup: float) -> float:
    return cleanup - (time.time() - modified) / 86400


def copied_transcripts(places: Places) -> dict[str, str]:
    """Those that are pinned, and those that are only kept."""
    return layout.transcripts_in(places.pins)


def kept_sessions(places: Places) -> set[str]:
    """The ids of the sessions whose copy is dropped together with their snapshots."""
    return set(names_in(places.pins / KEPT))


def pinned_transcripts(places: Places) -> dict[str, str]:
    kept = kept_sessions(places)
    return {session_id: path for session_id, path in copied_transcripts(places).items() if session_id not in kept}
